package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// measureSizes prints what is not a race: memory, the length of texts, and times that have a fixed target.
func measureSizes(pages site) {
	printHead("Measure", "cdp-node", "Beside it", "Target", "")
	for _, measure := range []struct {
		name string
		take func(site)
	}{{"lanes", sizeOfLanes}, {"processes", timeOfProcesses}, {"lines", sizeOfLines}, {"store", timeOfAFullStore}} {
		if chosen.MatchString(measure.name) {
			measure.take(pages)
			cleanUp()
		}
	}
}

func printMeasure(name string, got float64, unit, beside string, target float64) {
	printRow(name, figure(got)+" "+unit, beside, figure(target)+" "+unit, verdict(got, target))
}

func sizeOfLanes(pages site) {
	var list, outline, memory []float64
	racers := contestants[:len(contestants)-1]
	for _, c := range racers {
		b := startBrowser()
		d := c.start(b)
		d.navigate(pages.page("desk", 0))
		d.outline()
		for i := 2; i <= 10; i++ {
			d.openTab(pages.page("desk", i))
		}
		memory = append(memory, megabytes("VmRSS", d.pids()...))
		d.stop()
		b.stop()
		b = startBrowser()
		d = c.start(b)
		d.navigate(pages.page("ledger", 5000))
		list = append(list, float64(d.listBytes())/1000)
		outline = append(outline, float64(len(d.outline()))/1000)
		d.stop()
		b.stop()
	}
	best := func(values []float64, unit string) (float64, string) {
		at := 1
		for i := at; i < len(values); i++ {
			if values[i] < values[at] {
				at = i
			}
		}
		return values[at], fmt.Sprintf("%s: %s %s", racers[at].name, figure(values[at]), unit)
	}
	_, peer := best(memory, "MB")
	printMeasure("Memory with ten lanes, without Chrome or Python", memory[0], "MB", peer, 64)
	_, peer = best(list, "KB")
	printMeasure("Default tool list", list[0], "KB", peer, 12)
	least, peer := best(outline, "KB")
	printMeasure("Outline of 5,000 elements, whole", outline[0], "KB", peer, 0.75*least)
}

func timeOfProcesses(pages site) {
	s := startServer()
	s.visit(pages.page("ledger", 5000))
	outline := s.call("chrome_snapshot", object{}).Get("snapshot").Str
	printMeasure("Outline of 5,000 elements, by default", float64(len(outline))/1000, "KB", "", 20)
	s.visit(pages.page("desk", 0))
	python := strings.TrimSpace(s.call("browser_run", object{"code": "import sys; print(sys.executable)"}).Get("stdout").Str)
	var times [3]samples
	steps := []func(){
		func() {
			ensureHas(s.call("browser_run", object{"code": "print(page_info())"}).Get("stdout").Str, "/desk")
		},
		func() {
			check(exec.CommandContext(context.Background(), python, "-c", "import json, socket, urllib.request").Run())
		},
		func() { ensureHas(s.cli("call", "chrome_evaluate", "expression=6 * 7001"), "42006") },
	}
	inTurns(len(steps), 50, 10*time.Second, func(i, _ int) { times[i].time(steps[i]) })
	warm, cold := times[0].median(), times[1].median()
	printMeasure("Warm `browser_run`", warm, "ms", "Starting Python: "+figure(cold)+" ms", min(12, cold/5))
	printMeasure("`cdp-node call`, whole process", times[2].median(), "ms", "", 15)
}

func sizeOfLines(pages site) {
	for _, lines := range []int{50_000, 500_000} {
		s := startServer("CDP_NODE_RETAIN_PER_SUBJECT=1000000")
		s.visit(pages.page("chatter", lines))
		ensureHas(s.call("chrome_console", object{"limit": 1}).Raw, fmt.Sprintf("line %d.", lines-1))
		peak := megabytes("VmHWM", s.Pid)
		ensure(strings.Count(s.cli("tail", "--no-follow", "--json", "--kind", "console"), `"line `) == lines, "lines are missing")
		printMeasure(fmt.Sprintf("Peak memory while taking %d log lines", lines), peak, "MB", "", 100)
		s.stop()
	}
}

func timeOfAFullStore(pages site) {
	stores := []*server{startServer(), startServer()}
	const padding = 2000
	for filled := int64(0); filled < 1000<<20; {
		stores[1].call("chrome_tab", object{"action": "new", "url": pages.page("desk", 0)})
		stores[1].chatter(50_000, padding)
		stores[1].call("chrome_tab", object{"action": "close"})
		filled = gjson.GetBytes(stores[1].client.Control(context.Background(), wire.ControlStatus, nil).JSON, "nodes.0.store.bytes").Int()
	}
	for _, s := range stores {
		s.visit(pages.page("chatter", 5000))
	}
	for _, read := range []struct {
		name, has string
		args      object
	}{{"newest", "line 4999.", object{"limit": 100}}, {"oldest", "line 99.", object{"limit": 100, "cursor": 0}}} {
		var times [2]samples
		inTurns(2, 200, 5*time.Second, func(i, _ int) {
			var got string
			times[i].time(func() { got = stores[i].call("chrome_console", read.args).Raw })
			ensureHas(got, read.has)
		})
		empty, full := times[0].median(), times[1].median()
		printMeasure("A tab's "+read.name+" 100 lines from a store of 1 GiB", full, "ms", "An empty store: "+figure(empty)+" ms", 1.2*empty+0.1)
	}
	printRow("Peak memory while filling that store", figure(megabytes("VmHWM", stores[1].Pid))+" MB", "", "", "")
}
