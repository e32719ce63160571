package hostfilter_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/chrome"
	"github.com/cdp-node/cdp-node/internal/hostfilter"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// arrivals is what has reached a test's listeners, which are all on loopback.
type arrivals struct {
	t     *testing.T
	mu    sync.Mutex
	names []string
}

func (a *arrivals) add(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.names = append(a.names, name)
}

func (a *arrivals) list() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(a.names))), " ")
}

func (a *arrivals) await(names ...string) {
	a.t.Helper()
	for _, name := range names {
		rig.Eventually(a.t, name+" arrives", func() bool { return slices.Contains(strings.Fields(a.list()), name) })
	}
}

func (a *arrivals) serve(handle func(net.Conn)) int {
	listener, err := new(net.ListenConfig).Listen(a.t.Context(), "tcp", "127.0.0.1:0")
	rig.Check(a.t, err)
	a.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func (a *arrivals) tcp(name string) int { return a.serve(func(net.Conn) { a.add(name) }) }

func (a *arrivals) udp(name string) int {
	conn, err := new(net.ListenConfig).ListenPacket(a.t.Context(), "udp", "127.0.0.1:0")
	rig.Check(a.t, err)
	a.t.Cleanup(func() { _ = conn.Close() })
	go func() {
		if _, _, err := conn.ReadFrom(make([]byte, 2048)); err == nil {
			a.add(name)
		}
	}()
	return conn.LocalAddr().(*net.UDPAddr).Port
}

// answer is the far end of a mock proxy. It forwards nothing, and gives each request an empty page.
func (a *arrivals) answer(conn net.Conn, in *bufio.Reader, label string) {
	for request, err := http.ReadRequest(in); err == nil; request, err = http.ReadRequest(in) {
		a.add(label + request.Method + ":" + request.Host)
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 0\r\n\r\n")
	}
}

func (a *arrivals) httpProxy() string {
	return fmt.Sprintf("127.0.0.1:%d", a.serve(func(conn net.Conn) { a.answer(conn, bufio.NewReader(conn), "") }))
}

func (a *arrivals) socksProxy() string {
	return fmt.Sprintf("socks5://127.0.0.1:%d", a.serve(func(conn net.Conn) {
		in := bufio.NewReader(conn)
		_, _ = in.Discard(3)
		_, _ = conn.Write([]byte{5, 0})
		_, _ = in.Discard(4)
		length, _ := in.ReadByte()
		host, err := in.Peek(int(length))
		if err != nil || length == 0 {
			return
		}
		a.add("socks:" + string(host))
		_, _ = in.Discard(int(length) + 2)
		_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		a.answer(conn, in, "socks:")
	}))
}

type browser struct {
	t     *testing.T
	root  cdpconn.Session
	hosts *hostfilter.Filter
}

// launch gives a Chrome with no node before it, so that no guard in the page or interception helps.
func launch(t *testing.T, allowed []string, args ...string) browser {
	args = append(args, "--disable-features=WebRtcHideLocalIpsWithMdns") // It would announce itself beyond loopback.
	process, err := chrome.Launch(t.Context(), chrome.LaunchOptions{Profile: rig.Dir(t), Headless: true, AllowHost: allowed, Args: args})
	rig.Check(t, err)
	conn := cdpconn.New(process.Transport, func(cdpconn.Event) {})
	t.Cleanup(func() {
		process.Stop(0)
		conn.Close()
	})
	return browser{t, conn.Session(""), process.Hosts}
}

func (b browser) call(in cdpconn.Session, method string, args cdpconn.Args) (reply map[string]any) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), rig.Patience)
	defer cancel()
	rig.Check(b.t, in.Call(ctx, method, args, &reply))
	if reply["exceptionDetails"] != nil || reply["errorText"] != nil {
		b.t.Fatalf("%s gave %v", method, reply)
	}
	return reply
}

// run loads a page, in a context of its own if there is a proxy, and awaits a script there.
func (b browser) run(proxy, url, script string) {
	b.t.Helper()
	target := cdpconn.Args{"url": "about:blank"}
	if proxy != "" {
		relayed, err := b.hosts.Proxy(b.t.Context(), proxy)
		rig.Check(b.t, err)
		made := b.call(b.root, "Target.createBrowserContext", cdpconn.Args{"proxyServer": relayed, "proxyBypassList": "<-loopback>"})
		target["browserContextId"] = made["browserContextId"]
	}
	id := b.call(b.root, "Target.createTarget", target)["targetId"]
	page := b.root.Sibling(b.call(b.root, "Target.attachToTarget", cdpconn.Args{"targetId": id, "flatten": true})["sessionId"].(string))
	b.call(page, "Page.navigate", cdpconn.Args{"url": url})
	b.call(page, "Runtime.evaluate", cdpconn.Args{"expression": connections + script, "awaitPromise": true})
}

