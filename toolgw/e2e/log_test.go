package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestConsoleEntries(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{"/": `<script src="/a.js"></script>`,
		"/a.js": `console.log("n=%d %cstyled", 4, "color:red", {a: 1, s: "x"}, [1, null], new Map([[1, 2]]), undefined, null);
console.warn("careful"); console.debug("fine"); console.assert(false, "sure"); console.log("x".repeat(20000));
Promise.reject(new Error("rejected"));
null.boom;`, "/next": `<script>console.info("next\n99 error forged")</script>`})
	c.Visit(site.URL)
	c.Call("chrome_console", nil).Want("entries.#.level", []string{"log", "warning", "debug", "error", "log", "error", "error"}).
		Want("entries.0.text", `n=4 styled {a: 1, s: "x"} [1, null] Map(1) {1 => 2} undefined null`).Want("entries.3.text", "Assertion failed: sure").
		Has("entries.4.text", "[truncated 3616 bytes]").Has("recordingSince", "T").
		Want("entries.5.{text,url,line}",
			M{"text": "Uncaught TypeError: Cannot read properties of null (reading 'boom')", "url": site.URL + "/a.js", "line": 4}).
		Want("entries.6.text", "Uncaught (in promise) Error: rejected")
	c.Call("chrome_console", M{"level": "error", "text": "REJECTED"}).Want("entries.#", 1)

	tab := c.Visit(site.Cross + "/next").Text("targetId")
	c.Call("chrome_tab", M{"action": "close"})
	c.Call("chrome_console", nil).Want("entries.#", 8).Want("targetId", tab)
	c.Call("chrome_console", M{"currentPage": true, "cursor": 0}).Want("entries.#.level", []string{"info"})
	c.Call("chrome_network", M{"currentPage": true}).Want("requests.#.url", []string{site.Cross + "/next"})
	c.Fails("tab_closed", "chrome_evaluate", M{"expression": "1"}).Has("error", site.Cross+"/next")

	request := c.Request("chrome_console", M{"limit": 1})
	request.ForModel = true
	if result := c.Send(request); !strings.HasSuffix(result.Text, ` info "next\n99 error forged" (`+site.Cross+"/next:1)") {
		t.Errorf("a model gets %s and %s", result.JSON, result.Text)
	}
}

func TestCursors(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<script>for (let i = 0; i < 120; i++) console.log(i)</script>`)
	newest := c.Call("chrome_console", nil).Want("entries.#", 50).Want("entries.0.text", "70").Want("more", false).Want("earlier", true)
	first := c.Call("chrome_console", M{"cursor": 0, "limit": 100}).Want("entries.0.text", "0").Want("more", true)
	c.Call("chrome_console", M{"cursor": first.Get("nextCursor").Int()}).Want("entries.#", 20).Want("more", false).
		Want("nextCursor", newest.Get("nextCursor").Int())
	for cursor, i := newest.Get("nextCursor").Int(), 0; i < 50; i++ {
		c.Eval(fmt.Sprintf("console.log('write %d')", i))
		cursor = c.Call("chrome_console", M{"cursor": cursor}).Want("entries.#.text", []string{fmt.Sprint("write ", i)}).Get("nextCursor").Int()
	}
}

func TestLaggingCursorIsToldWhatItMissed(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, M{"retain-per-subject": 100}).Lane(t, "a")
	c.Eval("for (let i = 0; i < 10; i++) console.log(i)")
	cursor := c.Call("chrome_console", nil).Get("nextCursor").Int()
	c.Eval("for (let i = 10; i < 500; i++) console.log(i)")
	c.Call("chrome_console", M{"cursor": cursor, "limit": 1000}).Want("dropped", 390).Want("entries.#", 100).Want("entries.0.text", "400")
	c.Call("chrome_console", M{"cursor": 0}).Want("dropped", 400)
}

func TestEarlierMessagesOfAnAttachedTabAreKeptOnce(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	chrome.OpenTab(rig.Serve(t, rig.Routes{"/": `<script>console.log("early"); throw new Error("while loading")</script>`}).URL)
	want := []string{"early", "Uncaught Error: while loading"}
	home := rig.Dir(t)
	for range 2 {
		n := rig.Start(t, M{"cdp-url": chrome.URL, "home": home})
		n.Lane(t, "a").Call("chrome_console", M{"currentPage": true}).Want("entries.#.text", want)
		n.Lane(t, "a").Call("chrome_console", nil).Want("entries.#.text", want)
		n.Close()
	}
}

func TestFramesAndWorkersAreRecorded(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]func(*testing.T) M{
		"launched": func(*testing.T) M { return nil },
		"attached": func(t *testing.T) M { return M{"cdp-url": rig.StartChrome(t, 0).URL} },
	} {
		t.Run(name, func(t *testing.T) {
			c := rig.Start(t, settings(t)).Lane(t, "a")
			speak := func(who string) string {
				return `console.log("` + who + `"); fetch("/api?` + who + `").then(r => r.text())`
			}
			c.Visit(rig.Serve(t, rig.Routes{
				"/": `<iframe src="CROSS/frame"></iframe><script>done = Promise.all([new Promise(r => onmessage = r), ` +
					`new Promise(r => new Worker("/worker.js").onmessage = r),
					new Promise(r => new SharedWorker("/shared.js").port.onmessage = r), ` +
					`navigator.serviceWorker.register("/service.js").then(() => navigator.serviceWorker.ready)])</script>`,
				"/frame":     `<script>` + speak("iframe") + `.then(() => top.postMessage(1, "*"))</script>`,
				"/worker.js": speak("worker") + `.then(postMessage)`, "/api": "ok",
				"/shared.js": `got = 0;` + speak("shared_worker") + `; onconnect = e => e.ports[0].postMessage(1)`, "/service.js": speak("service_worker"),
			}).URL)
			c.Eval("await done; 0")
			console := c.Call("chrome_console", nil).Want("entries.#", 2).Want("workers.#", 2)
			for _, who := range []string{"iframe", "worker"} {
				console.Want(`entries.#(text=="`+who+`").source`, who)
				request := c.Call("chrome_network", M{"url": "api?" + who}).Want("requests.#.source", []string{who}).Want("requests.0.status", 200)
				c.Call("chrome_network", M{"requestId": request.Text("requests.0.requestId")}).Has("body", "ok")
			}
			for _, who := range []string{"service_worker", "shared_worker"} {
				id := c.Call("chrome_list_targets", nil).Text(`targets.#(type=="` + who + `").id`)
				c.Call("chrome_evaluate", M{"targetId": id, "expression": "typeof document"}).Want("value", "undefined")
				c.Call("chrome_console", M{"targetId": id}).Want("entries.#.{text,source}", []M{{"text": who, "source": who}})
				rig.Eventually(t, "its request is logged", func() bool {
					return c.Call("chrome_network", M{"targetId": id, "url": "api?"}).Get("requests.#").Int() == 1
				})
			}
		})
	}
}

