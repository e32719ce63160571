package e2e

import (
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// logging notes the presses, releases and clicks that the page sees, by the nearest id.
const logging = `<script>seen = []; for (const type of ["mousedown", "mouseup", "click", "dblclick"])
	document.addEventListener(type, e => seen.push(type + " " + e.composedPath().find(n => n.id)?.id), true)</script>`

func TestClickLandsOnTheElementItself(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	const row = `<div id="go" role="link" style="display:grid;grid-template-columns:1fr 1fr 1fr"><span>Draft</span>`
	const pixel = `data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>`
	for name, tt := range map[string]struct{ page, hits string }{
		"a row with a button in its middle":   {row + `<button id="delete">Delete</button></div>`, "go"},
		"a row with a clickable icon":         {row + `<i id="delete" style="cursor:pointer">x</i></div>`, "go"},
		"a tag with a cross":                  {`<span id="go" role="button" style="cursor:pointer">T<svg id="delete" width="30" height="16"></svg></span>`, "go"},
		"a button that is just an icon":       {`<span id="go" role="button" style="display:inline-flex"><svg id="icon" width="16" height="16"></svg></span>`, "icon"},
		"a row with a component":              {row + `<p><template shadowrootmode="open"><button id="delete" style="width:100%"><slot></slot></button></template>Delete</p></div>`, "go"},
		"a card with a thin rim":              {`<div id="go" aria-label="Open" role="link" style="padding:3px;width:300px"><button id="delete" style="width:100%;height:99px">Delete</button></div>`, "go"},
		"a label with a link":                 {`<label id="label"><input id="go" type="checkbox" hidden>I <a id="terms" href="#t">accept all the terms</a></label>`, "label,go"},
		"an item that is just its link":       {`<li id="go" role="menuitem" style="padding:9px;display:inline-block"><a id="link" href="#x">Open</a></li>`, "link"},
		"an icon that takes no pointer":       {`<button id="save"><i id="go" style="pointer-events:none">Save</i></button>`, "save"},
		"a drop-down under its own face":      {`<div style="position:relative"><input id="go" role="combobox"><span id="face" style="position:absolute;inset:0">Blue</span></div>`, "face"},
		"a field that only takes the keys":    {`<div id="widget" style="width:200px;height:30px"><span><input id="go" role="combobox" style="all:unset;width:0"></span></div>`, "widget"},
		"a sliver beside a cover":             {`<button id="go" style="width:300px">Go</button><div style="position:fixed;inset:0 0 0 14px"></div>`, "go"},
		"a ring":                              {`<svg width="200" height="200"><circle id="go" cx="99" cy="99" r="90" fill="none" stroke="red" stroke-width="2"/></svg>`, "go"},
		"a straight line":                     {`<svg><line id="go" x1="9" x2="200" y1="50" y2="50" stroke="red" stroke-width="4"/></svg>`, "go"},
		"an area of an image map":             {`<div style="height:200vh"></div><img usemap="#m" width="300" height="99" src="` + pixel + `"><map name="m"><area id="go" href="#x" shape="circle" coords="250,50,9"></map>`, "go"},
		"a link that is stretched":            {`<div style="position:relative;height:99px">Card<a id="go" href="#x"></a></div><style>a::after { content: ""; position: absolute; inset: 0 }</style>`, "go"},
		"text with no box":                    {`<a id="go" href="#x" style="display:contents">Go</a>`, "go"},
		"a modal in an inert page":            {`<main inert><dialog id="d">` + goButton + `</dialog></main><script>d.showModal()</script>`, "go"},
		"taller than its low scroller":        {`<div style="height:20px;overflow:auto"><button id="go" style="height:3000px">Go</button></div>`, "go"},
		"beside a sticky column":              {`<div style="position:fixed;inset:0 auto 0 0;width:70vw"></div><div style="padding:0 3000px;width:50px">` + goButton + `</div>`, "go"},
		"once it takes the pointer again":     {goButton + `<script>document.body.style.pointerEvents = "none"; setTimeout(() => document.body.style.pointerEvents = "", 200)</script>`, "go"},
		"enabled within a disabled container": {`<div aria-disabled="true"><div id="go" role="button" aria-disabled="false">Go</div></div>`, "go"},
	} {
		c.Visit(dataURL(counting + tt.page))
		reply := c.Try("chrome_click", M{"selector": "#go"})
		if hits := c.Eval("hits.join()").String(); reply.Get("error").Exists() || reply.Get("note").Exists() || hits != tt.hits {
			t.Errorf("%s: %s, and the page saw %q", name, reply.Raw, hits)
		}
	}
}

func TestClickNeverTakesAnotherWay(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ page, says string }{
		"filled by other controls": {`<div id="go" role="link" style="display:flex"><button style="flex:1">Keep</button><button style="flex:1">Delete</button></div>`, "inside it"},
		"a field with a free label": {`<label for="go">Priority</label> <input id="go" style="margin-left:200px">
			<div style="position:fixed;inset:0 0 0 150px">Another list</div>`, "Another list"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := rig.Open(t, counting+tt.page)
			c.Fails("covered", "chrome_click", M{"selector": "#go"}).Has("error", tt.says)
			c.Sees("hits", []string{})
		})
	}
}

