package e2e

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func fields(list ...M) M { return M{"fields": list} }

func TestEveryCharacterArrivesOnce(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<textarea id="area">kept
text </textarea>`)
	text := "ąč 你好 🙂 abc Enter\n"
	for r := ' '; r <= '~'; r++ {
		text += string(r)
	}
	c.Call("chrome_type", M{"selector": "#area", "text": text + "\r\nend"})
	c.Sees("area.value", "kept\ntext "+text+"\nend")
}

func TestKeysAreThoseOfARealKeyboard(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<input id="i"><input id="next"><script>downs = []; inputs = 0
		onkeydown = e => downs.push([e.key, e.code, e.keyCode, e.shiftKey, e.ctrlKey].join()); i.oninput = () => inputs++</script>`)
	c.Call("chrome_type", M{"selector": "#i", "text": "aA1/"}).Want("value", "aA1/")
	c.Sees("[downs, inputs]", []any{[]string{"a,KeyA,65,false,false", "A,KeyA,65,true,false", "1,Digit1,49,false,false", "/,Slash,191,false,false"}, 4})

	for _, selectAll := range []string{"Control+A", "meta+a"} {
		c.Call("chrome_input", M{"action": "press", "key": selectAll})
		c.Call("chrome_type", M{"text": "new"})
		c.Sees("i.value", "new")
	}
	c.Eval("downs = []")
	c.Call("chrome_input", M{"action": "press", "key": "Control+Backspace"})
	c.Call("chrome_input", M{"action": "press", "key": "Tab"})
	c.Sees("[downs, i.value, document.activeElement.id]",
		[]any{[]string{"Control,ControlLeft,17,false,true", "Backspace,Backspace,8,false,true", "Tab,Tab,9,false,false"}, "", "next"})
}

