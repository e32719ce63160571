package testrig

import (
	"context"
	"net"
	"strconv"
	"sync"
	"testing"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/chrome"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Chrome is a browser that no node started, as a person's is. The test drives it over a connection of its own.
type Chrome struct {
	URL     string // For cdp-url.
	Port    int
	Profile string
	Close   func()
	t       testing.TB
	conn    *cdpconn.Conn
}

// FreePort finds a loopback port that was free a moment ago.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	Check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// StartChrome starts a headless browser with no tabs. It listens on port, or on a free one if that is 0.
func StartChrome(t testing.TB, port int, args ...string) *Chrome {
	t.Helper()
	if port == 0 {
		port = FreePort(t)
	}
	c := &Chrome{URL: "http://127.0.0.1:" + strconv.Itoa(port), Port: port, Profile: Dir(t), t: t}
	process, err := chrome.Launch(t.Context(), chrome.LaunchOptions{Profile: c.Profile, Headless: true, Port: port, Args: args})
	Check(t, err)
	c.conn = cdpconn.New(process.Transport, func(cdpconn.Event) {})
	c.Close = sync.OnceFunc(func() {
		process.Stop(0)
		c.conn.Close()
	})
	t.Cleanup(c.Close)
	c.Call("", "Browser.getVersion", nil)
	Eventually(t, "Chrome listens", func() bool {
		conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		return err == nil && conn.Close() == nil
	})
	return c
}

// Send sends a command, and does not wait for the reply.
func (c *Chrome) Send(session, method string, params Map) {
	c.conn.Session(session).Send(method, params)
}

// Call sends a command to a session, or to the browser if that is empty.
func (c *Chrome) Call(session, method string, params Map) Reply {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var result jsonx.Raw
	Check(c.t, c.conn.Session(session).Call(ctx, method, params, &result))
	return Parse(c.t, result)
}

// Attach returns a session on a tab.
func (c *Chrome) Attach(targetID string) string {
	c.t.Helper()
	return c.Call("", "Target.attachToTarget", Map{"targetId": targetID, "flatten": true}).Text("sessionId")
}

// Eval gives the value of an expression in a session's page.
func (c *Chrome) Eval(session, expression string) Reply {
	c.t.Helper()
	reply := c.Call(session, "Runtime.evaluate", Map{"expression": expression, "returnByValue": true, "awaitPromise": true, "userGesture": true})
	return Reply{reply.Want("exceptionDetails", nil).Get("result.value"), c.t}
}

// OpenTab opens a page in front, as a person would, and returns its id once it has loaded.
func (c *Chrome) OpenTab(url string) string {
	c.t.Helper()
	id := c.Call("", "Target.createTarget", Map{"url": "about:blank"}).Text("targetId")
	session := c.Attach(id)
	c.Call(session, "Page.navigate", Map{"url": url})
	c.Eval(session, `document.readyState == "complete" || new Promise(done => addEventListener("load", () => done()))`)
	c.Call("", "Target.detachFromTarget", Map{"sessionId": session})
	return id
}

// Pages lists the tabs' TargetInfo.
func (c *Chrome) Pages() Reply {
	c.t.Helper()
	return Reply{c.Call("", "Target.getTargets", nil).Get(`targetInfos.#(type=="page")#`), c.t}
}
