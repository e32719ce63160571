package main

import (
	"fmt"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// running reports whether a process exists and has not ended; without an init, an ended one may never be reaped.
// readAll pages through a log by cursor, and checks that entry i has the text that want gives.
func readAll(t *testing.T, c *rig.Caller, tool string, args rig.Map, path string, count int, want func(i int) string) {
	t.Helper()
	i := 0
	args["limit"], args["cursor"] = 1000, 0
	for more := true; more; {
		page := c.Call(tool, args).Want("dropped", nil).Lacks("outran", "store failed")
		for _, got := range page.Get(path).Array() {
			if got.String() != want(i) {
				t.Fatalf("entry %d is %q, want %q", i, got, want(i))
			}
			i++
		}
		more, args["cursor"] = page.Get("more").Bool(), page.Get("nextCursor").Int()
	}
	if i != count {
		t.Fatalf("%s gave %d entries, want %d", tool, i, count)
	}
}

func TestBurstsAreReadBackWholeAlsoAfterAKill(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	p := rig.NewProgram(t, "CDP_NODE_CDP_URL="+chrome.URL)
	site := rig.Serve(t, rig.Routes{"/": "", "/api": "ok", "/hang": rig.Hang})
	c := p.Lane("a")
	tab := c.Visit(site.URL).Text("targetId")
	c.Call("chrome_evaluate", rig.Map{"timeoutMs": 55_000, "expression": `for (let i = 0; i < 50000; i++) console.log("message " + i)`})
	c.Call("chrome_evaluate", rig.Map{"timeoutMs": 55_000,
		"expression": `fetch("/hang"); for (let i = 0; i < 2000; i++) await (await fetch("/api?" + i)).text()`})
	check := func(c *rig.Caller) {
		readAll(t, c, "chrome_console", rig.Map{"targetId": tab}, "entries.#.text", 50_000, func(i int) string { return fmt.Sprint("message ", i) })
		readAll(t, c, "chrome_network", rig.Map{"targetId": tab, "url": "/api"}, "requests.#.url", 2000,
			func(i int) string { return fmt.Sprint(site.URL, "/api?", i) })
	}
	check(c)
	c.Call("chrome_network", rig.Map{"url": "/hang"}).Want("requests.#.pending", []bool{true})

	p.Kill()
	c.Fails("node_lost", "chrome_console", nil)
	c = p.Lane("a")
	check(c)
	c.Call("chrome_network", rig.Map{"url": "/hang"}).Want("requests.#.errorText", []string{"canceled: the node stopped"})
	c.Call("chrome_console", rig.Map{"limit": 2}).Want("entries.#.text", []string{"message 49998", "message 49999"})
	c.Call("chrome_evaluate", rig.Map{"expression": "location.origin"}).Want("value", site.URL).Want("targetId", tab)

	chrome.Close()
	c.Call("chrome_console", rig.Map{"limit": 1}).Want("entries.0.text", "message 49999")
}

func TestKilledNodeLeavesNoChromeAndKeepsTheLogin(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	site := rig.Serve(t, rig.Routes{"/": `<script>console.log("kept")</script>`})
	for _, end := range []func(){p.Kill, func() { p.Run("stop") }} {
		c := p.Lane("a")
		c.Call("chrome_tab", rig.Map{"action": "new", "url": site.URL})
		login := c.Eval(`document.cookie = "login=" + Math.random() + "; max-age=999"; document.cookie`).String()
		c.Call("chrome_console", nil)
		pid := wantJSON(t, p.Run("status", "--json"), 0).Get("nodes.0.browser.pid").Int()
		end()

		c = p.Lane("a")
		c.Call("chrome_console", nil).Want("entries.#.text", []string{"kept"})
		c.Fails("tab_closed", "chrome_evaluate", rig.Map{"expression": "1"}).Has("error", site.URL)
		c.Visit(site.URL)
		c.Sees("document.cookie", login)
		rig.Eventually(t, "the old Chrome has gone", func() bool { return !rig.Running(int(pid)) })
	}
}
