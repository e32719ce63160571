package outline_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/outline/render"
)

const srOnly = "position:absolute;width:1px;height:1px;overflow:hidden"

// Each way to show or hide the text at @ is judged alike by the outline, a lookup and a wait.
func TestOneRuleForWhatIsThere(t *testing.T) {
	page := openHTML(t, "")
	there := []string{
		`<div style="opacity:.1">@</div>`,
		`<div style="height:0">@</div>`,
		`<div style="height:0;overflow:hidden"><div style="position:absolute">@</div></div>`,
		`<div style="height:0;overflow:hidden;position:relative"><div style="position:fixed">@</div></div>`,
		`<script>document.dir = "rtl"</script><div style="width:4000px;text-align:left">@</div>`,
		`<div id=s style="height:50px;overflow:auto">@<p style="height:5000px"></div><script>s.scrollTop = 4000</script>`,
		`<style>body { height: 0; overflow: hidden }</style>@`,
		`<div style="` + srOnly + `">@</div>`,
		`<div aria-hidden=true>@</div>`,
		`<div inert>@</div>`,
		`<div style="height:500vh"></div><section style="content-visibility:auto;overflow:hidden">@</section>`,
		`<div><template shadowrootmode=closed>@</template></div>`,
		`<iframe srcdoc="@"></iframe>`,
	}
	absent := []string{
		`<div style="opacity:0;position:fixed">@</div>`,
		`<div style="opacity:0"><div style="opacity:1">@</div></div>`,
		`<div style="transform:scale(0)">@</div>`,
		`<div style="font-size:0">@</div>`,
		`<div style="height:0;overflow:hidden;border:1px solid">@</div>`,
		`<div style="height:0;overflow:hidden;position:relative"><div style="position:absolute">@</div></div>`,
		`<div style="position:absolute;left:-9999px">@</div>`,
		`<main style="overflow:auto"><div style="position:relative"><div style="position:absolute;left:-9999px">@`,
		`<div style="position:fixed;right:0;transform:translateX(100%)">@</div>`,
		`<div aria-hidden=true style="` + srOnly + `">@</div>`,
		`<div style="overflow:hidden;width:99px"><div aria-hidden=true style="margin-left:200px;width:99px">@`,
		`<div><template shadowrootmode=open>a</template>@</div>`,
		`<iframe style="opacity:0" srcdoc="@"></iframe>`,
		`<iframe width=0 height=0 frameborder=0 srcdoc="@"></iframe>`,
	}
	for i, html := range slices.Concat(there, absent) {
		want := i < len(there)
		page.navigate(serve(t, strings.ReplaceAll(html, "@", "<p>Placed</p>")))
		view := page.outline()
		listed := strings.Contains(rendered(view.Root, render.Options{}), "Placed")
		if named, shown := len(view.Named("Placed")) > 0, view.HasText("Placed"); listed != want || named != want || shown != want {
			t.Errorf("%s: listed %t, named %t, shown %t; want %t", html, listed, named, shown, want)
		}
	}
}