func TestTypingChecksThatThePageTookIt(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<button>Go</button><input id="ro" readonly><input id="short" maxlength="3"><input id="deaf" onkeydown="return false">
		<input id="phone" oninput="value = value.replace(/^(\d{3})(\d)/, '$1-$2')"><input id="pw" type="password">`)
	c.Fails("not_editable", "chrome_type", M{"text": "nowhere"}).Has("error", "focused element")
	c.Fails("not_editable", "chrome_type", M{"selector": "button", "text": "x"})
	c.Fails("not_editable", "chrome_type", M{"selector": "#ro", "text": "x"}).Has("error", "read-only")
	c.Fails("rejected", "chrome_type", M{"selector": "#short", "text": "abcdef"}).Has("error", `"abc"`)
	c.Fails("rejected", "chrome_type", M{"selector": "#deaf", "text": "..."})
	c.Call("chrome_type", M{"selector": "#phone", "text": "5551234"}).Want("value", "555-1234")
	c.Call("chrome_type", M{"selector": "#pw", "text": "open sesame"}).Want("value", "***")
	c.Sees(`[pw.value == "open sesame", pw.value]`, []any{true, "***"})
}

const formPage = `<form id="f"><label>Name <input name="name" value="old"></label> <input name="gone" value="old"> ` +
	`<textarea name="bio" aria-label="Bio"></textarea>
<select name="plan" aria-label="Plan"><option value="f">Free<option value="t">Team<option disabled>Gold</select>
<select name="tags" multiple><option selected>a<option>b<option>c</select>
<label><input type="checkbox" name="terms" style="opacity:0;position:absolute;width:0;height:0"><span>Terms</span></label> ` +
	`<input type="checkbox" name="news" checked>
<label><input type="radio" name="size" value="s" checked>Small</label> <label><input type="radio" name="size" value="l">Large</label>
<input type="date" name="day"> <input type="time" name="at"> <input type="range" name="volume" max="10"> <input type="color" name="tint"> ` +
	`<input type="number" name="age">
<input name="code" maxlength="4"> <input name="off" disabled></form>
<div id="editor" contenteditable aria-label="Editor"><p>Old <b>text</b></div> ` +
	`<button role="switch" aria-checked="false" onclick="ariaChecked = ariaChecked != 'true'">Dark</button>
<script>inputs = new Set(); oninput = e => inputs.add(e.target.name || e.target.id); state = () => new URLSearchParams(new FormData(f)).toString()</script>`

func TestFillEveryKindOfControl(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, formPage)
	c.Call("chrome_fill", fields(
		M{"name": "Name", "value": "Ada 你好"}, M{"name": "gone", "value": ""}, M{"name": "Bio", "value": "one\ntwo"}, M{"name": "Plan", "value": "Team"},
		M{"name": "tags", "value": []string{"b", "c"}}, M{"name": "Terms", "value": true}, M{"name": "news", "value": "false"},
		M{"name": "Large", "value": true},
		M{"name": "day", "value": "2030-02-28"}, M{"name": "at", "value": "09:30"}, M{"name": "volume", "value": 7},
		M{"name": "tint", "value": "#FF8800"}, M{"name": "age", "value": 36.5},
		M{"name": "Editor", "value": "New text"}, M{"name": "Dark", "value": true},
	)).Want("fields.#.value", []any{"Ada 你好", "", "one\ntwo", "Team", []string{"b", "c"}, true, false, true, "2030-02-28", "09:30", "7",
		"#ff8800", "36.5", "New text", true})
	c.Sees("decodeURIComponent(state())",
		"name=Ada+你好&gone=&bio=one\ntwo&plan=t&tags=b&tags=c&terms=on&size=l&day=2030-02-28&at=09:30&volume=7&tint=#ff8800&age=36.5&code=")
	c.Sees("[inputs.size, editor.innerText]", []any{14, "New text"})
}

func TestFillRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, formPage)
	before := c.Eval("state()").String()
	c.Fails("invalid_argument", "chrome_fill", fields(
		M{"name": "day", "value": "28/02/2030"}, M{"name": "age", "value": "many"}, M{"name": "volume", "value": 11}, M{"name": "code", "value": "12345"},
		M{"name": "Name", "value": "a\nb"}, M{"name": "Terms", "value": "maybe"}, M{"name": "Small", "value": false}, M{"name": "tint", "value": "reddish"},
		M{"selector": "span", "value": "x"}, M{"name": "Plan", "value": "Gold"}, M{"name": "off", "value": "x"},
	)).Want("fields.#(ok==true)#", []any{}).Has("fields.0.error", "2030-12-31").Want("fields.8.code", "not_editable").
		Has("fields.9.error", `["Free","Team"]`).Want("fields.10.code", "disabled")
	c.Sees("[state(), inputs.size]", []any{before, 0})

	c.Fails("invalid_argument", "chrome_fill", fields(M{"name": "age", "value": "x"}, M{"name": "code", "value": "1234"})).
		Want("fields.#.ok", []bool{false, true})
}

// bundle builds a script from the tests' npm packages.
func bundle(t *testing.T, source string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), rig.NPM("node_modules", ".bin", "esbuild"), "--bundle", "--minify", "--loader=jsx", "--jsx=automatic")
	cmd.Dir, cmd.Stdin = rig.NPM(), strings.NewReader(source)
	output := rig.Finish(cmd)
	if output.Code != 0 {
		t.Fatal(output.Stderr)
	}
	return strings.ReplaceAll(output.Stdout, "CROSS", `\u0043ROSS`)
}

func TestFillReactAndRichTextEditor(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	c.Visit(rig.Serve(t, rig.Routes{"/": `<div id="root"></div><div id="rich"><p>Old</p><p>draft</p></div><script src="/app.js"></script>`,
		"/app.js": bundle(t, `
		import {useState} from "react"; import {createRoot} from "react-dom/client"; import {flushSync} from "react-dom"; import Quill from "quill";
		function Form() {
			const [form, set] = useState({name: "old", day: "", plan: "Free", terms: false});
			const bind = key => ({"aria-label": key, value: form[key], onChange: e => set({...form, [key]: e.target.value})});
			window.submitted = form;
			return <><input {...bind("name")}/><input type="date" {...bind("day")}/><select {...bind("plan")}><option>Free</option>`+
			`<option>Team</option></select>
				<input type="checkbox" aria-label="terms" checked={form.terms} onChange={e => set({...form, terms: e.target.checked})}/>
				<input aria-label="stubborn" value="fixed" onChange={() => {}}/></>;
		}
		flushSync(() => createRoot(root).render(<Form/>)); window.quill = new Quill("#rich");`)}).URL)
	c.Call("chrome_fill", fields(M{"name": "name", "value": "Ada"}, M{"name": "day", "value": "2030-01-02"}, M{"name": "plan", "value": "team"},
		M{"name": "terms", "value": true},
		M{"selector": "#rich", "value": "Dear Ada,\nhello"})).Want("fields.4.value", "Dear Ada,\nhello")
	c.Sees("submitted", M{"name": "Ada", "day": "2030-01-02", "plan": "Team", "terms": true})
	c.Call("chrome_type", M{"selector": ".ql-editor", "text": " again"})
	c.Sees("quill.getText()", "Dear Ada,\nhello again\n")
	c.Fails("rejected", "chrome_fill", fields(M{"name": "stubborn", "value": "other"})).Want("fields.0.value", "fixed")
}

func TestFillReadsAnEditorsLinesBack(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<div id="plain" contenteditable></div><div id="text" contenteditable="plaintext-only"></div>
		<div id="paragraphs" contenteditable>
			<p>Old</p>
		</div>`)
	for _, selector := range []string{"#plain", "#text", "#paragraphs"} {
		for _, text := range []string{"one\ntwo", "one\n\ntwo\n\n\nthree", "\none", ""} {
			c.Call("chrome_fill", fields(M{"selector": selector, "value": text})).Want("fields.0.value", text)
		}
	}
}

