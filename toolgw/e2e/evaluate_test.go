package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

var itoa = strconv.Itoa

func TestEvaluateValues(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<p id="p">Hi</p>`)
	for expression, want := range map[string]any{
		`await Promise.resolve(7)`: 7, `Promise.resolve({a: [1]})`: M{"a": []int{1}}, `let x = 1; x`: 1, `let x = 2; x`: 2,
		`if (true) return await 5 // note`: 5, `NaN`: "NaN", `10n`: "10n", `"你好 \u{1F642}"`: "你好 🙂", `p`: `<p id="p">Hi</p>`,
		`new Date(0)`: "1970-01-01T00:00:00.000Z", `new Map([["k", 1]])`: [][]any{{"k", 1}}, `new Error("kept")`: "Error: kept",
		`(o => o.self = o)({})`: M{"self": "[circular]"}, `document.querySelectorAll("p")`: []string{`<p id="p">Hi</p>`}, `Object.create(null)`: M{},
		`"\ud800"`: "\ufffd",
	} {
		c.Sees(expression, want)
	}
	c.Call("chrome_evaluate", M{"expression": "undefined"}).Want("type", "undefined").Want("value", nil)
	c.Call("chrome_evaluate", M{"expression": "null"}).Has("@this", `"value":null`)
	c.Call("chrome_evaluate", M{"expression": "new Promise(() => {})", "awaitPromise": false}).Want("className", "Promise")
	c.Fails("exception", "chrome_evaluate", M{"expression": "function f() { throw new TypeError('bad') }; f()"}).Want("error", "TypeError: bad").
		Want("type", "error").Has("exceptionDetails", "at f")
	c.Fails("exception", "chrome_evaluate", M{"expression": "Promise.reject('why')"}).Want("error", "why")
	c.Fails("exception", "chrome_evaluate", M{"expression": "1 +"}).Has("error", "SyntaxError")
}

func TestLargeValuesAreCutAndSaySo(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "")
	c.Sees(`"é".repeat(70000)`, strings.Repeat("é", 65536)+"…[truncated 4464 chars]")
	c.Eval(`Array.from({length: 250}, (_, i) => i)`).Want("#", 201).Want("199", 199).
		Want("200", M{"__truncated": true, "reason": "items", "detail": "50 more omitted"})
	c.Eval(`Array(40).fill().reduce(inner => [inner], 1)`).Want(strings.Repeat("0.", 24)+"reason", "depth")
	c.Eval(`Array(9).fill("x".repeat(60000))`).Want("#", 6).Want("5.reason", "budget")

	request := c.Request("chrome_evaluate", M{"expression": `Array(9).fill("x".repeat(60000))`})
	request.ForModel = true
	if got := rig.Parse(t, c.Send(request).JSON).Has("value.0", "truncated"); len(got.Raw) > wire.ModelChars {
		t.Errorf("a model gets %d characters", len(got.Raw))
	}
}

func TestLargeRequestsReachChrome(t *testing.T) {
	t.Parallel()
	expression := `"` + strings.Repeat("x", 3<<20) + `".length`
	rig.Open(t, "").Sees(expression, 3<<20)
	overWebSocket := rig.SharedAttached(t).NewLane(t)
	overWebSocket.Visit("about:blank")
	overWebSocket.Sees(expression, 3<<20)
}

func TestHistory(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{"/a": `<title>A</title><button>In A</button><script>console.log("in a")</script>`, "/b": "<title>B</title>"})
	c.Fails("not_found", "chrome_navigate", M{"action": "back"})
	c.Visit(site.URL + "/a")
	c.Eval("window.kept = true")
	c.Visit(site.Cross + "/b")
	c.Call("chrome_navigate", M{"action": "back"}).Want("loaded", true).Want("title", "A").Want("url", site.URL+"/a")
	c.Call("chrome_click", M{"name": "In A"})
	// A page restored from the back-forward cache does not run again, though Chrome replays its messages.
	runs := 2
	if c.Eval("window.kept").Bool() {
		runs = 1
	}
	c.Call("chrome_console", nil).Want("entries.#", runs)
	c.Call("chrome_navigate", M{"action": "forward"}).Want("title", "B")
	c.Fails("not_found", "chrome_navigate", M{"action": "forward"})
	c.Eval("history.pushState(0, '', '/pushed')")
	c.Call("chrome_navigate", M{"action": "back"}).Want("loaded", true).Want("url", site.Cross+"/b")
}

