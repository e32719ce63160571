package e2e

import (
	"bytes"
	"encoding/base64"
	"image/png"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

const appJS = `function total(price) {
  const tax = price / 4;
  const order = {price, tags: ["a"]};
  document.title = "total " + (price + tax);
}
buy.onclick = () => total(100);
`

func openApp(t *testing.T) (*rig.Caller, *rig.Site) {
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{
		"/": `<button id="buy">Buy</button><script src="/app.js"></script>`, "/app.js": appJS, "/other": `<script src="/other.js"></script>`, "/other.js": "1",
		"/workers":   `<script>worker = new Worker("/worker.js"); ready = new Promise(r => worker.onmessage = r)</script>`,
		"/worker.js": "onmessage = e => {\n  postMessage(e.data * 2)\n}\npostMessage(0)",
	})
	c.Visit(site.URL)
	return c, site
}

func TestBreakpointClickInspectStepResume(t *testing.T) {
	t.Parallel()
	c, site := openApp(t)
	c.Call("chrome_breakpoint", M{"action": "set", "url": "app.js", "line": 3}).Want("breakpoint.bound", true).Want("breakpoint.column", 17)
	c.Call("chrome_click", M{"selector": "#buy"}).Want("clicked", true).Want("effects.paused.url", site.URL+"/app.js").Want("effects.paused.line", 3)
	c.Call("chrome_debug", M{"action": "status"}).Want("locals.tax", 25).Want("locals.price", 100).Want("callFrames.0.functionName", "total")
	c.Call("chrome_debug", M{"action": "eval", "expression": "tax * 2"}).Want("value", 50)
	c.Call("chrome_debug", M{"action": "eval", "expression": "typeof tax", "frame": 1}).Want("value", "undefined")
	c.Fails("exception", "chrome_debug", M{"action": "eval", "expression": "nope"}).Has("error", "nope is not defined")
	c.Fails("not_found", "chrome_debug", M{"action": "eval", "expression": "1", "frame": 9})
	c.Fails("paused", "chrome_click", M{"selector": "#buy"}).Has("error", "app.js:3")
	c.Call("chrome_snapshot", nil).Has("snapshot", `button "Buy"`)
	c.Call("chrome_screenshot", nil).Has("data", "iVBOR")

	c.Call("chrome_debug", M{"action": "step_over"}).Want("callFrames.0.line", 4).Want("locals.order", `{price: 100, tags: Array(1)}`)
	c.Sees("order", M{"price": 100, "tags": []string{"a"}})
	c.Call("chrome_debug", M{"action": "step_out"}).Want("callFrames.0.line", 6)
	c.Call("chrome_debug", M{"action": "resume"}).Want("paused", false)
	c.Sees("document.title", "total 125")
	c.Fails("not_paused", "chrome_debug", M{"action": "resume"})
	c.Fails("not_paused", "chrome_debug", M{"action": "step_into"})
}

func TestSteppingOffTheEndLeavesThePageRunning(t *testing.T) {
	t.Parallel()
	c, _ := openApp(t)
	c.Call("chrome_breakpoint", M{"action": "set", "url": "app.js", "line": 4})
	c.Call("chrome_click", M{"selector": "#buy"})
	c.Call("chrome_debug", M{"action": "step_out"}).Want("paused", true)
	c.Call("chrome_debug", M{"action": "step_out"}).Want("paused", false)
	c.Sees("document.title", "total 125")
}

// It runs alone: Chrome may put the cross-site frames of other tests in the process that it pauses.
func TestBreakpointTable(t *testing.T) {
	c, site := openApp(t)
	id := c.Call("chrome_breakpoint", M{"action": "set", "url": "app.js", "line": 2, "condition": "price > 1000"}).Text("breakpoint.breakpointId")
	c.Call("chrome_click", M{"selector": "#buy"}).Want("effects", nil)
	c.Call("chrome_breakpoint", M{"action": "set", "url": "other.js", "line": 1}).Want("breakpoint.bound", false).Has("hint", "no loaded script")
	c.Call("chrome_breakpoint", M{"action": "scripts"}).Want("scripts.#.url", []string{site.URL + "/app.js"}).Want("scripts.0.lineCount", 7)

	c.Call("chrome_navigate", M{"url": site.Cross + "/other"}).Want("effects.paused.line", 1)
	c.Call("chrome_breakpoint", M{"action": "list"}).Want("breakpoints.#.bound", []bool{true, true})
	c.Call("chrome_breakpoint", M{"action": "scripts"}).Want("scripts.#.url", []string{site.Cross + "/other.js"})
	c.Call("chrome_breakpoint", M{"action": "remove", "id": id}).Want("removed", true)
	c.Fails("not_found", "chrome_breakpoint", M{"action": "remove", "id": id})
	c.Call("chrome_breakpoint", M{"action": "clear"}).Want("removed", []string{"other.js:1"})
	c.Visit(site.Cross + "/other") // From a paused page, too.
}

