package main

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// job is one use of a tool, on an input of a size. A size of 0 has no larger form.
type job struct {
	tool, variant string
	size          int
	unit          string
	setUp         func(s *server, size int)
	round         round
}

// round prepares one call, and says how to check its result.
type round func(s *server, size int) (args object, verify func(result string))

// gives is a round whose result must have some parts. N stands for the size less one.
func gives(args object, parts ...string) round {
	return func(_ *server, size int) (object, func(string)) {
		return args, func(result string) {
			for _, part := range parts {
				ensureHas(result, strings.ReplaceAll(part, "N", fmt.Sprint(size-1)))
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

func jobs(pages site) []job {
	open := func(page string) func(*server, int) {
		return func(s *server, size int) { s.visit(pages.page(page, size)) }
	}
	onLedger := func(tool, variant string, step round) job {
		return job{tool, variant, 5000, "elements", open("ledger"), step}
	}
	onDesk := func(tool string, step round) job {
		return job{tool, "", 0, "", open("desk"), step}
	}
	withLines := func(s *server, size int) { open("desk")(s, 0); s.chatter(size, 0) }
	withLanes := func(s *server, size int) {
		for i := range size {
			s.call("chrome_navigate", object{"lane": fmt.Sprint("lane", i), "url": pages.page("desk", i)})
		}
	}
	whole := object{"maxChars": 0}
	return append([]job{
		onLedger("chrome_navigate", "", func(_ *server, size int) (object, func(string)) {
			return object{"url": pages.page("ledger", size) + "&" + rand.Text(), "waitMs": 60_000}, func(result string) { ensureHas(result, `"loaded":true`) }
		}),
		onLedger("chrome_snapshot", ", whole", func(_ *server, size int) (object, func(string)) {
			return whole, func(result string) { ensure(distinct(result, `Pay \d+\.`) == size/5, "buttons are missing") }
		}),
		{"chrome_snapshot", ", nested", 40, "levels", open("nest"), gives(whole, "Open N.")},
		{"chrome_snapshot", ", frames", 5, "frames", open("frames"), gives(whole, "Frame N.")},
		{"chrome_snapshot", ", Debian manual", 0, "", func(s *server, _ int) { s.visit(string(pages) + "/manual/pkgs.html") }, gives(whole, "Handling bugs")},
		onLedger("chrome_click", ", by selector", causes("presses = 0", object{"selector": "#add"}, "presses == 1")),
		onLedger("chrome_click", ", by name", causes("presses = 0", object{"name": "Add one"}, "presses == 1")),
		onLedger("chrome_input", "", causes("strokes = 0; memo.focus()", object{"action": "press", "key": "End"}, "strokes == 1")),
		onLedger("chrome_wait", "", gives(object{"text": "Order 999."}, `"met":true`)),
		onLedger("chrome_screenshot", "", gives(object{}, `"width":1280`)),
		{"chrome_fill", "", 10, "fields", open("fields"), func(s *server, size int) (object, func(string)) {
			value, fields := rand.Text(), make([]object, size)
			for i := range fields {
				fields[i] = object{"selector": fmt.Sprint("#f", i), "value": value}
			}
			return causes("0", object{"fields": fields}, fmt.Sprintf("[...document.querySelectorAll('input')].every(el => el.value == %q)", value))(s, size)
		}},
		{"chrome_type", "", 100, "keys", open("desk"), func(s *server, size int) (object, func(string)) {
			return causes(`memo.value = ""; strokes = 0`, object{"selector": "#memo", "text": strings.Repeat("lorem", size/5)}, fmt.Sprint("strokes == ", size))(s, size)
		}},
		onDesk("chrome_evaluate", gives(object{"expression": "6 * 7001"}, "42006")),
		{"chrome_evaluate", ", a long value", 1, "MB", open("desk"), func(s *server, size int) (object, func(string)) {
			return gives(object{"expression": fmt.Sprintf(`"long".repeat(%d)`, size*250_000)}, "longlong", "truncated")(s, size)
		}},
		{"chrome_console", ", newest 100", 50_000, "lines", withLines, gives(object{"limit": 100}, "line N.")},
		{"chrome_console", ", oldest 100", 50_000, "lines", withLines, gives(object{"limit": 100, "cursor": 0}, "line 99.")},
		{"chrome_console", ", search", 50_000, "lines", withLines, gives(object{"text": "line 7."}, "line 7.")},
		{"chrome_timeline", "", 50_000, "lines", withLines, gives(object{}, "chrome_")},
		{"chrome_network", "", 200, "requests", func(s *server, size int) {
			open("desk")(s, 0)
			s.evaluate(fmt.Sprintf(`for (let i = 0; i < %d; i++) await (await fetch("/frame?n=" + i)).text()`, size))
		}, gives(object{"limit": 100}, "/frame?n=N")},
		{"chrome_list_targets", "", 5, "lanes", withLanes, gives(object{}, "/desk?n=N")},
		{"browser_lane", "", 5, "lanes", withLanes, gives(object{"action": "list"}, "laneN")},
		onDesk("browser_status", gives(object{}, `"ok":true`)),
		{"browser_run", "", 1000, "lines", open("desk"), func(s *server, size int) (object, func(string)) {
			return gives(object{"code": fmt.Sprintf("for i in range(%d): print(f'line {i}.')", size)}, "line N.")(s, size)
		}},
		onDesk("chrome_tab", func(s *server, _ int) (object, func(string)) {
			s.call("chrome_tab", object{"action": "close"})
			return gives(object{"action": "new", "url": pages.page("desk", 0)}, `"loaded":true`)(s, 0)
		}),
		onDesk("chrome_dialog", func(s *server, _ int) (object, func(string)) {
			args, verify := causes("said = false", object{"accept": true}, "said")(s, 0)
			s.call("chrome_click", object{"selector": "#ask"})
			return args, verify
		}),
		onDesk("chrome_breakpoint", gives(object{"action": "scripts"}, "/desk")),
		onDesk("chrome_debug", gives(object{"action": "status"}, `"paused":false`)),
		onDesk("chrome_cdp", gives(object{"method": "Page.getLayoutMetrics"}, "cssContentSize")),
	}, optInJobs(onDesk, onLedger)...)
}

func optInJobs(onDesk func(string, round) job, _ func(string, string, round) job) []job {
	return []job{
		onDesk("chrome_emulate", func(s *server, _ int) (object, func(string)) {
			s.call("chrome_emulate", object{"reset": true})
			return causes("0", object{"timezone": "Asia/Tokyo"}, "new Date(0).getHours() == 9")(s, 0)
		}),
		onDesk("chrome_route", func(s *server, _ int) (object, func(string)) {
			s.call("chrome_route", object{"action": "clear"})
			return causes("0", object{"action": "add", "url": "/mocked", "status": 418}, `(await fetch("/mocked")).status == 418`)(s, 0)
		}),
	}
}
