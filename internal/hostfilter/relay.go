package hostfilter

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	dialLimit = 30 * time.Second
	// acceptPause spaces the attempts to accept while the node has no file descriptor to spare.
	acceptPause = 100 * time.Millisecond
)

// defaultPorts has the kinds of proxy that a relay understands.
var defaultPorts = map[string]string{"http": "80", "https": "443", "socks": "1080", "socks5": "1080", "socks5h": "1080"}

var errNotAllowed = errors.New("the host is not allowed")

// relay stands between Chrome and one proxy, and speaks that proxy's protocol. It keeps no password: Chrome signs in through it.
type relay struct {
	hosts []string
	proxy *url.URL
}

// relay starts one on loopback, and gives its address for Chrome.
func (f *Filter) relay(ctx context.Context, proxy string) (string, error) {
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	parsed, err := url.Parse(proxy)
	if err != nil || defaultPorts[parsed.Scheme] == "" || parsed.Hostname() == "" {
		return "", fault.New(fault.InvalidArgument, "allow-host cannot be enforced through the proxy %s", mask.URL(proxy)).
			Next("use an http, https or socks5 proxy, such as http://proxy.example:3128")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	r := relay{hosts: f.hosts, proxy: parsed}
	ctx, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(f.ctx, cancel)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	f.relays.Go(func() {
		defer detach()
		for ctx.Err() == nil {
			if chrome, err := listener.Accept(); err == nil {
				f.relays.Go(func() { r.serve(ctx, chrome) })
			} else if ctx.Err() == nil {
				time.Sleep(acceptPause)
			}
		}
	})
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	if r.isSOCKS() {
		return "socks5://" + net.JoinHostPort(f.relayHost, port), nil
	}
	return "http://" + net.JoinHostPort(f.relayHost, port), nil
}

func (r relay) isSOCKS() bool { return strings.HasPrefix(r.proxy.Scheme, "socks") }

func (r relay) dial(ctx context.Context) (net.Conn, error) {
	address := net.JoinHostPort(r.proxy.Hostname(), cmp.Or(r.proxy.Port(), defaultPorts[r.proxy.Scheme]))
	dialer := &net.Dialer{Timeout: dialLimit}
	if r.proxy.Scheme == "https" {
		return (&tls.Dialer{NetDialer: dialer}).DialContext(ctx, "tcp", address)
	}
	return dialer.DialContext(ctx, "tcp", address)
}

// serve checks what Chrome sends, and passes the proxy's answers back unread. It ends when either side does.
func (r relay) serve(ctx context.Context, chrome net.Conn) {
	defer chrome.Close()
	proxy, err := r.dial(ctx)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() {
		_ = chrome.Close()
		_ = proxy.Close()
	})
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		defer cancel()
		_, _ = io.Copy(chrome, proxy)
	}()
	from := bufio.NewReader(chrome)
	open := r.passHTTP
	if r.isSOCKS() {
		open = r.passSOCKS
	}
	if open(proxy, from) == nil {
		_, _ = io.Copy(proxy, from)
	}
	cancel()
	<-answered
}

// passHTTP passes on requests, which may each be for another host, until one opens a tunnel.
func (r relay) passHTTP(proxy io.Writer, chrome *bufio.Reader) error {
	for {
		request, err := http.ReadRequest(chrome)
		if err != nil {
			return err
		}
		if !settings.MatchHost(r.hosts, request.URL.Hostname()) {
			return errNotAllowed
		}
		if err := request.WriteProxy(proxy); err != nil || request.Method == http.MethodConnect {
			return err
		}
	}
}

// passSOCKS passes on the greeting and the request of SOCKS5, in the one form that Chrome writes them.
func (r relay) passSOCKS(proxy io.Writer, chrome *bufio.Reader) error {
	const (
		greeting      = "\x05\x01\x00"     // One way to sign in: none.
		connectByName = "\x05\x01\x00\x03" // Then the name's length, the name and the port.
	)
	if _, err := io.CopyN(proxy, chrome, int64(len(greeting))); err != nil {
		return err
	}
	head, err := chrome.Peek(len(connectByName) + 1)
	if err != nil {
		return err
	}
	request, err := chrome.Peek(len(head) + int(head[len(connectByName)]))
	if err != nil {
		return err
	}
	if !strings.HasPrefix(string(request), connectByName) || !settings.MatchHost(r.hosts, string(request[len(head):])) {
		return errNotAllowed
	}
	return nil
}
