package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// surroundings is what a script sees of the emulation, in a page or a worker.
const surroundings = `({zone: Intl.DateTimeFormat().resolvedOptions().timeZone, number: (1234.5).toLocaleString(), ` +
	`language: navigator.language, agent: navigator.userAgent})`

func echoHeader(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	_, _ = io.WriteString(w, r.Header.Get(r.URL.RawQuery))
}

func emulationSite(t *testing.T) *rig.Site {
	return rig.Serve(t, rig.Routes{
		"/": `<meta name="viewport" content="width=device-width"><button style="margin:90px" onclick="document.title = 'hit'">Go</button><script>
			var first = {...` + surroundings + `, width: screen.width, dark: matchMedia("(prefers-color-scheme: dark)").matches}
			var locate = () => new Promise(done => navigator.geolocation.getCurrentPosition(p => done([p.coords.latitude, p.coords.longitude]), ` +
			`e => done(e.message)))
			var permission = async () => (await navigator.permissions.query({name: "geolocation"})).state
			var get = url => fetch(url).then(r => r.text(), () => "failed")
			var took = async (...args) => { const start = performance.now(); await (await fetch(...args)).text(); return performance.now() - start }
			</script>`,
		"/frame":     `<script>parent.postMessage(` + surroundings + `, "*")</script>`,
		"/worker.js": `postMessage(` + surroundings + `)`,
		"/header":    echoHeader,
		"/big": func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_, _ = io.WriteString(w, strings.Repeat("x", 50_000))
		},
	})
}

func TestEmulatedDevice(t *testing.T) {
	t.Parallel()
	site, c := emulationSite(t), rig.NewLane(t)
	c.Visit(site.URL)
	const screen = "[innerWidth, innerHeight, devicePixelRatio, navigator.maxTouchPoints > 0, matchMedia('(pointer: coarse)').matches, navigator.userAgent]"
	plain := c.Eval(screen).Value()

	c.Call("chrome_emulate", M{"device": "iphone-15"}).Want("emulating.width", 393)
	c.Sees(screen+".slice(0, 5)", []any{393, 852, 3, true, true})
	c.Sees(`[navigator.platform, /iPhone/.test(await get("/header?User-Agent"))]`, []any{"iPhone", true})
	c.Call("chrome_screenshot", nil).Want("width", 393).Want("height", 852)
	c.Call("chrome_click", M{"selector": "button"})
	c.Sees("[document.title, innerWidth, devicePixelRatio]", []any{"hit", 393, 3})

	c.Call("chrome_emulate", M{"device": "Pixel 8", "landscape": true})
	c.Sees(`[innerWidth, screen.orientation.type, await get("/header?Sec-CH-UA-Mobile")]`, []any{915, "landscape-primary", "?1"})
	c.Call("chrome_emulate", M{"reset": true, "width": 700, "height": 500, "pixelRatio": 2, "userAgent": "Probe/1"})
	c.Sees(screen, []any{700, 500, 2, false, false, "Probe/1"})

	for named, args := range map[string]M{
		"Nokia": {"device": "Nokia"}, "Mars/Base": {"timezone": "Mars/Base"}, "Local": {"timezone": "Local"},
		"not a tag": {"locale": "not a tag"}, "5G": {"network": "5G"},
		"sepia": {"colorScheme": "sepia"}, "longitude": {"location": M{"latitude": 1}}, "height": {"height": 0}, "one line": {"userAgent": "a\r\nX: y"},
	} {
		args["pixelRatio"] = 4
		c.Fails("invalid_argument", "chrome_emulate", args).Has("error", named)
	}
	c.Sees(screen, []any{700, 500, 2, false, false, "Probe/1"})
	c.Call("chrome_emulate", M{"reset": true}).Want("emulating", M{})
	c.Until("innerWidth != 700")
	c.Sees(screen, plain)
}

// It runs alone: Chrome may put the cross-site frames of other tests in the process that it gives a time zone.
func TestEmulationHoldsForTheLane(t *testing.T) {
	site, c, other := emulationSite(t), rig.NewLane(t), rig.Shared(t).Lane(t, "unemulated")
	c.Call("chrome_emulate", M{"width": 500, "height": 400, "timezone": "Asia/Tokyo", "locale": "de_de", "userAgent": "Probe/2",
		"colorScheme": "dark", "reducedMotion": true})
	inWorker := M{"zone": "Asia/Tokyo", "number": "1.234,5", "language": "de-DE", "agent": "Probe/2"}
	inPage := M{"zone": "Asia/Tokyo", "number": "1.234,5", "language": "de-DE", "agent": "Probe/2", "width": 500, "dark": true}
	for _, url := range []string{site.Cross, site.URL} {
		c.Visit(url)
		c.Sees("first", inPage)
	}
	c.Sees(`[await get("/header?Accept-Language"), matchMedia("(prefers-reduced-motion)").matches]`, []any{"de-DE,de;q=0.9", true})
	c.Sees(`new Promise(done => new Worker("/worker.js").onmessage = e => done(e.data))`, inWorker)
	c.Sees(`new Promise(done => { onmessage = e => done(e.data); document.body.innerHTML = '<iframe src="`+site.Cross+`/frame">' })`, inWorker)

	other.Visit(site.URL)
	other.Sees(`[first.zone == "Asia/Tokyo", first.dark, first.agent == "Probe/2"]`, []bool{false, false, false})
	c.Fails("conflict", "chrome_emulate", M{"offline": true, "targetId": other.Visit(site.URL).Text("targetId")})
	other.Call("browser_lane", M{"action": "close"})

	opened := c.Call("chrome_evaluate", M{"expression": `await new Promise(done => open("/").onload = done)`})
	c.Call("chrome_tab", M{"action": "select", "targetId": opened.Text("effects.newTabs.0.targetId")})
	c.Sees("first", inPage)
	c.Call("chrome_tab", M{"action": "close", "targetId": opened.Text("targetId")})
	c.Visit(site.URL + "/?again")
	c.Sees("first", inPage)
	c.Call("chrome_tab", M{"action": "new", "url": site.URL})
	c.Sees("first", inPage)

	c.Call("chrome_emulate", M{"timezone": "America/Lima", "locale": "", "colorScheme": "light"})
	c.Sees(`[new Date(0).getTimezoneOffset(), (1234.5).toLocaleString(), matchMedia("(prefers-color-scheme: dark)").matches, innerWidth]`,
		[]any{300, "1,234.5", false, 500})
}

