package script_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// workspace stands in for the person's own, for every node of these tests.
var workspace string

func TestMain(m *testing.M) {
	workspace = filepath.Join(os.TempDir(), fmt.Sprint("cdp-workspace-", os.Getpid()))
	_ = os.Setenv("BH_AGENT_WORKSPACE", workspace)
	_ = os.Unsetenv("PYTHONUNBUFFERED")
	rig.Main(m)
}

func useWorkspace(t *testing.T) {
	t.Helper()
	rig.Check(t, os.MkdirAll(workspace, 0o700))
	t.Cleanup(func() { _ = os.RemoveAll(workspace) })
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	rig.Check(t, err)
	return string(content)
}

// prints runs a script that must succeed, and gives what it printed.
func prints(c *rig.Caller, code string) string {
	c.T.Helper()
	reply := c.Try("browser_run", rig.Map{"code": code})
	if !reply.Get("ok").Bool() {
		c.T.Fatalf("%s\n%s", reply.Text("error"), reply.Text("stderr"))
	}
	return reply.Text("stdout")
}

func wantPrinted(c *rig.Caller, code, want string) {
	c.T.Helper()
	if got := prints(c, code); got != want {
		c.T.Errorf("%s\nprinted %q, want %q", code, got, want)
	}
}

func TestEveryFunction(t *testing.T) {
	useWorkspace(t)
	site := rig.Serve(t, rig.Routes{
		"/": `<title>All</title><script>clicked = []</script><p id=unseen hidden></p>
			<input id=text onkeypress="lastKey = [event.key, event.keyCode, event.isTrusted]"><textarea id=notes></textarea>
			<input placeholder="Your nickname"><label><input id=terms type=checkbox> I agree</label><input id=file type=file>
			<select id=plan><option value=free>Free<option value=team>Team</select>
			<input type=radio name=size value=s checked><input type=radio name=size value=l id=large>
			<button onclick="clicked.push(this.textContent)">Save draft</button><button onclick="answer = confirm('Sure?')">Ask</button>
			<iframe src="CROSS/frame"></iframe><div style="height:2500px"></div><button onclick="clicked.push(this.textContent)">Save far below</button>`,
		"/frame": `<label>In the frame <input id=inner></label>`, "/stalled": `<img src="/hang">`, "/hang": rig.Hang,
		"/drop": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"/gbk": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; charset=gbk")
			_, _ = w.Write([]byte{0xc4, 0xe3})
		},
	})
	c := rig.NewLane(t)
	c.WorkDir = rig.Dir(t)
	wantPrinted(c, fmt.Sprintf("SITE, CROSS = %q, %q; %s", site.URL, site.Cross, testdata(t, "functions.py")), "all used")
}

