package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

const getSource = `var get = (...args) => fetch(...args).then(r => r.text(), () => "failed");`

func routedSite(t *testing.T) (site *rig.Site, served *atomic.Int32) {
	served = new(atomic.Int32)
	return rig.Serve(t, rig.Routes{
		"/": `<script>` + getSource + `var ask = (to, from = to) => new Promise(done => { from.onmessage = e => done(e.data); ` +
			`to.postMessage("go", to.window ? "*" : undefined) })</script>`,
		"/api": func(w http.ResponseWriter, _ *http.Request) {
			served.Add(1)
			w.Header().Set("Cache-Control", "max-age=600")
			_, _ = io.WriteString(w, "real")
		},
		"/header": echoHeader,
		"/away": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, site.Cross+"/header?"+r.URL.RawQuery, http.StatusFound)
		},
		"/private": func(w http.ResponseWriter, r *http.Request) {
			if name, password, _ := r.BasicAuth(); name != "ada" || password != "pä:ss" {
				w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
				http.Error(w, "who?", http.StatusUnauthorized)
				return
			}
			_, _ = io.WriteString(w, "welcome")
		},
		"/frame":      `<script>` + getSource + `onmessage = async () => parent.postMessage(await get("/api"), "*")</script>`,
		"/worker.js":  getSource + `onmessage = async () => postMessage(await get("/api"))`,
		"/shared.js":  getSource + `onconnect = ({ports: [port]}) => port.onmessage = async () => port.postMessage(await get("/api"))`,
		"/service.js": `onactivate = e => e.waitUntil(clients.claim()); onfetch = e => e.respondWith(fetch(e.request))`,
	}), served
}

func addRule(c *rig.Caller, rule M) string {
	c.T.Helper()
	rule["action"] = "add"
	return c.Call("chrome_route", rule).Text("rule.id")
}

