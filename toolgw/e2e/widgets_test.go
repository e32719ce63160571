package e2e

import (
	"fmt"
	"slices"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// byName gives the arguments of a fill, from names and values in turn.
func byName(pairs ...any) M {
	var list []M
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, M{"name": pair[0], "value": pair[1]})
	}
	return fields(list...)
}

func TestFillReportsWhatFieldsHoldInTheEnd(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	c.Visit(rig.Serve(t, rig.Routes{"/check": "taken", "/next": "Next", "/": `
		<input aria-label=Amount onblur="value = Math.min(100, value)"><input aria-label=Note id=note>
		<select aria-label=Post onchange="selectedIndex = 0"><option>Standard<option>Express</select>
		<select aria-label=Late onchange="setTimeout(() => selectedIndex = 0, 30)"><option>Standard<option>Express</select>
		<select aria-label=Plan><option>Free<option hidden>Staff<optgroup style="display:none"><option>Old</optgroup></select>
		<input aria-label=User onchange="fetch('/check').then(() => value = '')">
		<span id=town><input aria-label=Town></span><input aria-label=Country onchange="town.innerHTML = '<input aria-label=Town>'">
		<input aria-label=Coupon id=coupon><input type=checkbox aria-label=Skip onchange="coupon.remove()">
		<input aria-label=Phone onkeyup="model = value"><input aria-label=Masked onbeforeinput="return event.data.length == 1">
		<select aria-label=Jump onchange="location = '/next'"><option>Here<option>There</select>`}).URL)

	c.Fails("rejected", "chrome_fill", byName("Amount", 250, "Note", "x")).
		Want("fields.#.value", []string{"100", "x"}).Want("fields.#.ok", []bool{false, true})
	c.Fails("rejected", "chrome_fill", byName("Post", "Express")).Want("fields.0.value", "Standard")
	c.Fails("rejected", "chrome_fill", byName("Late", "Express")).Want("fields.0.value", "Standard")
	c.Fails("invalid_argument", "chrome_fill", byName("Plan", "Staff")).Has("error", `but ["Free"]`)
	c.Fails("rejected", "chrome_fill", byName("User", "ada")).Want("fields.0.value", "")
	c.Fails("rejected", "chrome_fill", byName("Town", "Oslo", "Country", "Peru")).Want("fields.#.value", []string{"", "Peru"})
	c.Call("chrome_fill", byName("Coupon", "TEN", "Skip", true)).
		Want("verified", false).Has("fields.0.note", "left the page").Want("fields.1.verified", nil)
	c.Call("chrome_fill", byName("Note", "first", "Note", "second")).Want("verified", nil)
	c.Call("chrome_fill", byName("Phone", "5550100", "Masked", "1234")).Want("fields.1.value", "1234")
	c.Sees("[note.value, model]", []string{"second", "5550100"})
	c.Call("chrome_fill", byName("Phone", "2030-02-28", "Masked", "28/02/2030")).Want("fields.1.value", "28/02/2030")
	c.Sees("model", "2030-02-28")
	c.Call("chrome_fill", byName("Jump", "There")).Has("effects.navigated.url", "/next")
}

