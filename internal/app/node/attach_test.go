package node_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cdp-node/cdp-node/internal/app/node"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

var evaluate = M{"expression": "document.title"}

func phase(c *rig.Caller) string {
	return c.Control(wire.ControlStatus, nil).Text("nodes.0.browser.phase")
}

func TestSomeoneElsesChromeIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	site := rig.Serve(t, rig.Routes{"/bank": `<title>Bank</title><script>console.log("private-balance")</script>`,
		"/front": "<title>Front</title>", "/own": "<title>Own</title>"})
	bank, front := chrome.OpenTab(site.URL+"/bank"), chrome.OpenTab(site.URL+"/front")
	n := rig.Start(t, M{"cdp-url": chrome.URL})
	first, second, third := n.Lane(t, "first"), n.Lane(t, "second"), n.Lane(t, "third")

	third.Visit(site.URL + "/own")
	first.Call("chrome_evaluate", evaluate).Want("value", "Front").Want("targetId", front)
	second.Sees("location.href", "about:blank")
	later := chrome.OpenTab(site.URL + "/bank") // It is held as it opens, and must be let go.
	first.Call("chrome_list_targets", nil).Want(`targets.#(id=="`+bank+`").title`, "Bank")
	rig.Eventually(t, "the person's tabs have no debugger", func() bool {
		return !chrome.Pages().Get(`#(targetId=="`+bank+`").attached`).Bool() && !chrome.Pages().Get(`#(targetId=="`+later+`").attached`).Bool()
	})

	for _, c := range []*rig.Caller{first, second, third} {
		c.Call("browser_lane", M{"action": "close"})
	}
	n.Close()
	chrome.Pages().Want("#", 3).Has("#.title", "Front", "Bank")
	rig.NotStored(t, n.Home, "private-balance", "/bank")
}

// announce writes the file by which a profile names its browser's endpoint.
func announce(t *testing.T, profile string, port any, path string) {
	rig.Check(t, os.MkdirAll(profile, 0o700))
	rig.Check(t, os.WriteFile(filepath.Join(profile, "DevToolsActivePort"), fmt.Appendf(nil, "%v\r\n%s", port, path), 0o600))
}

func TestSystemModeWaitsForOneConsent(t *testing.T) {
	chrome := rig.StartChrome(t, 0)
	chrome.OpenTab("data:text/html,<title>Mine</title>")
	config := rig.Dir(t)
	t.Setenv("XDG_CONFIG_HOME", config)
	c := rig.Start(t, M{"mode": "system", "auto-reconnect": false}).Lane(t, "a")
	announce(t, config+"/google-chrome", rig.FreePort(t), "/devtools/browser/left-over")
	c.Fails("not_connected", "chrome_evaluate", evaluate).Has("hint", "chrome://inspect", "--user-data-dir")

	// As Chrome does with its switch on: no /json pages, and a handshake that waits for the person.
	var prompts atomic.Int32
	allow := make(chan bool)
	upstream, _ := url.Parse(chrome.URL)
	response, err := http.Get(chrome.URL + "/json/version") //nolint:noctx // The browser is up.
	rig.Check(t, err)
	version, _ := io.ReadAll(response.Body)
	_ = response.Body.Close()
	consent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/json") {
			http.NotFound(w, r)
		} else if prompts.Add(1); <-allow {
			httputil.NewSingleHostReverseProxy(upstream).ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(consent.Close)
	_, path, _ := strings.Cut(rig.Parse(t, version).Text("webSocketDebuggerUrl"), upstream.Host)
	announce(t, config+"/chromium", consent.Listener.Addr().(*net.TCPAddr).Port, path)

	go func() { allow <- false }()
	c.Fails("blocked", "chrome_evaluate", evaluate).Has("hint", "Allow")
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() { c.Fails("not_connected", "chrome_list_targets", nil).Has("error", "waiting for Allow") })
	}
	calls.Wait()
	allow <- true
	c.Sees("document.title", "Mine")
	if prompts.Load() != 2 {
		t.Errorf("the person was asked %d times", prompts.Load())
	}
}

func TestTabsOfALaneThatClosedOutOfReachCloseLater(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	settings := M{"cdp-url": chrome.URL, "home": rig.Dir(t)}
	n := rig.Start(t, settings)
	c := n.Lane(t, "a")
	c.Visit("data:text/html,left")
	c.Control(wire.ControlDisconnect, nil)
	c.Call("browser_lane", M{"action": "close"}).Want("closedTabs", 0)
	chrome.Pages().Want("#", 1)
	n.Close()
	rig.Start(t, settings)
	rig.Eventually(t, "the tab has closed", func() bool { return len(chrome.Pages().Array()) == 0 })
}

