package e2e

import (
	"encoding/json"
	"html"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const savedSecret = "made-up&Pass<9"

func secretsLane(t *testing.T, body string) (*rig.Caller, *rig.Site) {
	t.Helper()
	saved := func(value string) M { return M{"value": value, "hosts": []string{"127.0.0.1"}} }
	c := rig.SharedWith(t, M{"record-inputs": true, "secrets": M{
		"shop": saved(savedSecret), "iban": saved("xx00123456789012"), "csc": saved("120"),
	}}).NewLane(t)
	site := rig.Serve(t, rig.Routes{"/": body, "/admin": "Admin", "/echo": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Credentials", "false")
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, `<input value="`+html.EscapeString(r.FormValue("p"))+`">`+r.FormValue("pad"))
	}})
	c.Visit(site.URL)
	return c, site
}

func requestTo(c *rig.Caller, url string) rig.Reply {
	c.T.Helper()
	var id string
	rig.Eventually(c.T, "the request ends", func() bool {
		found := c.Call("chrome_network", M{"url": url})
		id = found.Text("requests.0.requestId")
		return id != "" && !found.Get("requests.0.pending").Bool()
	})
	return c.Call("chrome_network", M{"requestId": id})
}

func wantMaskedFile(t *testing.T, path, shows string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	rig.Check(t, err)
	if strings.Contains(string(content), "made-up") || !strings.Contains(string(content), shows) {
		t.Errorf("%s holds the secret, or lacks %q", path, shows)
	}
	return content
}

func TestASecretIsHiddenUnderAnyKeyAndInAnyGrouping(t *testing.T) {
	t.Parallel()
	c, _ := secretsLane(t, `<form id=form><input name=code></form><p id=summary></p><input id=account aria-label=Account
		oninput="summary.textContent = value = value.toUpperCase().replace(/ /g, '').replace(/.{4}(?=.)/g, '$& '); console.log(value)">`)
	c.Call("chrome_fill", fields(M{"selector": "[name=code]", "secret": "shop"}, M{"name": "Account", "secret": "iban"})).
		Want("fields.#.value", []string{"***", "***"})
	c.Sees("[Object.fromEntries(new FormData(form)), {id: form.code.value, [form.code.value]: 1}, account.value.length]",
		[]any{M{"code": "***"}, M{"id": "***", "***": 1}, 19})
	c.Call("chrome_snapshot", nil).Lacks("made-up", "3456")
	c.Call("chrome_console", nil).Want("entries.#.text", []string{"***"})
	c.Fails("exception", "chrome_evaluate", M{"expression": "throw new Error(form.code.value)"}).Has("error", "***").Lacks("made-up")
}

func TestASecretIsHiddenInSavedBodiesAndTraces(t *testing.T) {
	t.Parallel()
	c, _ := secretsLane(t, `<input id=f>`)
	c.Call("chrome_fill", fields(M{"selector": "#f", "secret": "shop"}))
	c.Call("chrome_trace", M{"action": "start"})
	c.Eval(`performance.mark("mark " + f.value); window.kept = ["kept", f.value].join(" ");
		await (await fetch("/echo?q=" + encodeURIComponent(f.value), {
			method: "POST", body: new URLSearchParams({p: f.value, pad: "x".repeat(30000)})})).text()`)
	request := requestTo(c, "/echo").Lacks("made-up")
	wantMaskedFile(t, request.Text("postDataPath"), "p=***&pad=xxx")
	wantMaskedFile(t, request.Text("bodyPath"), `<input value="***">xxx`)
	for action, shows := range map[string]string{"stop": "mark ***", "heap": "kept ***"} {
		if !json.Valid(wantMaskedFile(t, c.Call("chrome_trace", M{"action": action}).Lacks("made-up").Text("path"), shows)) {
			t.Errorf("the file of %s is not JSON", action)
		}
	}
}

func TestATypedPasswordIsHiddenWhenTheSiteEchoesIt(t *testing.T) {
	t.Parallel()
	c, _ := secretsLane(t, `<form method=post action=/echo><input id=user><input name=p type=password><button>Sign in</button></form>`)
	c.Call("chrome_type", M{"selector": "#user", "text": "administrator\ttyped&Pass<7\n"}).Has("effects.navigated.url", "/echo")
	requestTo(c, "/echo").Want("body", `<input value="***">`).Want("postData", "p=***").
		Want("request.responseHeaders.Access-Control-Allow-Credentials", "false")
	c.Call("chrome_timeline", nil).Lacks("Pass<7").Has("events", "administrator")
}

func TestAShortSecretIsHiddenOnlyInItsFieldAndInRequests(t *testing.T) {
	t.Parallel()
	c, site := secretsLane(t, `<p>Total 1200.00, 120 left</p><input id=f aria-label=Code><input aria-label=Count value=120>
		<button aria-labelledby=f></button>`+strings.Repeat("<button>x</button>", 130))
	c.Call("chrome_fill", fields(M{"selector": "#f", "secret": "csc"})).Want("fields.0.value", "***")
	c.Call("chrome_type", M{"selector": "#f", "text": "\n"}).Want("value", "***")
	c.Call("chrome_snapshot", nil).
		Has("snapshot", "Total 1200.00, 120 left", `"Code" [`, `value="••••"`, `value="120"`, `button "••••"`).Lacks("*")
	c.Eval(`await (await fetch("/echo?c=120&total=1200", {
		method: "POST", headers: {"X-Code": f.value}, body: JSON.stringify({c: f.value, total: 1200})})).text()`)
	requestTo(c, "/echo").Want("request.url", site.URL+"/echo?c=***&total=1200").Want("request.requestHeaders.X-Code", "***").
		Want("postData", `{"c":"***","total":1200}`)
}