func TestSecretIsTypedOnlyOnItsHostsAndNeverShown(t *testing.T) {
	t.Parallel()
	const secret = "c0rrect h&rse/é"
	n := rig.Start(t, M{"record-inputs": true, "secrets": M{"bank": M{"value": secret, "hosts": []string{"127.0.0.1"}}}})
	c := n.Lane(t, "a")
	site := rig.Serve(t, rig.Routes{"/": `<form action="/in"><input name="q" aria-label="Key" oninput="console.log('typed', value)"></form>` +
		`<iframe src="CROSS/frame"></iframe>`, "/frame": `<input id="foreign">`, "/in": "in"})
	c.Visit(site.URL)
	c.Fails("not_found", "chrome_fill", fields(M{"name": "Key", "secret": "mail"})).Has("hint", "bank")
	c.Fails("blocked", "chrome_fill", fields(M{"selector": "#foreign", "secret": "bank"})).Has("error", "localhost")
	c.Call("chrome_fill", fields(M{"name": "Key", "secret": "bank"})).Want("fields.0.value", "***")
	c.Sees("[...document.forms[0].q.value].reverse().join('')", "é/esr&h tcerr0c")
	c.Sees("document.forms[0].q.value", "***")
	c.Call("chrome_snapshot", nil).Lacks("c0rrect")
	c.Call("chrome_cdp", M{"method": "Runtime.evaluate", "params": M{"expression": "document.forms[0].q.value"}}).Lacks("c0rrect")
	c.Call("chrome_input", M{"action": "press", "key": "Enter"}).Want("effects.navigated.url", site.URL+"/in?q=***")
	c.Call("chrome_console", nil).Want("entries.0.text", "typed ***")
	c.Call("chrome_list_targets", nil).Lacks("c0rrect")
	n.Close()
	rig.NotStored(t, n.Home, "c0rrect")
}

func TestUploadsAndFileURLsStayInTheirRoots(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<label>Photo <input id="up" type="file" hidden onchange="changes++"></label><script>changes = 0</script>`)
	outside := rig.Dir(t)
	c.WorkDir = rig.Dir(t)
	write := func(dir, name, content string) string {
		rig.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return filepath.Join(dir, name)
	}
	private := write(outside, "private.txt", "private")
	write(c.WorkDir, "a b.txt", "content")
	rig.Check(t, os.Symlink(private, filepath.Join(c.WorkDir, "link.txt")))
	upload := func(paths ...string) M { return fields(M{"name": "Photo", "files": paths}) }

	for _, path := range []string{private, "link.txt", "../" + filepath.Base(outside) + "/private.txt", filepath.Join(outside, "absent")} {
		c.Fails("blocked", "chrome_fill", upload(path))
	}
	c.Fails("not_found", "chrome_fill", upload("absent.txt"))
	c.Fails("blocked", "chrome_fill", upload(".")) // It holds the link.
	c.Fails("invalid_argument", "chrome_fill", upload("a b.txt", "a b.txt"))
	c.Call("chrome_fill", upload("a b.txt")).Want("fields.0.value", []M{{"name": "a b.txt", "size": 7}})
	c.Sees("[await up.files[0].text(), changes]", []any{"content", 1})

	fileURL := func(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
	c.Fails("blocked", "chrome_navigate", M{"url": fileURL(private)})
	c.Fails("invalid_argument", "chrome_navigate", M{"url": "view-source:" + fileURL(private)})
	c.Visit(fileURL(write(c.WorkDir, "page.html",
		`<iframe src="`+fileURL(private)+`"></iframe><iframe src="a b.txt"></iframe><a href="link.txt">Out</a><a href="link.txt" target="_blank">Tab</a>`)))
	c.Call("chrome_snapshot", nil).Has("snapshot", `"content"`).Lacks(`"private"`)
	popup := c.Call("chrome_click", M{"name": "Tab"}).Text("effects.newTabs.0.targetId")
	c.Call("chrome_snapshot", M{"targetId": popup}).Lacks(`"private"`)
	c.Call("chrome_click", M{"name": "Out"}).Has("effects.failedRequests.0.errorText", "BLOCKED")

	home, _ := os.UserHomeDir()
	for _, c.WorkDir = range []string{"/", home, filepath.Dir(rig.Shared(t).Home)} {
		c.Fails("blocked", "chrome_navigate", M{"url": fileURL(filepath.Join(rig.Shared(t).Home, "node.json"))})
	}
	c.WorkDir = "/"
	c.Fails("blocked", "chrome_navigate", M{"url": fileURL(private)})
}

func TestFillCommitsATextField(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<input id="q" onchange="seen.push('change ' + (value = Math.min(value, `+
		`5)))" onblur="seen.push('blur')" onfocus="seen.push('focus')"><button>Go</button><script>seen = []</script>`)
	c.Call("chrome_fill", fields(M{"selector": "#q", "value": "4"}))
	c.Fails("rejected", "chrome_fill", fields(M{"selector": "#q", "value": "99"})).Want("fields.0.value", "5")
	c.Call("chrome_type", M{"text": "0"}).Want("value", "50")
	c.Call("chrome_fill", fields(M{"selector": "#q", "value": "3"}))
	c.Call("chrome_click", M{"name": "Go"})
	c.Sees("seen", []string{"focus", "change 4", "change 5", "change 3", "blur"})
}

