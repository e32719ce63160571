package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestOneClickReportsTheFailedRequestAndTheThrow(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{
		"/": `<button id="save">Save</button><script src="/app.js"></script>`, "/first": rig.Status(200, "{}"),
		"/save": rig.Status(500, `{"why": "disk"}`), "/old": rig.Status(404, ""),
		"/app.js": `fetch("/old"); console.error("from the load");
save.onclick = async () => {
  await (await fetch("/first")).json();
  const response = await fetch("/save", {method: "POST"});
  throw new Error("save failed: " + (await response.json()).why);
}`,
	})
	c.Visit(site.URL).Want("effects.errors.0.text", "from the load")
	for range 10 {
		c.Call("chrome_click", M{"name": "Save"}).
			Want("effects.failedRequests.#.{method,url,status}", []M{{"method": "POST", "url": site.URL + "/save", "status": 500}}).
			Want("effects.errors", []M{{"text": "Uncaught (in promise) Error: save failed: disk", "url": site.URL + "/app.js", "line": 5}})
	}
}

func TestActionsWaitOnlyForTheirOwnWork(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{
		"/": `<button id="quiet">Quiet</button><button onclick="fetch('/hang')">Poll</button>` +
			`<button onclick="setTimeout(() => { for (let i = 0; i < 9; i++) console.error(i) })">Noisy</button>
			<form action="/next"><input name="q" value="1"></form><a href="/empty">Nothing</a><script>fetch("/hang")</script>`,
		"/hang": rig.Hang, "/empty": rig.Status(204, ""), "/next": rig.Redirect("/done"), "/done": `<script src="/late.js"></script>`,
		"/late.js": `document.title = "Done"`,
	})
	c.Visit(site.URL)
	promptly(t, func() {
		c.Call("chrome_click", M{"name": "Quiet"}).Want("effects", nil)
		c.Call("chrome_click", M{"name": "Poll"}).Want("effects", M{"pendingRequests": 1})
		c.Call("chrome_click", M{"name": "Noisy"}).Want("effects.errors.#", 5).Want("effects.omitted", 4)
		c.Call("chrome_click", M{"name": "Nothing"}).Want("effects", nil)
		c.Call("chrome_type", M{"selector": "input", "text": "\n"}).Want("effects.navigated", M{"url": site.URL + "/done", "status": 200})
	})
	c.Sees("document.title", "Done")
}

func TestPopupsJoinTheLaneAndAreRecordedFromTheStart(t *testing.T) {
	t.Parallel()
	for name, node := range map[string]func(testing.TB) *rig.Node{"launched": rig.Shared, "attached": rig.SharedAttached} {
		t.Run(name, func(t *testing.T) {
			c := node(t).NewLane(t)
			site := rig.Serve(t, rig.Routes{
				"/":      `<a href="CROSS/popup" target="_blank">Link</a><button onclick="open('/popup', '', 'width=300')">Window</button>`,
				"/popup": `<script>console.log("first script"); fetch("/popup?again")</script><button onclick="window.close()">Close</button>`,
			})
			opener := c.Visit(site.URL).Text("targetId")
			for button, url := range map[string]string{"Link": site.Cross, "Window": site.URL} {
				popup := c.Call("chrome_click", M{"name": button}).Want("effects.newTabs.#.url", []string{url + "/popup"}).
					Want("targetId", opener).Text("effects.newTabs.0.targetId")
				c.Call("chrome_list_targets", nil).Want(`targets.#(id=="`+popup+`").lane`, c.Lane)
				c.Call("chrome_wait", M{"text": "Close", "targetId": popup})
				c.Call("chrome_network", M{"targetId": popup, "url": "again"}).Want("requests.#", 1)
				c.Call("chrome_click", M{"name": "Close", "targetId": popup})
				rig.Eventually(t, "the popup closes", func() bool {
					return c.Try("chrome_evaluate", M{"expression": "1", "targetId": popup}).Text("code") == "tab_closed"
				})
				c.Call("chrome_console", M{"targetId": popup}).Want("entries.#.text", []string{"first script"})
			}
		})
	}
}

func TestDownloadsAreSavedAndNeverOverwritten(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{
		"/": `<a href="/file?1">Get</a> <a href="/file?2" target="_blank">Tab</a> <a href="data:text/plain,3" download="../report.txt">Made</a> ` +
			`<a href="/file?4" download>Slow</a>`,
		"/file": func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(100 * time.Millisecond) // A server that takes its time.
			w.Header().Set("Content-Disposition", `attachment; filename="report.txt"`)
			_, _ = io.WriteString(w, r.URL.RawQuery)
		},
	})
	c.Visit(site.URL)
	paths := map[string]string{}
	for i, link := range []string{"Get", "Tab", "Made", "Slow"} {
		reply := c.Call("chrome_click", M{"name": link}).Want("effects.downloads.0.state", "completed").Want("effects.downloads.0.size", 1).
			Want("effects.navigated", nil)
		paths[reply.Has("effects.downloads.0.path", filepath.Join(rig.Shared(t).Home, "downloads"), "report.txt").
			Text("effects.downloads.0.path")] = itoa(i + 1)
	}
	for path, want := range paths {
		if got, err := os.ReadFile(path); string(got) != want || len(paths) != 4 {
			t.Errorf("%s holds %q, want %q (%v, of %v)", path, got, want, err, paths)
		}
	}
}

