package panel_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// It runs the real program, so that its log file is searched too.
func TestAPersonSignsInForAnAgent(t *testing.T) {
	t.Parallel()
	const password = "Tr0ub4dor&3 x"
	site := testrig.Serve(t, testrig.Routes{
		// The page tells all that is typed, as careless ones do.
		"/login": red + `<form method=post action=/session><input id=secret name=password type=password ` + field + `></form><script>
			secret.oninput = () => { console.log(secret.value, btoa(secret.value)); ` +
			`fetch("/seen/" + new TextEncoder().encode(secret.value).toHex()) }</script>`,
		"/session": func(w http.ResponseWriter, r *http.Request) {
			if r.PostFormValue("password") == password {
				http.SetCookie(w, &http.Cookie{Name: "user", Value: "ada"})
			}
			http.Redirect(w, r, "/orders", http.StatusSeeOther)
		},
		"/orders": func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("user"); err != nil {
				http.Redirect(w, r, "/login", http.StatusSeeOther)
				return
			}
			_, _ = io.WriteString(w, `<html style="background: #0f0"><title>Orders</title>Sencha, on its way`)
		},
	})
	program := testrig.NewProgram(t, "CDP_NODE_RECORD_INPUTS=true")
	p := openPanel(t, strings.TrimSpace(program.Run("panel", "--no-open").Stdout))
	agent := program.Lane("shop")
	tab := agent.Visit(site.URL+"/orders").Want("url", site.URL+"/login").Text("targetId")
	asked := later(agent, "chrome_wait", Map{"human": "Please sign in to the shop.", "timeoutMs": 50_000})

	p.sees(".request", "Please sign in to the shop.", "shop")
	p.pictureIs(0)
	p.click("[data-do=take]")
	p.waits(holding)
	p.clickAt(100, 50)
	p.types(password)
	for tool, args := range map[string]Map{
		"chrome_evaluate": {"expression": "secret.value"}, "chrome_click": {"selector": "#secret"}, "chrome_navigate": {"url": site.URL},
		"chrome_screenshot": {}, "chrome_snapshot": {}, "chrome_tab": {"action": "close"}, "chrome_cdp": {"method": "Page.reload"},
	} {
		args["lane"], args["targetId"] = "another", tab
		agent.Fails("held", tool, args)
	}
	p.press("Enter")
	p.pictureIs(1)
	p.click("[data-do=done]")

	asked().Want("met", true).Want("url", site.URL+"/orders")
	p.lacks(".request")
	agent.Call("chrome_snapshot", nil).Has("snapshot", "Sencha, on its way")
	agent.Call("chrome_console", nil).Has("entries.#.text", "not recorded")
	p.click("#view-timeline")
	p.sees(".rows", "Asked for a person", "Taken over", "Handed back")
	program.Run("stop")
	testrig.NotStored(t, program.Home, password, password[:5], url.QueryEscape(password),
		base64.StdEncoding.EncodeToString([]byte(password[:6])), hex.EncodeToString([]byte(password[:6])), "/9j/4AAQ") // The last starts a JPEG.
}

func TestOnlyAnAnswerConfirms(t *testing.T) {
	t.Parallel()
	n, agent, p := scene(t, testrig.Routes{"/": red})
	ask := func() func() testrig.Reply {
		asked := later(agent, "chrome_wait", Map{"human": "Pay, please.", "timeoutMs": 50_000})
		p.sees(".request", "Pay, please.")
		return asked
	}
	agent.Fails("timeout", "chrome_wait", Map{"human": "Anyone?", "timeoutMs": 100})
	p.lacks(".request")

	asked := ask()
	p.click("[data-do=decline]")
	asked().Failed("rejected")
	p.lacks(".request")
	asked = ask()
	p.click("[data-do=done]")
	asked().Want("met", true)
	p.lacks(".request")

	agent.Call("browser_run", Map{"code": "show_tab()"})
	p.sees(".request", "wants you to look")
	p.click("[data-do=done]")
	p.lacks(".request")

	// A panel in the background says so in its title.
	const hide = `Object.defineProperty(document, "hidden", {value: %t, configurable: true}); document.dispatchEvent(new Event("visibilitychange"))`
	p.Eval(fmt.Sprintf(hide, true))
	asked = ask()
	p.waits(`document.title.includes("The agent needs you")`)
	p.Eval(fmt.Sprintf(hide, false))

	// The second half of a double click lands on Hand back.
	p.takeOver()
	second := p.Eval(`(b => ({x: b.x + 9, y: b.y + 9, button: "left", clickCount: 2}))(hold.getBoundingClientRect())`).Value().(Map)
	for _, second["type"] = range []any{"mousePressed", "mouseReleased"} {
		p.cdp("Input.dispatchMouseEvent", second)
	}
	other := openPanel(t, n.Address.HTTP+"/panel/")
	other.sees("#live", "Someone holds this tab in another panel")
	other.takeOver()
	p.sees("#live", "Someone holds this tab in another panel")

	// A panel that goes away lets go of the tab, and answers nothing.
	other.Visit("about:blank")
	p.sees("#live", "You are watching")
	p.click("[data-do=decline]")
	asked().Failed("rejected")
}

