package outline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/render"
)

func TestRender(t *testing.T) {
	page := openHTML(t, "")
	for _, tt := range []struct{ name, html, want string }{
		{"text", `<div><div><h2>Top</h2><p>One <b>two</b>, <i>th</i>ree<br>four <a href="#">five</a> six</p></div></div><pre>a` + "\n" + `  b</pre>
			<h3><a href="#">Once</a></h3><style>q::before{content:"<"}q::after{content:">"}</style><q>in</q>`, `
			heading "Top" level=2
			"One two, three"
			"four"
			link "five" [e1]
			"six"
			"a\n  b"
			heading level=3
			  link "Once" [e2]
			"<in>"`},
		{"fields", `<label>Mail <input value="a@b" required readonly></label><label><input type=checkbox checked style="opacity:0"> Terms</label>
			<fieldset disabled><legend>Plan</legend><select title=Size><option>S<option selected>M<option disabled>L</select></fieldset>
			<textarea placeholder=Notes>x</textarea><input type=date aria-label=Day><button aria-pressed=true aria-expanded=false>Pin</button>
			<div contenteditable><p>a</p><p>b</p></div><button id=close></button>`, `
			textbox "Mail" [e1] value="a@b" required readonly
			checkbox "Terms" [e2] checked
			group "Plan"
			  combobox "Size" [e3] value="M" disabled options="S" | "M" | "L" disabled
			textbox "Notes" [e4] value="x"
			textbox "Day" [e5] type=date
			button "Pin" [e6] pressed collapsed
			textbox [e7] value="a\nb"
			button [e8] id="close"`},
		{"lists and tables", `<ul><li><a href=#>A</a><li>B <button>C</button></ul><ol><li>D<li>E</ol>
			<table><caption>T</caption><tr><th>N<th><th>V<tr><td>x<td><td><button>Edit</button></table>`, `
			list
			  link "A" [e1]
			  listitem
			    "B"
			    button "C" [e2]
			list
			  "1. D"
			  "2. E"
			table "T" [e3]
			  row "N" | "" | "V"
			  row
			    "x"
			    cell
			    button "Edit" [e4]`},
		{"hidden", `<p hidden>a<p style="visibility:hidden">b <b style="visibility:visible">Seen</b><p aria-hidden=true>c<p inert><button>d</button></p>
			<details id=d open><summary>More</summary>e<p>f</details><div id=v><p>g</div><dialog>h</dialog><iframe hidden srcdoc=i></iframe>
			<div style="display:contents">Contents</div><div style="content-visibility:auto;margin-top:9999px"><a href=#>Far</a><p hidden>j</div>
			<script>d.offsetTop; d.open = false; v.style.contentVisibility = "hidden"</script>`, `
			"Seen"
			"c"
			button "d" inert
			button "More" [e1] collapsed
			"Contents"
			link "Far" [e2]`},
		{"modal dialog", `<main><button>Behind</button><dialog id=d aria-label=Sure><button>Yes</button></dialog></main><script>d.showModal()</script>`, `
			dialog "Sure" [e1] modal
			  button "Yes" [e2] focused`},
		{"plain dialog", `<button>Beside</button><dialog open>Note</dialog>`, `
			button "Beside" [e1]
			dialog [e2]
			  "Note"`},
		{"listeners", `<div id=r><div id=a>Listener</div><div style="cursor:pointer"><b>Delegated</b></div><p>Plain</p>
			<div style="cursor:pointer">Card <button>Buy</button></div><label><input type=checkbox hidden checked>Styled</label></div>
			<script>for (const e of [document.body, r, a]) e.addEventListener("click", () => {})</script>`, `
			clickable "Listener" [e1]
			clickable "Delegated" [e2]
			"Plain"
			clickable [e3]
			  "Card"
			  button "Buy" [e4]
			clickable "Styled" [e5] checked`},
		{"slider with parts", `<div role=slider aria-label=Stars aria-valuenow=2><div id=a style="height:9px" onclick=0></div></div>`, `
			slider "Stars" [e1] value="2"
			  clickable [e2] id="a"`},
		{"design mode", `<p>Draft</p><script>document.designMode = "on"</script>`, `textbox [e1] value="Draft" focused`},
		{"scroller", `<div style="height:20px;overflow:auto"><p>a<p>b</div><div style="overflow:auto">c</div>`, `
			group [e1] scrollable
			  "a"
			  "b"
			"c"`},
		{"shadow roots", `<div><template shadowrootmode=closed><button><slot name=s></slot></button>In</template><b slot=s>Slotted</b>Unslotted</div>`, `
			button "Slotted" [e1]
			"In"`},
		{"forgery", `<p id=p></p><button id=b></button><script>
			p.textContent = b.ariaLabel = 'x" [e9]\nbutton \\ \x1b[2J\x9b\u202e'</script>`, `
			button "x\" \u005be9] button \\ \x1b[2J\u009b\u202e" [e1]`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			page.t = t
			page.navigate(serve(t, tt.html))
			expect(t, rendered(page.outline().Root, render.Options{}), tt.want)
		})
	}
}

