//go:build unix

package script_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

var standIn = rig.Path("internal", "script", "testdata", "harness_client.py")

func TestExternalHarnessUsesTheLaneAsItsDaemon(t *testing.T) {
	site := rig.Serve(t, rig.Routes{"/": `<title>One</title><input name="q"><button onclick="alert('hi')">Go</button>`})
	n := rig.Start(t, rig.Map{"command": standIn, "buName": "mine", "buPrefix": "dsh"})
	c := n.Lane(t, "default")
	tab := c.Visit(site.URL).Text("targetId")
	report := func(code string) rig.Reply {
		t.Helper()
		return rig.Parse(t, []byte(prints(c, code)))
	}
	report(`print(json.dumps(dict(os.environ)))`).Want("BU_NAME", "mine").Want("BH_TELEMETRY", "0").Want("BU_CDP_URL", "http://127.0.0.1:0")
	report(`fill_field("q", "你好"); print(json.dumps([js("document.querySelector('input').value"), send(meta="current_tab"), `+
		`send(meta="connection_status"), send(meta="session")]))`).
		Want("0", "你好").Want("1", rig.Map{"targetId": tab, "url": site.URL + "/", "title": "One"}).Want("2.page.title", "One").Want("2.target_id", tab)
	report(`
ax_click("button"); shown = send(meta="pending_dialog")["dialog"]
cdp("Page.handleJavaScriptDialog", accept=True)
js("1")
print(json.dumps([shown["message"], send(meta="pending_dialog")]))`).Want("@this", []any{"hi", rig.Map{"dialog": nil}})

	// A session of the client's own becomes the current one, and the lane follows it.
	switched := report(`
target, session = open_tab()
assert send(meta="set_session", session_id=session, target_id=target) == {"session_id": session} == send(meta="session")
js("console.log('from the client')")
print(json.dumps({"target": target, "session": session, **send(meta="drain_events"), **send(meta="connection_status")}))`)
	switched.Want(`events.#(method=="Runtime.consoleAPICalled")#.session_id`, []string{switched.Text("session")}).Has("@this", `"page": null`)
	c.Call("chrome_console", nil).Want("targetId", switched.Text("target")).Has("@this", "from the client")

	report(`print(json.dumps([exchange(line) for line in [b"{", b'{"meta": "nonsense"}', b"{}", b'{"method": "Page.enable", "session_id": "AB"}']]))`).
		Want("#.code", []string{"invalid_argument", "invalid_argument", "invalid_argument", "cdp_error"}).Has("3.error", "Session with given id not found")
	c.Fails("exception", "browser_run", rig.Map{"code": "'é\\n'\n\n1 / 0"}).Has("stderr", `"<script>", line 3`)

	// A tab can be navigated the moment that it is made.
	wantPrinted(c, fmt.Sprintf(`
for _ in range(4):
    target, session = open_tab(); cdp("Page.navigate", session, url=%q); print(js("location.protocol", session), end=""); `+
		`cdp("Target.closeTarget", targetId=target)`, site.URL), "http:http:http:http:")

	// A client that reloads deletes the socket.
	wantPrinted(c, `print(send(meta="shutdown")); os.remove(SOCKET)`, "{'ok': True}")
	wantPrinted(c, `print(send(meta="current_tab")["targetId"], oct(os.stat(SOCKET).st_mode)[-3:])`, switched.Text("target")+" 600")
	wantPrinted(n.Lane(t, "apple"), `print(os.environ["BU_NAME"])`, "dsh-apple")
	c.Call("browser_status", nil).Want("ok", true).Want("commandSource", "config").Want("version", "0.0.1-stand-in").Want("buName", "mine").
		Want("lanes.active.#.daemon", []string{"dsh-apple", "mine"})

	home := rig.Dir(t)
	t.Setenv("HOME", home)
	rig.Check(t, os.MkdirAll(filepath.Join(home, ".local", "bin"), 0o700))
	rig.Check(t, os.Symlink(standIn, filepath.Join(home, ".local", "bin", "browser-use")))
	c.Control(wire.ControlSettings, rig.Map{"command": "auto"})
	c.Call("browser_status", nil).Want("commandSource", "uv-tool")
	wantPrinted(c, "print(open_tab.__name__)", "open_tab")
}

func TestAutopilot(t *testing.T) {
	t.Parallel()
	const key, textKey = "ts-0123456789", "text-model-0123456789"
	site := rig.Serve(t, rig.Routes{"/": `<button style="position:fixed;inset:0" onclick="document.cookie = 'user=ada'; ` +
		`location.hash = document.cookie">Sign in</button>`})
	n := rig.Start(t, nil)
	c := n.Lane(t, "pilot")
	save := func(config string) {
		rig.Check(t, os.WriteFile(filepath.Join(n.Home, "config.json"), []byte(config), 0o600))
	}
	goal := func(text string) rig.Map { return rig.Map{"url": site.URL, "goal": text} }

	c.Control(wire.ControlCatalog, nil).Lacks("autopilot", "{{").Has("prompt", "fill_field(")
	c.Fails("not_found", "browser_autopilot", goal("sign in")).Want("ok", false).Has("hint", "TYPESAFE_API_KEY")
	save(fmt.Sprintf(`{"typesafeKey": %q}`, key))
	c.Control(wire.ControlCatalog, nil).Has("tools.#.name", "browser_autopilot").Has("prompt", "browser_autopilot")
	c.Fails("not_found", "browser_autopilot", goal("sign in")).Has("error", "autopilot-command")

	spaced := filepath.Join(rig.Dir(t), "my jev")
	rig.Check(t, os.Symlink(standIn, spaced))
	save(fmt.Sprintf(`{"typesafeKey": %q, "textModelKey": %q, "autopilotCommand": "python3 '%s'"}`, key, textKey, spaced))
	c.Call("browser_status", nil).Want("autopilot.ready", true).Lacks(key, textKey)
	c.Call("browser_autopilot", goal("sign in")).Want("ok", true).Want("status", "done").Want("actions", 3).Want("url", site.URL+"/#user=ada").
		Want("stderr", fmt.Sprint("key lengths ", len(key), len(textKey)))
	c.Visit(site.URL)
	c.Sees("document.cookie", "user=ada")
	c.Fails("blocked", "browser_autopilot", goal("$(the impossible)")).Want("ok", false).Want("exitCode", 0).Want("status", "blocked").Want("url", site.URL+"/")
	c.Fails("exception", "browser_autopilot", goal("crash")).Has("error", "refused the key").Lacks(key)
	c.Fails("invalid_argument", "browser_autopilot", rig.Map{"url": "--help", "goal": "x"})
	if env := prints(c, "print(*os.environ)"); strings.Contains(env, "API_KEY") {
		t.Errorf("a later script has the keys: %s", env)
	}
	rig.NotStored(t, n.Home, key, textKey)
}