func TestMouseAndKeyboard(t *testing.T) {
	t.Parallel()
	n, agent, p := scene(t, testrig.Routes{"/": red + `<textarea id=text ` + field + `></textarea>
		<div id=pad style="margin-left: 300px; width: 300px; height: 3000px; user-select: none"></div><script>
		seen = []
		for (const type of ["mousedown", "mouseup", "dblclick"]) pad.addEventListener(type, e => seen.push([type, e.button, ` +
		`Math.round(e.x / 50) * 50].join(" ")))
		pad.onmousemove = e => e.buttons == 1 && (window.dragged = true)
		oncontextmenu = () => false
		onscroll = () => document.documentElement.style.background = "#0f0"</script>`})
	p.clickAt(400, 50) // Only watching.
	p.click("#view-console")
	p.fill("#search", "pasted ✓")
	p.press("Control+A", "Control+C")
	p.click("#view-live")
	p.takeOver()
	released := later(agent, "chrome_wait", Map{"selector": "#text", "timeoutMs": 50_000})

	p.clickAt(100, 50)
	p.types("old")
	p.press("Control+A")
	p.types("a@B.!x")
	p.press("Backspace", "Enter")
	p.cdp("Input.imeSetComposition", Map{"text": "ni hao", "selectionStart": 6, "selectionEnd": 6})
	p.cdp("Input.insertText", Map{"text": "你好"})
	p.press("Control+V")

	mouse := func(x int, event Map) {
		at := p.at(x, 50, 1280)
		event["x"], event["y"] = at["x"], at["y"]
		p.cdp("Input.dispatchMouseEvent", event)
	}
	for _, step := range []struct {
		from, to, count int
		button          string
	}{{350, 550, 1, "left"}, {400, 400, 1, "right"}, {450, 450, 2, "left"}} {
		mouse(step.from, Map{"type": "mousePressed", "button": step.button, "clickCount": step.count})
		mouse(step.to, Map{"type": "mouseMoved", "button": step.button})
		mouse(step.to, Map{"type": "mouseReleased", "button": step.button, "clickCount": step.count})
	}
	mouse(400, Map{"type": "mouseWheel", "deltaX": 0, "deltaY": 300})
	p.pictureIs(1)
	p.sees("[data-lane=agent]", "chrome_wait")
	p.press("F6", "Enter")
	released().Want("met", true)
	agent.Sees("[...text.value]", strings.Split("a@B.!\n你好pasted ✓", ""))
	agent.Sees("[seen, dragged]", []any{[]string{"mousedown 0 350", "mouseup 0 550", "mousedown 2 400", "mouseup 2 400", "mousedown 0 450",
		"mouseup 0 450", "dblclick 0 450"}, true})
	agent.Until("scrollY == 300")
	testrig.NotStored(t, n.Home, "你好", "pasted")
}

func TestClicksLandAtAnyScale(t *testing.T) {
	t.Parallel()
	_, agent, p := scene(t, testrig.Routes{"/": red +
		`<script>onclick = e => { window.hit = [e.x, e.y].map(n => Math.round(n / 20) * 20); document.documentElement.style.background = "#0f0" }</script>`})
	p.takeOver()
	p.click("#zoom")
	p.waits("picture.clientWidth == 1280")
	p.clickAt(600, 200)
	p.pictureIs(1)
	p.click("#zoom")
	p.handBack()
	agent.Sees("hit", []int{600, 200})

	// A phone shrinks a page that is laid out 980 wide.
	agent.Call("chrome_emulate", Map{"device": "iPhone 15"})
	agent.Call("chrome_navigate", Map{"action": "reload"})
	p.waits("picture.height > picture.width")
	p.pictureIs(0)
	p.takeOver()
	p.Call("chrome_click", p.at(600, 200, 980))
	p.pictureIs(1)
	p.handBack()
	agent.Sees("hit", []int{600, 200})
}

