package outline_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/chrome"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/live"
	"github.com/cdp-node/cdp-node/internal/outline/render"
)

// browser is a Chromium that can reach only loopback.
type browser struct {
	cdpconn.Session
	stop func()
}

func launch(args ...string) (*browser, error) {
	profile, err := os.MkdirTemp("", "outline-")
	if err != nil {
		return nil, err
	}
	args = append(args, "--site-per-process", "--window-size=1280,800",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost")
	process, err := chrome.Launch(context.Background(), chrome.LaunchOptions{Profile: profile, Headless: true, Args: args})
	if err != nil {
		return nil, err
	}
	conn := cdpconn.New(process.Transport, func(cdpconn.Event) {})
	return &browser{conn.Session(""), func() {
		conn.Session("").Send("Browser.close", nil)
		process.Stop(chrome.ExitGrace)
		conn.Close()
		_ = os.RemoveAll(profile)
	}}, nil
}

// shared starts on first use, so that fuzz workers start none.
var shared struct {
	once sync.Once
	*browser
	err error
}

func TestMain(m *testing.M) {
	m.Run()
	if shared.browser != nil {
		shared.stop()
	}
}

func sharedBrowser(t testing.TB) *browser {
	t.Helper()
	shared.once.Do(func() { shared.browser, shared.err = launch() })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.browser
}

type tab struct {
	t       testing.TB
	browser *browser
	session cdpconn.Session
}

func call(t testing.TB, s cdpconn.Session, method string, args, reply any) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := s.Call(ctx, method, args, reply); err != nil {
		t.Fatalf("%s: %v", method, err)
	}
}

func (b *browser) attach(t testing.TB, target string) cdpconn.Session {
	t.Helper()
	var attached struct{ SessionID string }
	call(t, b.Session, "Target.attachToTarget", cdpconn.Args{"targetId": target, "flatten": true}, &attached)
	return b.Sibling(attached.SessionID)
}

func (b *browser) open(t testing.TB, url string) *tab {
	t.Helper()
	var created struct{ TargetID string }
	call(t, b.Session, "Target.createTarget", cdpconn.Args{"url": "about:blank"}, &created)
	t.Cleanup(func() { b.Send("Target.closeTarget", cdpconn.Args{"targetId": created.TargetID}) })
	page := &tab{t, b, b.attach(t, created.TargetID)}
	page.navigate(url)
	return page
}

func (p *tab) navigate(url string) {
	p.t.Helper()
	call(p.t, p.session, "Page.navigate", cdpconn.Args{"url": url}, nil)
	p.eval(`document.readyState == "complete" || new Promise(done => addEventListener("load", () => done()))`, nil)
}

// eval runs an expression, awaits it, and decodes its value into result.
func (p *tab) eval(expression string, result any) {
	p.t.Helper()
	var reply struct {
		Result           struct{ Value jsonx.Raw }
		ExceptionDetails jsonx.Raw
	}
	call(p.t, p.session, "Runtime.evaluate", cdpconn.Args{"expression": expression, "awaitPromise": true, "returnByValue": true}, &reply)
	if reply.ExceptionDetails != nil {
		p.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	if result != nil {
		if err := jsonx.Unmarshal(reply.Result.Value, result); err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p *tab) capture(s cdpconn.Session) outline.Capture {
	p.t.Helper()
	var reply jsonx.Raw
	call(p.t, s, "DOMSnapshot.captureSnapshot", outline.CaptureArgs, &reply)
	send := func(method string, args any) func(any) error {
		pending := s.Send(method, args)
		return func(reply any) error { return pending.Wait(p.t.Context(), reply) }
	}
	facts := map[string]*live.Facts{}
	snap := gjson.ParseBytes(reply)
	for _, index := range snap.Get("documents.#.frameId").Array() {
		frame := snap.Get("strings." + index.Raw).Str
		var err error
		if facts[frame], err = new(live.Reader).Read(send, frame, "test"); err != nil {
			p.t.Fatal(err)
		}
	}
	return outline.Capture{Session: s.ID, Reply: reply, Facts: facts}
}

// captures adds to the main frame's capture those of its cross-site frames.
func (p *tab) captures() []outline.Capture {
	p.t.Helper()
	var metrics struct{ VisualViewport, CSSVisualViewport struct{ ClientWidth float64 } }
	call(p.t, p.session, "Page.getLayoutMetrics", nil, &metrics)
	captures := []outline.Capture{p.capture(p.session)}
	captures[0].Scale = metrics.VisualViewport.ClientWidth / metrics.CSSVisualViewport.ClientWidth
	var all struct {
		TargetInfos []struct{ TargetID, Type string }
	}
	call(p.t, p.browser.Session, "Target.getTargets", nil, &all)
	for _, target := range all.TargetInfos {
		var owner struct{ BackendNodeID int }
		if target.Type == "iframe" && p.session.Call(p.t.Context(), "DOM.getFrameOwner", cdpconn.Args{"frameId": target.TargetID}, &owner) == nil {
			c := p.capture(p.browser.attach(p.t, target.TargetID))
			c.Owner = outline.Key{Session: p.session.ID, Node: owner.BackendNodeID}
			captures = append(captures, c)
		}
	}
	return captures
}

func (p *tab) outline() *outline.Page {
	p.t.Helper()
	return build(p.t, p.captures()...)
}

// backendID returns that of the element to which an expression evaluates.
func (p *tab) backendID(expression string) int {
	p.t.Helper()
	var object struct{ Result struct{ ObjectID string } }
	call(p.t, p.session, "Runtime.evaluate", cdpconn.Args{"expression": expression}, &object)
	var described struct{ Node struct{ BackendNodeID int } }
	call(p.t, p.session, "DOM.describeNode", cdpconn.Args{"objectId": object.Result.ObjectID}, &described)
	return described.Node.BackendNodeID
}

func build(t testing.TB, captures ...outline.Capture) *outline.Page {
	t.Helper()
	page, err := outline.Build(captures)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

// serve serves bodies at /0, /1 and so on, and returns the first one's URL. In
// a body, OTHER stands for the same server as another site.
func serve(t testing.TB, bodies ...string) string {
	mux := http.NewServeMux()
	for i, body := range bodies {
		mux.HandleFunc(fmt.Sprint("/", i), func(w http.ResponseWriter, r *http.Request) {
			other := "http://" + strings.Replace(r.Host, "127.0.0.1", "localhost", 1)
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = fmt.Fprint(w, `<!doctype html><title>Title</title><body>`, strings.ReplaceAll(body, "OTHER", other))
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL + "/0"
}

func openHTML(t testing.TB, bodies ...string) *tab {
	t.Helper()
	return sharedBrowser(t).open(t, serve(t, bodies...))
}

// rendered numbers refs from 1 in the order that they are asked for.
func rendered(root *outline.Node, opts render.Options) string {
	refs := 0
	return strings.Join(render.Lines(root, opts, func(*outline.Node) int { refs++; return refs }), "\n")
}

// expect compares with want, whose lines may be indented by tabs.
func expect(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimSpace(strings.ReplaceAll(want, "\t", "")); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
