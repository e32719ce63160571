package main

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// scene is an input of a size, and the jobs to time on it. A size of 0 has no larger form.
type scene struct {
	size  int
	unit  string
	setUp func(s *server, size int)
	jobs  []job
}

// job is one use of a tool.
type job struct {
	tool, variant string
	round         round
}

// round prepares one call, and says how to check its result.
type round func(s *server, size int) (args object, verify func(result string))

// gives is a round whose result must have some parts. $ stands for the size less one.
func gives(args object, parts ...string) round {
	return func(_ *server, size int) (object, func(string)) {
		return args, func(result string) {
			for _, part := range parts {
				ensureHas(result, strings.ReplaceAll(part, "$", fmt.Sprint(size-1)))
			}
		}
	}
}

// causes is a round after which an expression must be true in the page.
func causes(before string, args object, after string) round {
	return func(s *server, _ int) (object, func(string)) {
		s.evaluate(before)
		return args, func(string) { ensure(s.evaluate(after).Bool(), "the page does not see %s", after) }
	}
}

// sized is a round that depends on the size.
func sized(at func(size int) round) round {
	return func(s *server, size int) (object, func(string)) { return at(size)(s, size) }
}

// following is a round that needs another call first.
func following(tool string, args object, then round) round {
	return func(s *server, size int) (object, func(string)) {
		s.call(tool, args)
		return then(s, size)
	}
}

var whole = object{"maxChars": 0}

func scenes(pages site) []scene {
	open := func(page string) func(*server, int) {
		return func(s *server, size int) { s.visit(pages.page(page, size)) }
	}
	// afterScript opens the desk, and runs a script in which %d stands for the size.
	afterScript := func(script string) func(*server, int) {
		return func(s *server, size int) {
			s.visit(pages.page("desk", 0))
			s.evaluate(fmt.Sprintf(script, size))
		}
	}
	openManual := func(s *server, _ int) { s.visit(string(pages) + "/manual/pkgs.html") }
	openLanes := func(s *server, size int) {
		for i := range size {
			s.call("chrome_navigate", object{"lane": fmt.Sprint("lane", i), "url": pages.page("desk", i)})
		}
		s.visit(pages.page("desk", 0))
	}
	logLines := func(s *server, size int) {
		s.visit(pages.page("desk", 0))
		s.chatter(size, 0)
	}
	storeItems := afterScript(`localStorage.clear(); for (let i = 0; i < %d; i++) localStorage["key" + i] = i`)
	makeRequests := afterScript(`for (let i = 0; i < %d; i++) await (await fetch("/frame?n=" + i)).text()`)
	return []scene{
		{setUp: open("desk"), jobs: smallJobs(pages)},
		{size: 5000, unit: "elements", setUp: open("ledger"), jobs: largePageJobs(pages)},
		{setUp: openManual, jobs: []job{{"chrome_snapshot", ", Debian manual", gives(whole, "Handling bugs")}}},
		{size: 40, unit: "levels", setUp: open("nest"), jobs: []job{{"chrome_snapshot", "", gives(whole, "Open $.")}}},
		{size: 5, unit: "frames", setUp: open("frames"), jobs: []job{{"chrome_snapshot", "", gives(whole, "Frame $.")}}},
		{size: 10, unit: "fields", setUp: open("fields"), jobs: []job{{"chrome_fill", "", sized(fillAll)}}},
		{size: 100, unit: "keys", setUp: open("desk"), jobs: []job{{"chrome_type", "", sized(typeKeys)}}},
		{size: 1, unit: "MB", setUp: open("desk"), jobs: []job{{"chrome_evaluate", "", sized(evaluateMegabytes)}}},
		{size: 1000, unit: "lines", setUp: open("desk"), jobs: []job{{"browser_run", "", sized(printLines)}}},
		{size: 100, unit: "items", setUp: storeItems, jobs: []job{
			{"chrome_storage", "", gives(object{"action": "list", "name": "key7"}, "key7")},
		}},
		{size: 200, unit: "requests", setUp: makeRequests, jobs: []job{{"chrome_network", "", gives(object{"limit": 100}, "/frame?n=$")}}},
		{size: 5, unit: "lanes", setUp: openLanes, jobs: []job{
			{"chrome_list_targets", "", gives(object{}, "/desk?n=$")},
			{"browser_lane", "", gives(object{"action": "list"}, "lane$")},
			{"chrome_evaluate", "", gives(object{"expression": "6 * 7001"}, "42006")},
		}},
		{size: 50_000, unit: "lines", setUp: logLines, jobs: []job{
			{"chrome_timeline", "", gives(object{}, "chrome_")},
			{"chrome_console", ", newest 100", gives(object{"limit": 100}, "line $.")},
			{"chrome_console", ", oldest 100", gives(object{"limit": 100, "cursor": 0}, "line 99.")},
			{"chrome_console", ", search", gives(object{"text": "line 7."}, "line 7.")},
		}},
	}
}