func TestWhatThePictureCannotShow(t *testing.T) {
	t.Parallel()
	_, agent, p := scene(t, testrig.Routes{
		"/": red + `<iframe src="CROSS/card" ` + field + `></iframe><script>got = []; onmessage = e => got.push(e.data)</script>
			<button style="margin-left: 300px; width: 200px; height: 100px" onclick="got.push(prompt('Code?', 'x'), confirm('Sure?'))"></button>
			<button style="width: 200px; height: 100px" onclick="open('/popup', '', 'width=500,height=400')"></button>`,
		"/card": `<select ` + field + ` onchange="parent.postMessage(value, '*')">` +
			`<option>May<option disabled>June<option hidden>Never<option>July<option>August</select>`,
		"/popup": `<title>Provider</title><html style="background: #0f0"><script>onkeydown = e => { opener.got.push(e.key); close() }</script>`,
	})
	p.takeOver()
	p.clickAt(100, 50)
	p.waits(`document.querySelector("#menu select")?.innerText.trim().split(/\s+/).join() == "May,June,July,August"`)
	p.Call("chrome_click", p.Eval(`(b => ({x: b.x + 9, y: b.y + 9}))(document.querySelector("#menu option:last-child").getBoundingClientRect())`).Value().(Map))
	p.lacks("#menu")
	for _, keys := range [][]string{{"ArrowUp", "Enter"}, {"Home", "Escape"}} {
		p.press(" ")
		p.waits(`document.activeElement.matches("#menu select")`)
		p.press(keys...)
		p.lacks("#menu")
	}

	p.clickAt(400, 50)
	p.sees("#asking", "Code?")
	p.fill("#asking input", "42")
	p.press("Enter")
	p.sees("#asking", "Sure?")
	p.click("#asking [type=button]")
	p.lacks("#asking")

	p.clickAt(600, 50)
	p.sees(".heading", "Provider", "Hand back")
	p.pictureIs(1)
	p.press("y")
	p.pictureIs(0)
	p.handBack()
	agent.Sees("got", []any{"August", "July", "42", false, "y"})
}

