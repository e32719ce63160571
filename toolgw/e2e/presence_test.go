package e2e

import (
	"fmt"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestWaitsGoByWhatTheOutlineShows(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{
		"/": `<div id=toast class=note style="opacity:0;position:fixed"><p>Order placed</p></div>
			<div style="height:0;overflow:hidden"><p class=note>Folded</div>
			<div aria-hidden=true><p>Total 42</p></div><div><template shadowrootmode=closed>Sealed</template></div>
			<div style="height:500vh"></div><section style="content-visibility:auto;contain-intrinsic-size:200px"><p id=far>Still saving</p></section>`,
		"/chart.svg": `<svg xmlns="http://www.w3.org/2000/svg"><text y="30">Paid 42</text></svg>`,
	})
	c := rig.NewLane(t)
	c.Visit(site.URL)
	c.Call("chrome_snapshot", nil).Has("snapshot", "Total 42", "Sealed", "Still saving").Lacks("Order placed", "Folded")
	for _, met := range []M{{"text": "Total 42"}, {"text": "Sealed"}, {"text": "Still saving"}, {"textGone": "Folded"}, {"selector": "#far"}} {
		c.Call("chrome_wait", met)
	}
	for _, unmet := range []M{{"text": "Order placed"}, {"textGone": "Still saving"}, {"selector": ".note"}} {
		unmet["timeoutMs"] = 300
		c.Fails("timeout", "chrome_wait", unmet)
	}
	c.Fails("not_visible", "chrome_snapshot", M{"selector": "#toast"})
	c.Eval(`setTimeout(() => toast.animate({opacity: 1}, {duration: 100, fill: "forwards"}), 50)`)
	c.Call("chrome_wait", M{"text": "Order placed"})
	c.Call("chrome_wait", M{"selector": ".note"})

	c.Visit(site.URL + "/chart.svg")
	c.Call("chrome_wait", M{"text": "Paid 42"})
	c.Fails("timeout", "chrome_wait", M{"textGone": "Paid 42", "timeoutMs": 300})
}

// A wait takes a short cut for text that plainly shows. No way to hide text may pass for that.
func TestHiddenTextIsGoneForAWait(t *testing.T) {
	t.Parallel()
	var html strings.Builder
	hiders := []string{
		`<div style="opacity:0">@</div>`, `<div style="transform:scale(0)">@</div>`, `<div style="font-size:0">@</div>`,
		`<div style="height:0;overflow:hidden"><p>@</div>`, `<div style="position:absolute;left:-9999px">@</div>`,
		`<div style="position:absolute;top:-999px">@</div>`, `<div style="position:fixed;left:100%">@</div>`,
		`<div style="overflow:hidden;width:99px"><div aria-hidden=true style="margin-left:200px;width:99px">@</div></div>`,
		`<details>@</details>`, `<details><p>@</details>`, `<div style="content-visibility:hidden">@</div>`, `<div style="visibility:hidden">@</div>`,
		`<div><template shadowrootmode=open><p style="opacity:0"><slot></slot></p></template>@</div>`,
		`<x-box><template shadowrootmode=closed><p style="opacity:0"><slot></slot></p></template>@</x-box>
			<script>customElements.define("x-box", class extends HTMLElement {})</script>`,
		`<textarea>@</textarea>`, `<select><option>a<option>@</select>`, `<p style="text-transform:uppercase">@</p>`,
	}
	for i, hider := range hiders {
		html.WriteString(strings.Replace(hider, "@", fmt.Sprintf("word%d.", i), 1))
	}
	c := rig.Open(t, html.String())
	for i, hider := range hiders {
		if reply := c.Try("chrome_wait", M{"textGone": fmt.Sprintf("word%d.", i)}); !reply.Get("met").Bool() {
			t.Errorf("%s: %s", hider, reply.Raw)
		}
	}
}

func TestWhatTheOutlineListsCanBeClicked(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<style>#x::before { content: "✕" / "Close" }</style><button id=x></button>
		<div aria-hidden=true><button id=pay>Pay</button></div><a id=shoe href=#>Shoe <del>$40</del> $19<sup>99</sup></a>
		<div role=grid aria-rowcount=2001><div role=row><div role=columnheader aria-sort=descending>Qty
		<span id=filter aria-hidden=true title=Filter style="cursor:pointer" onclick=0>☰</span></div></div></div>
		<div role=listbox style="width:0;height:0;overflow:hidden"><div role=option aria-label=Two>2</div></div><div id=two style="cursor:pointer">Two</div>
		<table onclick=0><tr><td id=row>Ada</table><img width=160 height=60 src="/captcha.svg">
		<input type=checkbox id=all aria-label=All><x-switch id=wifi tabindex=0>Wifi</x-switch>
		<script>var hits = []; onclick = e => hits.push(e.target.closest("[id]").id); all.indeterminate = true;
		customElements.define("x-switch", class extends HTMLElement {
			constructor() { super(); Object.assign(this.attachInternals(), {role: "switch", ariaChecked: "true"}) } })</script>`)
	c.Call("chrome_snapshot", nil).Has("snapshot", `button "Close" [e`, `button "Pay" [e`, `link "Shoe ~~$40~~ $19^{99}" [e`, "rows=2001",
		"descending", `clickable "Filter" [e`, "row [e", "image [e", "] mixed", `switch "Wifi" [e`, "] checked").Lacks("option")
	for _, name := range []string{"Close", "Pay", "Shoe ~~$40~~ $19^{99}", "Filter", "Two", "Ada", "Wifi"} {
		c.Call("chrome_click", M{"name": name})
	}
	c.Sees("hits.join()", "x,pay,shoe,filter,two,row,wifi")
	c.Call("chrome_snapshot", M{"find": "Wifi"}).Has("snapshot", "checked focused")
}

func TestAModalIsNamed(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<main inert><button onclick="hits.push('behind')">Behind</button>
		<dialog id=d aria-label="Really delete"><button onclick="hits.push('confirm')">Confirm</button></dialog></main>
		<script>var hits = []; d.showModal()</script>`)
	c.Call("chrome_snapshot", nil).Has("snapshot", `button "Confirm" [e`).Has("note", "Really delete").Lacks("Behind")
	c.Fails("covered", "chrome_click", M{"name": "Behind"}).Has("error", `dialog "Really delete" [e`)
	c.Call("chrome_click", M{"name": "Confirm"})
	c.Sees("hits.join()", "confirm")
}

func TestOutlineSaysThatItIsOfAPausedPageOrAPartialEditor(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<div role=textbox aria-label=Code contenteditable style="white-space:pre"><div>for r in rows:</div><div>    print(r)</div
		><div><br></div><div>done()</div><div contenteditable=false style="height:900px"></div></div><input type=checkbox id=all>
		<script>all.indeterminate = true</script>`)
	c.Call("chrome_snapshot", nil).Has("snapshot", `rows:\n    print(r)\n\ndone()" partial`).Has("note", "only some of its lines").Lacks("paused")
	c.Call("chrome_debug", M{"action": "pause"})
	c.Try("chrome_evaluate", M{"expression": "debugger"})
	c.Call("chrome_snapshot", nil).Has("note", "paused").Has("snapshot", "mixed")
	c.Fails("paused", "chrome_wait", M{"text": "Never"})
}