func TestRenderWhatIsThere(t *testing.T) {
	const backdrop = `position:fixed;inset:0;`
	page := openHTML(t, "")
	for _, tt := range []struct{ name, html, want string }{
		{"no ref for what cannot be acted on", `<p inert>Sent <button>Undo</button></p><a href=# style="` + srOnly + `">Skip</a>
			<div role=listbox style="width:0;height:0;overflow:hidden"><div role=option>2</div></div>
			<div style="opacity:0;pointer-events:none"><button>Closed</button><input></div><p>Row <button style="opacity:0">Rename</button>
			<div style="position:absolute;left:-9999px"><label>Trap <input></label></div>
			<label><span style="` + srOnly + `"><input type=checkbox></span>Styled</label>`, `
			"Sent"
			button "Undo" inert
			link "Skip" offscreen
			"Row"
			button "Rename" [e1] transparent
			checkbox "Styled" [e2]`},
		{"a list that is still folded", `<div id=list onclick=0 style="padding:4px"><div style="height:0;overflow:hidden"><p>Red<p>Blue</div></div>`,
			`clickable [e1] id="list"`},
		{"fades in on scrolling", `<p style="height:200vh"></p><section style="opacity:0"><h2>Prices</h2></section>`, `
			group [e1] transparent
			  heading "Prices" level=2`},
		{"aria-hidden", `<div aria-hidden=true><p>Total 42</p><button>Pay <i aria-hidden=true>now</i></button></div>
			<button aria-label=Close><span aria-hidden=true>×</span></button><a href=#><i class=material-icons aria-hidden=true>home</i>Start</a>
			<p>Qty <span aria-hidden=true title=Filter onclick=0>☰</span>`, `
			"Total 42"
			button "Pay" [e1]
			  "now"
			button "Close" [e2]
			link "Start" [e3]
			"Qty"
			clickable "Filter" [e4]`},
		{"scripted modal", `<main><button>Behind</button></main><div style="` + backdrop + `z-index:1"><div role=dialog>Sure?</div></div>
			<p style="position:fixed;z-index:2">Toast`, `
			dialog [e1]
			  "Sure?"
			"Toast"`},
		{"backdrop beside", `<p>Behind</p><div style="` + backdrop + `"></div><div role=dialog style="position:fixed">Sure?</div>`, `
			dialog [e1]
			  "Sure?"`},
		{"wallpaper is no backdrop", `<div style="` + backdrop + `z-index:-1"></div><div>Page<div role=dialog style="position:fixed">Cookies</div></div>`, `
			"Page"
			dialog [e1]
			  "Cookies"`},
		{"modal menu", `<style>body { pointer-events: none }</style><button aria-hidden=true>Behind</button>
			<div role=menu style="position:fixed;pointer-events:auto"><div role=menuitem>Cut</div></div>`, `
			menu [e1]
			  menuitem "Cut" [e2]`},
		{"two modals", `<main inert><dialog id=a><button>First</button></dialog><dialog id=b><button>Second</button></dialog></main>
			<script>b.showModal(); a.showModal()</script>`, `
			dialog [e1] modal
			  button "First" [e2] focused`},
		{"struck, raised and lowered", `<p>Price: <del>$40 <b>each</b></del> <ins>$25</ins><p>10<sup>3</sup> H<sub>2</sub>O
			<p><span style="text-decoration:line-through">Old</span> x<span style="vertical-align:super">2</span>
			<p style="font-size:30px">$19<span style="font-size:14px;position:relative;top:-.75em">99</span> <b>$5</b><small>.00</small>
			<p><a href=#>Shoe <s>$9</s></a> Note<sup><a href=#>1</a></sup>`, `
			"Price: ~~$40 each~~ $25"
			"10^{3} H_{2}O"
			"~~Old~~ x^{2}"
			"$19^{99} $5.00"
			link "Shoe ~~$9~~" [e1]
			"Note"
			link "1" [e2]`},
		{"states from scripts", `<input type=checkbox id=all aria-label=All checked><x-switch tabindex=0>Wifi</x-switch><x-switch id=off>Data</x-switch>
			<x-plain>Text</x-plain><input id=f role=combobox aria-activedescendant=o aria-haspopup=listbox><div role=option id=o>One</div>
			<button aria-haspopup=true>More</button><script>all.indeterminate = true; f.focus();
			customElements.define("x-plain", class extends HTMLElement {});
			customElements.define("x-switch", class extends HTMLElement {
				connectedCallback() { Object.assign(this.attachInternals(), { role: "switch", ariaChecked: this.id != "off" }) } })</script>`, `
			checkbox "All" [e1] mixed
			switch "Wifi" [e2] checked
			switch "Data" [e3]
			"Text"
			combobox [e4] id="f" focused
			option "One" [e5] focused
			button "More" [e6] haspopup=menu`},
		{"focus in a frame", `<iframe srcdoc="<input title=In>" onload="contentDocument.querySelector('input').focus()"></iframe>`, `
			iframe [e1]
			  textbox "In" [e2] focused`},
		{"grid", `<div role=grid aria-rowcount=2001 aria-colcount=2><div role=row><div role=columnheader>Item</div>
			<div role=columnheader aria-sort=descending>Qty</div></div><div role=rowgroup style="position:relative;height:60px"
			><div role=row aria-rowindex=1502 style="position:absolute;top:30px;width:99px"><b role=gridcell>Nut</b><b role=gridcell tabindex=-1>8</b></div
			><div role=row aria-rowindex=1501 style="position:absolute;top:0;width:99px"
			><b role=gridcell>Pin</b><b role=gridcell tabindex=-1>7</b></div
			></div></div>`, `
			grid [e1] rows=2001 columns=2
			  row "Item" | "Qty" descending
			  row index=1501 "Pin" | "7" [e2]
			  row index=1502 "Nut" | "8" [e3]`},
		{"images", `<img width=160 height=60 src="/captcha.png?key=1"><img width=16 height=16 src=/icon.png><img alt="" width=99 height=99 src=/a.png>
			<svg width=99 height=99></svg><a href=#><img width=99 height=99 src=/b.png>Shoe</a>`, `
			image [e1] src="captcha.png"
			image [e2]
			link "Shoe" [e3]`},
		{"a parent's listener", `<table id=a><thead><tr><th>N<th>V<tbody><tr><td>x<td>1</table><ul id=b><li>One<li><a href=#>Two</a></ul>
			<div id=c><div data-id=1>Ada</div><div data-id=2>Bob</div></div><div id=d><p>One<p>card</div>
			<script>for (const e of [a, b, c, d]) e.addEventListener("click", () => {})</script>`, `
			table [e1]
			  row "N" | "V"
			  row [e2] "x" | "1"
			list
			  listitem "One" [e3]
			  link "Two" [e4]
			clickable "Ada" [e5]
			clickable "Bob" [e6]
			clickable "One card" [e7]`},
		{"editable code", `<div role=textbox contenteditable style="white-space:pre"><div>for r in rows:</div><div>    print(r)</div><div><br></div
			><div>done()</div></div><div contenteditable>a<br><br>&nbsp; b</div>
			<div contenteditable style="white-space:pre"><div>top</div><div contenteditable=false style="height:900px"></div></div>`, `
			textbox [e1] value="for r in rows:\n    print(r)\n\ndone()"
			textbox [e2] value="a\n\n  b"
			textbox [e3] value="top" partial`},
		{"drawn code", `<div style="position:relative;height:200px"><textarea title=Code style="position:absolute;width:1px;height:1px"></textarea>
			<div aria-hidden=true>1</div><div aria-hidden=true style="cursor:text;line-height:20px">
			<div style="position:absolute;top:40px">&nbsp;&nbsp;<b>b</b></div><div style="position:absolute;top:0">a:</div></div></div>`,
			`textbox "Code" [e1] value="a:\n\n  b"`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			page.t = t
			page.navigate(serve(t, tt.html))
			expect(t, rendered(page.outline().Root, render.Options{}), tt.want)
		})
	}
}