// connections each settle once Chrome has given up.
const connections = `
const socket = host => new Promise(done => new WebSocket("ws://" + host).onclose = done)
const request = host => fetch("http://" + host, {mode: "no-cors"}).catch(() => {})
const transport = host => new WebTransport("https://" + host).ready.catch(() => {})
const call = urls => new Promise(done => {
	const peer = new RTCPeerConnection({iceServers: [{urls, username: "a", credential: "b"}]})
	peer.onicegatheringstatechange = () => peer.iceGatheringState == "complete" && done()
	peer.createDataChannel("")
	peer.setLocalDescription()
});
`

func TestDirectConnections(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{"/": "Page"})
	everyWay := func(a *arrivals) string {
		return fmt.Sprintf(`Promise.all([socket("a.ok.localhost:%d"), socket("other.localhost:%d"), socket("127.0.0.1:%d"),
			request("127.0.0.1:%d"), transport("127.0.0.1:%d"), call("stun:127.0.0.1:%d"), call("turn:127.0.0.1:%d?transport=tcp")])`,
			a.tcp("allowed"), a.tcp("by-name"), a.tcp("by-address"), a.tcp("request"), a.udp("transport"), a.udp("stun"), a.tcp("turn"))
	}

	free := &arrivals{t: t}
	launch(t, nil).run("", site.Cross, "void "+everyWay(free))
	free.await("allowed", "by-name", "by-address", "request", "transport", "stun", "turn")

	confined := &arrivals{t: t}
	b := launch(t, []string{"LocalHost", "*.ok.localhost", "mapped.localhost"}, "--host-resolver-rules=MAP m*.localhost 127.0.0.1:"+
		fmt.Sprint(confined.tcp("mapped")))
	b.run("", site.Cross, everyWay(confined)+`.then(() => socket("mapped.localhost:8000"))`)
	confined.await("allowed", "mapped")
	if got := confined.list(); got != "allowed mapped" {
		t.Errorf("these arrived: %s", got)
	}
}

func TestConnectionsThroughAProxy(t *testing.T) {
	t.Parallel()
	const script = `(async () => {
		for (const host of ["ok.localhost", "other.localhost", "127.0.0.1:8000"]) { await request(host); await socket(host) }
		await call("turn:127.0.0.1:8000?transport=tcp")
	})()`
	ofBrowser, ofContext, socks := &arrivals{t: t}, &arrivals{t: t}, &arrivals{t: t}
	b := launch(t, []string{"ok.localhost"}, "--proxy-server="+ofBrowser.httpProxy(), "--proxy-bypass-list=<-loopback>")
	b.run("", "http://ok.localhost/", script)
	b.run("http="+ofContext.httpProxy()+";https="+ofContext.httpProxy(), "http://ok.localhost/", script)
	b.run(socks.socksProxy(), "http://ok.localhost/", script)
	for a, want := range map[*arrivals]string{
		ofBrowser: "CONNECT:ok.localhost:80 GET:ok.localhost",
		ofContext: "CONNECT:ok.localhost:80 GET:ok.localhost",
		socks:     "socks:GET:ok.localhost socks:ok.localhost",
	} {
		if got := a.list(); got != want {
			t.Errorf("a proxy saw %s, want %s", got, want)
		}
	}
}

func TestWhatCannotBeFilteredIsRefused(t *testing.T) {
	filter := hostfilter.New([]string{"*.ok.localhost"})
	defer filter.Close()
	for flag, want := range map[string]string{
		"--proxy-server=socks=127.0.0.1:1080":                "socks4://",
		"--proxy-server=quic://ada:made-up@127.0.0.1":        "ada:***@",
		"--host-resolver-rules=MAP a.ok.localhost 127.0.0.1": "only a part",
	} {
		if _, err := filter.Flags([]string{flag}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", flag, err)
		}
	}
	got, err := filter.Environment([]string{"HTTPS_PROXY=http://127.0.0.1:3128/", "no_proxy=localhost", "all_proxy="})
	if err != nil || !strings.Contains(got[0], ".invalid:") || got[1] != "no_proxy=localhost" || got[2] != "all_proxy=" {
		t.Errorf("the environment became %q (%v)", got, err)
	}
}