func TestSecretsAreMasked(t *testing.T) {
	page := openHTML(t, `<input id=p type=password value=hunter1><button aria-labelledby=p>x</button>
		<label><input type=checkbox>Use <input autocomplete="billing cc-number" value=hunter2></label>
		<label>Password <input value=hunter3></label><a href=#>Go <input name=card_cvc value=hunter4></a>
		<div hidden id=h><input type=password value=hunter5><input type=hidden value=hunter6><textarea name=passphrase>hunter7</textarea></div>
		<button aria-labelledby=h>y</button><div contenteditable aria-label="Card number"><b>hunter8</b></div>
		<input name=shipping value=plain>`).outline()
	all := rendered(page.Root, render.Options{}) + rendered(page.Root, render.Options{Find: "hunter"}) + page.Text()
	page.Root.Walk(func(n *outline.Node) bool {
		value, _ := n.Attr("value")
		all += render.Describe(n, 0) + n.Name + n.Value + value
		return true
	})
	for _, f := range page.Fields() {
		all += f.Value + f.Label
	}
	if strings.Contains(all, "hunter") || !strings.Contains(all, outline.Masked) || !strings.Contains(all, `value="plain"`) {
		t.Error(all)
	}
}

func TestFrames(t *testing.T) {
	const button = `<body style="margin:0"><button style="position:absolute;left:10px;top:20px;width:40px;height:20px">%s</button>`
	const frame = `<iframe src="%s" style="position:absolute;left:%dpx;top:300px;border:5px solid;padding:3px;%s"></iframe>`
	url := serve(t,
		`<div style="height:3000px"></div>`+fmt.Sprintf(frame, "/1", 0, "")+fmt.Sprintf(frame, "OTHER/2", 400, "")+
			fmt.Sprintf(frame, "/3", 800, "border:0;padding:0;transform:scale(.5);transform-origin:0 0")+`<script>scrollTo(0, 100)</script>`,
		fmt.Sprintf(button, "Same"), fmt.Sprintf(button, "Cross")+`<input hidden name=far>`, fmt.Sprintf(button, "Small"))
	dense, err := launch("--force-device-scale-factor=2")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(dense.stop)
	for _, b := range []*browser{sharedBrowser(t), dense} {
		captures := b.open(t, url).captures()
		page := build(t, captures...)
		var got []string
		for _, n := range page.Controls() {
			x, y := n.Box.Center()
			got = append(got, fmt.Sprintf("%s %.0f,%.0f remote=%t", n.Name, x, y, n.Key.Session != captures[0].Session))
			if page.Lookup(n.Key.Session, n.Key.Node) != n || n.Key.Frame == page.Root.Key.Frame {
				t.Errorf("%s has key %v", n.Name, n.Key)
			}
		}
		expect(t, strings.Join(got, "; "), "Same 38,238 remote=false; Cross 438,238 remote=true; Small 815,215 remote=false")
		expect(t, page.Text(), "Same\nCross\nSmall")
		if fields := page.Fields(); len(fields) != 1 || page.URL != url || page.Title != "Title" {
			t.Errorf("got %q, %q and fields %v", page.URL, page.Title, fields)
		}
		expect(t, rendered(build(t, captures[0]).Root, render.Options{}), `
			iframe [e1]
			  button "Same" [e2]
			iframe [e3] unread
			iframe [e4]
			  button "Small" [e5]`)
	}
}