func typeKeys(size int) round {
	args := object{"selector": "#memo", "text": strings.Repeat("lorem", size/5)}
	return causes(`memo.value = ""; strokes = 0`, args, fmt.Sprint("strokes == ", size))
}

func evaluateMegabytes(size int) round {
	return gives(object{"expression": fmt.Sprintf(`"long".repeat(%d)`, size*250_000)}, "longlong", "truncated")
}

func printLines(size int) round {
	return gives(object{"code": fmt.Sprintf("for i in range(%d): print(f'line {i}.')", size)}, "line $.")
}

func fillAll(size int) round {
	value := rand.Text()
	fields := make([]object, size)
	for i := range fields {
		fields[i] = object{"selector": fmt.Sprint("#f", i), "value": value}
	}
	return causes("0", object{"fields": fields}, fmt.Sprintf("[...document.querySelectorAll('input')].every(el => el.value == %q)", value))
}

func smallJobs(pages site) []job {
	return []job{
		{"chrome_evaluate", "", gives(object{"expression": "6 * 7001"}, "42006")},
		{"chrome_cdp", "", gives(object{"method": "Page.getLayoutMetrics"}, "cssContentSize")},
		{"browser_status", "", gives(object{}, `"ok":true`)},
		{"chrome_dialog", "", func(s *server, _ int) (object, func(string)) {
			args, verify := causes("said = false", object{"accept": true}, "said")(s, 0)
			s.call("chrome_click", object{"selector": "#ask"})
			return args, verify
		}},
		{"chrome_breakpoint", "", gives(object{"action": "scripts"}, "/desk")},
		{"chrome_debug", "", gives(object{"action": "status"}, `"paused":false`)},
		{"chrome_webmcp", "", causes("presses = 0", object{"action": "call", "name": "press"}, "presses == 1")},
		{"chrome_tab", "", following("chrome_tab", object{"action": "close"},
			gives(object{"action": "new", "url": pages.page("desk", 0)}, `"loaded":true`))},
		{"chrome_emulate", "", following("chrome_emulate", object{"reset": true},
			causes("0", object{"timezone": "Asia/Tokyo"}, "new Date(0).getHours() == 9"))},
		{"chrome_route", "", following("chrome_route", object{"action": "clear"},
			causes("0", object{"action": "add", "url": "/mocked", "status": 418}, `(await fetch("/mocked")).status == 418`))},
	}
}

func largePageJobs(pages site) []job {
	return []job{
		{"chrome_snapshot", ", whole", func(_ *server, size int) (object, func(string)) {
			return whole, func(result string) { ensure(distinct(result, `Pay \d+\.`) == size/5, "buttons are missing") }
		}},
		{"chrome_click", ", by selector", causes("presses = 0", object{"selector": "#add"}, "presses == 1")},
		{"chrome_click", ", by name", causes("presses = 0", object{"name": "Add one"}, "presses == 1")},
		{"chrome_input", "", causes("strokes = 0; memo.focus()", object{"action": "press", "key": "End"}, "strokes == 1")},
		{"chrome_wait", "", gives(object{"text": "Order 999."}, `"met":true`)},
		{"chrome_screenshot", "", gives(object{}, `"width":1280`)},
		{"chrome_trace", "", following("chrome_trace", object{"action": "start", "kind": "cpu"},
			gives(object{"action": "stop"}, ".cpuprofile"))},
		{"chrome_pdf", ", first page", gives(object{"pages": "1"}, `"pages":1`)},
		{"chrome_navigate", "", sized(func(size int) round {
			return gives(object{"url": pages.page("ledger", size) + "&" + rand.Text(), "waitMs": 60_000}, `"loaded":true`)
		})},
	}
}
