package soak_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// witness is a lane whose whole history is known, so that each way of reading it can be held to it.
type witness struct {
	lane, tab       string
	lines, requests int
}

// openWitness opens a lane on the shop, and runs a script there. In it, NAME stands for the lane's name.
func (n *subject) openWitness(script string) *witness {
	w := &witness{lane: fmt.Sprint("witness", n.run.calls.Add(1))}
	n.await(w.lane+" opens", func() bool {
		reply, ok := n.call(w.lane, "chrome_navigate", rig.Map{"url": n.run.shop.URL + "/frame"})
		w.tab = reply.Get("targetId").Str
		return ok
	})
	n.evaluate(w, strings.ReplaceAll(script, "NAME", w.lane))
	return w
}

// caller makes calls with their usual time limits, and no key.
func (n *subject) caller(w *witness) *rig.Caller {
	return &rig.Caller{T: n.t, Client: n.client(), Lane: w.lane}
}

func (n *subject) evaluate(w *witness, script string) int {
	return int(n.caller(w).Call("chrome_evaluate", rig.Map{"expression": script, "timeoutMs": 50_000}).Get("value").Int())
}

// storedWitness has requests among its lines, and returns once all are in the store.
func (n *subject) storedWitness() *witness {
	w := n.openWitness(`for (let i = 0; i < 200; i++) {
		console.log("NAME " + i + ";")
		if (i % 10 == 0) await (await fetch("/frame?NAME-" + i + ";")).text()
	}`)
	w.lines = 200
	w.requests = 20
	if short := n.questionReaders(w, "no loss"); short {
		n.t.Errorf("%s: %s is not whole before the fault", n.name, w.lane)
	}
	return w
}

// pages reads a log from its start, and joins the results.
func (n *subject) pages(w *witness, tool string, args rig.Map) string {
	var all strings.Builder
	args["cursor"] = 0
	for more := true; more; {
		page := n.caller(w).Try(tool, args)
		all.WriteString(page.Raw)
		args["cursor"] = page.Get("nextCursor").Uint()
		more = page.Get("more").Bool()
	}
	return all.String()
}

// questionReaders checks that each way of reading the witness's history gives all of it, or
// else names the cause, which is a regular expression. It reports whether any came up short.
func (n *subject) questionReaders(w *witness, cause string) (short bool) {
	defer n.rest()()
	type part struct {
		form string
		want int
	}
	lines := part{w.lane + ` \d+;`, w.lines}
	requests := part{w.lane + `-\d+;`, w.requests}
	calls := part{`chrome_(navigate|evaluate)`, 2}
	// Each of an answer's texts must name the cause: of an export, both the file and the message.
	check := func(reader string, texts []string, parts ...part) {
		for _, p := range parts {
			got := len(slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(p.form).FindAllString(texts[0], -1)))))
			if got == p.want {
				continue
			}
			short = true
			for _, text := range texts {
				if !regexp.MustCompile(cause).MatchString(text) {
					n.t.Errorf("%s: %s has %d of %d like %s, and no word of %q: …%s", n.name, reader, got, p.want, p.form, cause, text[max(0, len(text)-400):])
				}
			}
		}
	}
	export := func(format string) []string {
		output := n.Run("export", format, "--lane", w.lane)
		if output.Stdout == "" { // It was refused.
			return []string{output.Stderr}
		}
		return []string{output.Stdout, output.Stderr}
	}
	check("chrome_console", []string{n.pages(w, "chrome_console", rig.Map{"targetId": w.tab, "limit": 1000})}, lines)
	check("chrome_network", []string{n.pages(w, "chrome_network", rig.Map{"targetId": w.tab, "limit": 100})}, requests)
	check("chrome_timeline", []string{n.pages(w, "chrome_timeline", rig.Map{})}, calls)
	check("export jsonl", export("jsonl"), lines, requests, calls)
	check("export har", export("har"), requests)
	check("export script", export("script"), calls)
	tail := n.Run("tail", "--no-follow", "--json", "--target", w.tab)
	check("tail", []string{tail.Stdout + tail.Stderr}, lines, requests)
	stream := rig.Body(n.t, rig.Get(n.t, n.Address(), "/v1/events?follow=false&lane="+w.lane))
	check("/v1/events", []string{string(stream)}, lines, requests, calls)
	return short
}