func TestBreakpointInWorker(t *testing.T) {
	t.Parallel()
	c, site := openApp(t)
	c.Visit(site.URL + "/workers")
	c.Eval("await ready")
	c.Call("chrome_breakpoint", M{"action": "set", "url": "worker.js", "line": 2}).Want("breakpoint.bound", true)
	c.Fails("paused", "chrome_evaluate", M{"expression": "answer = new Promise(r => worker.onmessage = e => r(e.data)); worker.postMessage(21); await answer"})
	c.Call("chrome_debug", M{"action": "eval", "expression": "e.data"}).Want("value", 21)
	c.Call("chrome_debug", M{"action": "resume"})
	c.Sees("await answer", 42)

	c.Call("chrome_breakpoint", M{"action": "set", "url": "worker.js", "line": 4})
	c.Fails("paused", "chrome_evaluate", M{"expression": `new Promise(r => new Worker("/worker.js").onmessage = r)`}).Has("error", "worker.js:4")
}

func TestPause(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "<p>idle")
	c.Call("chrome_debug", M{"action": "pause"}).Want("paused", false).Has("hint", "next statement")
	c.Call("chrome_debug", M{"action": "resume"}).Want("paused", false)
	c.Eval("n = 0; setInterval(function count() { n++ }, 5)")
	c.Call("chrome_debug", M{"action": "pause"}).Want("paused", true).Want("callFrames.0.functionName", "count")
	c.Call("chrome_debug", M{"action": "resume"}).Want("paused", false)
}

func TestLeavingAPageThatIsPausedInALoop(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{"/": `<button onclick="spin()">Go</button><script src="/spin.js"></script>`, "/next": "next",
		"/spin.js": "function spin() { setInterval(tick); for (let i = 0; i < 50; i++) tick() } function tick() {\n  document.title = 1\n}\nloaded = true"})
	for _, args := range []M{{"url": site.URL + "/next"}, {"url": site.Cross + "/next"}, {"action": "reload"}} {
		c.Visit(site.URL)
		c.Call("chrome_breakpoint", M{"action": "set", "url": "spin.js", "line": 2})
		c.Call("chrome_click", M{"name": "Go"}).Want("effects.paused.line", 2)
		c.Call("chrome_navigate", args).Want("loaded", true)
		c.Sees("document.title", "")
	}
	c.Call("chrome_breakpoint", M{"action": "set", "url": "spin.js", "line": 4})
	for range 3 { // From the second on, it leaves a page that is paused.
		c.Call("chrome_navigate", M{"action": "reload"}).Want("loaded", false).Want("effects.paused.line", 4)
	}
}

func TestAClosedLaneLeavesNothingInATabThatStays(t *testing.T) {
	t.Parallel()
	c, _ := openApp(t)
	tab := c.Call("chrome_tab", M{"action": "show"}).Text("targetId")
	c.Call("chrome_emulate", M{"timezone": "Pacific/Kiritimati"})
	c.Call("chrome_route", M{"action": "add", "url": "/other", "status": 418})
	c.Call("chrome_breakpoint", M{"action": "set", "url": "app.js", "line": 3})
	c.Call("chrome_click", M{"selector": "#buy"}).Want("effects.paused.line", 3)
	c.Call("browser_lane", M{"action": "close"})
	c.Call("chrome_evaluate", M{"targetId": tab,
		"expression": `total(4), [document.title, (await fetch("/other")).status, new Date().getTimezoneOffset() == -840]`}).
		Want("value", []any{"total 5", 200, false})
	c.Call("chrome_tab", M{"action": "close", "targetId": tab})
}

func TestScreenshotOfAPageThatStoppedWhileDrawing(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<body style="background: lime">`)
	want := c.Call("chrome_screenshot", nil)
	c.Call("chrome_breakpoint", M{"action": "set", "url": "none.js", "line": 1})
	c.Try("chrome_evaluate", M{"expression": `await new Promise(done => requestAnimationFrame(() => { debugger; done() }))`})
	c.Call("chrome_debug", M{"action": "status"}).Want("paused", true)
	shot := c.Call("chrome_screenshot", nil).Want("width", want.Get("width").Int()).Want("height", want.Get("height").Int())
	data, err := base64.StdEncoding.DecodeString(shot.Text("data"))
	rig.Check(t, err)
	picture, err := png.Decode(bytes.NewReader(data))
	rig.Check(t, err)
	if r, g, _, _ := picture.At(50, 50).RGBA(); r > 0x1000 || g < 0xf000 {
		t.Errorf("the picture has the colour %v", picture.At(50, 50))
	}
}
