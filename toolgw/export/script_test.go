package export_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// hostile would end a string or a comment, were it written as it is.
const hostile = "Next \"); raise SystemExit(7) #' \\"

// checkout is a form in three steps, whose ids differ on each load. It reports each order.
func checkout(t *testing.T) (*testrig.Site, <-chan url.Values) {
	orders := make(chan url.Values, 4)
	return testrig.Serve(t, testrig.Routes{
		"/": `<form action="/two"><label>Full name <input name="who"></label> <label>Email&#10;raise SystemExit(8) <input class="mail"></label>
			<label><input type="checkbox" name="news">News</label><button>` + hostile + `</button></form>
			<script>const mail = document.querySelector(".mail"); mail.id = "f" + Math.random(); onsubmit = () => sessionStorage.mail = mail.value</script>`,
		"/two": `<form action="/three"><input type="hidden" name="first"><select name="size" aria-label="Size"><option>S<option>L</select>
			<label><input type="radio" name="ship" value="slow">Slow</label><label><input type="radio" name="ship" value="fast">Fast</label>
			<x-note></x-note><input type="hidden" name="note"><a href="/terms" target="_blank">Terms</a><button disabled>Go</button><button onclick="return confirm('Sure?')">Go</button></form>
			<script>const form = document.forms[0]; form.first.value = location.search;
			const root = document.querySelector("x-note").attachShadow({mode: "open"}); root.innerHTML = '<p><input title="Note"></p>';
			root.querySelector("input").oninput = e => form.note.value = e.target.value</script>`,
		"/terms": `<button onclick="localStorage.agreed = 'yes'">Agree</button>`,
		"/three": `<script>fetch("/order" + location.search + "&mail=" + sessionStorage.mail + "&agreed=" + localStorage.agreed + "&runs=" + sessionStorage.runs)
			.then(() => { localStorage.clear(); document.write("Thanks") })</script>`,
		"/order": func(_ http.ResponseWriter, r *http.Request) { orders <- r.URL.Query() },
	}), orders
}

const countRuns = `tool("chrome_evaluate", expression="sessionStorage.runs = +(sessionStorage.runs ?? 0) + 1")`

func placeOrder(t *testing.T, c *testrig.Caller, site *testrig.Site) {
	ref := func(line string) string {
		t.Helper()
		outline := c.Call("chrome_snapshot", nil).Text("snapshot")
		found := regexp.MustCompile(line+`.*\[(e\d+)`).FindAllStringSubmatch(outline, -1)
		if found == nil {
			t.Fatalf("no %s in\n%s", line, outline)
		}
		return found[len(found)-1][1]
	}
	type m = testrig.Map
	first := c.Visit(site.URL).Text("targetId")
	c.Call("chrome_fill", m{"fields": []m{{"ref": ref(`textbox "Full name"`), "value": "Zoë \"Z\" O'Neil\\"}, {"ref": ref(`checkbox`), "value": true}}})
	c.Call("chrome_type", m{"ref": ref(`textbox "Email`), "text": "zoe@example.test"})
	c.Fails("invalid_argument", "chrome_click", m{"selector": "\nraise SystemExit(9)"})
	c.Call("chrome_click", m{"ref": ref(`button "Next`)})
	c.Call("chrome_fill", m{"fields": []m{{"ref": ref(`combobox`), "value": "L"}, {"ref": ref(`textbox "Note"`), "value": "ring twice"}}})
	c.Call("chrome_click", m{"ref": ref(`radio "Fast"`)})
	c.Call("browser_run", m{"code": countRuns})
	terms := c.Call("chrome_click", m{"ref": ref(`link "Terms"`)}).Text("effects.newTabs.0.targetId")
	c.Call("chrome_click", m{"name": "Agree", "targetId": terms})
	c.Call("chrome_tab", m{"action": "select", "targetId": first})
	c.Call("chrome_click", m{"ref": ref(`button "Go"`)})
	c.Call("chrome_dialog", m{"accept": true})
	c.Call("chrome_wait", m{"text": "Thanks"})
}

func TestScriptReplaysAForm(t *testing.T) {
	site, orders := checkout(t)
	fresh := testrig.NewProgram(t)
	run := func(script string) testrig.Output {
		path := filepath.Join(fresh.WorkDir, "replay.py")
		testrig.Check(t, os.WriteFile(path, []byte(script), 0o600))
		return fresh.Run("run", path)
	}
	replay := func(script string, want url.Values) {
		t.Helper()
		if output := run(script); output.Code != 0 {
			t.Fatalf("%+v\n%s", output, script)
		}
		if diff := cmp.Diff(want, <-orders); diff != "" {
			t.Errorf("the replay ordered otherwise:\n%s\n%s", diff, script)
		}
		fresh.Run("call", "browser_lane", "action=close")
	}

	c := testrig.NewLane(t)
	placeOrder(t, c, site)
	want := <-orders
	if got := want.Encode(); !strings.Contains(got, "agreed=yes") || !strings.Contains(got, "note=ring+twice&runs=1&ship=fast&size=L") || !strings.Contains(got, "news%3Don") {
		t.Fatalf("the order was %s", got)
	}
	_, exported := download(t, "/v1/export/script?lane="+c.Lane)
	script := string(exported)
	t.Log(script)
	if regexp.MustCompile(`Zo|zoe@|ring twice|"e\d+"|[0-9A-F]{32}`).MatchString(script) {
		t.Errorf("an input, a ref or a tab's id is in\n%s", script)
	}
	if output := run(script); output.Code == 0 || !strings.Contains(output.Stderr, "fill in INPUT_1_FULL_NAME") {
		t.Errorf("with nothing filled in: %+v", output)
	}
	for _, value := range []string{"Zoë \"Z\" O'Neil\\", "zoe@example.test", "L", "ring twice", countRuns} {
		script = strings.Replace(script, " = None", " = "+strconv.Quote(value), 1)
	}
	replay(script, want)

	recording := testrig.NewProgram(t, "CDP_NODE_RECORD_INPUTS=true")
	placeOrder(t, recording.Lane("default"), site)
	<-orders
	replay(recording.Run("export", "script").Stdout, want)
}

func TestScriptAsksForMaskedValues(t *testing.T) {
	n := testrig.Start(t, testrig.Map{"record-inputs": true})
	c := n.Lane(t, "login")
	c.Visit(testrig.Serve(t, testrig.Routes{"/": `<input type="password" id="pw">`}).URL + "/?token=hunter2hunter2")
	c.Call("chrome_fill", testrig.Map{"fields": []testrig.Map{{"selector": "#pw", "value": "hunter3hunter3"}}})
	script := string(testrig.Body(t, testrig.Get(t, n.Address, "/v1/export/script?lane=login")))
	if strings.Contains(script, "hunter") || !strings.Contains(script, "url=INPUT_1_URL") || !strings.Contains(script, `"value": INPUT_2_PW`) {
		t.Error(script)
	}
}