func TestRequests(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	release := make(chan struct{})
	site := rig.Serve(t, rig.Routes{
		"/": `<form method="post" action="/login"><input name="user" value="ada"><button>In</button></form>`, "/login": rig.Redirect("/check"),
		"/check": rig.Redirect("/home"), "/home": "home",
		"/slow": func(http.ResponseWriter, *http.Request) { <-release }, "/hang": rig.Hang, "/missing": rig.Status(404, "no such thing"),
		"/big": rig.Status(200, strings.Repeat("0123456789", 3<<20)),
	})
	c.Visit(site.URL)
	c.Call("chrome_click", M{"name": "In"})
	login := c.Call("chrome_network", M{"url": "HOME", "resourceType": "document"}).Want("requests.#.redirectCount", []int{2}).Text("requests.0.requestId")
	c.Call("chrome_network", M{"requestId": login}).Has("body", "home").Has("request.responseHeaders.Content-Type", "text/html").Has("request.timing", "wait").
		Want("request.redirects", []M{{"method": "POST", "url": site.URL + "/login", "status": 302},
			{"method": "GET", "url": site.URL + "/check", "status": 302}})

	cursor := c.Call("chrome_network", nil).Get("nextCursor").Int()
	c.Eval(`slow = fetch("/slow").then(r => r.text()); fetch("/hang"); await (await fetch("/missing", {method: "PUT", body: "sent"})).text()`)
	pending := c.Call("chrome_network", M{"cursor": cursor}).
		Want("requests.#(pending==true)#.url", []string{site.URL + "/slow", site.URL + "/hang"}).Want("requests.#", 3)
	c.Call("chrome_network", M{"requestId": pending.Text("requests.2.requestId")}).Want("body", "no such thing").Want("postData", "sent")
	close(release)
	c.Eval("await slow")
	finished := c.Call("chrome_network", M{"cursor": pending.Get("nextCursor").Int()}).
		Want("requests.#.{url,status}", []M{{"url": site.URL + "/slow", "status": 200}}).Want("requests.0.pending", nil)
	if finished.Get("requests.0.durationMs").Float() <= 0 {
		t.Errorf("no duration in %s", finished.Raw)
	}

	refused := "http://127.0.0.1:" + itoa(rig.FreePort(t)) + "/"
	c.Eval(`await fetch("` + refused + `").catch(() => {}); (await (await fetch("/big")).text()).length`)
	for _, filter := range []M{{"failed": true}, {"minStatus": 400}} {
		c.Call("chrome_network", filter).Want("requests.#.url", []string{site.URL + "/missing", refused}).
			Want("requests.1.errorText", "net::ERR_CONNECTION_REFUSED")
	}
	big := c.Call("chrome_network", M{"url": "/big"}).Text("requests.0.requestId")
	body := c.Call("chrome_network", M{"requestId": big}).Want("bodySize", 30<<20).Has("body", "truncated")
	if info, err := os.Stat(body.Text("bodyPath")); err != nil || info.Size() != 30<<20 {
		t.Errorf("the file is %v (%v)", info, err)
	}

	c.Visit(site.Cross)
	c.Call("chrome_network", M{"requestId": big}).Want("body", nil).Has("bodyError", "does not hold")
	c.Call("chrome_network", M{"url": "/hang"}).Want("requests.#", 1).Has("requests.0.errorText", "canceled:")
}

