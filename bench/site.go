package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
)

// manuals holds real pages, from Debian's developers-reference package.
const manuals = "/usr/share/developers-reference"

// site is the address of the pages.
type site string

func (s site) page(name string, n int) string { return fmt.Sprintf("%s/%s?n=%d", s, name, n) }

func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(format, "$", strconv.Itoa(i)))
	}
	return text.String()
}

const controls = `<button id="add" onclick="presses += event.isTrusted">Add one</button>
<input id="memo" aria-label="Memo" onkeydown="strokes++"> <button id="ask" onclick="said = confirm('Sure?')">Ask</button>
<script>var presses = 0, strokes = 0, said
document.modelContext?.registerTool({ name: "press", description: "Adds one", execute: () => ++presses })</script>`

var pages = map[string]func(n int) string{
	"desk": func(int) string {
		return `<h1>Front desk</h1><p>Opening hours are nine to five.</p><a href="/desk">Start</a> <a href="/booking">Book a room</a>` + controls
	},
	// A table of n elements.
	"ledger": func(n int) string {
		const item = `<li><a href="/desk?n=$">Order $.</a> <span>Due on day $</span> <input aria-label="Sum $."> <button>Pay $.</button>`
		return `<h1>Ledger</h1>` + controls + `<ol>` + repeat(n/5, item) + `</ol>`
	},
	"nest": func(n int) string { return repeat(n, `<section aria-label="Level $."><button>Open $.</button>`) },
	// Each second frame is of another site.
	"frames": func(n int) string {
		return `<script>for (let i = 0; i < ` + strconv.Itoa(n) + `; i++) {
const host = (i % 2 ? "localhost" : location.hostname) + ":" + location.port
document.write('<iframe src="//' + host + '/frame?n=' + i + '"></iframe>')
}</script>`
	},
	"frame":  func(n int) string { return fmt.Sprintf(`<button>Frame %d.</button>`, n) },
	"fields": func(n int) string { return repeat(n, `<input id="f$" aria-label="Field $">`) },
	"chatter": func(n int) string {
		return fmt.Sprintf(`<script>for (let i = 0; i < %d; i++) console.log("line " + i + ".")</script>`, n)
	},
	"booking": func(int) string {
		return `<h1>Book a room</h1><form action="/booked">
<fieldset id="who"><input id="guest" name="guest" aria-label="Guest">
<select id="room" name="room" aria-label="Room"><option>Single<option>Double</select>
<button id="continue" type="button" onclick="who.hidden = true; stay.hidden = false">Continue</button></fieldset>
<fieldset id="stay" hidden><input id="town" name="town" aria-label="Town">
<input id="breakfast" name="breakfast" type="checkbox" aria-label="Breakfast">
<button id="book">Book</button></fieldset></form>`
	},
	"booked": func(int) string { return `<h1>Confirmed</h1>` },
}

func servePages() site {
	routes := http.NewServeMux()
	routes.Handle("/manual/", http.StripPrefix("/manual", http.FileServer(http.Dir(manuals))))
	for name, body := range pages {
		routes.HandleFunc("/"+name, func(w http.ResponseWriter, r *http.Request) {
			n, _ := strconv.Atoi(r.URL.Query().Get("n"))
			w.Header().Set("Cache-Control", "no-store")
			fmt.Fprintf(w, `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><title>%s</title><body>%s`, name, body(n))
		})
	}
	return site(httptest.NewServer(routes).URL)
}