func TestSilentLinkIsNoticedAndMended(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	link := rig.StartRelay(t, "127.0.0.1:0", chrome.Port)
	c := rig.StartWith(t, M{"cdp-url": "http://" + link.Address}, node.Options{Heartbeat: 700 * time.Millisecond}).Lane(t, "a")
	tab := c.Visit(rig.Serve(t, rig.Routes{"/": `<title>Kept</title><script src="/a.js"></script>`,
		"/a.js": "function f() {\n return 1\n}"}).URL).Text("targetId")
	c.Call("chrome_breakpoint", M{"action": "set", "url": "a.js", "line": 2})

	link.Silence()
	c.Fails("not_connected", "chrome_evaluate", evaluate)
	chrome.Eval(chrome.Attach(tab), "console.log('while away')")
	rig.Eventually(t, "it reconnects unasked", func() bool { return phase(c) == "connected" })
	c.Call("chrome_console", nil).Want("entries.#.text", []string{"while away"}).Has("warning", "was away")
	c.Fails("paused", "chrome_evaluate", M{"expression": "f()"}).Want("targetId", tab)
}

func TestChromeRestartsOnTheSameAddress(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	c := rig.Start(t, M{"cdp-url": chrome.URL}).Lane(t, "a")
	c.Visit("data:text/html,first")
	chrome.Close()
	c.Fails("not_connected", "chrome_evaluate", evaluate)
	rig.StartChrome(t, chrome.Port).OpenTab("data:text/html,<title>Not ours</title>")
	rig.Eventually(t, "it reconnects unasked", func() bool { return phase(c) == "connected" })
	c.Fails("tab_closed", "chrome_evaluate", evaluate).Has("error", "Chrome has restarted", "data:text/html,first")
	c.Visit("data:text/html,<title>Second</title>").Want("title", "Second")
}

func TestWaysToReachChrome(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	p := func(url string, env ...string) rig.Output {
		return rig.NewProgram(t, append(env, "CDP_NODE_CDP_URL="+url)...).Run("call", "chrome_cdp", "method=Browser.getVersion")
	}
	name := loopbackName(t)
	_, namedPort, _ := net.SplitHostPort(rig.StartRelay(t, name+":0", chrome.Port).Address)
	deadProxy := fmt.Sprint("http://127.0.0.1:", rig.FreePort(t))
	for name, output := range map[string]rig.Output{
		"the other loopback address": p(fmt.Sprintf("http://[::1]:%d", chrome.Port)),
		"a name that Chrome rejects": p("http://" + name + ":" + namedPort),
		"past a proxy":               p(chrome.URL, "HTTP_PROXY="+deadProxy, "http_proxy="+deadProxy, "ALL_PROXY="+deadProxy, "NO_PROXY=", "no_proxy="),
	} {
		if !strings.Contains(output.Stdout, "Chrome/") {
			t.Errorf("%s: %+v", name, output)
		}
	}
	rig.Parse(t, []byte(p(deadProxy+"/?token=hidden").Stdout)).Failed("not_connected").Has("error", "refused").Lacks("hidden")
	rig.Parse(t, []byte(p(rig.Serve(t, nil).URL).Stdout)).Failed("not_connected").Has("error", "not as a DevTools endpoint")
}

// loopbackName finds a name for this machine's loopback that is not localhost.
func loopbackName(t *testing.T) string {
	hosts, _ := os.ReadFile("/etc/hosts")
	for line := range strings.Lines(string(hosts)) {
		if fields := strings.Fields(line); len(fields) > 1 && net.ParseIP(fields[0]).IsLoopback() {
			for _, name := range fields[1:] {
				if !strings.HasSuffix(name, "localhost") || strings.HasPrefix(name, "ip6-") {
					return name
				}
			}
		}
	}
	t.Fatal("/etc/hosts gives loopback no name but localhost; add the host name")
	return ""
}

func TestLaunchFailuresAreNamed(t *testing.T) {
	held := rig.StartChrome(t, 0)
	config := rig.Dir(t)
	t.Setenv("XDG_CONFIG_HOME", config)
	t.Setenv("DISPLAY", "")
	t.Setenv("WAYLAND_DISPLAY", "")
	broken := filepath.Join(config, "broken")
	rig.Check(t, os.WriteFile(broken, []byte("#!/bin/sh\necho missing libfoo >&2"), 0o700))
	for says, settings := range map[string]M{
		"in use by another Chrome (pid": {"user-data-dir": held.Profile},
		"default profile":               {"user-data-dir": config + "/google-chrome"},
		"no display":                    {"headless": false},
		"not a program":                 {"chrome-path": config + "/absent"},
		"missing libfoo":                {"chrome-path": broken},
	} {
		c := rig.Start(t, settings).Lane(t, "a")
		c.Fails("not_connected", "chrome_navigate", M{"url": "about:blank"}).Has("error", says)
		c.Control(wire.ControlStatus, nil).Want("nodes.0.browser.phase", "error").Has("nodes.0.browser.error", says)
	}
	held.Pages().Want("#", 0)

	t.Setenv("PATH", config)
	rig.Start(t, nil).Lane(t, "a").Fails("not_connected", "chrome_list_targets", nil).Has("hint", "chrome-path")
}

func TestOwnChromeIsStartedAgainWhenNeeded(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, nil).Lane(t, "a")
	c.Visit("data:text/html,first")
	process, err := os.FindProcess(int(c.Control(wire.ControlStatus, nil).Get("nodes.0.browser.pid").Int()))
	rig.Check(t, err)
	rig.Check(t, process.Kill())
	rig.Eventually(t, "the node notices", func() bool { return phase(c) == "error" })
	c.Visit("data:text/html,second")
}
