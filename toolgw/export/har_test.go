package export_test

import (
	"bytes"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

func download(t *testing.T, path string) (int, []byte) {
	t.Helper()
	response := testrig.Get(t, testrig.Shared(t).Address, path)
	return response.StatusCode, testrig.Body(t, response)
}

func validateHAR(t *testing.T, har []byte) testrig.Output {
	cmd := exec.CommandContext(t.Context(), "node", "-e",
		`require("har-validator").har(JSON.parse(require("fs").readFileSync(0))).catch(e => { console.error(e.errors); process.exit(1) })`)
	cmd.Dir, cmd.Stdin = testrig.NPM(), bytes.NewReader(har)
	return testrig.Finish(cmd)
}

func TestHAROfAClosedLane(t *testing.T) {
	site := testrig.Serve(t, testrig.Routes{
		"/old": testrig.Redirect("/"), "/": `<img src="data:image/gif;base64,R0lGODlhAQABAAAAACw=">`, "/next": "next",
		"/api": testrig.Status(500, "no"), "/hang": testrig.Hang,
		"/socket": func(w http.ResponseWriter, r *http.Request) {
			if conn, err := websocket.Accept(w, r, nil); err == nil {
				_, _, _ = conn.Read(r.Context())
				_ = conn.Write(r.Context(), websocket.MessageBinary, []byte{1, 2, 3})
				_ = conn.Close(websocket.StatusNormalClosure, "")
			}
		},
	})
	other := testrig.Shared(t).Lane(t, "other")
	other.Visit(site.URL + "/next?other")
	c := testrig.Shared(t).Lane(t, "har lane")
	tab := c.Visit(site.URL + "/old").Text("targetId")
	c.Eval(`await (await fetch("/api?q=a|b[0]{}%zz+c&token=hunter2hunter2", {method: "POST", body: "x", headers: {Authorization: "Bearer hunter2hunter2"}})).text();
		await new Promise(done => { const s = new WebSocket("/socket"); s.onopen = () => s.send("hello"); s.onclose = done });
		void fetch("/hang")`)
	_, har := download(t, "/v1/export/har?target="+tab)
	testrig.Parse(t, har).Want(`log.entries.#(request.url%"*/hang").comment`, "It had not ended.")
	c.Visit(site.URL + "/next")
	c.Call("browser_lane", testrig.Map{"action": "close"})

	status, har := download(t, "/v1/export/har?lane=har+lane")
	if output := validateHAR(t, har); status != http.StatusOK || output.Code != 0 {
		t.Fatalf("status %d, validator: %s\n%s", status, output.Stderr, har)
	}
	if validateHAR(t, bytes.ReplaceAll(har, []byte(`"timings"`), []byte(`"other"`))).Code == 0 {
		t.Error("the validator passes a broken file")
	}
	const api, socket = `log.entries.#(request.method=="POST").`, `log.entries.#(_resourceType=="websocket").`
	reply := testrig.Parse(t, har).Lacks("hunter2", "?other", "hello").
		Want("log.pages.#.title", []string{site.URL + "/", site.URL + "/next"}).
		Want("log.entries.0.response.status", 302).Want("log.entries.0.response.redirectURL", site.URL+"/").
		Want("log.entries.1.response.content.mimeType", "text/html").Want("log.entries.1.pageref", "page_1").
		Want(api+"response.status", 500).Want(api+"pageref", "page_1").Has(api+"request.url", "a%7Cb%5B0%5D%7B%7D%25zz").
		Want(api+"request.queryString.1", testrig.Map{"name": "token", "value": "***"}).
		Want(socket+"_webSocketMessages.#.type", []string{"send", "receive"}).Want(socket+"_webSocketMessages.#._size", []int{5, 3}).
		Has(`log.entries.#(request.url%"*/hang").response._error`, "canceled").
		Want(`log.entries.#(request.url%"*/next").pageref`, "page_2")
	if reply.Get("log.pages.0.pageTimings.onLoad").Float() <= 0 || reply.Get(api+"time").Float() <= 0 {
		t.Errorf("times are missing: %s", har)
	}
	if _, byTab := download(t, "/v1/export/har?target="+tab); !bytes.Equal(byTab, har) {
		t.Errorf("the closed tab's file differs from its lane's:\n%s", byTab)
	}
	_, lines := download(t, "/v1/export/jsonl?kind=websocket&target="+tab)
	for _, line := range strings.SplitN(string(lines), "\n", 2) {
		testrig.Parse(t, []byte(line)).Want("kind", "websocket").Want("lane", "har lane").Want("data.payload", nil).Has("cursor", "@")
	}
}

func TestRefusals(t *testing.T) {
	for path, want := range map[string]struct {
		status     int
		code, part string
	}{
		"har?lane=never":   {404, "not_found", "never"},
		"har?target=ABC":   {404, "not_found", "ABC"},
		"har?target=a.%3E": {400, "invalid_argument", "target"},
		"har?kind=page":    {400, "invalid_argument", "kind"},
		"pdf":              {400, "invalid_argument", "pdf"},
		"jsonl?cursor=1@x": {409, "conflict", "deleted"},
	} {
		status, body := download(t, "/v1/export/"+path)
		if testrig.Parse(t, body).Failed(want.code).Has("error", want.part); status != want.status {
			t.Errorf("%s: status %d, want %d", path, status, want.status)
		}
	}
}