func TestFillFollowsNamesThatItsOwnInputChanges(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<input type=checkbox aria-label=Firm onchange="a.ariaLabel = 'VAT'; b.hidden = false">
		<input id=a aria-label=Name><input id=b aria-label=Name hidden>`)
	c.Call("chrome_fill", byName("Firm", true, "Name", "Acme", "VAT", "NO1"))
	c.Sees("[a.value, b.value]", []string{"NO1", "Acme"})
}

// dropDowns draws three kinds of list: opened by a click and virtualised in a portal, fed by a request, and always there.
const dropDowns = `<style>[role=combobox] { border: 1px solid; width: 200px; min-height: 20px } [role=option] { height: 20px }
	.list { position: absolute; background: white; width: 200px }</style>
<div id=room role=combobox aria-label=Room aria-expanded=false aria-controls=rooms tabindex=0>None</div>
<div id=stuck role=combobox aria-label=Stuck aria-expanded=false aria-controls=rooms tabindex=0>Room 1</div>
<input id=city role=combobox aria-label=City aria-controls=cities aria-expanded=false><div id=cities role=listbox class=list hidden></div>
<div id=days role=listbox aria-label=Days aria-multiselectable=true onclick="event.target.ariaSelected = event.target.ariaSelected != 'true'">
	<div role=option aria-selected=true>Mon</div><div role=option>Tue</div><div role=option>Wed</div><div role=option aria-disabled=true>Sun</div></div>
<script>
	const close = field => { field.ariaExpanded = false; window.rooms?.remove() };
	for (const field of [room, stuck]) {
		field.onblur = () => close(field);
		field.onclick = () => {
			field.ariaExpanded = true;
			document.body.insertAdjacentHTML('beforeend', '<div id=rooms role=listbox class=list style="top:60px;height:200px;overflow:auto"><div></div></div>');
			rooms.onscroll = () => {
				const first = Math.floor(rooms.scrollTop / 20), rows = rooms.firstChild;
				rows.style = 'box-sizing:border-box;height:1600px;padding-top:' + first * 20 + 'px';
				rows.innerHTML = Array.from({length: Math.min(11, 80 - first)}, (_, i) => '<div role=option>Room ' + (first + i + 1) + '</div>').join('');
			};
			rooms.onscroll();
			rooms.onmousedown = e => e.preventDefault();
			rooms.onclick = e => { if (field == room) room.textContent = e.target.textContent; close(field) };
		};
	}
	var chosen = '', timer;
	city.oninput = () => { clearTimeout(timer); timer = setTimeout(async () => {
		cities.innerHTML = await (await fetch('/cities')).text(); cities.hidden = false; city.ariaExpanded = true }, 100) };
	city.onblur = () => { city.value = chosen; cities.hidden = true; city.ariaExpanded = false };
	cities.onmousedown = e => chosen = e.target.textContent;
</script>`

func TestFillChoosesInListsThatAPageDraws(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{
		"/":       `<iframe src="/form" width=500 height=400></iframe>`,
		"/form":   dropDowns,
		"/cities": "<div role=option>Paris, Texas</div><div role=option>Paris</div>",
	})
	c.Visit(site.URL)
	const state = "frames[0].eval(`[room.textContent, chosen, [...days.querySelectorAll('[aria-selected=true]')].map(day => day.textContent).join()]`)"
	c.Call("chrome_fill", byName("Room", "room 61", "City", "Paris", "Days", []string{"Tue", "Wed"})).
		Want("fields.#.value", []any{"Room 61", "Paris", []string{"Tue", "Wed"}}).Want("verified", nil)
	c.Sees(state, []string{"Room 61", "Paris", "Tue,Wed"})

	c.Fails("invalid_argument", "chrome_fill", byName("City", "Par", "Days", "Sun", "Stuck", "Room 2")).
		Has("fields.0.error", `["Paris, Texas","Paris"]`).Has("fields.1.error", "disabled").Want("fields.2.code", "rejected").Want("fields.2.value", "Room 1")
	c.Sees(state, []string{"Room 61", "Paris", "Tue,Wed"})
	c.Fails("invalid_argument", "chrome_fill", byName("Days", []string{"Mon", "Sun"})).Has("hint", `taken ["Mon"]`)
	c.Call("chrome_fill", byName("Days", []string{}))
	c.Sees(state, []string{"Room 61", "Paris", ""})
}

func TestFillOfAComboboxThatShowsNoChoice(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<input id=f aria-label=Colour role=combobox aria-controls=l aria-expanded=false><span id=chosen></span><input aria-label=Note>
		<div role=listbox id=l hidden><div role=option>Blue grey</div><div role=option>Blue</div></div>
		<form role=search><input id=q aria-label=Search role=combobox oninput="hints.hidden = false">
		<div id=hints role=listbox hidden><div role=option onclick="went = true">cats</div></div></form>
		<script>f.oninput = () => { l.hidden = false; f.ariaExpanded = true }; f.onblur = () => { f.value = ''; l.hidden = true; f.ariaExpanded = false };
		l.onmousedown = e => chosen.textContent = e.target.textContent; went = false</script>`)
	c.Call("chrome_fill", byName("Colour", "Blue", "Note", "x", "Search", "cats")).Want("fields.0.verified", false).Want("fields.2.value", "cats")
	c.Sees("[chosen.textContent, went, hints.hidden, document.activeElement.id]", []any{"Blue", false, false, "q"})
}