func TestClickCountsOnlyAsAWholeGesture(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	open := func(page string) { c.Visit(dataURL(logging + page)) }
	const sheet = `<div id="sheet" hidden style="position:fixed;inset:0"></div>`
	whole := []string{"mousedown go", "mouseup go", "click go"}

	// The press takes the focus from a field, whose message puts another button under the pointer.
	open(`<input id="f" onblur="cancel.hidden = false"><div><button id="cancel" hidden style="width:99px;height:60px">Cancel</button></div>` + goButton)
	c.Eval("f.focus()")
	c.Call("chrome_click", M{"selector": "#go"}).Want("verified", nil)
	c.Sees("seen", whole)

	open(`<button id="go" aria-expanded="false" onmousedown="sheet.hidden = false; ariaExpanded = true">Menu</button>` + sheet)
	c.Call("chrome_click", M{"selector": "#go"}).Want("verified", nil)
	open(`<select id="go"><option>One<option>Two</select>`)
	c.Call("chrome_click", M{"selector": "#go"}).Want("verified", nil)

	for reaction, note := range map[string]string{"sheet.hidden = false": "div#sheet", "this.remove()": "removed", "disabled = true": "disabled"} {
		open(`<button id="go" onmousedown="` + reaction + `">Go</button>` + sheet)
		c.Call("chrome_click", M{"selector": "#go"}).Want("verified", false).Has("note", note)
		c.Sees("seen.includes('click go')", false)
	}

	open(`<p id="list"><button id="go" onclick="list.innerHTML = list.innerHTML">Row</button>`)
	c.Call("chrome_click", M{"selector": "#go", "count": 2}).Want("verified", nil)
	c.Sees("seen.filter(s => s == 'click go').length", 2)

	open(`<button id="go" onclick="this.remove()">Remove</button><button id="next">Wipe all</button>`)
	c.Fails("rejected", "chrome_click", M{"selector": "#go", "count": 2}).Has("error", "first click", "Wipe all")
	c.Sees("seen", whole)

	open(goButton + `<script>for (const type of ["pointerdown", "mousedown"]) addEventListener(type, e => e.stopImmediatePropagation(), true)</script>`)
	c.Call("chrome_click", M{"selector": "#go"}).Want("verified", false)
	c.Sees("seen.at(-1)", "click go")
}

func TestClickSitsOutAnimationsButNoEndlessOne(t *testing.T) {
	t.Parallel()
	// A click's first try may use up its patience. It must not need a second.
	const clocked = `<button id="go" style="padding:20px" onclick="late = performance.now() - began > 1900">Go</button>`
	for name, motion := range map[string]string{
		"a pulse":             `go.animate({scale: [1, 1.2]}, {duration: 300, iterations: Infinity, direction: "alternate"})`,
		"a sway set by hand":  `(function step(t) { go.style.translate = Math.sin(t / 50) * 3 + "px"; requestAnimationFrame(step) })(0)`,
		"a pulse of a parent": `document.body.animate({translate: ["0 0", "0 4px"]}, {duration: 200, iterations: Infinity})`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := rig.Open(t, clocked)
			c.Eval(motion + "; 0")
			// Load may delay any one click, but only a wait for rest delays each.
			for range 3 {
				c.Eval("began = performance.now()")
				c.Call("chrome_click", M{"selector": "#go"})
				if !c.Eval("late").Bool() {
					return
				}
			}
			t.Error("each click waited for the element to rest")
		})
	}
	t.Run("a cover that fades for longer than the usual wait", func(t *testing.T) {
		t.Parallel()
		c := rig.Open(t, counting+goButton+`<div id="splash" style="position:fixed;inset:0"></div>`)
		c.Eval(`splash.animate({opacity: [1, 0]}, 2600).onfinish = () => splash.remove(); 0`)
		c.Call("chrome_click", M{"selector": "#go"})
		c.Sees("hits", []string{"go"})
	})
}

func TestClickWithModifiers(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{"/other": "Other", "/": goButton + `<a href="/other">Other</a><script>seen = [];
		onkeydown = onkeyup = e => seen.push(e.type + " " + e.key);
		go.onclick = e => seen.push(["shift", "ctrl", "alt", "meta"].filter(name => e[name + "Key"]).join())</script>`})
	c := rig.NewLane(t)
	c.Visit(site.URL)
	c.Call("chrome_click", M{"name": "Go", "modifiers": []string{"Shift", "alt"}})
	c.Until("seen.length == 5")
	c.Call("chrome_click", M{"name": "Go"})
	c.Sees("seen", []string{"keydown Alt", "keydown Shift", "shift,alt", "keyup Shift", "keyup Alt", ""})
	c.Fails("invalid_argument", "chrome_click", M{"name": "Go", "modifiers": []string{"Hyper"}}).Has("hint", "Shift")
	for _, click := range []M{{"name": "Other", "modifiers": []string{"Shift"}}, {"name": "Other", "button": "middle"}} {
		opened := c.Call("chrome_click", click).Want("effects.newTabs.#.url", []string{site.URL + "/other"}).Text("effects.newTabs.0.targetId")
		c.Call("chrome_list_targets", nil).Want(`targets.#(id=="`+opened+`").lane`, c.Lane)
	}
}

