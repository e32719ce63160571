package e2e

import (
	"regexp"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

const (
	// counting logs each trusted click, by the id of the nearest element that has one.
	counting = `<script>hits = []; addEventListener("click", e => e.isTrusted && hits.push(e.composedPath().find(n => n.id)?.id))</script>`
	goButton = `<button id="go">Go</button>`
)

// refOf finds the ref on the outline's line that starts so.
func refOf(t *testing.T, c *rig.Caller, line string) string {
	t.Helper()
	outline := c.Call("chrome_snapshot", nil).Text("snapshot")
	match := regexp.MustCompile(regexp.QuoteMeta(line) + ` \[(e\d+)\]`).FindStringSubmatch(outline)
	if match == nil {
		t.Fatalf("no %s in\n%s", line, outline)
	}
	return match[1]
}

func TestClickReaches(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	for name, page := range map[string]string{
		"below the fold":        `<div style="height:300vh"></div>` + goButton,
		"with smooth scrolling": `<style>html { scroll-behavior: smooth }</style><div style="height:900vh"></div>` + goButton,
		"in a scrolling box":    `<div style="height:100px;overflow:auto"><div style="height:900px"></div>` + goButton + `</div>`,
		"far to the right":      `<div style="margin-left:5000px">` + goButton + `</div>`,
		"under a sticky header": `<div style="position:fixed;top:0;left:0;right:0;height:70vh;background:red"></div>` +
			`<div style="height:200vh"></div>` + goButton + `<div style="height:200vh"></div>`,
		"between two bars": `<div style="position:fixed;inset:0 0 auto;height:80px"></div>` +
			`<div style="position:fixed;inset:auto 0 0;height:55vh"></div><div style="height:1500px"></div>` + goButton + `<div style="height:1500px"></div>`,
		"half covered":           `<button id="go" style="width:200px">Go</button><div style="position:fixed;top:0;left:0;width:130px;height:99px"></div>`,
		"by its own child":       `<button id="go"><b style="display:block;padding:9px">Go</b></button>`,
		"wrapped over two lines": `<p style="width:9em">aaaaaaaa aaaa <a id="go" href="#x">Go on</a> aaaaaaaaaaaaa`,
		"larger than the window": `<button id="go" style="width:4000px;height:4000px">Go</button>`,
		"when it appears":        `<script>setTimeout(() => document.body.innerHTML = '` + goButton + `', 200)</script>`,
		"when it is enabled":     `<button id="go" disabled>Go</button><script>setTimeout(() => go.disabled = false, 200)</script>`,
		"when its cover goes":    goButton + `<div id="veil" style="position:fixed;inset:0"></div><script>setTimeout(() => veil.remove(), 200)</script>`,
		"in an open shadow root": `<div><template shadowrootmode="open">` + goButton + `</template></div>`,
		"around slotted text":    `<span><template shadowrootmode="open"><button id="go"><slot></slot></button></template>Go</span>`,
		"past a hidden twin":     `<button id="go" hidden>Go</button>` + goButton,
		"in a tampered page": goButton +
			`<script>Element.prototype.getClientRects = Document.prototype.querySelectorAll = Promise = setTimeout = null</script>`,
	} {
		c.Visit(dataURL(counting + page))
		if reply := c.Try("chrome_click", M{"selector": "#go"}); reply.Get("error").Exists() || c.Eval("hits.join()").String() != "go" {
			t.Errorf("%s: %s, and the page saw %s", name, reply.Raw, c.Eval("hits").Raw)
		}
	}
}

func TestClickWaitsForRest(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	for name, motion := range map[string]string{
		"css":    `go.animate({translate: ["0", "400px"]}, {duration: 600, fill: "forwards"}).onfinish = () => resting = true`,
		"script": `(function step(x) { go.style.marginLeft = x + "px"; x < 400 ? requestAnimationFrame(() => step(x + 10)) : resting = true })(0)`,
	} {
		c.Visit(dataURL(`<button id="go" onclick="document.title = go.getBoundingClientRect().x">Go</button>`))
		c.Eval(motion + "; 0")
		c.Call("chrome_click", M{"selector": "#go"})
		if x := c.Eval("+document.title").Float(); x < 400 {
			t.Errorf("%s: clicked on the way, at %v", name, x)
		}
	}
}

func TestClickRefuses(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ page, code, says string }{
		"a banner": {`<div style="height:150vh"></div>` + goButton +
			`<div id="cookies" style="position:fixed;inset:0">We use cookies</div>`, "covered", `<div#cookies> "We use cookies"`},
		"a modal": {goButton + `<dialog id="d">Sure?</dialog><script>d.showModal()</script>`, "covered", "dialog"},
		"a cover on hover": {`<button id="go" onpointermove="veil.hidden = false">Go</button>` +
			`<div id="veil" hidden style="position:fixed;inset:0"></div>`, "covered", "veil"},
		"disabled":      {`<fieldset disabled>` + goButton + `</fieldset>`, "disabled", "disabled"},
		"aria-disabled": {`<div id="go" role="button" aria-disabled="true">Go</div>`, "disabled", "disabled"},
		"hidden":        {`<div hidden>` + goButton + `</div>`, "not_visible", "hidden"},
		"off screen":    {`<div style="position:fixed;left:-999px">` + goButton + `</div>`, "not_visible", "outside"},
		"absent":        {``, "not_found", "#go"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := rig.Open(t, counting+tt.page)
			c.Fails(tt.code, "chrome_click", M{"selector": "#go"}).Has("error", tt.says).Want("clicked", nil)
			c.Sees("[hits.filter(id => id == 'go'), scrollY]", []any{[]any{}, 0})
		})
	}
}