func TestEmulatedLocation(t *testing.T) {
	t.Parallel()
	for _, isolated := range []bool{false, true} {
		site, c, other := emulationSite(t), rig.NewLane(t), rig.Shared(t).Lane(t, "elsewhere")
		c.Call("browser_lane", M{"action": "open", "isolated": isolated})
		c.Visit(site.URL)
		other.Visit(emulationSite(t).URL)
		c.Call("chrome_emulate", M{"location": M{"latitude": 0, "longitude": -78.5}})
		c.Sees("locate()", []float64{0, -78.5})
		c.Visit(site.Cross)
		c.Sees("locate()", []float64{0, -78.5})
		other.Sees("permission()", "prompt")
		c.Call("chrome_emulate", M{"location": M{}})
		c.Sees("permission()", "prompt")
		c.Call("browser_lane", M{"action": "close"})
		other.Call("browser_lane", M{"action": "close"})
	}
}

func TestEmulatedSlowness(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	c.Visit(emulationSite(t).URL)
	c.Call("chrome_emulate", M{"offline": true})
	c.Sees(`[navigator.onLine, await get("/big")]`, []any{false, "failed"})
	c.Call("chrome_emulate", M{"offline": false, "network": "slow 4g"})
	c.Sees(`[navigator.onLine, await took("/header") > 500]`, []bool{true, true})
	c.Call("chrome_emulate", M{"network": "none", "downloadKbps": 800})
	c.Sees(`await took("/big") > 400`, true)
	c.Call("chrome_emulate", M{"network": "none", "uploadKbps": 800})
	c.Sees(`await took("/big", {method: "POST", body: "x".repeat(50000)}) > 400`, true)

	// The best of many short runs is what the machine's load leaves alone.
	const work = `Math.min(...Array.from({length: 8}, () => { const start = performance.now(); for (let i = 0; i < 2e4; i++) performance.now(); ` +
		`return performance.now() - start }))`
	c.Call("chrome_emulate", M{"reset": true})
	fast := c.Eval(work).Float()
	c.Call("chrome_emulate", M{"cpuSlowdown": 20})
	rig.Eventually(t, "the page's work takes three times as long", func() bool { return c.Eval(work).Float() > 3*fast })
}

func TestEmulationAndRulesOutlastTheConnectionAndTheNode(t *testing.T) {
	t.Parallel()
	site, chrome := emulationSite(t), rig.StartChrome(t, 0)
	values := M{"cdp-url": chrome.URL, "home": rig.Dir(t), "record-inputs": true}
	n := rig.Start(t, values)
	c := n.Lane(t, "a")
	c.Call("chrome_emulate", M{"timezone": "Asia/Tokyo", "width": 500, "height": 400})
	c.Call("chrome_route", M{"action": "add", "url": "/mock", "body": "planted-body", "responseHeaders": M{"X-Note": "planted-note"}})
	c.Call("chrome_route", M{"action": "add", "url": site.URL + "/header", "headers": M{"X-Team": "planted-team"}, "username": "planted-user",
		"password": "planted-password"})
	c.Visit(site.URL)
	check := func() {
		t.Helper()
		c.Sees(`[new Date(0).getTimezoneOffset(), innerWidth, await get("/mock"), await get("/header?X-Team")]`,
			[]any{-540, 500, "planted-body", "planted-team"})
	}
	check()
	c.Control(wire.ControlDisconnect, nil)
	c.Control(wire.ControlConnect, nil)
	check()
	n.Close()
	n = rig.Start(t, values)
	c = n.Lane(t, "a")
	check()
	c.Call("chrome_route", M{"action": "list"}).Want("rules.#.id", []string{"r1", "r2"}).Lacks("planted")
	c.Call("browser_lane", M{"action": "close"})
	c.Call("chrome_route", M{"action": "list"}).Want("rules", []any{})
	n.Close()
	rig.NotStored(t, n.Home, "planted", "cGxhbnRlZC") // Also in base64.
}