func TestRulesBlockDelayAndAnswer(t *testing.T) {
	t.Parallel()
	site, served := routedSite(t)
	c := rig.NewLane(t)
	c.Visit(site.URL)
	c.Sees(`get("/api")`, "real") // It is in the cache from here on.

	mock := addRule(c, M{"url": "**/api", "status": 299, "body": M{"a": 1}, "responseHeaders": M{"x-page": "2"}})
	const whole = `fetch(%q, {method: "PUT", credentials: "include", headers: {"X-Mine": "1"}}).then(async r => [r.status, ` +
		`r.headers.get("content-type"), r.headers.get("x-page"), await r.json()])`
	for _, url := range []string{"/api?page=2", site.Cross + "/api"} {
		c.Sees(fmt.Sprintf(whole, url), []any{299, "application/json", "2", M{"a": 1}})
	}
	c.Call("chrome_network", M{"url": "/api", "resourceType": "Fetch"}).Want("requests.0.mocked", nil).Want("requests.1.mocked", true).
		Want("requests.2.rules", []string{mock})

	block := addRule(c, M{"url": "/api", "method": "post", "block": true})
	c.Sees(`[await get("/api", {method: "POST"}), await get("/api")]`, []string{"failed", `{"a":1}`})
	c.Call("chrome_network", M{"failed": true}).Want("requests.#.rules", [][]string{{mock, block}})
	addRule(c, M{"url": "/api", "resourceType": "Fetch", "delayMs": 300})
	c.Sees(`const start = performance.now(); [await get("/api"), performance.now() - start >= 300]`, []any{`{"a":1}`, true})
	c.Call("chrome_route", M{"action": "list"}).Want("rules.#.matched", []int{5, 1, 1})

	c.WorkDir = rig.Dir(t)
	rig.Check(t, os.WriteFile(filepath.Join(c.WorkDir, "dot.svg"), []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>`), 0o600))
	addRule(c, M{"url": "*.{png,jpg}", "bodyPath": "dot.svg"})
	addRule(c, M{"url": "/app.js", "body": "document.title = 'mocked'"})
	addRule(c, M{"url": "/empty", "status": 204})
	addRule(c, M{"url": "/café page", "body": `<html><img src="a.jpg"><script type="module" src="app.js"></script>`})
	c.Visit(site.URL+"/café page").Want("title", "mocked")
	c.Sees(`[document.images[0].naturalWidth, (await fetch("/empty")).status]`, []int{7, 204})
	if served.Load() != 1 {
		t.Errorf("the server saw %d requests, want only the first", served.Load())
	}

	c.Call("chrome_route", M{"action": "remove", "id": mock}).Want("removed", 1)
	c.Fails("not_found", "chrome_route", M{"action": "remove", "id": mock})
	c.Sees(`(await fetch("/api")).text()`, "real")
}

func TestRulesAddHeadersAndSignIn(t *testing.T) {
	t.Parallel()
	site, _ := routedSite(t)
	c, other := rig.NewLane(t), rig.Shared(t).Lane(t, "signed out")
	defer other.Call("browser_lane", M{"action": "close"})
	addRule(c, M{"url": site.URL, "username": "ada", "password": "wrong"})
	c.Visit(site.URL+"/private").Want("status", 401)
	addRule(c, M{"url": site.URL, "username": "ada", "password": "pä:ss", "headers": M{"x-team": "blue"}})
	c.Visit(site.URL+"/private").Want("status", 200)
	c.Visit(site.URL)
	c.Sees(`[await get("/header?X-Team"), await get("/away?X-Team"), await get("/away?Authorization")]`, []string{"blue", "", ""})
	c.Call("chrome_network", M{"url": "X-Team"}).Lacks("blue")

	other.Visit(site.URL)
	other.Sees(`[await get("/header?Authorization"), await get("/private", {credentials: "omit"})]`, []string{"", "who?\n"})
	c.Call("chrome_route", M{"action": "clear"}).Want("removed", 2)
	c.Sees(`get("/header?Authorization")`, "")
}

// It runs alone: Chrome may put its workers in a process that another test pauses or crashes.
func TestRulesReachFramesAndWorkers(t *testing.T) {
	site, _ := routedSite(t)
	c := rig.NewLane(t)
	c.Visit(site.URL)
	start := `var worker = new Worker("/worker.js"), frame = document.body.appendChild(document.createElement("iframe"));
		await new Promise(done => { frame.onload = done; frame.src = "` + site.Cross + `/frame" });`
	const both = `[await ask(worker), await ask(frame.contentWindow, window)]`
	c.Sees(start+both, []string{"real", "real"})
	addRule(c, M{"url": "/api", "body": "mock"})
	c.Sees(both, []string{"mock", "mock"})
	c.Sees(start+both, []string{"mock", "mock"})
	c.Call("chrome_network", M{"url": "/api"}).Want("requests.#(mocked==true)#.source", []string{"worker", "iframe", "worker", "iframe"})
	c.Sees(`var shared = new SharedWorker("/shared.js").port; await ask(shared)`, "mock")
	c.Call("chrome_route", M{"action": "clear"})
	c.Sees(`ask(shared)`, "real")
	addRule(c, M{"url": "/api", "body": "again"})
	c.Sees(`ask(shared)`, "again")

	c.Call("chrome_route", M{"action": "clear"})
	c.Eval(`await new Promise(done => { navigator.serviceWorker.oncontrollerchange = done; navigator.serviceWorker.register("/service.js") })`)
	c.Sees(`get("/api")`, "real")
	addRule(c, M{"url": "/api", "body": "mock"})
	const viaWorker = `performance.clearResourceTimings(); [await get("/api"), await new Promise(done =>
		new PerformanceObserver(list => done(list.getEntries()[0].workerStart > 0)).observe({type: "resource", buffered: true}))]`
	c.Sees(viaWorker, []any{"mock", true})

	other := rig.Shared(t).Lane(t, "same worker")
	defer other.Call("browser_lane", M{"action": "close"})
	other.Visit(site.URL)
	other.Sees(viaWorker, []any{"real", true})
	c.Sees(viaWorker, []any{"mock", false})
}

func TestNoRuleHoldsNoRequest(t *testing.T) {
	t.Parallel()
	site, served := routedSite(t)
	c := rig.NewLane(t)
	tab := c.Visit(site.URL).Text("targetId")
	// Chrome itself says whether interception is on.
	probe := M{"method": "Fetch.continueRequest", "params": M{"requestId": "none"}, "targetId": tab}
	c.Try("chrome_cdp", probe).Has("error", "not enabled")
	addRule(c, M{"url": "/other", "block": true})
	c.Try("chrome_cdp", probe).Has("error", "Invalid")
	c.Fails("blocked", "chrome_cdp", M{"method": "Fetch.disable", "targetId": tab})
	c.Call("chrome_route", M{"action": "clear"})
	c.Try("chrome_cdp", probe).Has("error", "not enabled")
	if c.Sees(`await get("/api") + await get("/api")`, "realreal"); served.Load() != 1 {
		t.Errorf("the server saw %d requests, so the cache is still off", served.Load())
	}

	for named, rule := range map[string]M{
		"api/items": {"url": "api/items", "block": true}, "braces": {"url": "*.{png", "block": true}, "any site": {"url": "*", "password": "p"},
		"nothing":  {"url": "*"},
		"only one": {"url": "*", "block": true, "body": "x"}, "one line": {"url": "*", "headers": M{"A": "b\r\nC: d"}},
		"Host": {"url": "*", "headers": M{"Host": "b"}},
	} {
		rule["action"] = "add"
		c.Fails("invalid_argument", "chrome_route", rule).Has("error", named)
	}
	c.Fails("blocked", "chrome_route", M{"action": "add", "url": "*", "bodyPath": filepath.Join(rig.Dir(t), "outside")})
	c.Call("chrome_route", M{"action": "list"}).Want("rules", []any{})
	big := M{"action": "add", "url": "/big", "body": strings.Repeat("x", 4_000_000)}
	c.Call("chrome_route", big)
	c.Fails("too_large", "chrome_route", big)
	c.Sees(`(await get("/big")).length`, 4_000_000)
}

func TestAllowHostWinsOverRules(t *testing.T) {
	t.Parallel()
	site, served := routedSite(t)
	c := rig.Start(t, M{"allow-host": []string{"127.0.0.1"}}).Lane(t, "a")
	addRule(c, M{"url": "/api", "body": "mock"})
	addRule(c, M{"url": "/moved", "status": 302, "responseHeaders": M{"Location": site.Cross + "/header"}})
	c.Visit(site.URL)
	cross := `get("` + site.Cross + `/api", {mode: "no-cors"})`
	c.Sees(`[await get("/api"), await get("/moved"), await `+cross+`]`, []string{"mock", "failed", "failed"})
	c.Call("chrome_route", M{"action": "clear"})
	if c.Sees(cross, "failed"); served.Load() != 0 {
		t.Error("a request reached a host that is not allowed")
	}

	c.Fails("blocked", "chrome_storage", M{"action": "list", "url": site.Cross})
	c.Fails("rejected", "chrome_storage", M{"action": "set", "cookies": []M{{"name": "a", "domain": "localhost"}}}).Has("error", "allow-host")
	c.Call("chrome_cdp", M{"method": "Storage.setCookies",
		"params": M{"cookies": []M{{"name": "in", "value": "1", "url": site.URL}, {"name": "out", "value": "1", "url": site.Cross}}}})
	c.Call("chrome_storage", M{"action": "list", "all": true}).Want("cookies.#.name", []string{"in"})
}
