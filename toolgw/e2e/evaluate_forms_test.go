package e2e

import (
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestEvaluateCallsABareFunction(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<script>var calls = 0; function count() { return ++calls }</script>`)
	for _, expression := range []string{
		"const n = 2; n", "const n = 2; n", "const m = 2; return m", "() => 2", "async () => { await 0; return 2 };",
		"function () { return 2 }", "async function () { return 2 };", "// Two.\n(function two() { return 2 })", "(() => 2)()",
	} {
		c.Sees(expression, 2)
	}
	for _, expression := range []string{"count", "window.later = () => count()", "() => count", "(class {})"} {
		c.Call("chrome_evaluate", M{"expression": expression}).Want("type", "function")
	}
	c.Sees("calls", 0)
	c.Fails("exception", "chrome_evaluate", M{"expression": "() => { count(); missing() }"}).Has("error", "missing")
	c.Sees("calls", 1)
}

func TestEvaluateIsNotFooledByThePagesBuiltIns(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<input id=f><button onclick="hits++">Go</button><script>var hits = 0; function Map() {} function Set() {}
		Array.prototype.toJSON = Object.prototype.toJSON = Date.prototype.toJSON = () => "fooled";
		Array.from = Object.entries = Array.prototype.includes = Array.prototype.map = () => [];
		class Money { toJSON() { return "2 EUR" } }</script>`)
	c.Call("chrome_fill", M{"fields": []M{{"selector": "#f", "value": "x"}}})
	c.Call("chrome_click", M{"name": "Go"})
	c.Sees("({list: [1, {two: 2}], hits, at: new Date(0), sum: new Money(), own: {toJSON: () => 3}, url: new URL('a:b')})",
		M{"list": []any{1, M{"two": 2}}, "hits": 1, "at": "1970-01-01T00:00:00.000Z", "sum": "2 EUR", "own": 3, "url": "a:b"})
}

func TestEvaluateInAFrame(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{
		"/":     `<iframe src=/near></iframe><iframe src=CROSS/far></iframe>`,
		"/near": `<script>var total = 6</script>`,
		"/far":  `<script>var total = 7</script><iframe src=/deep></iframe>`,
		"/deep": `<script>var total = 8</script>`,
	})
	c := rig.NewLane(t)
	c.Visit(site.URL)
	targets := c.Call("chrome_list_targets", nil)
	var id string
	for url, want := range map[string]int{site.URL + "/near": 6, site.Cross + "/far": 7, site.Cross + "/deep": 8} {
		id = targets.Want(`targets.#(url=="`+url+`")#.type`, []string{"iframe"}).Text(`targets.#(url=="` + url + `").id`)
		c.Call("chrome_evaluate", M{"targetId": id, "expression": "async () => ({total})"}).Want("value.total", want)
	}
	c.Sees("window.total ?? 'none'", "none")
	c.Visit(site.URL + "/near")
	c.Fails("not_found", "chrome_evaluate", M{"targetId": id, "expression": "total"})
}