func TestRawCommandsCannotStopTheRecording(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "")
	tab := c.Call("chrome_cdp", M{"method": "Runtime.evaluate", "params": M{"expression": "6 * 7"}}).Want("result.result.value", 42).Text("targetId")
	for _, method := range []string{"Runtime.disable", "Network.disable", "Page.disable", "Log.disable", "Target.setAutoAttach", "Target.setDiscoverTargets"} {
		c.Fails("blocked", "chrome_cdp", M{"method": method})
	}
	own := c.Call("chrome_cdp", M{"method": "Target.attachToTarget", "params": M{"targetId": tab, "flatten": true}}).Text("result.sessionId")
	c.Call("chrome_cdp", M{"method": "Runtime.disable", "sessionId": own})
	c.Call("chrome_cdp", M{"method": "Target.detachFromTarget", "params": M{"sessionId": own}})
	c.Eval("console.log('still recorded')")
	c.Call("chrome_console", nil).Want("entries.#.text", []string{"still recorded"})
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "<button>One</button>")
	for _, tt := range []struct {
		code, tool string
		args       M
		named      string
	}{
		{"not_found", "chrome_fly", nil, "chrome_fly"},
		{"not_found", "a.b *", nil, "a.b *"},
		{"invalid_argument", "chrome_evaluate", nil, "expression is required"},
		{"invalid_argument", "chrome_evaluate", M{"expression": 5}, "expression must be of type string"},
		{"invalid_argument", "chrome_evaluate", M{"expression": "1", "Expression": "2"}, `"Expression"`},
		{"invalid_argument", "chrome_evaluate", M{"expression": "1", "timeoutMs": 1.5}, "timeoutMs"},
		{"invalid_argument", "chrome_evaluate", M{"expression": "1", "lane": "a\nb"}, "one line"},
		{"invalid_argument", "chrome_console", M{"level": "loud"}, "warning"},
		{"invalid_argument", "chrome_console", M{"cursor": -1}, "cursor"},
		{"invalid_argument", "chrome_console", M{"cursor": 1 << 40}, "another store"},
		{"invalid_argument", "chrome_fill", M{"fields": []M{{"ref": "e1", "valu": "x"}}}, "fields[0].valu"},
		{"invalid_argument", "chrome_click", nil, "nothing to point at"},
		{"invalid_argument", "chrome_click", M{"selector": "a[", "name": "b"}, "exactly one"},
		{"invalid_argument", "chrome_click", M{"selector": "a["}, "not a CSS selector"},
		{"invalid_argument", "chrome_click", M{"ref": "12"}, "not a ref"},
		{"invalid_argument", "chrome_click", M{"x": 99999, "y": 5}, "outside"},
		{"invalid_argument", "chrome_input", M{"action": "press", "key": "Control+Nope"}, "Nope"},
		{"invalid_argument", "chrome_navigate", M{"url": "example.com"}, "example.com"},
		{"invalid_argument", "chrome_navigate", M{"url": "http://"}, "http://"},
		{"invalid_argument", "chrome_navigate", M{"url": "javascript:alert(1)"}, "javascript"},
		{"invalid_argument", "chrome_breakpoint", M{"action": "set", "url": "a", "line": 0}, "line"},
		{"invalid_argument", "chrome_cdp", M{"method": "page.navigate"}, "Domain.command"},
		{"not_found", "chrome_evaluate", M{"expression": "1", "targetId": "NOPE"}, "NOPE"},
		{"not_found", "chrome_console", M{"targetId": "*.> x"}, "*.> x"},
		{"not_found", "chrome_network", M{"requestId": "9.9"}, "9.9"},
		{"too_large", "chrome_evaluate", M{"expression": strings.Repeat("1", 5<<20)}, "4 MiB"},
	} {
		c.Fails(tt.code, tt.tool, tt.args).Has("error", tt.named)
	}
	for _, bad := range []string{"{", "[]", `"text"`, "{}x", "\xff"} {
		rig.Parse(t, c.Send(wire.Request{Tool: "chrome_console", Args: []byte(bad)}).JSON).Failed("invalid_argument")
	}
	c.Eval("console.log('unharmed')")
	c.Call("chrome_console", M{"limit": 0}).Want("entries.#.text", []string{"unharmed"})
}

func TestGroupSwitches(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, M{"groups": "raw=false,debug=false"}).Lane(t, "a")
	c.Control(wire.ControlCatalog, wire.CatalogArgs{All: true}).Lacks(`"chrome_cdp"`, `"chrome_debug"`).Has("tools.#.name", "chrome_click")
	c.Fails("blocked", "chrome_cdp", M{"method": "Browser.getVersion"})
	c.Control(wire.ControlStatus, nil).Want("nodes.0.browser.attempts", 0)
}

func TestDefaultToolListIsSmallAndFlat(t *testing.T) {
	t.Parallel()
	listed := rig.NewLane(t).Control(wire.ControlCatalog, nil).Lacks("$ref", "anyOf", "oneOf", "{{").Get("tools.#.{name,description,inputSchema}")
	if t.Logf("%d tools, %d bytes", len(listed.Array()), len(listed.Raw)); len(listed.Raw) > 12_000 {
		t.Errorf("the list is %d bytes", len(listed.Raw))
	}
	if arrays, items := strings.Count(listed.Raw, `"type":"array"`), strings.Count(listed.Raw, `"items":`); arrays != items {
		t.Errorf("%d arrays, but %d with items", arrays, items)
	}
}

func TestNavigationGivesTheTitleAsOfTheLoad(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	var body atomic.Value
	site := rig.Serve(t, rig.Routes{"/": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, body.Load().(string))
	}})
	for i, tt := range []struct{ body, title string }{
		{"<title> a &lt;b&gt;\n 长 </title>", "a <b> 长"},
		{"<p>none", ""},
		{"<title>first</title><script>for (let i = 0; i <= 500; i++) document.title = i; onload = () => { document.title = 'x'; " +
			"document.title = 'last' }</script>", "last"},
		{"<title>first</title><script>onload = () => { document.title = '' }</script>", ""},
		{"<title>top</title><iframe srcdoc='<title>inner</title>'></iframe>", "top"},
		{"<title>old</title><script>history.pushState(0, '', ''); document.title = 'new'</script>", "new"},
	} {
		body.Store(tt.body)
		for _, url := range []string{site.URL + "/", fmt.Sprint(site.Cross, "/?", i), site.URL + "/"} { // The first is where it is already.
			if got := c.Visit(url).Text("title"); got != tt.title {
				t.Errorf("%s at %s has the title %q", tt.body, url, got)
			}
		}
	}
}
