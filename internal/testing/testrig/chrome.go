package testrig

import (
	"context"
	"math/rand/v2"
	"net"
	"path/filepath"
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

// lastPort starts anywhere, so that packages that run together seldom try the same ports.
var lastPort = struct {
	sync.Mutex
	offset int
}{offset: rand.IntN(portCount)}

// The ports of FreePort lie below those that the system hands out, to listeners and to connections alike.
const firstPort, portCount = 12_000, 20_000

// FreePort finds a loopback port that is free, and that no other test of the package is given.
func FreePort(t testing.TB) int {
	t.Helper()
	lastPort.Lock()
	defer lastPort.Unlock()
	for range portCount {
		lastPort.offset++
		port := firstPort + lastPort.offset%portCount
		if listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}); err == nil {
			Check(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

// StartChrome starts a headless browser with no tabs. It listens on port, or on a free one if that is 0.
func StartChrome(t testing.TB, port int, args ...string) *Chrome {
	t.Helper()
	c := launchChrome(t, Dir(t), port, args)
	t.Cleanup(c.Close)
	c.awaitReady()
	return c
}

func launchChrome(t testing.TB, profile string, port int, args []string) *Chrome {
	t.Helper()
	if port == 0 {
		port = FreePort(t)
	}
	c := &Chrome{URL: "http://127.0.0.1:" + strconv.Itoa(port), Port: port, Profile: profile, t: t}
	process, err := chrome.Launch(context.Background(), chrome.LaunchOptions{Profile: profile, Headless: true, Port: port, Args: args})
	Check(t, err)
	c.conn = cdpconn.New(process.Transport, func(cdpconn.Event) {})
	c.Close = sync.OnceFunc(func() {
		process.Stop(0)
		c.conn.Close()
	})
	return c
}

func (c *Chrome) awaitReady() {
	c.t.Helper()
	c.Call("", "Browser.getVersion", nil)
	Eventually(c.t, "Chrome listens", func() bool {
		conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: c.Port})
		return err == nil && conn.Close() == nil
	})
}

// sharedChrome lasts until the package's tests end.
var sharedChrome struct {
	sync.Mutex
	*Chrome
}

// SharedAttached is the package's one node that reaches its Chrome over a WebSocket. A lane's first call there must
// be a navigation, since any other may take the tab in front. A test that plays the person starts a Chrome of its own.
func SharedAttached(t testing.TB) *Node {
	t.Helper()
	sharedChrome.Lock()
	defer sharedChrome.Unlock()
	if sharedChrome.Chrome == nil {
		sharedChrome.Chrome = launchChrome(t, filepath.Join(scratch, "attached"), 0, nil)
		sharedChrome.awaitReady()
	}
	return SharedWith(t, Map{"cdp-url": sharedChrome.URL})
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