func TestAComboboxIsNoPasswordField(t *testing.T) {
	t.Parallel()
	c, _ := secretsLane(t, `<input id=f aria-label=City role=combobox autocomplete=new-password oninput="document.title = 'Hotels in ' + value">`)
	c.Call("chrome_type", M{"selector": "#f", "text": "Berlin"}).Want("value", "Berlin")
	c.Call("chrome_snapshot", nil).Want("title", "Hotels in Berlin").Has("snapshot", `value="Berlin"`)
}

// signInPage has nothing but the type to tell its password field by. Its controls lie at y = 25, 75 and 125.
const signInPage = `<style>body { margin: 0 } input, button { display: block; box-sizing: border-box; width: 200px; height: 50px }</style>
	<input id=user><input id=f type=password><button onclick="SHOW">Show</button>`

func TestAShownPasswordStaysSecret(t *testing.T) {
	t.Parallel()
	clickAt := func(y int) []M {
		return []M{{"type": "down", "x": 50, "y": y, "button": "left", "count": 1}, {"type": "up", "x": 50, "y": y, "button": "left", "count": 1}}
	}
	for name, test := range map[string]struct {
		show, user, password string
		byAgent              bool
	}{
		"a person":              {show: "f.type = 'text'", user: "admin", password: "first-Pass"},
		"a short one":           {show: "f.type = 'text'", user: "administrator", password: "7391"},
		"in a new element":      {show: "f.outerHTML = '<input id=f>'", user: "admin", password: "second-Pass"},
		"an agent":              {show: "f.type = 'text'", user: "admin", password: "third-Pass", byAgent: true},
		"an agent, a short one": {show: "f.type = 'text'", user: "admin", password: "8264", byAgent: true},
	} {
		t.Run(name, func(t *testing.T) {
			c, site := secretsLane(t, strings.Replace(signInPage, "SHOW", test.show, 1))
			if test.byAgent {
				c.Call("chrome_click", M{"selector": "button"})
				c.Call("chrome_fill", fields(M{"selector": "#user", "value": test.user}, M{"selector": "#f", "value": test.password})).
					Want("fields.#.value", []string{test.user, "***"})
			} else {
				tab := wire.TabArgs{Panel: "p", TargetID: c.Call("chrome_console", nil).Text("targetId")}
				c.Control(wire.ControlTake, tab)
				for _, gestures := range [][]M{
					clickAt(125), clickAt(25), {{"type": "text", "text": test.user}}, clickAt(75), {{"type": "text", "text": test.password}},
				} {
					c.Control(wire.ControlInput, M{"panel": tab.Panel, "targetId": tab.TargetID, "gestures": gestures})
				}
				c.Control(wire.ControlHandBack, tab)
			}
			c.Sees("[f.type, f.value.length, user.value]", []any{"text", len(test.password), test.user})
			c.Call("chrome_snapshot", nil).Lacks(`"`+test.password).Has("snapshot", `value="`+test.user+`"`, `id="f" value=`)
			c.Call("chrome_navigate", M{"url": site.URL + "/admin?" + test.user + "&p=" + test.password}).
				Want("url", site.URL+"/admin?"+test.user+"&p=***")
			c.Call("chrome_network", M{"url": "/admin"}).Want("requests.0.url", site.URL+"/admin?"+test.user+"&p=***")
		})
	}
}

func TestASecretStaysHiddenAfterItLeavesTheSettings(t *testing.T) {
	t.Parallel()
	n := rig.Start(t, nil)
	c := n.Lane(t, "a")
	c.Visit(rig.Serve(t, rig.Routes{"/": `<p id=p></p>`}).URL)
	for _, change := range []M{{"value": "made-up-1"}, {"value": "made-up-2"}, {"remove": true}} {
		change["name"] = "shop"
		change["hosts"] = []string{"127.0.0.1"}
		c.Control(wire.ControlSecret, change)
	}
	c.Fails("not_found", "chrome_fill", fields(M{"selector": "#p", "secret": "shop"}))
	c.Sees(`console.log(p.textContent = [1, 2, 3].map(n => "made-up-" + n).join()), p.textContent`, "***,***,made-up-3")
	c.Call("chrome_console", nil).Want("entries.0.text", "***,***,made-up-3")
	n.Close()
	rig.NotStored(t, n.Home, "made-up-1", "made-up-2")
}

func TestWhatIsOursIsNeverMasked(t *testing.T) {
	t.Parallel()
	n := rig.Start(t, nil)
	c := n.Lane(t, "checkout")
	site := rig.Serve(t, rig.Routes{"/": `<input id=f type=password>`, "/large": strings.Repeat("x", 30_000)})
	tab := c.Visit(site.URL).Text("targetId")
	for _, password := range []string{"checkout", "output", "not_found", "chrome_fill", tab[:12]} {
		c.Call("chrome_fill", fields(M{"selector": "#f", "value": password})).Want("targetId", tab)
	}
	c.Sees(`({lane: "checkout", code: "not_found", targetId: "`+tab[:12]+`"})`, M{"lane": "***", "code": "***", "targetId": "***"})
	c.Fails("not_found", "chrome_network", M{"requestId": "none"})
	c.Call("chrome_list_targets", nil).Want("targets.0.id", tab).Want("targets.0.lane", "checkout")
	c.Call("chrome_timeline", nil).Has("events.#.tool", "chrome_fill").Has("events.#.targetId", tab)
	c.Eval(`await (await fetch("/large")).text()`)
	for _, path := range []string{requestTo(c, "/large").Text("bodyPath"), c.Call("chrome_pdf", nil).Text("path")} {
		_, err := os.Stat(path)
		rig.Check(t, err)
	}
}