func TestButtonsAndCounts(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, goButton+`<script>seen = []; for (const type of ["click", "dblclick", "contextmenu"]) go.addEventListener(type, `+
		`e => { seen.push(type); e.preventDefault() })</script>`)
	c.Call("chrome_click", M{"name": "go", "count": 2})
	c.Call("chrome_click", M{"name": "Go", "button": "right"})
	c.Sees("seen", []string{"click", "click", "dblclick", "contextmenu"})
}

func TestFrames(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	inner := func(name string) string {
		return `<div style="height:400px"></div><button onclick="top.postMessage('` + name + ` ' + event.isTrusted, '*')">` + name + `</button>` +
			`<input aria-label="` + name + ` field" oninput="top.postMessage(value, '*')">`
	}
	site := rig.Serve(t, rig.Routes{
		"/": `<script>seen = []; onmessage = e => seen.push(e.data)</script><iframe src="/same" style="margin:40px;border:9px solid;padding:7px"></iframe>
			<div style="height:150vh"></div><iframe id="x" src="CROSS/cross" style="margin-left:200px;height:300px;transform:scale(.8)"></iframe>`,
		"/same": inner("Same"), "/deep": inner("Deep"),
		"/cross": inner("Cross") + `<iframe id="nested" style="margin-left:30px;width:200px"></iframe>` +
			`<script>nested.src = location.origin.replace("localhost", "127.0.0.1") + "/deep"</script>`,
	})
	c.Visit(site.URL)
	var want []string
	for _, name := range []string{"Same", "Cross", "Deep"} {
		c.Call("chrome_click", M{"ref": refOf(t, c, `button "`+name+`"`)})
		c.Call("chrome_fill", M{"fields": []M{{"name": name + " field", "value": "in " + name}}})
		c.Call("chrome_type", M{"text": "!"}).Want("value", "in "+name+"!")
		want = append(want, name+" true", "in "+name, "in "+name+"!")
	}
	c.Until("seen.length >= 9")
	c.Sees("seen", want)
	c.Call("chrome_wait", M{"selector": "[aria-label='Deep field']"})
	c.Call("chrome_screenshot", M{"ref": refOf(t, c, `button "Cross"`)})

	c.Eval(`document.body.insertAdjacentHTML("beforeend", '<div id="veil" style="position:fixed;inset:0"></div>')`)
	c.Fails("covered", "chrome_click", M{"name": "Deep"}).Has("error", "veil")
}