func TestWait(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	release := make(chan struct{})
	site := rig.Serve(t, rig.Routes{
		"/": `<p id="p">Loading</p><div hidden>Ready</div>`, "/next": `<iframe src="CROSS/frame"></iframe>`, "/frame": "Framed <b>text</b>",
		"/slow": func(http.ResponseWriter, *http.Request) { <-release },
	})
	c.Visit(site.URL)
	c.Fails("timeout", "chrome_wait", M{"text": "Ready", "timeoutMs": 200}).Has("error", "Ready")
	c.Fails("timeout", "chrome_wait", M{"selector": "div", "timeoutMs": 200})
	c.Fails("invalid_argument", "chrome_wait", M{"selector": "]["})
	c.Fails("invalid_argument", "chrome_wait", M{"text": "a", "url": "b"})

	c.Eval(`void fetch("/slow").then(() => { p.remove(); document.querySelector("div").hidden = false })`)
	c.Fails("timeout", "chrome_wait", M{"networkIdle": true, "timeoutMs": 800})
	close(release)
	c.Call("chrome_wait", M{"textGone": "Loading"})
	c.Call("chrome_wait", M{"selector": "div"})
	c.Call("chrome_wait", M{"networkIdle": true})

	c.Eval(`setTimeout(() => location = "/next", 100)`)
	c.Call("chrome_wait", M{"text": "Framed text"}).Want("url", site.URL+"/next")
	c.Eval(`setTimeout(() => history.pushState(0, "", "/orders/7/paid"), 100)`)
	c.Call("chrome_wait", M{"url": "/orders/*/paid"})
}

func TestOutlinePagingFindAndDiff(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<title>Shop</title><h1>Shop</h1><ul id="list"></ul><form id="f"><input type="password" aria-label="PIN" value="hunter2hunter2"></form>
		<script>for (let i = 0; i < 2000; i++) list.insertAdjacentHTML("beforeend", "<li>Item " + i + " <button>Buy " + i + "</button>")</script>`)
	whole := c.Call("chrome_snapshot", M{"maxChars": 0}).Want("title", "Shop").Want("nextCursor", nil).Lacks("hunter2").Text("snapshot")
	page := c.Call("chrome_snapshot", nil)
	c.Eval("list.firstChild.remove()") // The pages still fit together.
	joined := page.Text("snapshot")
	for page.Get("nextCursor").Exists() {
		if len(page.Text("snapshot")) > 20_000 {
			t.Errorf("a page has %d characters", len(page.Text("snapshot")))
		}
		page = c.Call("chrome_snapshot", M{"cursor": page.Get("nextCursor").Int()})
		joined += "\n" + page.Text("snapshot")
	}
	if joined != whole || len(whole) < 60_000 {
		t.Errorf("the pages make %d characters, and the whole is %d", len(joined), len(whole))
	}
	c.Fails("invalid_argument", "chrome_snapshot", M{"cursor": 99999})

	c.Call("chrome_snapshot", M{"diff": true}).Has("snapshot", `- `, `"Buy 0"`).Lacks("Buy 1")
	c.Call("chrome_snapshot", M{"find": "buy 1234"}).Has("snapshot", `button "Buy 1234"`).Lacks("Buy 77")
	c.Call("chrome_snapshot", M{"diff": true}).Want("snapshot", "").Want("hint", "nothing changed")
	c.Call("chrome_snapshot", M{"selector": "#f"}).Has("snapshot", "PIN").Lacks("Buy")
	c.Call("chrome_snapshot", M{"interactive": true}).Has("snapshot", "Buy 1").Lacks("heading")
}

func TestAFormThatChromeWillNotSend(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<form onsubmit="sent = true; return false"><input name="mail" type="email" required><button>Send</button></form>`)
	c.Call("chrome_click", M{"name": "Send"}).Want("effects.invalidFields.#", 1).Has("effects.invalidFields.0", "mail: ")
	c.Call("chrome_fill", fields(M{"name": "mail", "value": "a@b.example"}))
	c.Call("chrome_click", M{"name": "Send"}).Want("effects", nil)
	c.Sees("sent", true)
}
