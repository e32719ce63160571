package e2e

import (
	"context"
	"io"
	"net/http"
	"testing"
	"time"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// promptly fails a step that only a deadline could have ended. The shortest of those is 10 s.
func promptly(t *testing.T, step func()) {
	t.Helper()
	began := time.Now()
	step()
	if took := time.Since(began); took > 8*time.Second {
		t.Errorf("the step took %v", took)
	} else {
		t.Logf("answered in %v", took.Round(time.Millisecond))
	}
}

func TestDialogFromClick(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<button id="b" onclick="answer = prompt('Name?', 'Ada'); console.error('after')">Ask</button>`)
	promptly(t, func() {
		c.Call("chrome_click", M{"selector": "#b"}).Want("clicked", true).
			Want("effects.dialog", M{"type": "prompt", "message": "Name?", "defaultPrompt": "Ada"})
	})
	for tool, args := range map[string]M{
		"chrome_evaluate": {"expression": "1"}, "chrome_screenshot": nil, "chrome_snapshot": nil, "chrome_click": {"x": 1, "y": 1},
		"chrome_navigate": {"url": "about:blank"}, "chrome_type": {"text": "a"}, "chrome_wait": {"text": "a"}, "chrome_cdp": {"method": "DOM.getDocument"},
	} {
		c.Fails("dialog_open", tool, args).Has("error", "prompt", "Name?")
	}
	c.Call("chrome_console", nil)
	c.Call("chrome_list_targets", nil).Want("targets.#(isDefault==true).dialog", true)
	other := rig.Shared(t).Lane(t, "beside the dialog")
	other.Sees("1 + 1", 2)
	other.Call("browser_lane", M{"action": "close"})

	c.Call("chrome_dialog", M{"accept": true, "text": "Grace"}).Want("dialog.type", "prompt").Want("effects.errors.0.text", "after")
	c.Sees("answer", "Grace")
	c.Fails("not_found", "chrome_dialog", M{"accept": true})

	c.Call("chrome_click", M{"selector": "#b"})
	c.Call("chrome_dialog", M{"accept": true})
	c.Sees("answer", "Ada")
	c.Call("chrome_click", M{"selector": "#b"})
	c.Call("chrome_dialog", M{"accept": false})
	c.Sees("answer === null", true)
}

// It runs alone: Chrome may put the cross-site frames of other tests in the process that it blocks.
func TestDialogFromLoadTimerAndFrame(t *testing.T) {
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{"/": `<script>alert("one"); ok = confirm("two")</script><iframe src="CROSS/frame"></iframe>`,
		"/frame": `<button onclick="alert('framed')">In</button>`})
	promptly(t, func() {
		c.Call("chrome_navigate", M{"url": site.URL}).Want("loaded", false).Want("effects.dialog.message", "one")
	})
	c.Call("chrome_dialog", M{"accept": true}).Want("effects.dialog.message", "two")
	c.Call("chrome_dialog", M{"accept": true})
	c.Sees("ok", true)

	promptly(t, func() {
		c.Fails("dialog_open", "chrome_evaluate", M{"expression": "setTimeout(() => alert('timer')); new Promise(() => {})"}).
			Want("effects.dialog.message", "timer")
	})
	c.Call("chrome_dialog", M{"accept": false})
	c.Call("chrome_click", M{"name": "In"}).Want("effects.dialog.message", "framed")
	c.Call("chrome_dialog", M{"accept": true})
	c.Sees("1", 1)
}

func TestDialogInTheMiddleOfTypingIsNoSuccess(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<input id="i" oninput="if (value == 'ab') alert('stop')">`)
	c.Fails("dialog_open", "chrome_type", M{"selector": "#i", "text": "abcdef"})
	c.Call("chrome_dialog", M{"accept": true})
}

func TestBeforeUnload(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{"/": `<input id="i"><a href="/next">Next</a><script>onbeforeunload = e => e.preventDefault()</script>`,
		"/next": "<title>Next</title>"})
	c.Visit(site.URL)
	c.Call("chrome_type", M{"selector": "#i", "text": "draft"})

	c.Call("chrome_click", M{"name": "Next"}).Want("effects.dialog.type", "beforeunload")
	c.Call("chrome_dialog", M{"accept": false}).Want("effects.navigated", nil)
	c.Sees("i.value", "draft")

	c.Visit(site.URL+"/next").Want("title", "Next").Want("effects.dialog", M{"type": "beforeunload", "accepted": true})
}

