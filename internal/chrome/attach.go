package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/mafredri/cdp/devtool"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

const (
	portFile         = "DevToolsActivePort"
	discoveryTimeout = 3 * time.Second
	useSystemChrome  = "turn on remote debugging at chrome://inspect/#remote-debugging and use mode system"
	waysToAttach     = useSystemChrome + "; " +
		"or start Chrome with --remote-debugging-port and a --user-data-dir of its own (Chrome opens no port on its default profile)"
)

// client never uses a proxy, which could not reach this machine's loopback.
var client = &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}

// dial tries the other loopback address too: Chrome listens on only one.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: discoveryTimeout}
	conn, err := dialer.DialContext(ctx, network, address)
	host, port, _ := net.SplitHostPort(address)
	if err == nil || !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) {
		return conn, err
	}
	for _, other := range []string{"127.0.0.1", "::1"} {
		if conn, otherErr := dialer.DialContext(ctx, network, net.JoinHostPort(other, port)); otherErr == nil {
			return conn, nil
		}
	}
	return nil, err
}

// Endpoint is the address of a running browser, as http(s) or ws(s).
type Endpoint struct{ url url.URL }

// ParseEndpoint checks the form of a cdp-url.
func ParseEndpoint(address string) (Endpoint, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, parsed.Scheme) {
		return Endpoint{}, fault.New(fault.InvalidArgument, "cdp-url is not an http or ws URL").Next("write it like http://127.0.0.1:9222")
	}
	return Endpoint{*parsed}, nil
}

// String leaves out the path, query and password, which grant access.
func (e Endpoint) String() string { return e.url.Scheme + "://" + e.url.Host }

// Dial connects to the browser. A Chrome that asks its user for consent holds
// the handshake until they answer, so only ctx bounds that step.
func (e Endpoint) Dial(ctx context.Context) (cdpconn.Transport, error) {
	transport, err := e.dial(ctx)
	if errors.Is(err, errHostRejected) {
		// Chrome takes only an IP address or localhost as the Host header.
		addresses, _ := net.DefaultResolver.LookupHost(ctx, e.url.Hostname())
		for _, address := range addresses {
			byIP := e
			byIP.url.Host = net.JoinHostPort(address, e.url.Port())
			if transport, err := byIP.dial(ctx); err == nil {
				return transport, nil
			}
		}
	}
	return transport, e.explain(err)
}

var (
	errHostRejected = errors.New("host rejected")
	errNoDiscovery  = errors.New("no /json/version")
	errDenied       = errors.New("denied")
)

func (e Endpoint) explain(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // The URL may hold a token.
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errHostRejected):
		return fault.New(fault.NotConnected, "Chrome at %s rejected the host name", e).Next("give its IP address in cdp-url")
	case errors.Is(err, errDenied):
		return fault.New(fault.Blocked, "Chrome at %s denied the connection", e).Next("call again, and choose Allow in Chrome's prompt")
	case errors.Is(err, errNoDiscovery):
		return fault.New(fault.NotConnected, "%s answers, but not as a DevTools endpoint", e).
			Next("check the port; if remote debugging was turned on at chrome://inspect, use mode system")
	}
	return fault.New(fault.NotConnected, "cannot reach Chrome at %s: %v", e, err).Next(waysToAttach)
}

func (e Endpoint) dial(ctx context.Context) (cdpconn.Transport, error) {
	socket := e.url
	if strings.HasPrefix(socket.Scheme, "http") {
		var version devtool.Version
		if err := e.get(ctx, "/json/version", &version); err != nil {
			return nil, err
		}
		announced, err := url.Parse(version.WebSocketDebuggerURL)
		if err != nil || announced.Host == "" {
			return nil, errNoDiscovery
		}
		// Only the path is taken: behind a tunnel the announced host is not ours to reach.
		socket.Path = announced.Path
		if announced.RawQuery != "" {
			socket.RawQuery = announced.RawQuery
		}
	}
	conn, response, err := websocket.Dial(ctx, socket.String(), &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		if response != nil {
			return nil, refusal(response)
		}
		return nil, err
	}
	return cdpconn.WebSocket(conn), nil
}

func refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
	switch {
	case strings.Contains(string(body), "Host header"):
		return errHostRejected
	case response.StatusCode == http.StatusForbidden:
		return errDenied
	case response.StatusCode == http.StatusNotFound:
		return errNoDiscovery
	}
	return fmt.Errorf("HTTP %s", response.Status)
}

func (e Endpoint) get(ctx context.Context, path string, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	address := e.url.JoinPath(path)
	if strings.HasPrefix(address.Scheme, "ws") {
		address.Scheme = "http" + strings.TrimPrefix(address.Scheme, "ws")
		address.Path = path
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}
	if json.NewDecoder(response.Body).Decode(reply) != nil {
		return errNoDiscovery
	}
	return nil
}

// RecentTargets lists target ids, the most recently used first. It is empty
// where the browser serves no /json pages.
func (e Endpoint) RecentTargets(ctx context.Context) []string {
	var targets []devtool.Target
	if e.get(ctx, "/json/list", &targets) != nil {
		return nil
	}
	ids := make([]string, len(targets))
	for i, target := range targets {
		ids[i] = target.ID
	}
	return ids
}

// announced reads the endpoint that a browser wrote into its profile. The file
// outlives the browser, so it proves nothing until it is dialled.
func announced(profile string) (Endpoint, bool) {
	content, _ := os.ReadFile(filepath.Join(profile, portFile))
	fields := strings.Fields(string(content))
	if len(fields) != 2 {
		return Endpoint{}, false
	}
	return Endpoint{url.URL{Scheme: "ws", Host: net.JoinHostPort("127.0.0.1", fields[0]), Path: fields[1]}}, true
}

// DialSystem connects to the person's own running browser: the one using
// profile, or any of the usual ones if profile is empty.
func DialSystem(ctx context.Context, profile string) (cdpconn.Transport, Endpoint, error) {
	profiles := []string{profile}
	if profile == "" {
		profiles = slices.Compact(defaultProfiles())
	}
	for _, profile := range profiles {
		if endpoint, ok := announced(profile); ok {
			transport, err := endpoint.Dial(ctx)
			if err == nil || fault.Is(err, fault.Blocked) || ctx.Err() != nil {
				return transport, endpoint, err
			}
		}
	}
	for _, profile := range profiles {
		if pid := lockHolder(profile); pid != 0 {
			return nil, Endpoint{}, fault.New(fault.NotConnected, "Chrome is running (pid %d) but takes no debugging connections", pid).
				Next(waysToAttach)
		}
	}
	return nil, Endpoint{}, fault.New(fault.NotConnected, "no running Chrome takes debugging connections").
		Next("open Chrome, then " + waysToAttach)
}