func TestBinaryPostDataAndAnswersThatCORSHides(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{"/": `<button onclick="fetch('CROSS/broken').catch(() => {})">Go</button>`, "/take": "taken",
		"/broken": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Set-Cookie", "sid=c00kie")
			w.Header().Set("X-Cause", "database")
			w.WriteHeader(http.StatusInternalServerError)
		}})
	c.Visit(site.URL)
	c.Eval(`await (await fetch("/take", {method: "POST", body: new Uint8Array([0xff, 0, 0x41])})).text()`)
	sent := c.Call("chrome_network", M{"requestId": c.Call("chrome_network", M{"url": "/take"}).Text("requests.0.requestId")}).Want("postData", nil)
	if data, err := os.ReadFile(sent.Text("postDataPath")); string(data) != "\xff\x00A" {
		t.Errorf("the file holds %q (%v)", data, err)
	}
	failed := c.Call("chrome_click", M{"name": "Go"}).Want("effects.failedRequests.#.status", []int{500}).
		Has("effects.failedRequests.0.errorText", "MissingAllowOriginHeader")
	c.Call("chrome_network", M{"requestId": failed.Text("effects.failedRequests.0.requestId")}).
		Want("request.responseHeaders.X-Cause", "database").Lacks("c00kie")
}

func echoSocket(reached *atomic.Int32) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "localhost") {
			reached.Add(1)
		}
		conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
		for err == nil {
			var kind websocket.MessageType
			var data []byte
			if kind, data, err = conn.Read(r.Context()); err == nil {
				err = conn.Write(r.Context(), kind, data)
			}
		}
	}
}

const talk = `talk = (host, ...messages) => new Promise(done => { const ws = new WebSocket("ws://" + host + "/ws");
	ws.onerror = () => done("error"); ws.onopen = ws.onmessage = () => messages.length ? ws.send(messages.shift()) : done("talked") }).catch(() => "error")`

func TestWebSocketFrames(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	c.Visit(rig.Serve(t, rig.Routes{"/": "<script>" + talk + "</script>", "/ws": echoSocket(new(atomic.Int32))}).URL)
	c.Sees(`talk(location.host, "private-hello", new Uint8Array(5))`, "talked")
	id := c.Call("chrome_network", M{"resourceType": "websocket"}).Want("requests.0.status", 101).Text("requests.0.requestId")
	c.Call("chrome_network", M{"requestId": id}).Want("frames.#.direction", []string{"sent", "received", "sent", "received"}).
		Want("frames.#.size", []int{13, 13, 5, 5}).Want("frames.1.payload", "private-hello").Want("frames.2.binary", true)
	rig.NotStored(t, rig.Shared(t).Home, "private-hello")
}

