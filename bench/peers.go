package main

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// runner is a contestant with a Chrome of its own.
type runner struct {
	contestant
	*driver
	*browser
}

// heat is one case of the race. Only run is timed; what it returns is checked afterwards.
type heat struct {
	name   string
	rounds int
	// noFloor leaves raw CDP out, where it has no like step or a slower one.
	noFloor       bool
	setUp, before func(*runner)
	run           func(r *runner, round int) (verify func())
}

func distinct(text, pattern string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(pattern).FindAllString(text, -1)))))
}

func heats(pages site) []heat {
	text := strings.Repeat("pack my box with five dozen liquor jugs ", 3)[:100]
	openDesk := func(r *runner) {
		r.navigate(pages.page("desk", 0))
		r.outline()
	}
	reset := func(r *runner) { r.witness.evaluate(`presses = strokes = 0; memo.value = ""; memo.focus()`) }
	outline := func(parts ...string) func(*runner, int) func() {
		return func(r *runner, _ int) func() {
			got := r.outline()
			return func() { ensureHas(got, parts...) }
		}
	}
	openLedger := func(r *runner) { r.navigate(pages.page("ledger", 5000)) }
	openManual := func(r *runner) { r.navigate(string(pages) + "/manual/pkgs.html") }
	openChatter := func(r *runner) { r.navigate(pages.page("chatter", 300)) }
	return []heat{
		{name: "Start to first result", rounds: 7, noFloor: true, run: func(r *runner, _ int) func() {
			fresh := r.start(r.browser)
			got := fresh.evaluate("6 * 7001")
			return func() {
				fresh.stop()
				ensureHas(got, "42006")
			}
		}},
		{name: "Evaluate", rounds: 30, setUp: openDesk, run: func(r *runner, _ int) func() {
			got := r.evaluate("6 * 7001")
			return func() { ensureHas(got, "42006") }
		}},
		{name: "Click", rounds: 30, setUp: openDesk, before: reset, run: func(r *runner, _ int) func() {
			r.click("Add one")
			return func() { r.witness.sees("presses", "1") }
		}},
		{name: "Fill 100 characters", rounds: 30, setUp: openDesk, before: reset, run: func(r *runner, _ int) func() {
			r.fill("Memo", text)
			return func() { r.witness.sees("memo.value", text) }
		}},
		{name: "Type 100 real keys", rounds: 15, setUp: openDesk, before: reset, run: func(r *runner, _ int) func() {
			r.typeKeys("Memo", text)
			return func() {
				r.witness.sees("memo.value", text)
				r.witness.sees("strokes", "100")
			}
		}},
		{name: "10-step form", rounds: 11, run: func(r *runner, round int) func() {
			book(r, pages, fmt.Sprint("Guest", round))
			return func() {
				r.witness.sees("location.search", fmt.Sprintf("?guest=Guest%d&room=Double&town=Lima&breakfast=on", round))
			}
		}},
		{name: "Outline of 5,000 elements, whole", rounds: 11, noFloor: true, setUp: openLedger, run: func(r *runner, _ int) func() {
			got := r.outline()
			return func() { ensure(distinct(got, `(Order|Sum|Pay) \d+\.`) == 3000, "elements are missing") }
		}},
		{name: "Outline of a real page", rounds: 11, noFloor: true, setUp: openManual, run: outline("Managing Packages", "Handling bugs")},
		// A peer that keeps only the newest lines is timed all the same.
		{name: "Read 300 console lines", rounds: 30, noFloor: true, setUp: openChatter, run: func(r *runner, _ int) func() {
			got := r.console()
			return func() {
				ensureHas(got, "line 299.")
				ensure(r.name != contestants[0].name || distinct(got, `line \d+\.`) == 300, "lines are missing")
			}
		}},
		{name: "Outline of a small page", rounds: 30, setUp: openDesk, run: outline("Front desk", "nine to five", "Book a room", "Add one", "Memo")},
		{name: "Navigate", rounds: 30, run: func(r *runner, round int) func() {
			r.navigate(pages.page("desk", round))
			return func() { r.witness.sees("location.search + document.readyState", fmt.Sprintf("?n=%dcomplete", round)) }
		}},
		{name: "Screenshot", rounds: 30, setUp: openDesk, run: func(r *runner, _ int) func() {
			image := r.screenshot()
			return func() {
				size := must(png.DecodeConfig(bytes.NewReader(image)))
				r.witness.sees("innerWidth + ' ' + innerHeight", fmt.Sprint(size.Width, size.Height))
			}
		}},
	}
}

func book(r *runner, pages site, guest string) {
	r.navigate(pages.page("booking", 0))
	r.outline()
	r.fill("Guest", guest)
	r.pick("Room", "Double")
	r.click("Continue")
	r.outline()
	r.fill("Town", "Lima")
	r.click("Breakfast")
	r.click("Book")
	// Some return from a click before its navigation has arrived.
	eventually("the booking shows", func() bool { return attempt(func() { ensureHas(r.outline(), "Confirmed") }) == nil })
}

// racePeers prints median times through MCP over stdio. The target is half the
// best peer's time or, where Chrome leaves no room for that, 1.2 times raw CDP's and 1 ms.
func racePeers(pages site) {
	head := []string{"Case, in ms"}
	var runners []*runner
	for _, c := range contestants {
		r := &runner{contestant: c, browser: startBrowser()}
		r.driver = c.start(r.browser)
		r.navigate(pages.page("desk", 0))
		head = append(head, c.name)
		runners = append(runners, r)
	}
	printHead(append(head, "Target", "")...)
	var notes []string
	for _, h := range heats(pages) {
		if !chosen.MatchString(h.name) {
			continue
		}
		times, failures := h.race(runners)
		check(failures[0])
		row := []string{h.name}
		best := math.Inf(1)
		floor := 1.0
		for i, r := range runners {
			switch {
			case failures[i] != nil:
				row = append(row, "fails")
				notes = append(notes, fmt.Sprintf("%s, %s: %.200v", r.name, h.name, failures[i]))
				continue
			case times[i] == nil:
				row = append(row, "")
				continue
			case i == len(runners)-1:
				floor += 1.2 * times[i].median()
			case i > 0:
				best = min(best, times[i].median())
			}
			row = append(row, figure(times[i].median()))
		}
		target := max(best/2, floor)
		if len(runners) == 2 {
			target = floor
		}
		printRow(append(row, figure(target), verdict(times[0].median(), target))...)
	}
	fmt.Printf("\n%s\n%s\n", runners[0].witness.call("Browser.getVersion", nil).Get("product").Str, strings.Join(notes, "\n"))
}

func (h heat) race(runners []*runner) (times []samples, failures []error) {
	times = make([]samples, len(runners))
	failures = make([]error, len(runners))
	if h.noFloor {
		runners = runners[:len(runners)-1]
	}
	inTurns(len(runners), h.rounds, 25*time.Second, func(i, round int) {
		if failures[i] != nil {
			return
		}
		failures[i] = attempt(func() {
			if h.setUp != nil && round == 0 {
				h.setUp(runners[i])
			}
			if h.before != nil {
				h.before(runners[i])
			}
			var verify func()
			times[i].time(func() { verify = h.run(runners[i], round) })
			verify()
			if round == 0 {
				times[i] = times[i][:0]
			}
		})
	})
	return times, failures
}