func TestHandOverToAPerson(t *testing.T) {
	t.Parallel()
	bundle := exec.CommandContext(t.Context(), rig.NPM("node_modules", ".bin", "esbuild"), "--bundle", "--minify", "--loader=jsx", "--jsx=automatic")
	bundle.Dir, bundle.Stdin = rig.NPM(), strings.NewReader(testdata(t, "signup.jsx"))
	react := rig.Finish(bundle)
	shown := make(chan struct{})
	site := rig.Serve(t, rig.Routes{
		"/": `<form action="/welcome" method="post"><label>Full name <input id="name" name="name"></label><div id="react"></div>
			<input type="password" name="password" placeholder="Password"><input type="hidden" name="csrf"><input name="code" aria-label="Code from your phone">
			<button>Sign up</button></form><script src="/react.js"></script>`,
		"/react.js": strings.ReplaceAll(react.Stdout, "CROSS", `\u0043ROSS`),
		"/shown":    func(http.ResponseWriter, *http.Request) { close(shown) },
		"/welcome": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `<!doctype html><title>Welcome</title><h1>%s, %s, code %s, %d</h1><a href="/">Sign out</a>`,
				r.FormValue("name"), r.FormValue("email"), r.FormValue("code"), len(r.FormValue("password")))
		},
	})
	chrome := rig.StartChrome(t, 0)
	n := rig.Start(t, rig.Map{"cdp-url": chrome.URL})
	c, done := n.Lane(t, "sign-up"), make(chan rig.Reply, 1)
	go func() {
		done <- c.Try("browser_run", rig.Map{"code": fmt.Sprintf(`
new_tab(%[1]q)
wait_for_element("[name=email]")
report = {"before": form_fields()}
report["filled"] = [fill_field("full name", "Ada L."), fill_field("email", "ada!x@example.com"), fill_field("password", "correct horse")]
report["react"], report["after"], report["tab"] = js("reactEmail"), form_fields(), show_tab()
http_get("%[1]s/shown")
report["url"], report["brief"] = wait_url_change(report["tab"]["url"]), page_brief()
print(json.dumps(report))`, site.URL)})
	}()
	select {
	case <-shown:
	case early := <-done:
		t.Fatal(early.Raw)
	}
	person := chrome.Attach(chrome.Pages().Text("0.targetId"))
	chrome.Eval(person, "document.forms[0].code.focus()")
	chrome.Call(person, "Input.insertText", rig.Map{"text": "424242"})
	chrome.Call(person, "Input.dispatchKeyEvent", rig.Map{"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13})

	rig.Parse(t, []byte((<-done).Want("ok", true).Lacks("correct horse").Text("stdout"))).
		Want("before.#.label", []string{"Full name", "Email address", "Password", "Code from your phone"}).
		Want("after.1", rig.Map{"tag": "input", "type": "text", "name": "email", "id": "", "label": "Email address",
			"value": "ada!x@example.com", "required": true}).
		Want("filled.0", rig.Map{"field": "full name", "selector": "#name", "value": "Ada L."}).Want("after.2.value", "").
		Want("react", "ada!x@example.com").Want("url", site.URL+"/welcome").
		Want("brief.title", "Welcome").Has("brief.text", "Ada L., ada!x@example.com, code 424242, 13").Want("brief.elements.#.name", []string{"Sign out"})
	c.Call("chrome_network", nil).Has("@this", "/welcome")
	c.Call("chrome_timeline", nil).Want(`events.#(tool=="fill_field")#.args.value`, []any{rig.Map{"length": 6}, rig.Map{"length": 17}, "***"})
	rig.NotStored(t, n.Home, "correct horse", "ada!x", "report[")
}

func TestAgentHelpers(t *testing.T) {
	useWorkspace(t)
	write := func(name, text string) {
		rig.Check(t, os.WriteFile(filepath.Join(workspace, name), []byte(text), 0o600))
	}
	write(".env", "\ufeffGREETING=\"你好\"\r\n# NOT=1\r\nHOME=/elsewhere\r\n")
	write("agent_helpers.py", "\ufefffrom browser_harness.helpers import goto_url as _goto, js\r\n"+
		"def goto_url(url): return _goto(url + '<title>replaced</title>')\r\ndef title(): return js('document.title')\r\n")
	c := rig.NewLane(t)
	wantPrinted(c, `new_tab("data:text/html,"); wait_for_load(); print(title(), os.environ["GREETING"], os.environ["HOME"] == "/elsewhere", `+
		`"_goto" in globals())`, "replaced 你好 False False")

	write(".env", "V1=\"a # b\"  # checked\nexport V2 = c#d # e\nV3=\nV4='say \"hi\"'\rV5=it's\nV6= # none")
	wantPrinted(c, `print([os.environ[f"V{n}"] for n in range(1, 7)])`, `['a # b', 'c#d', '', 'say "hi"', "it's", '']`)

	write(".env", "W1=\"-----BEGIN\r\nX=1 # kept\r\n\r\n-----END\" # gone\r\nW2='a\nb'\nW3=pa$SWORD\nW4=\"C:\\new\\\"\nW5=\"last\"\n")
	wantPrinted(c, `print(json.dumps([os.environ[f"W{n}"] for n in range(1, 6)]), "X" in os.environ)`,
		`["-----BEGIN\nX=1 # kept\n\n-----END", "a\nb", "pa$SWORD", "C:\\new\\", "last"] False`)
	for _, text := range []string{"A=1\nB=\"planted\nC=\"x\"\n", "A=1\nB= 'planted", "A=first\nplanted\n"} {
		write(".env", text)
		c.Fails("exception", "browser_run", rig.Map{"code": "pass"}).Has("error", "line 2").Has("hint", ".env").Lacks("planted")
	}

	write(".env", "")

	const utf16, gbk = "\xff\xfea\x00=\x001\x00", "a='\xc4\xe3'"
	for _, name := range []string{"agent_helpers.py", ".env"} {
		for _, text := range []string{utf16, gbk, "a=(\x00"} {
			write(name, text)
			c.Fails("exception", "browser_run", rig.Map{"code": "pass"}).Has("hint", name, "UTF-8").Has("stderr", filepath.Join(workspace, name))
		}
	}
}