func TestClosedShadowRoot(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<div><template shadowrootmode="closed"><button onclick="document.title = 'hit'">Inside</button>`+
		`<label>Code <input oninput="typed = value"></label></template></div>`)
	c.Call("chrome_click", M{"ref": refOf(t, c, `button "Inside"`)})
	c.Call("chrome_type", M{"name": "Code", "text": "ab"})
	c.Call("chrome_type", M{"text": "c"})
	c.Sees("[document.title, typed]", []string{"hit", "abc"})
}

func TestRefsMeanOneNodeForGood(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{"/": counting + `<button id="a">A</button><button id="b">B</button>`})
	c.Visit(site.URL)
	a, b := refOf(t, c, `button "A"`), refOf(t, c, `button "B"`)
	c.Eval(`document.body.insertAdjacentHTML("afterbegin", '<button id="new">New</button>'); b.outerHTML = b.outerHTML`)
	if refOf(t, c, `button "A"`) != a || refOf(t, c, `button "B"`) == b {
		t.Error("a ref did not stay with its node")
	}
	c.Call("chrome_click", M{"ref": a})
	c.Fails("stale_ref", "chrome_click", M{"ref": b})
	c.Fails("stale_ref", "chrome_snapshot", M{"ref": b})
	c.Sees("hits", []string{"a"})

	// Another process numbers its nodes from the start again, and so does another tab.
	c.Visit(site.Cross)
	refOf(t, c, `button "A"`)
	c.Fails("stale_ref", "chrome_click", M{"ref": a})
	other := refOf(t, c, `button "A"`)
	c.Call("chrome_tab", M{"action": "new", "url": site.Cross})
	refOf(t, c, `button "A"`)
	c.Fails("stale_ref", "chrome_click", M{"ref": other})
	c.Sees("hits", []string{})
}

func TestAmbiguousNameListsCandidates(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, counting+`<button id="one">Delete</button><button id="two">Delete</button><button>Delete all</button>`)
	refs := regexp.MustCompile(`e\d+`).FindAllString(c.Fails("ambiguous", "chrome_click", M{"name": "Delete"}).Text("error"), -1)
	if len(refs) != 2 {
		t.Fatalf("the candidates are %v", refs)
	}
	c.Call("chrome_click", M{"ref": refs[1]})
	c.Sees("hits", []string{"two"})
}

func TestHoverScrollAndDrag(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<style>#menu a { display: none } #menu:hover a { display: block }</style><div id="menu">Menu<a href="#chosen">Item</a></div>
		<div id="box" style="height:80px;overflow:auto"><div style="height:900px"></div></div>
		<input id="slider" type="range" value="50" style="width:200px">
		<div id="card" draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</div><div style="height:99px"></div>
		<div id="bin" ondragover="event.preventDefault()" ondrop="dropped = event.dataTransfer.getData('text')">Bin</div>`+
		`<div style="height:300vh"></div><p id="end">End`)
	c.Call("chrome_input", M{"action": "hover", "selector": "#menu"})
	c.Call("chrome_click", M{"name": "Item"}).Has("effects.navigated.url", "#chosen")

	c.Call("chrome_input", M{"action": "drag", "selector": "#slider", "dx": 150})
	c.Call("chrome_input", M{"action": "drag", "selector": "#card", "to": "#bin"})
	c.Sees("[slider.value, window.dropped]", []string{"100", "card"})

	c.Call("chrome_input", M{"action": "scroll", "selector": "#box", "dy": 120}).Want("scrolled", true).Want("scrollY", 120)
	c.Call("chrome_input", M{"action": "scroll", "dy": -50}).Want("scrolled", false)
	c.Call("chrome_input", M{"action": "scroll", "dy": 200}).Want("scrollY", 200)
	c.Sees("[box.scrollTop, scrollY]", []int{120, 200})
	c.Call("chrome_input", M{"action": "scroll", "selector": "#end"}).Want("scrolled", true)
	c.Sees("end.getBoundingClientRect().bottom <= innerHeight", true)
}

func TestNativeDragToAGoalFarAway(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<div id="card" draggable="true" ondragstart="event.dataTransfer.setData('text', `+
		`'card')" ondragend="seen.push('end')">Card</div><div style="height:2000px"></div>
		<div id="bin" style="height:50px" ondragover="event.preventDefault()" ondrop="seen.push(event.dataTransfer.getData('text'))" `+
		`onclick="seen.push('click')">Bin</div>`)
	for range 8 {
		c.Eval("seen = []")
		c.Call("chrome_input", M{"action": "drag", "selector": "#card", "to": "#bin"})
		c.Call("chrome_click", M{"selector": "#bin"})
		c.Sees("seen", []string{"card", "end", "click"})
	}
}

func TestDragToAGoalThatWouldLieUnderABar(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<div style="position:fixed;top:0;width:100%;height:100px;background:white">Bar</div><div style="height:900px"></div>
		<div id="bin" style="height:50px" ondragover="event.preventDefault()" ondrop="dropped = true">Bin</div><div style="height:2000px"></div>
		<div id="card" draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>`)
	c.Call("chrome_input", M{"action": "drag", "selector": "#card", "to": "#bin"})
	c.Sees("window.dropped", true)
}