func TestFillSetsSlidersSwitchesAndBoxes(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<div id=price role=slider aria-label=Price tabindex=0 aria-valuemin=0 aria-valuemax=9000 aria-valuenow=100>o</div>
		<div id=guests role=spinbutton aria-label=Guests tabindex=0 aria-valuenow=2>2</div>
		<div id=dead role=slider aria-label=Dead tabindex=0 aria-valuenow=1>o</div>
		<input type=checkbox id=all aria-label=All><button id=bold aria-pressed=false onclick="ariaPressed = ariaPressed != 'true'">Bold</button>
		<fieldset><legend>Size</legend><label><input type=radio name=s checked>Small</label><label><input type=radio name=s id=large>Large</label></fieldset>
		<div id=code role=group aria-label=Ticket></div>
		<script>all.indeterminate = true; presses = 0;
		price.onkeydown = e => { presses++; price.ariaValueNow -= {ArrowRight: -5, ArrowLeft: 5, PageUp: -500, PageDown: 500}[e.key] ?? 0 };
		guests.onkeydown = e => guests.ariaValueNow -= {ArrowUp: -1, ArrowDown: 1}[e.key] ?? 0;
		code.innerHTML = '<input maxlength=1 size=1>'.repeat(4); code.oninput = e => e.target.value && e.target.nextSibling?.focus();
		ticket = () => [...code.children].map(box => box.value).join('')</script>`)
	c.Call("chrome_fill", byName("Price", 7215, "Guests", 0, "All", false, "Bold", true, "Size", "large", "Ticket", "12 34")).
		Want("fields.#.value", []any{"7215", "0", false, true, "Large", "1234"})
	c.Sees("[price.ariaValueNow, presses < 60, guests.ariaValueNow, all.checked, all.indeterminate, bold.ariaPressed, large.checked, ticket()]",
		[]any{"7215", true, "0", false, false, "true", true, "1234"})
	c.Call("chrome_fill", fields(M{"selector": "#code input", "value": "98"}))
	c.Fails("invalid_argument", "chrome_fill", byName("Price", 9001, "Ticket", "12345", "Price", 7216, "Dead", 2)).
		Has("fields.0.error", "0 to 9000").Has("fields.1.error", "at most 4").Want("fields.2.code", "rejected").Want("fields.3.code", "rejected")
	c.Sees("[price.ariaValueNow, ticket()]", []string{"7215", "98"})
}

func TestADateIsConfirmedWithoutSendingTheForm(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<form onsubmit="seen.push('sent'); return false"><input id=due aria-label=Due>
		<input aria-label=Plain onkeydown="event.key == 'Enter' && seen.push('Enter')"><button>Go</button></form>
		<table id=days style="position:absolute;top:30px" hidden><tr><td>1</table>
		<script>seen = []; held = ''; due.oninput = () => days.hidden = false; due.onblur = () => { due.value = held; days.hidden = true };
		due.onkeydown = e => { if (e.key == 'Enter') held = due.value }</script>`)
	c.Call("chrome_fill", byName("Due", "28.02.2030", "Plain", "2030-02-28")).Want("verified", nil)
	c.Sees("[held, seen, days.hidden]", []any{"28.02.2030", []string{}, true})
}

func TestEditorsThatKeepTheirTextApart(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<div style="position:relative;height:100px">
		<div id=sink role=textbox aria-label=Code tabindex=0 style="position:absolute;width:0;height:19px"></div>
		<pre id=view aria-hidden=true style="margin:0;height:100%">retries: 3</pre></div>
		<div id=part role=textbox aria-label=Part contenteditable style="white-space:pre">old</div>
		<div id=plain role=textbox aria-label=Plain contenteditable style="white-space:pre">old</div>
		<div id=locked role=textbox aria-label=Locked contenteditable style="white-space:pre" onpaste="return false">old</div>
		<script>sink.editContext = new EditContext(); sink.editContext.ontextupdate = e => view.textContent += e.text.replaceAll('\n', '\n  ');
		sink.onpaste = e => view.textContent = e.clipboardData.getData('text/plain');
		part.onpaste = e => { e.preventDefault(); lines = e.clipboardData.getData('text/plain').split('\n');
			part.textContent = lines.slice(-3).join('\n') }</script>`)
	const code = "hosts:\n  - a\nport: 1"
	c.Call("chrome_fill", byName("Code", code, "Plain", code)).Want("fields.#.value", []string{code, code}).Want("verified", nil)
	c.Call("chrome_type", M{"name": "Code", "text": "0"}).Want("verified", false)
	c.Sees("view.textContent", code+"0")
	c.Call("chrome_fill", byName("Part", "1\n2\n3\n4\n5\n6")).Want("fields.0.verified", false).Want("fields.0.value", "4\n5\n6")
	c.Sees("lines.length", 6)
	c.Fails("rejected", "chrome_fill", byName("Locked", "new")).Want("fields.0.value", "old")
}

func TestPasteLeavesTheClipboardAlone(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<input id=own value="a person's"><input id=f onpaste="seen.push(event.clipboardData.getData('text/plain'))">
		<input id=no onpaste="return false">
		<input id=short maxlength=2><input id=pw type=password><div id=sheet tabindex=0 onpaste="seen.push('sheet'); return false">Sheet</div>
		<div id=code role=textbox contenteditable style="white-space:pre">old</div><script>seen = []</script>`)
	paste := func(id, text string) M { return M{"action": "paste", "selector": fmt.Sprint("#", id), "text": text} }
	c.Eval("own.focus(); own.select()")
	c.Call("chrome_input", M{"action": "press", "key": "Control+C"})

	c.Call("chrome_input", paste("f", "one")).Want("value", "one").Want("verified", nil)
	c.Call("chrome_input", M{"action": "paste", "text": " two"}).Want("value", "one two")
	c.Call("chrome_input", paste("no", "x")).Want("verified", false)
	c.Call("chrome_input", paste("sheet", "1\t2")).Want("verified", false)
	c.Call("chrome_input", paste("pw", "pasted-passw0rd")).Want("value", "***")
	c.Fails("rejected", "chrome_input", paste("short", "abc")).Has("error", `"ab"`)
	c.Fails("invalid_argument", "chrome_input", M{"action": "paste"})
	c.Call("chrome_fill", fields(M{"selector": "#code", "value": "new"}))
	c.Sees("[seen, no.value, pw.value]", []any{[]string{"one", " two", "sheet"}, "", "***"})

	c.Eval("own.value = ''")
	c.Call("chrome_input", M{"action": "press", "key": "Control+V", "selector": "#own"})
	c.Sees("own.value", "a person's")
}