func TestWhatIsBehindAModal(t *testing.T) {
	page := openHTML(t, `<p>Total 42</p><button id=a>Save</button><button id=b>Delete</button><iframe srcdoc="<button id=e>Framed</button>"></iframe>
		<dialog id=d aria-label=Sure><button id=c>Save</button><button>Delete all</button></dialog><script>d.showModal()</script>`).outline()
	for name, want := range map[string]string{"Save": "c", "Delete": "bd", "Framed": "ed"} {
		found := page.Named(name)
		if len(found) == 1 && found[0].Modal() != nil {
			found = append(found, found[0].Modal())
		}
		if got := ids(found); got != want {
			t.Errorf("%q gives the element and modal %q, want %q", name, got, want)
		}
	}
	expect(t, render.Describe(page.Modal(), 0), `dialog "Sure" modal`)
	if found := rendered(page.Root, render.Options{Find: "total"}); !strings.HasPrefix(found, "\"Total 42\"\nbutton \"Save\"\n") {
		t.Errorf("find gives %s", found)
	}
	if !page.HasText("Total 42") || strings.Contains(page.Text(), "Total") || len(page.Controls()) != 2 {
		t.Errorf("the text is %q, with %d controls", page.Text(), len(page.Controls()))
	}
}

func TestHasText(t *testing.T) {
	page := openHTML(t, `<style>#a::after { content: "ed" }</style><p id=a>Sav</p><p>Hy&shy;phen <b>and</b>
		more</p><table><tr><td>1<td>2</table><div role=progressbar aria-label=Loading style="height:9px"></div><input value=typed>
		<input type=submit value=Send><select><option>Chosen<option>Other</select><button>Copy<i style="opacity:0">Copied</i></button>
		<p>Was <s>$40</s></p><p style="margin-top:200vh;opacity:0">Later</p>`).outline()
	for text, want := range map[string]bool{
		"Saved": true, "Hyphen and more": true, "1 2": true, "12": false, "Loading": true, "typed": false, "Send": true, "Chosen": true,
		"Other": false, "Copy": true, "Copied": false, "Was $40": true, "Was ~~$40~~": true, "~~Was~~": false, "Later": false,
	} {
		if page.HasText(text) != want {
			t.Errorf("HasText(%q) is not %t", text, want)
		}
	}
}

func TestAnyKindOfDocument(t *testing.T) {
	page := openHTML(t, "")
	for kind, body := range map[string]string{
		"text/plain":            "Paid 42",
		"application/json":      `{"a": "Paid 42"}`,
		"application/xml":       "<bill><state>Paid 42</state></bill>",
		"image/svg+xml":         `<svg xmlns="http://www.w3.org/2000/svg"><text y="30">Paid <tspan>42</tspan></text></svg>`,
		"application/xhtml+xml": `<html xmlns="http://www.w3.org/1999/xhtml"><p>Paid 42</p></html>`,
		"text/html":             `<frameset><frame src="data:text/html,Paid 42"></frameset>`,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = w.Write([]byte(body))
		}))
		t.Cleanup(server.Close)
		page.navigate(server.URL)
		view := page.outline()
		if lines := rendered(view.Root, render.Options{}); !strings.Contains(lines, "Paid 42") || !view.HasText("Paid 42") {
			t.Errorf("%s: HasText is %t, and the outline %s", kind, view.HasText("Paid 42"), lines)
		}
	}
}
