package e2e

import (
	"net/url"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

type M = rig.Map

func TestMain(m *testing.M) { rig.Main(m) }

func dataURL(html string) string { return "data:text/html," + url.PathEscape(html) }

// TestOriginalProbe is the 25 cases that the original plugin was checked with, comparing values.
func TestOriginalProbe(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, nil).Lane(t, "default")

	c.Call("chrome_list_targets", nil).Want(`targets.#(type=="page")#`, []any{})
	tab := c.Visit(dataURL(`<title>Probe</title><h1>Heading</h1><script>console.log("probe-message")</script>`)).Want("title", "Probe").Text("targetId")
	c.Call("chrome_evaluate", M{"expression": "document.querySelector('h1').textContent"}).Want("type", "string").Want("value", "Heading").Want("targetId", tab)
	c.Call("chrome_evaluate", M{"expression": "1 + 1"}).Want("type", "number").Want("value", 2)

	c.Call("chrome_console", M{"text": "PROBE-message"}).Want("entries.#.text", []string{"probe-message"}).Want("entries.0.level", "log").
		Want("entries.0.targetId", tab)
	c.Call("chrome_network", M{"limit": 5}).Want("requests.#.resourceType", []string{"Document"}).Want("requests.0.status", 200).
		Has("requests.0.url", "data:text/html")

	c.Call("chrome_debug", M{"action": "status"}).Want("paused", false).Want("callFrames", nil)
	c.Call("chrome_breakpoint", M{"action": "scripts"}).Want("scripts.#.lineCount", []int{1}).Has("scripts.0.url", "data:text/html")

	script := dataURL("<script>\nvar a = 1;\nvar b = a + 1;\nvar c = b + 1;\n</script>")
	c.Visit(script)
	c.Call("chrome_breakpoint", M{"action": "set", "url": "data:", "line": 3}).Want("breakpoint.line", 3).Want("breakpoint.bound", true).
		Want("breakpoint.targetId", tab)
	c.Call("chrome_navigate", M{"url": script}).Want("loaded", false).Want("effects.paused.line", 3).Has("hint", "chrome_debug")
	c.Call("chrome_debug", M{"action": "status"}).Want("paused", true).Want("callFrames.0.line", 3).Want("sourceLine", "var b = a + 1;").
		Want("hitBreakpoints", []string{"data::3"})

	c.Sees("[a, typeof b]", []any{1, "undefined"})
	c.Call("chrome_debug", M{"action": "step_over"}).Want("paused", true).Want("callFrames.0.line", 4)
	c.Call("chrome_debug", M{"action": "status"}).Want("sourceLine", "var c = b + 1;")

	c.Call("chrome_debug", M{"action": "resume"}).Want("resumed", true).Want("paused", false)
	c.Call("chrome_debug", M{"action": "status"}).Want("paused", false)
	c.Sees("c", 3)

	c.Visit(dataURL(`<button id="go" class="a b" onclick="this.textContent = 'clicked ' + event.isTrusted">Go</button><input id="in">`))
	c.Call("chrome_click", M{"selector": "#go"}).Want("clicked", true).Want("tag", "button").Want("id", "go").Want("classes", "a b").Want("effects", nil)
	c.Sees("go.textContent", "clicked true")
	c.Call("chrome_type", M{"selector": "#in", "text": "a.b@c.com"}).Want("typed", true).Want("length", 9)
	c.Sees("document.getElementById('in').value", "a.b@c.com")

	c.Call("chrome_cdp", M{"method": "Browser.getVersion"}).Has("result.product", "Chrome/")
	c.Call("chrome_cdp", M{"method": "Target.getTargets"}).Want(`result.targetInfos.#(type=="page")#.targetId`, []string{tab})
	c.Fails("invalid_argument", "chrome_cdp", M{"method": "NotA.domain"}).Has("error", "NotA.domain")

	c.Control(wire.ControlDisconnect, nil).Want("nodes.0.browser.phase", "disconnected").Want("nodes.0.browser.lastDisconnect", "user")
	c.Fails("not_connected", "chrome_evaluate", M{"expression": "1"})
	c.Call("chrome_console", M{"text": "probe-message"}).Want("entries.#", 1)
	c.Control(wire.ControlConnect, nil).Want("nodes.0.browser.phase", "connected")
	c.Fails("tab_closed", "chrome_evaluate", M{"expression": "1"}).Has("error", "Chrome has restarted", "data:text/html")
	c.Visit("about:blank")
}
