package panel_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestConsoleNetworkAndTimeline(t *testing.T) {
	t.Parallel()
	_, agent, p := scene(t, testrig.Routes{
		"/": `<script src="/app.js"></script><button onclick="save()">Save</button>`,
		"/app.js": `console.log("ready"); console.warn("careful")
			async function save() { await (await fetch("/api/save", {method: "POST", headers: {"X-Shop": "tea"}})).text(); throw new Error("not saved") }`,
		"/api/save": testrig.Status(500, "out of stock"), "/slow": testrig.Hang,
	})
	p.click("#view-console")
	p.rows("ready", "careful")
	agent.Call("chrome_click", Map{"name": "Save"})
	p.rows("ready", "careful", "500", "not saved")
	p.Sees(`new Set([...document.querySelectorAll(".rows .text")].map(cell => cell.offsetLeft + " " + cell.offsetWidth)).size`, 1)
	for filter, want := range map[string][]string{"Errors": {"500", "not saved"}, "Warnings": {"careful"}, "Messages": {"ready"}} {
		p.fill("#filter", filter)
		p.rows(want...)
	}
	p.fill("#filter", "All")
	p.fill("#search", "nowhere")
	p.sees(".log", "Nothing matches", "0 of 4")
	p.fill("#search", "NOT SAVED")
	p.rows("not saved")
	p.click(".rows .line")
	p.sees("#details", "Error: not saved", "app.js:2")
	p.click(".drawer .close")
	p.lacks("#details")

	p.click("#view-network")
	agent.Eval(`void fetch("/slow")`)
	p.rows("Document", "/app.js", "/api/save", "pending")
	p.Sees(`(([a, , b]) => a.width > 0 && b.left > a.left)([...document.querySelectorAll(".rows i")].map(bar => bar.getBoundingClientRect()))`, true)
	for filter, want := range map[string][]string{"Fetch and XHR": {"/api/save", "/slow"}, "Documents": {"Document"}, "Scripts": {"/app.js"}, "Images": {}} {
		p.fill("#filter", filter)
		p.rows(want...)
	}
	p.fill("#filter", "Failed")
	p.rows("/api/save")
	p.click(".rows .line")
	p.sees("#details", "POST", "500", "tea", "Content-Length", "Waiting")
	p.click("#body")
	p.sees("#details", "out of stock")
	p.click("#har")
	var paths []string
	testrig.Eventually(t, "the file has been saved", func() bool {
		paths, _ = filepath.Glob(filepath.Join(testrig.Shared(t).Home, "downloads", "*", "*.har"))
		return len(paths) > 0
	})
	defer os.Remove(paths[0])
	har, err := os.ReadFile(paths[0])
	testrig.Check(t, err)
	testrig.Parse(t, har).Want(`log.entries.#(request.method=="POST").response.status`, 500)

	p.click("#view-timeline")
	agent.Fails("invalid_argument", "chrome_click", Map{"nonsense": 1})
	p.rows("chrome_navigate", "GET", "Navigated", "scripts", "name=Save", "/api/save 500", "not saved", "chrome_evaluate", "/slow pending", "invalid_argument")
	p.fill("#filter", "Problems")
	p.rows("/api/save 500", "not saved", "invalid_argument")
	p.fill("#filter", "Calls")
	p.rows("chrome_navigate", "chrome_click", "chrome_evaluate", "chrome_click")
	p.click("#row-1")
	for range 200 {
		agent.Call("chrome_console", nil)
	}
	p.sees("#count", "200", "older ones left out")
	p.sees("#details", `"name": "Save"`)
	p.click("#earlier")
	p.sees("#count", "204 of 210")
	agent.Call("chrome_timeline", Map{"limit": 1000}).Want("events.#", 204) // Looking left no trace.

	agent.Call("chrome_tab", Map{"action": "close"})
	p.sees(".heading", "Closed")
	p.click("#view-console")
	p.rows("not saved")
}

func TestMarkupFromAPageStaysText(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=window.ran=1><script>window.ran=1</script><b>bold</b>`
	n, agent, p := scene(t, testrig.Routes{"/": "", "/body": testrig.Status(404, markup)})
	isText := func(selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			p.sees(selector, markup)
		}
		p.Sees(`[window.ran ?? 0, document.querySelectorAll("body :is(img, script, b)").length]`, []int{0, 0})
	}
	agent.Eval(fmt.Sprintf(`const m = %q; document.title = m; console.error(m); await (await fetch("/body?" + m, {headers: {"X-Note": m}})).text()`, markup))
	isText(".heading h2", ".item")
	p.click("#view-console")
	p.click("#row-0")
	isText(".rows", "#details")
	p.click("#view-network")
	p.click("#row-1")
	p.click("#body")
	isText("#details", "#details section:last-child pre")
	p.click("#view-timeline")
	isText(".rows")

	named := n.Lane(t, markup)
	named.Call("chrome_tab", Map{"action": "select", "targetId": agent.Call("chrome_list_targets", nil).Text("targets.0.id")})
	asked := later(named, "chrome_wait", Map{"human": markup, "timeoutMs": 50_000})
	isText(".request strong", ".request span", "#lanes")
	p.click("[data-do=done]")
	asked()
	p.click("#view-live")
	agent.Eval(`void setTimeout(() => alert(document.title))`)
	isText("#asking")
}

// flooded has the real program, which is quicker than a test's own node, record 100,000 lines.
func flooded(t testing.TB) (*testrig.Caller, person) {
	t.Helper()
	program := testrig.NewProgram(t)
	agent := program.Lane("agent")
	agent.Visit(testrig.Serve(t, testrig.Routes{"/": ""}).URL)
	for from := 0; from < 100_000; from += 10_000 {
		agent.Eval(fmt.Sprintf(`for (let i = %d; i < %[1]d + 10_000; i++) console.log("line " + i + ".")`, from))
	}
	p := openPanel(t, ticket(t, program.Address())+"&view=console")
	p.sees("#count", "100,000")
	p.sees(".rows", "line 99999.")
	return agent, p
}

func TestATableOf100000Rows(t *testing.T) {
	t.Parallel()
	agent, p := flooded(t)
	p.Sees(`document.querySelectorAll(".line").length < 50`, true)
	agent.Eval(`console.log("followed")`)
	p.sees(".rows", "followed")
	p.Eval(`document.querySelector(".rows").scrollTop = 26 * 50_000`)
	p.sees(".rows", "line 50000.")
	agent.Eval(`console.log("not followed")`)
	p.sees("#count", "100,002")
	p.sees(".rows .line", "line 50000.")

	p.click("#row-50003")
	for _, step := range [][2]string{{"ArrowDown", "line 50004."}, {"End", "not followed"}, {"Home", "line 0."}} {
		p.press(step[0])
		p.sees(".rows [aria-selected=true]", step[1])
		p.sees("#details", step[1])
	}
	p.press("Escape")
	p.lacks("#details")
	p.fill("#search", "7777.")
	p.sees("#count", "10 of 100,002")
}