func TestDocumentsThatMayRunNoScripts(t *testing.T) {
	t.Parallel()
	const form = `<input aria-label=A><input type=checkbox aria-label=B><select aria-label=C><option>x<option>y</select><details>` +
		`<summary>S</summary>inside</details><div style='height:3000px'></div>`
	site := rig.Serve(t, rig.Routes{"/frame": `<iframe sandbox srcdoc="` + form + `"></iframe>`, "/page": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "sandbox")
		_, _ = io.WriteString(w, "<!doctype html>"+form)
	}})
	c := rig.NewLane(t)
	for _, path := range []string{"/frame", "/page"} {
		c.Visit(site.URL + path)
		c.Call("chrome_fill", fields(M{"name": "A", "value": "one"}, M{"name": "B", "value": true}, M{"name": "C", "value": "y"})).
			Want("fields.#.value", []any{"one", true, "y"})
		c.Call("chrome_type", M{"name": "A", "text": " two"}).Want("value", "one two")
		c.Call("chrome_click", M{"selector": "summary"}).Want("effects", nil)
		c.Call("chrome_wait", M{"text": "inside"})
		c.Call("chrome_input", M{"action": "scroll", "selector": "summary", "dy": 200}).Want("scrollY", 200)
		c.Call("chrome_console", M{"currentPage": true, "text": "Blocked script"}).Want("entries", []any{})
	}
}

func TestTypedPasswordStaysOutOfTitlesAndDialogs(t *testing.T) {
	t.Parallel()
	const password = "Tr0ub4dor"
	c := rig.Open(t, `<input type="password" id="p"><button onclick="document.title = p.value; alert(p.value)">Go</button>`)
	c.Call("chrome_fill", fields(M{"selector": "#p", "value": password}))
	c.Call("chrome_click", M{"name": "Go"}).Want("effects.dialog.message", "***")
	c.Fails("dialog_open", "chrome_snapshot", nil).Lacks(password)
	c.Call("chrome_dialog", M{"accept": true}).Lacks(password)
	c.Call("chrome_snapshot", nil).Want("title", "***")
	c.Visit(dataURL("<title>"+password+"</title>")).Want("title", "***")
}

func TestANumberThatLosesItsPointIsRejected(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<input id="sum" oninput="value = value.replace(/\D/g, '')"><input id="pin" maxlength="4" value="1234">`)
	c.Fails("rejected", "chrome_type", M{"selector": "#sum", "text": "-5"}).Has("error", `holds "5"`)
	c.Fails("rejected", "chrome_fill", fields(M{"selector": "#sum", "value": "12.50"})).Want("fields.0.value", "1250")
	c.Fails("rejected", "chrome_type", M{"selector": "#pin", "text": "4"})
}
