package deploy_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// One host serves all the steps, since it takes seconds to boot.
func TestWebHost(t *testing.T) {
	t.Parallel()
	w := newCheckoutHost(t, "web").startWeb()
	w.checkPhase("disconnected")
	w.checkTwoSessions()
	w.checkPhase("connected")
	w.checkPanel()
	w.checkLanesOverlap()
	w.checkCancel()
	w.checkGUI()
	w.checkReload()
	w.checkGuard()
}

func (w *web) checkPhase(want string) {
	w.t.Helper()
	_, state := w.request(http.MethodGet, "/cdp-node/state", "")
	testrig.Parse(w.t, []byte(state)).Want("phase", want)
}

func (w *web) checkTwoSessions() {
	site := testrig.Serve(w.t, testrig.Routes{"/apples": "<title>Apples</title>", "/pears": "<title>Pears</title>"})
	sessions, scripts, tabs := map[string]string{}, map[string]*script{}, map[string]bool{}
	for _, title := range []string{"Apples", "Pears"} {
		sessions[title], scripts[title] = w.session(w.WorkDir,
			message{{"open", "chrome_navigate", Map{"url": site.URL + "/" + strings.ToLower(title)}}},
			message{{"title", "chrome_evaluate", Map{"expression": "document.title"}}})
	}
	for title, s := range scripts {
		tabs[s.finish().fields("title").Want("value", title).Text("targetId")] = true
		w.Lane(sessions[title]).Sees("document.title", title)
	}
	if len(tabs) != 2 {
		w.t.Errorf("two sessions used the tabs %v", tabs)
	}
}

// The panel works under DSH's prefix with no sign-in of its own: its stream, its pictures and its requests.
func (w *web) checkPanel() {
	viewer := w.Lane("viewer")
	viewer.Visit(w.address + "/cdp-node/panel/?lang=zh&theme=dark")
	viewer.Until(`document.querySelector(".phase")?.innerText == "已连接"`)
	shop := w.Lane("shop")
	shop.Call("chrome_tab", Map{"action": "show"})
	w.checkPhase("asking")
	viewer.Call("chrome_click", Map{"selector": "[data-do=take]"})
	viewer.Until(`document.querySelector("#live[data-mine] #picture")?.checkVisibility()`)
	viewer.Call("chrome_click", Map{"selector": "#hold"})
	viewer.Call("chrome_click", Map{"selector": "#view-timeline"})
	viewer.Until(`document.querySelector(".rows")?.innerText.includes("已交还")`)
	w.checkPhase("connected")
	viewer.Call("browser_lane", Map{"action": "close"})
}

// Neither page loads until both have been asked for.
func (w *web) checkLanesOverlap() {
	first, second := make(chan struct{}), make(chan struct{})
	meet := func(mine, other chan struct{}) func(http.ResponseWriter, *http.Request) {
		arrive := sync.OnceFunc(func() { close(mine) })
		return func(_ http.ResponseWriter, r *http.Request) {
			arrive()
			select {
			case <-other:
			case <-r.Context().Done():
			}
		}
	}
	site := testrig.Serve(w.t, testrig.Routes{"/first": meet(first, second), "/second": meet(second, first)})
	_, s := w.session(w.WorkDir, message{
		{"own", "chrome_navigate", Map{"url": site.URL + "/first"}},
		{"named", "chrome_navigate", Map{"url": site.URL + "/second", "lane": "errand"}},
	})
	seen := s.finish()
	seen.fields("own").Want("loaded", true)
	seen.fields("named").Want("loaded", true)
}

func (w *web) checkCancel() {
	id, _ := w.session(w.WorkDir, message{{"wait", "chrome_evaluate", Map{"expression": "await new Promise(() => {})", "timeoutMs": 500_000}}})
	observer := w.Lane("observer")
	running := func() bool {
		return observer.Call("browser_lane", Map{"action": "list"}).Text(`lanes.#(name=="`+id+`").running`) != ""
	}
	testrig.Eventually(w.t, "the call runs", running)
	w.api("session.cancel", Map{"sessionId": id})
	testrig.Eventually(w.t, "the call has stopped", func() bool { return !running() })
}

func (w *web) checkReload() {
	errand, pid := w.Lane("errand"), w.Address().Pid
	errand.Eval("window.kept = 7")
	w.patch("web", "- id: cdp-node\n  config: { groups: { raw: false } }\n")
	testrig.Eventually(w.t, "the plugin has reloaded", func() bool { return !strings.Contains(w.Run("tools").Stdout, "chrome_cdp") })
	testrig.Eventually(w.t, "its route is back", func() bool {
		_, state := w.request(http.MethodGet, "/cdp-node/state", "")
		return state == `{"phase":"connected"}`
	})
	_, s := w.session(w.WorkDir, message{{"kept", "chrome_evaluate", Map{"expression": "kept", "lane": "errand"}}})
	seen := s.finish()
	seen.fields("kept").Want("value", 7)
	seen.Want(`tools.#(function.name=="chrome_cdp")`, nil).Has("tools.#.function.name", "browser_autopilot") // The GUI saved its key.
	if w.Address().Pid != pid {
		w.t.Error("the reload replaced the node")
	}
}

func (w *web) checkGuard() {
	for _, tt := range []struct {
		path    string
		headers []string
		want    int
	}{
		{"/cdp-node/state", []string{"Origin", w.address, "Sec-Fetch-Site", "same-origin"}, http.StatusOK},
		{"/cdp-node/state", []string{"Origin", "http://site.example"}, http.StatusForbidden},
		{"/cdp-node/panel/", []string{"Origin", "http://site.example"}, http.StatusForbidden},
		{"/cdp-node/panel/", []string{"Origin", "null"}, http.StatusForbidden},
		{"/cdp-node/panel/", []string{"Host", "site.example"}, http.StatusForbidden},
		{"/cdp-node/panel/", []string{"Sec-Fetch-Site", "cross-site"}, http.StatusForbidden},
		{"/cdp-node/panel/", []string{"Sec-Fetch-Site", "same-site"}, http.StatusForbidden},
		{"/cdp-node/v1/status", nil, http.StatusNotFound},
		{"/cdp-node/panel/%2e%2e/v1/status", nil, http.StatusNotFound},
	} {
		if status, answer := w.request(http.MethodGet, tt.path, "", tt.headers...); status != tt.want {
			w.t.Errorf("GET %s with %q: %d %.200s; want %d", tt.path, tt.headers, status, answer, tt.want)
		}
	}
}