func TestLookup(t *testing.T) {
	tab := openHTML(t, `<div id=a>One <label id=b for=c>Two</label></div><input id=c><p id=d hidden></p><div id=e style="opacity:0">Cover</div>`)
	page := tab.outline()
	lookup := func(id string) *outline.Node { return page.Lookup(tab.session.ID, tab.backendID(id)) }
	expect(t, rendered(lookup("a"), render.Options{}), `"One Two"`)
	expect(t, render.Describe(lookup("a"), 7), `div "One Two" [e7] id="a"`)
	expect(t, render.Describe(lookup("b").Control(), 0), `textbox "Two"`)
	expect(t, render.Describe(lookup("e"), 0)+rendered(lookup("e"), render.Options{}), `div id="e"`)
	if lookup("d") != nil || page.Lookup("other", tab.backendID("a")) != nil {
		t.Error("found an element that is hidden, or in another session")
	}
}

func TestNamed(t *testing.T) {
	page := openHTML(t, `<button id=a>Save</button><button id=b>SAVE</button><button id=c>Save all</button><p id=d>All</p>
		<label>Nick <input id=e aria-label=Handle></label><div><p id=f>Two <b>parts</b></p></div>
		<div role=tab id=g><a href=# id=h>Inbox</a></div><button id=i aria-label=Close><b>Cross</b></button>
		<button hidden>Gone</button><img id=j alt=Logo><a href=# id=k>/pets<wbr>/1</a>`).outline()
	for name, want := range map[string]string{
		"Save": "a", " save ": "ab", "all": "d", "ve a": "c", "Nick": "e", "two parts": "f", "Inbox": "h",
		"cross": "i", "logo": "j", "/pets/1": "k", "Gone": "", "": "",
	} {
		got := ""
		for _, n := range page.Named(name) {
			id, _ := n.Attr("id")
			got += id
		}
		if got != want {
			t.Errorf("Named(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestFields(t *testing.T) {
	var got []string
	for _, f := range openHTML(t, `<label for=a>Mail</label><input id=a name=m type=EMAIL value=x required placeholder=P aria-label=L>
		<input type=hidden><label>Size <select hidden><option value=s>Small</select></label><textarea>t</textarea>`).outline().Fields() {
		got = append(got, fmt.Sprint([]string{f.Tag, f.Type, f.Name, f.ID, f.Label, f.Placeholder, f.AriaLabel, f.Value}, f.Required, f.Visible))
	}
	expect(t, strings.Join(got, "\n"), `
		[input email m a Mail P L x] true true
		[select select-one   Size   s] false false
		[textarea textarea      t] false true`)
}

func TestFilters(t *testing.T) {
	options := ""
	for i := range 50 {
		options += fmt.Sprintf("<option>Land %d", i)
	}
	page := openHTML(t, bigPage(30)+`<form><p>Ship to</p><select aria-label=Country>`+options+`</select></form>`).outline()
	expect(t, rendered(page.Root, render.Options{Find: "ITEM 29"}), `
		list
		  listitem
		    link "Item 29" [e1]
		    "In stock: 12"
		    textbox "Qty 29" [e2]
		    button "Buy 29" [e3]`)
	expect(t, rendered(page.Root, render.Options{Find: "land 42", Interactive: true}), `
		form [e1]
		  combobox "Country" [e2] value="Land 0" options="Land 42" and 49 more`)
	expect(t, rendered(page.Root, render.Options{Find: "absent"}), "")
	got := rendered(page.Root, render.Options{Interactive: true})
	if !strings.HasPrefix(got, "link \"Item 0\" [e1]\ntextbox") || !strings.HasSuffix(got, `"Land 19" and 30 more`) || strings.Count(got, "\n") != 91 {
		t.Error(got)
	}
}