func TestSecretsAreMaskedBeforeTheyAreStored(t *testing.T) {
	t.Parallel()
	n := rig.Start(t, nil)
	c := n.Lane(t, "a")
	site := rig.Serve(t, rig.Routes{
		"/": `<form action="/in"><input name="user"><input type="password" name="p" oninput="console.log(value.length > 9 ? value : '')">` +
			`<button>In</button></form>`, "/in": "in",
		"/api": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Set-Cookie", "sid=PLANTED1")
			w.Header().Set("X-Auth-Token", "PLANTED2")
			_, _ = io.WriteString(w, `{"access_token": "PLANTED3", "name": "Ada"}`)
		},
	})
	c.Visit(strings.Replace(site.URL, "://", "://ada:PLANTED4@", 1) + "/?page=2&api_key=PLANTED5#access_token=PLANTED6").Lacks("PLANTED")
	c.Eval(`await (await fetch(location.origin + "/api?sig=PLANTED7", {method: "POST", body: "password=PLANTED8", ` +
		`headers: {Authorization: "Bearer PLANTED9", "X-Api-Key": "PLANTED10", "X-Trace": "kept"}})).text();
		console.log({password: "PLANTED11"}, "Bearer PLANTED12x", location.href); setTimeout(() => { throw new Error("at " + location.href) })`)
	id := c.Call("chrome_network", M{"url": "/api"}).Lacks("PLANTED").Text("requests.0.requestId")
	c.Call("chrome_network", M{"requestId": id}).Lacks("PLANTED").Want("request.requestHeaders.X-Trace", "kept").
		Want("request.requestHeaders.Authorization", "***").Has("body", "Ada")
	c.Call("chrome_list_targets", nil).Lacks("PLANTED").Has("targets.0.url", "page=2")
	c.Call("chrome_snapshot", nil).Lacks("PLANTED")
	c.Call("chrome_type", M{"selector": "[name=p]", "text": "PLANTED13x\n"}).Lacks("PLANTED").Has("effects.navigated.url", "p=***")
	for _, tool := range []string{"chrome_console", "chrome_network", "chrome_timeline", "chrome_list_targets", "chrome_snapshot", "browser_status"} {
		c.Call(tool, nil).Lacks("PLANTED")
	}
	for path, shows := range map[string]string{
		"/v1/status": "p=***", "/v1/export/har": "X-Trace", "/v1/export/jsonl": "X-Trace", "/v1/export/script?lane=a": "chrome_type", "/metrics": "chrome_type",
	} {
		if body := string(rig.Body(t, rig.Get(t, n.Address, path))); strings.Contains(body, "PLANTED") || !strings.Contains(body, shows) {
			t.Errorf("%s gives %.3000s", path, body)
		}
	}
	c.Visit(site.URL)
	c.Call("chrome_fill", fields(M{"selector": "[name=user]", "value": "PLANTED14"}))
	n.Close()
	rig.NotStored(t, n.Home, "PLANTED")
}

func TestAllowHost(t *testing.T) {
	t.Parallel()
	var reached atomic.Int32
	foreign := func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "localhost") {
			reached.Add(1)
		}
		w.Header().Set("Access-Control-Allow-Origin", "*")
	}
	var site *rig.Site
	site = rig.Serve(t, rig.Routes{
		"/": `<img src="CROSS/x"><iframe src="CROSS/x"></iframe><a href="CROSS/x" target="_blank">Tab</a>` +
			`<button onclick="window.open('CROSS/x')">Window</button><a href="/away">Away</a><script>` + talk + `
			fromWorker = new Promise(r => new Worker("/worker.js").onmessage = e => r(e.data)); ` +
			`fromService = new Promise(r => navigator.serviceWorker.onmessage = e => r(e.data));
			navigator.serviceWorker.register("/service.js"); navigator.serviceWorker.ready.then(r => r.active.postMessage(0))</script>`,
		"/worker.js": talk + `; Promise.all([fetch("CROSS/x").then(() => "got", () => "error"), talk(new URL("CROSS").host)]).then(postMessage)`,
		"/service.js": talk + `; onmessage = e => Promise.all([fetch("CROSS/x").then(() => "got", () => "error"), ` +
			`talk(new URL("CROSS").host)]).then(r => e.source.postMessage(r))`,
		"/x": foreign, "/ws": echoSocket(&reached),
		"/away": func(w http.ResponseWriter, r *http.Request) { rig.Redirect(site.Cross+"/x")(w, r) },
	})
	c := rig.Start(t, M{"allow-host": []string{"127.0.0.1"}}).Lane(t, "a")
	c.WorkDir = rig.Dir(t)
	for _, url := range []string{site.Cross, "file://" + c.WorkDir, "data:text/html,hi", "chrome://version",
		"http://127.0.0.1@" + site.Cross[len("http://"):], site.URL + "/away"} {
		c.Fails("blocked", "chrome_navigate", M{"url": url})
	}
	c.Visit(site.URL)
	c.Sees(`Promise.all([fetch("/x").then(r => r.status), fetch("`+site.Cross+`/x").catch(() => "error"), talk(location.host, `+
		`"a"), talk("`+site.Cross[len("http://"):]+`"), fromWorker, fromService])`,
		[]any{200, "error", "talked", "error", []string{"error", "error"}, []string{"error", "error"}})
	c.Fails("blocked", "chrome_cdp", M{"method": "Fetch.disable", "targetId": c.Call("chrome_console", nil).Text("targetId")})
	for _, name := range []string{"Tab", "Window", "Away"} {
		c.Call("chrome_click", M{"name": name})
	}
	if reached.Load() != 0 {
		t.Errorf("%d requests reached the other host", reached.Load())
	}
}
