package e2e

import (
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestWebMCP(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{
		"/": `<form toolname="search" tooldescription="Search" toolautosubmit action="/found"><input name="q"></form>
			<form toolname="order" tooldescription="Order" action="/found"><input name="item" id="item"><button>Buy</button></form>
			<iframe src="/frame"></iframe><iframe src="CROSS/frame" allow="tools"></iframe><iframe src="CROSS/frame"></iframe><script>
			var cart = [], offer = (name, execute, more) => document.modelContext.registerTool({name, description: "Does " + name, execute, ...more})
			offer("add", async ({count}) => ({total: cart.push(count)}), {inputSchema: {type: "object", properties: {count: {type: "integer"}}, ` +
			`required: ["count"]}})
			offer("break", () => { throw new Error("sold out") })
			offer("ask", () => confirm("Sure?"))
			offer("hang", (_, {signal}) => new Promise(() => signal.onabort = () => document.title = "cancelled"))
			offer("leave", () => new Promise(() => location = "/found"))
			</script>`,
		// The first script delays the second: Chrome may lose a tool that a frame offers as it commits.
		"/frame": `<script src="/empty.js"></script><script>document.modelContext.registerTool({name: "where", description: "Where", ` +
			`annotations: {readOnlyHint: true}, execute: () => location.origin})</script>`,
		"/found": `Found`, "/empty.js": "",
	})
	c := rig.Start(t, M{"groups": "webmcp=true"}).Lane(t, "a")
	c.Visit(site.URL)
	call := func(name string, input M) M { return M{"action": "call", "name": name, "input": input} }
	list := c.Call("chrome_webmcp", M{"action": "list"}).
		Want("tools.#.name", []string{"add", "ask", "break", "hang", "leave", "order", "search", "where", "where"}).
		Want("tools.0.inputSchema.required", []string{"count"}).Want("tools.0.description", "Does add").
		Want("tools.#(annotations.readOnly==true)#.name", []string{"where", "where"})

	c.Call("chrome_webmcp", call("add", M{"count": 3})).Want("output", M{"total": 1})
	c.Fails("invalid_argument", "chrome_webmcp", call("add", M{"count": "x"})).Has("error", "count")
	c.Sees("cart", []int{3})
	c.Fails("not_found", "chrome_webmcp", call("remove", nil))
	c.Fails("exception", "chrome_webmcp", call("break", nil)).Has("error", "sold out")
	c.Fails("ambiguous", "chrome_webmcp", call("where", nil))
	for _, origin := range []string{site.URL, site.Cross} {
		c.Call("chrome_webmcp", M{"action": "call", "name": "where", "frameId": list.Text(`tools.#(frameUrl=="` + origin + `/frame").frameId`)}).
			Want("output", origin)
	}
	c.Call("chrome_webmcp", call("ask", nil)).Want("effects.dialog.message", "Sure?")
	c.Call("chrome_dialog", M{"accept": true})
	c.Fails("timeout", "chrome_webmcp", M{"action": "call", "name": "hang", "timeoutMs": 1000})
	c.Until(`document.title == "cancelled"`)

	c.Call("chrome_webmcp", call("order", M{"item": "tea"})).Has("note", "not sent")
	c.Sees("item.value", "tea")
	c.Call("chrome_click", M{"name": "Buy"}).Want("effects.navigated.url", site.URL+"/found?item=tea")
	c.Call("chrome_webmcp", M{"action": "list"}).Want("tools", []any{})
	c.Visit(site.URL)
	c.Call("chrome_webmcp", call("search", M{"q": "pot"})).Want("effects.navigated.url", site.URL+"/found?q=pot")
	c.Visit(site.URL)
	c.Fails("outcome_unknown", "chrome_webmcp", call("leave", nil)).Want("effects.navigated.url", site.URL+"/found")
	c.Visit(dataURL("plain"))
	c.Fails("unsupported", "chrome_webmcp", M{"action": "list"}).Has("error", "secure")
}

func TestPowerToolsAreOptIn(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "")
	c.Fails("unsupported", "chrome_webmcp", M{"action": "list"}).Has("hint", "--enable-features=WebMCP")
	names := []string{"chrome_emulate", "chrome_route", "chrome_storage", "chrome_trace", "chrome_pdf", "chrome_webmcp"}
	c.Control(wire.ControlCatalog, nil).Has("tools.#.name", "chrome_click").Lacks(names...)
	c.Control(wire.ControlCatalog, M{"all": true}).Has("tools.#(unlisted==true)#.name", names...)
	c.Call("browser_run", M{"code": `print(tool("chrome_pdf")["pages"])`}).Want("stdout", "1")
}