func TestClickAtAPointSaysWhatItHit(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{
		"/": `<style>body > * { position: absolute; left: 0; width: 200px; height: 50px }</style>
			<button id="save" class="primary" style="top:0"><b>Save</b></button><button disabled style="top:100px">Pay</button>
			<textarea style="top:200px">private</textarea><iframe src="CROSS/frame" style="top:300px;rotate:180deg"></iframe>`,
		"/frame": `<body style="margin:0"><button id="inner" style="width:50px;height:40px" onclick="console.log('hit')">Inner</button>`,
	})
	c := rig.NewLane(t)
	c.Visit(site.URL)
	c.Call("chrome_click", M{"x": 100, "y": 25}).Want("tag", "button").Want("id", "save").Want("classes", "primary").Want("text", "Save")
	c.Call("chrome_click", M{"x": 100, "y": 125}).Want("text", "Pay").Want("disabled", true)
	c.Call("chrome_click", M{"x": 100, "y": 225}).Want("tag", "textarea").Lacks("private")
	c.Call("chrome_click", M{"x": 180, "y": 335}).Want("id", "inner").Want("x", 180).Want("y", 335)
	c.Call("chrome_console", nil).Want("entries.#.text", []string{"hit"})
	c.Call("chrome_click", M{"x": 600, "y": 25}).Want("tag", "html").Want("text", nil)
}

func TestDragToAPoint(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<div id="card" draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>
		<div style="position:absolute;left:400px;top:99px;width:99px;height:99px" ondragover="return false" ondrop="dropped = [event.x, event.y]"></div>
		<div id="knob" style="margin-top:200vh">Knob</div><script>onmouseup = e => released = [e.pageX, e.pageY]</script>`)
	c.Call("chrome_input", M{"action": "drag", "selector": "#card", "to": M{"x": 450, "y": 150}}).Want("verified", nil)
	c.Sees("dropped", []int{450, 150})
	c.Call("chrome_input", M{"action": "drag", "selector": "#card", "to": "300,300"}).Want("verified", false).Has("note", "no drop")
	// The point is where it lay as the call began, though the page scrolls to the start.
	c.Call("chrome_input", M{"action": "drag", "selector": "#knob", "to": "300, 200"})
	c.Sees("released", []int{300, 200})
	c.Fails("invalid_argument", "chrome_input", M{"action": "drag", "selector": "#knob", "to": "-5,9"})
	c.Fails("invalid_argument", "chrome_input", M{"action": "drag", "selector": "#knob", "to": M{"x": 1}})
}

func TestChromeHasAMouse(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, counting+`<style>#go { visibility: hidden } @media (hover: hover) and (pointer: fine) { #row:hover #go { visibility: visible } }</style>
		<div id="row">Report `+goButton+`</div>`)
	for range 2 { // The second time, the pointer is there already.
		c.Call("chrome_input", M{"action": "hover", "selector": "#row"})
	}
	c.Call("chrome_click", M{"selector": "#go"})
	c.Sees("hits", []string{"go"})
}

func TestInputThatRightlyPassesTheDocumentByIsNoFailure(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{
		"/": `<body style="margin:0;height:300vh"><div id="host"><template shadowrootmode="closed"><iframe src="CROSS/frame"></iframe></template></div>
			<select id="list"><option>One<option>Two</select><input id="day" type="date"><style>#host { display: inline-block }</style>`,
		"/frame": `<body style="margin:0;height:100vh" onclick="console.log('hit')" onkeydown="console.log('key')">`,
	})
	c := rig.NewLane(t)
	c.Visit(site.URL)
	c.Call("chrome_screenshot", nil) // Chrome routes input to a frame only once it has drawn it.
	c.Call("chrome_input", M{"action": "hover", "x": 90, "y": 50})
	c.Call("chrome_click", M{"x": 99, "y": 50})
	c.Call("chrome_click", M{"selector": "#host"}).Want("verified", false)
	c.Call("chrome_input", M{"action": "press", "key": "a"})
	rig.Eventually(t, "the frame has seen it all", func() bool { return c.Call("chrome_console", nil).Text("entries.#.text") == `["hit","hit","key"]` })

	c.Call("chrome_click", M{"selector": "#list"})
	c.Call("chrome_input", M{"action": "press", "key": "ArrowDown"})
	c.Call("chrome_input", M{"action": "press", "key": "Enter"})
	c.Sees("list.value", "Two")
	c.Eval("day.focus(); day.showPicker()")
	c.Call("chrome_input", M{"action": "press", "key": "ArrowDown"})
	c.Call("chrome_input", M{"action": "press", "key": "Enter"})
	c.Sees("day.value != ''", true)

	onScrollbar := c.Eval("({x: innerWidth - 5, y: innerHeight - 50})")
	c.Call("chrome_click", M{"x": onScrollbar.Get("x").Int(), "y": onScrollbar.Get("y").Int()})
	c.Until("scrollY > 0")
}