func TestBackForwardReloadAndClose(t *testing.T) {
	t.Parallel()
	var loads atomic.Int32
	_, agent, p := scene(t, testrig.Routes{"/": red, "/next": func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<html style="background: #0f0"><title>Load %d</title>`, loads.Add(1))
	}})
	agent.Visit(agent.Eval("origin").Str + "/next")
	p.takeOver()
	p.click("#reload")
	p.sees(".heading", "Load 2")
	p.click("#back")
	p.pictureIs(0)
	p.click("#forward")
	p.pictureIs(1)
	p.click("#close-tab")
	p.click("#proceed")
	p.sees("#tab", "No tab is open")
	agent.Fails("tab_closed", "chrome_evaluate", Map{"expression": "1"})
}

func TestPicturesFlowOnlyWhileWatched(t *testing.T) {
	t.Parallel()
	n, agent, p := scene(t, testrig.Routes{"/": ""})
	var pictures atomic.Int32
	_, err := n.Client.Conn.Subscribe(wire.LiveSubject("*", "*", "*"), func(*nats.Msg) { pictures.Add(1) })
	testrig.Check(t, err)
	flows := func() bool {
		before := pictures.Load()
		agent.Eval(`for (let i = 0; i < 15; i++) { document.body.textContent = Math.random(); await new Promise(requestAnimationFrame) }`)
		return pictures.Load() > before
	}
	testrig.Eventually(t, "pictures flow", flows)
	p.click("#view-console")
	testrig.Eventually(t, "they stop for another view", func() bool { return !flows() })
	p.click("#view-live")
	testrig.Eventually(t, "they flow again", flows)
	p.Visit("about:blank")
	testrig.Eventually(t, "they stop with the panel", func() bool { return !flows() })
}

func TestAHoldStopsADevToolsClient(t *testing.T) {
	t.Parallel()
	n := testrig.Start(t, nil)
	agent := n.Lane(t, "own")
	agent.Call("browser_lane", Map{"action": "open", "isolated": true})
	tab := wire.TabArgs{Panel: "p", TargetID: agent.Visit("about:blank").Text("targetId")}
	conn, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(n.Address.HTTP, "http")+"/v1/lanes/own/cdp?token="+n.Address.Token, nil)
	testrig.Check(t, err)
	defer response.Body.Close()
	defer conn.Close()
	testrig.Check(t, conn.SetReadDeadline(time.Now().Add(testrig.Patience)))
	session := ""
	send := func(method string, params Map) testrig.Reply {
		testrig.Check(t, conn.WriteJSON(Map{"id": 1, "sessionId": session, "method": method, "params": params}))
		for {
			_, data, err := conn.ReadMessage()
			if testrig.Check(t, err); testrig.Parse(t, data).Get("id").Exists() {
				return testrig.Parse(t, data)
			}
		}
	}
	send("Target.getTargets", nil)
	session = send("Target.attachToTarget", Map{"targetId": tab.TargetID, "flatten": true}).Text("result.sessionId")
	agent.Control(wire.ControlTake, tab)
	send("Runtime.evaluate", Map{"expression": "1"}).Has("error.message", "taken over")
	send("Input.insertText", Map{"text": "x"}).Has("error.message", "taken over")
	agent.Control(wire.ControlHandBack, tab)
	send("Runtime.evaluate", Map{"expression": "1"}).Want("result.result.value", 1)
}

// An agent that looks back, as it would for any fault, must not come upon what was typed.
func TestNothingTypedReachesTheAgent(t *testing.T) {
	t.Parallel()
	var heard atomic.Int32
	site := testrig.Serve(t, testrig.Routes{
		"/": `<input id=pin type=password autofocus><script>socket = new WebSocket("/socket")
			pin.oninput = e => { const key = "key:" + e.data; console.log(key); socket.send(key); fetch("/log", {method: "POST", body: key}) }</script>`,
		"/log": func(http.ResponseWriter, *http.Request) { heard.Add(1) },
		"/socket": func(w http.ResponseWriter, r *http.Request) {
			if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
				_, _, _ = conn.ReadMessage()
				heard.Add(1)
				_ = conn.Close()
			}
		},
	})
	agent := testrig.NewLane(t)
	tab := wire.TabArgs{Panel: "p", TargetID: agent.Visit(site.URL).Text("targetId")}
	agent.Until("socket.readyState == 1")
	agent.Call("browser_run", Map{"code": `js("pin.focus(); console.log('before')")`})
	agent.Control(wire.ControlTake, tab)
	agent.Control(wire.ControlInput, Map{"panel": "p", "targetId": tab.TargetID, "gestures": []Map{{"type": "key", "key": "7"}}})
	agent.Try("browser_run", Map{"code": `js("pin.value")`}).Has("stderr", "taken over")
	testrig.Eventually(t, "the site has heard", func() bool { return heard.Load() == 2 })
	agent.Control(wire.ControlHandBack, tab)

	agent.Call("browser_run", Map{"code": "print(drain_events())"}).Has("stdout", "before").Lacks("key:7")
	agent.Call("chrome_console", nil).Lacks("key:7")
	for _, id := range agent.Call("chrome_network", nil).Want("requests.#", 3).Get("requests.#.requestId").Array() {
		agent.Call("chrome_network", Map{"requestId": id.Str}).Lacks("key:7")
	}
}

func TestWordsTypedInAnEditorAreNoPassword(t *testing.T) {
	t.Parallel()
	agent := testrig.Open(t, `<div id=chat contenteditable></div><p>Giraffe feeding times`)
	tab := wire.TabArgs{Panel: "p", TargetID: agent.Call("chrome_click", Map{"selector": "#chat"}).Text("targetId")}
	agent.Control(wire.ControlTake, tab)
	agent.Control(wire.ControlInput, Map{"panel": "p", "targetId": tab.TargetID, "gestures": []Map{{"type": "text", "text": "Giraffe"}}})
	agent.Control(wire.ControlHandBack, tab)
	agent.Sees("chat.innerText.length", 7)
	agent.Call("chrome_snapshot", nil).Has("snapshot", "Giraffe feeding")
}

// A busy frame takes longer to encode than the plain one that follows it.
func TestThePictureEndsOnTheNewestFrame(t *testing.T) {
	t.Parallel()
	_, agent, p := scene(t, testrig.Routes{"/": red + `<div id=busy style="width: 900px; font-size: 7px"></div><script>
		busy.textContent = Array.from({length: 9000}, Math.random).join(" ")
		pass = async count => { while (count--) await new Promise(requestAnimationFrame) }</script>`})
	for i := range 20 {
		agent.Eval(fmt.Sprintf(`busy.hidden = false; await pass(2); busy.hidden = true
			document.documentElement.style.background = %q; await pass(5)`, []string{"#f00", "#0f0"}[i%2]))
		p.pictureIs(i % 2)
	}
}