func TestDebuggerStatementStopsOnlyWhenDebugging(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<button id="b" onclick="debugger; n++">Go</button><script>n = 0</script>`)
	c.Call("chrome_click", M{"selector": "#b"}).Want("effects", nil)
	c.Call("chrome_debug", M{"action": "status"})
	promptly(t, func() { c.Call("chrome_click", M{"selector": "#b"}).Want("effects.paused.function", "onclick") })
	c.Sees("n", 1)
	c.Call("chrome_debug", M{"action": "resume"})
	promptly(t, func() { c.Fails("paused", "chrome_evaluate", M{"expression": "debugger; n++"}) })
	c.Call("chrome_debug", M{"action": "resume"})
	c.Sees("n", 3)
}

func TestStopByAnotherDebugger(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	c := rig.Start(t, M{"cdp-url": chrome.URL}).Lane(t, "a")
	devtools := chrome.Attach(c.Visit(rig.Serve(t,
		rig.Routes{"/": `<button id="b" onclick="debugger; n++">Go</button><script>n = 0</script>`}).URL).Text("targetId"))
	chrome.Call(devtools, "Debugger.enable", nil)
	promptly(t, func() { c.Call("chrome_click", M{"selector": "#b"}).Want("effects.paused.function", "onclick") })
	c.Sees("n", 0)
	chrome.Call(devtools, "Debugger.disable", nil)
	c.Call("chrome_debug", M{"action": "resume"})
	c.Sees("n", 1)
}

func TestRendererCrash(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<script>console.log("before the crash")</script><title>Alive</title>`)
	tab := c.Call("chrome_console", nil).Text("targetId")
	other := rig.Shared(t).Lane(t, "crasher")
	defer other.Call("browser_lane", M{"action": "close"})
	waiting := make(chan rig.Reply)
	go func() {
		waiting <- c.Try("chrome_evaluate", M{"expression": "console.log('waiting'); new Promise(() => {})"})
	}()
	rig.Eventually(t, "the evaluation runs", func() bool { return c.Call("chrome_console", M{"text": "waiting"}).Get("entries.#").Int() == 1 })
	promptly(t, func() {
		other.Fails("crashed", "chrome_cdp", M{"method": "Page.crash", "targetId": tab})
		(<-waiting).Failed("crashed")
	})
	c.Fails("crashed", "chrome_screenshot", nil)
	c.Fails("crashed", "chrome_click", M{"selector": "a"})
	c.Call("chrome_console", M{"text": "before"}).Want("entries.#", 1)
	c.Call("chrome_navigate", M{"action": "reload"}).Want("loaded", true).Want("title", "Alive")
	c.Call("chrome_console", M{"text": "before"}).Want("entries.#", 2)

	c.Fails("crashed", "chrome_cdp", M{"method": "Page.crash"})
	c.Visit(dataURL("<button>Again</button>"))
	c.Call("chrome_click", M{"name": "Again"})
}

