package browser

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	cdpbrowser "github.com/mafredri/cdp/protocol/browser"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/chrome"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	startLimit = 30 * time.Second
	// consentLimit is how long a person has to answer Chrome's prompt.
	consentLimit = 5 * time.Minute
	// lostAfterBeats is how many heartbeats in a row may pass with no message.
	lostAfterBeats = 3
)

// discovery asks for every target but those of type tab, which stand for pages a second time.
// Unlike Chrome's default, it includes those of type browser, of which each DevTools client has one.
var discovery = cdpconn.Args{"discover": true, "filter": []cdpconn.Args{{"type": "tab", "exclude": true}, {}}}

// autoAttach keeps each new target waiting, which is the only way to record a popup from its first script.
var autoAttach = cdpconn.Args{
	"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true,
	"filter": []cdpconn.Args{{"type": "page"}, {"type": "service_worker"}, {"type": "shared_worker"}},
}

// link is one attempt to connect and, if that works, the connection's whole life.
type link struct {
	browser  *Browser
	settings *settings.Settings
	launches bool
	ctx      context.Context
	cancel   context.CancelFunc
	settled  chan struct{} // Closed once the fields below are final.
	ended    chan struct{} // Closed once all that the link held is freed.
	live     atomic.Bool
	// background has the tabs' actors and the downloads under way.
	background  sync.WaitGroup
	clients     clients
	contextTabs contextTabs

	err      error
	conn     *cdpconn.Conn
	root     cdpconn.Session
	process  *chrome.Process
	endpoint *chrome.Endpoint
	instance string

	table // The browser loop's own.
}

func newLink(b *Browser) *link {
	current := b.config.Env.Settings.Get()
	l := &link{
		browser:  b,
		settings: current,
		launches: current.Launches(),
		settled:  make(chan struct{}),
		ended:    make(chan struct{}),
		table:    newTable(),
	}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

// dead reports whether a link that worked has ended, even if the loop has not heard yet.
func (l *link) dead() bool { return l.live.Load() && l.conn.Err() != nil }

// run owns the link. It starts after the previous one has ended, since that may hold the profile.
func (l *link) run(previous <-chan struct{}) {
	defer close(l.ended)
	defer l.cancel()
	if previous != nil {
		<-previous
	}
	err := l.establish()
	if err == nil {
		close(l.settled)
		err = l.watch()
	}
	l.close()
	if !l.live.Load() {
		err = l.explain(err)
		l.err = err
		defer close(l.settled)
	}
	if askErr := l.browser.actor.Ask(func(s *state) { s.lost(l, err) }); askErr != nil {
		slog.Warn("the end of the connection to Chrome was not recorded", "error", askErr)
	}
	l.cancel()
	l.background.Wait()
}

// establish connects, and returns once Status says so.
func (l *link) establish() error {
	status, err := l.open()
	if err != nil {
		return err
	}
	return l.browser.ask(l.ctx, func(s *state) {
		l.swept = true
		s.established(l, status)
		l.live.Store(true)
	})
}

// explain gives the failure of an attempt a code and a next step.
func (l *link) explain(err error) error {
	switch {
	case l.process != nil && l.ctx.Err() == nil:
		return l.process.StartFailure()
	case fault.Is(err, fault.NotConnected, fault.Blocked, fault.InvalidArgument):
		return err
	}
	return fault.New(fault.NotConnected, "could not connect to Chrome: %v", err).Next("check it with cdp-node status")
}

func (l *link) open() (Status, error) {
	reach := l.dial
	if l.launches {
		reach = l.launch
	}
	transport, err := reach()
	if err != nil {
		return Status{}, err
	}
	l.conn = cdpconn.New(transport, l.receive)
	l.root = l.conn.Session("")

	ctx, cancel := context.WithTimeout(l.ctx, startLimit)
	defer cancel()
	versionSent := l.root.Send("Browser.getVersion", nil)
	contextsSent := l.root.Send("Target.getBrowserContexts", nil)
	l.root.Send("Target.setDiscoverTargets", discovery)
	l.setDownloadBehavior("")
	if err := l.root.Call(ctx, "Target.setAutoAttach", autoAttach, nil); err != nil {
		return Status{}, err
	}
	var version cdpbrowser.GetVersionReply
	if err := versionSent.Wait(ctx, &version); err != nil {
		return Status{}, err
	}
	// Chrome makes up this id anew at each start. A browser that does not give it seems never to restart.
	var contexts struct{ DefaultBrowserContextID string }
	if contextsSent.Wait(ctx, &contexts) == nil {
		l.instance = contexts.DefaultBrowserContextID
	}

	status := Status{Phase: Connected, Launched: l.launches, BrowserVersion: version.Product, ConnectedAt: new(time.Now().UTC())}
	if l.launches {
		status.Pid = l.process.Pid()
	} else {
		status.Endpoint = l.endpoint.String()
	}
	return status, nil
}

func (l *link) launch() (cdpconn.Transport, error) {
	ctx, cancel := context.WithTimeout(l.ctx, startLimit)
	defer cancel()
	s := l.settings
	headless := !chrome.HasDisplay()
	if s.Headless != nil {
		headless = *s.Headless
	}
	process, err := chrome.Launch(ctx, chrome.LaunchOptions{
		Path:      string(s.ChromePath),
		Profile:   s.Profile(),
		Headless:  headless,
		Port:      s.CdpPort,
		Args:      s.ChromeArg,
		WebMCP:    s.Groups.Listed("webmcp"),
		AllowHost: s.AllowHost,
	})
	if err != nil {
		return nil, err
	}
	l.process = process
	return process.Transport, nil
}

// dial reaches a Chrome that someone else started.
func (l *link) dial() (transport cdpconn.Transport, err error) {
	ctx, cancel := context.WithTimeout(l.ctx, consentLimit)
	defer cancel()
	var endpoint chrome.Endpoint
	if address := l.settings.Endpoint(); address == "" {
		transport, endpoint, err = chrome.DialSystem(ctx, string(l.settings.UserDataDir))
	} else if endpoint, err = chrome.ParseEndpoint(address); err == nil {
		transport, err = endpoint.Dial(ctx)
	}
	l.endpoint = &endpoint
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fault.New(fault.Blocked, "nobody allowed the connection within %v", consentLimit).
			Next("call again, and choose Allow in Chrome's prompt")
	}
	return transport, err
}

// watch returns when the connection has ended, or should. Any message is a sign
// of life, so a busy browser is not mistaken for a lost one.
func (l *link) watch() error {
	ticker := time.NewTicker(cmp.Or(l.browser.config.Heartbeat, 10*time.Second))
	defer ticker.Stop()
	heard := l.conn.Received()
	quiet := 0
	for {
		select {
		case <-l.ctx.Done():
			return l.ctx.Err()
		case <-l.conn.Done():
			return l.conn.Err()
		case <-ticker.C:
		}
		quiet++
		if received := l.conn.Received(); received != heard {
			heard = received
			quiet = 0
		}
		// A pipe cannot go silent, and giving it up would close a browser that is only slow.
		if quiet >= lostAfterBeats && !l.launches {
			return errors.New("the heartbeat went unanswered")
		}
		if quiet == 1 {
			l.root.Send("Browser.getVersion", nil)
		}
	}
}

// close lets a browser of our own save its cookies and exit before it is killed.
func (l *link) close() {
	if l.process != nil {
		l.root.Send("Browser.close", nil)
		l.process.Stop(chrome.ExitGrace)
	}
	if l.conn != nil {
		l.conn.Close()
	}
}
