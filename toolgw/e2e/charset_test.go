package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestBodyIsDecodedAsThePageReadIt(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	c.Visit(rig.Serve(t, rig.Routes{
		"/": `<script>const read = {
			fetch: url => fetch(url).then(r => r.text()),
			xhr: url => new Promise(done => { const x = new XMLHttpRequest(); x.open("GET", url); x.onload = () => done(x.responseText); x.send() }),
		}</script>`,
		"/echo": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", r.FormValue("type"))
			_, _ = io.WriteString(w, r.FormValue("bytes"))
		},
	}).URL)
	const text = "Zürich 北京 Ё" // Its last byte is one that Windows-1252 lacks.
	for _, tt := range []struct{ by, contentType, bytes, want string }{
		{"fetch", "text/plain", text, text},
		{"xhr", "text/csv", text, text},
		{"fetch", "text/event-stream", text, text},
		{"fetch", "text/plain; charset=ISO-8859-1", text, text},
		{"xhr", "text/plain; charset=ISO-8859-1", "Zürich", "ZÃ¼rich"},
		{"xhr", "text/plain; charset=ISO-8859-1", "Z\xfcrich", "Zürich"},
		{"xhr", "text/plain; charset=Shift_JIS", "\x93\xfa\x96\x7b", "日本"},
		{"fetch", "text/plain", "\ufeff" + text, text},
		{"fetch", "application/json", `"ZÃ¼rich"`, `"ZÃ¼rich"`},
		{"fetch", "text/html", "ZÃ¼rich", "ZÃ¼rich"},
	} {
		address := "/echo?" + url.Values{"type": {tt.contentType}, "bytes": {tt.bytes}}.Encode()
		c.Sees(fmt.Sprintf("read.%s(%q)", tt.by, address), tt.want)
		id := c.Call("chrome_network", M{"url": "/echo", "limit": 1}).Text("requests.0.requestId")
		c.Call("chrome_network", M{"requestId": id}).Want("body", tt.want)
	}
}