func TestRunawayScripts(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<button id="b" onclick="for (;;);">Loop</button>`)
	for expression, message := range map[string]string{
		"for(;;);": "was stopped", "await 0; for(;;);": "was stopped", "new Promise(() => {})": "the page is responsive",
	} {
		promptly(t, func() {
			c.Fails("timeout", "chrome_evaluate", M{"expression": expression, "timeoutMs": 300}).Has("error", message)
		})
		c.Sees("1 + 1", 2)
	}

	request := c.Request("chrome_click", M{"selector": "#b"})
	request.Timeout = time.Second
	rig.Parse(t, c.Send(request).JSON).Failed("timeout").Has("error", "was stopped")
	c.Sees("1 + 1", 2)

	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	c.Client.Call(ctx, c.Request("chrome_evaluate", M{"expression": "for(;;);"}))
	promptly(t, func() { c.Sees("1 + 1", 2) })

	c.Eval("setTimeout(() => { for (;;); })")
	promptly(t, func() { c.Call("chrome_navigate", M{"action": "reload"}).Want("loaded", true) })
}

func TestLoadThatNeverComes(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{
		"/": `<title>Slow</title><img src="/hang">`, "/hang": rig.Hang, "/empty": rig.Status(204, ""), "/gone": rig.Status(404, ""), "/ok": "<title>OK</title>",
		"/bounce": `<script>location.replace("/ok")</script>`,
		"/file": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Disposition", `attachment; filename="report.txt"`)
			_, _ = io.WriteString(w, "figures")
		},
	})
	c.Call("chrome_navigate", M{"url": site.URL, "waitMs": 1500}).Want("loaded", false).Want("reached", "domcontentloaded").
		Want("title", "Slow").Want("status", 200)
	promptly(t, func() { c.Call("chrome_navigate", M{"url": site.URL + "/#part"}).Want("url", site.URL+"/#part") })

	c.Fails("timeout", "chrome_navigate", M{"url": site.Cross + "/hang", "waitMs": 300})
	promptly(t, func() { c.Sees("document.title", "Slow") })

	promptly(t, func() {
		c.Visit(site.URL+"/bounce").Want("title", "OK")
		c.Call("chrome_navigate", M{"url": site.URL + "/empty"}).Want("loaded", false).Want("status", 204).Want("url", site.URL+"/ok")
		c.Call("chrome_navigate", M{"url": site.URL + "/file"}).Want("errorText", nil).Want("effects.downloads.0.name", "report.txt")
		c.Call("chrome_navigate", M{"url": site.URL + "/gone"}).Want("status", 404)
		c.Call("chrome_navigate", M{"url": "http://127.0.0.1:" + itoa(rig.FreePort(t))}).Want("loaded", false).Want("errorText", "net::ERR_CONNECTION_REFUSED")
	})
}

func TestBackgroundTabKeepsWorking(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	site := rig.Serve(t, rig.Routes{"/": `<body style="height:5000px;background:#f00">` +
		`<button onclick="requestAnimationFrame(() => document.title = 'drawn')">Menu</button>`, "/front": "front"})
	behind := chrome.OpenTab(site.URL)
	chrome.OpenTab(site.URL + "/front")
	c := rig.Start(t, M{"cdp-url": chrome.URL}).Lane(t, "a")
	c.Call("chrome_tab", M{"action": "select", "targetId": behind})
	promptly(t, func() {
		c.Call("chrome_click", M{"name": "Menu"})
		c.Until("document.title == 'drawn'")
		c.Call("chrome_input", M{"action": "scroll", "dy": 300}).Want("scrollY", 300)
		for range 3 {
			wantPixel(t, decodeImage(t, c.Call("chrome_screenshot", nil)), 100, 100, red)
		}
	})
}

func TestSleepingTabIsNamedAndHoldsUpNothing(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	site := rig.Serve(t, rig.Routes{"/": "<title>Asleep</title>", "/awake": "<title>Awake</title>"})
	sleeper := chrome.OpenTab(site.Cross)
	// A renderer that spins accepts an attach and answers nothing, as a frozen one does.
	chrome.Eval(chrome.Attach(sleeper), "setTimeout(() => { for (;;); })")
	c := rig.Start(t, M{"cdp-url": chrome.URL}).Lane(t, "a")
	promptly(t, func() {
		c.Call("chrome_list_targets", nil).Want(`targets.#(type=="page")#.title`, []string{"Asleep"})
		c.Visit(site.URL + "/awake")
		c.Fails("asleep", "chrome_evaluate", M{"expression": "1", "targetId": sleeper}).Has("error", site.Cross)
	})
	c.Call("chrome_tab", M{"action": "close", "targetId": sleeper}).Want("closed", true)
}

// It runs alone: Chrome may put the cross-site frames of other tests in the process that it blocks.
func TestTextInABusyFrameIsNotGone(t *testing.T) {
	c := rig.NewLane(t)
	began, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	c.Visit(rig.Serve(t, rig.Routes{"/": `<iframe src="CROSS/frame"></iframe>`, "/block": func(http.ResponseWriter, *http.Request) { close(began); <-release },
		"/frame": `Processing<script>onmessage = () => { const r = new XMLHttpRequest(); r.open("GET", "/block", false); r.send() }</script>`}).URL)
	c.Eval(`frames[0].postMessage(0, "*")`)
	<-began
	c.Fails("timeout", "chrome_wait", M{"textGone": "Processing", "timeoutMs": 1500})
}

func TestCancellingAWaitLeavesThePagesScriptAlone(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "")
	c.Eval(`void setTimeout(() => { console.log("began"); for (const end = Date.now() + 2500; Date.now() < end; ); saved = true }, 300)`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go c.Client.Call(ctx, c.Request("chrome_wait", M{"text": "never"}))
	rig.Eventually(t, "the script runs", func() bool { return c.Call("chrome_console", nil).Get("entries.#").Int() > 0 })
	cancel()
	c.Sees("window.saved", true)
}
