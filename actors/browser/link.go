package browser

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	cdpbrowser "github.com/mafredri/cdp/protocol/browser"
	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/chrome"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	startLimit = 30 * time.Second
	// consentLimit is how long a person has to answer Chrome's prompt.
	consentLimit = 5 * time.Minute
)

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
	l := &link{browser: b, settings: current, launches: current.Launches(), settled: make(chan struct{}), ended: make(chan struct{}), table: newTable()}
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
	status, err := l.open()
	if err == nil {
		l.live.Store(true)
		l.browser.actor.Tell(func(s *state) { s.established(l, status) })
		close(l.settled)
		err = l.watch()
	}
	l.close()
	if !l.live.Load() {
		if l.process != nil && l.ctx.Err() == nil {
			err = l.process.StartFailure()
		} else if !fault.Is(err, fault.NotConnected, fault.Blocked, fault.InvalidArgument) {
			err = fault.New(fault.NotConnected, "could not connect to Chrome: %v", err).Next("check it with cdp-node status")
		}
		l.err = err
		defer close(l.settled)
	}
	_ = l.browser.actor.Ask(func(s *state) { s.lost(l, err) })
	l.tabs.Wait()
}

func (l *link) open() (Status, error) {
	transport, err := l.reach()
	if err != nil {
		return Status{}, err
	}
	l.conn = cdpconn.New(transport, l.receive)
	l.root = l.conn.Session("")

	ctx, cancel := context.WithTimeout(l.ctx, startLimit)
	defer cancel()
	var version cdpbrowser.GetVersionReply
	var contexts struct{ DefaultBrowserContextID string }
	versionSent, contextsSent := l.root.Send("Browser.getVersion", nil), l.root.Send("Target.getBrowserContexts", nil)
	l.root.Send("Target.setDiscoverTargets", cdptarget.NewSetDiscoverTargetsArgs(true))
	l.root.Send("Browser.setDownloadBehavior", l.downloadBehavior(""))
	// Holding each new target is the only way to record a popup from its first script.
	err = l.root.Call(ctx, "Target.setAutoAttach", cdpconn.Args{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true,
		"filter": []cdpconn.Args{{"type": "page"}, {"type": "service_worker"}, {"type": "shared_worker"}}}, nil)
	if err = cmp.Or(err, versionSent.Wait(ctx, &version)); err != nil {
		return Status{}, err
	}
	_ = contextsSent.Wait(ctx, &contexts)
	l.instance = contexts.DefaultBrowserContextID // Chrome makes it up anew at each start.
	l.browser.actor.Tell(func(*state) { l.swept = true })

	status := Status{Phase: Connected, Launched: l.launches, BrowserVersion: version.Product, ConnectedAt: new(time.Now().UTC())}
	if l.launches {
		status.Pid = l.process.Pid()
	} else {
		status.Endpoint = l.endpoint.String()
	}
	return status, nil
}

func (l *link) reach() (transport cdpconn.Transport, err error) {
	s := l.settings
	if l.launches {
		ctx, cancel := context.WithTimeout(l.ctx, startLimit)
		defer cancel()
		headless := !chrome.HasDisplay()
		l.process, err = chrome.Launch(ctx, chrome.LaunchOptions{
			Path: string(s.ChromePath), Profile: s.Profile(), Headless: *cmp.Or(s.Headless, &headless), Port: s.CdpPort, Args: s.ChromeArg,
			WebMCP: s.Groups.Listed("webmcp"), AllowHost: s.AllowHost,
		})
		if err != nil {
			return nil, err
		}
		return l.process.Transport, nil
	}
	ctx, cancel := context.WithTimeout(l.ctx, consentLimit)
	defer cancel()
	var endpoint chrome.Endpoint
	if s.Endpoint() == "" {
		transport, endpoint, err = chrome.DialSystem(ctx, string(s.UserDataDir))
	} else if endpoint, err = chrome.ParseEndpoint(s.Endpoint()); err == nil {
		transport, err = endpoint.Dial(ctx)
	}
	if l.endpoint = &endpoint; errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fault.New(fault.Blocked, "nobody allowed the connection within %v", consentLimit).Next("call again, and choose Allow in Chrome's prompt")
	}
	return transport, err
}

// watch returns when the connection has ended, or should. Any message is a sign
// of life, so a busy browser is not mistaken for a lost one.
func (l *link) watch() error {
	ticker := time.NewTicker(cmp.Or(l.browser.config.Heartbeat, 10*time.Second))
	defer ticker.Stop()
	for heard, quiet := l.conn.Received(), 0; ; {
		select {
		case <-l.ctx.Done():
			return l.ctx.Err()
		case <-l.conn.Done():
			return l.conn.Err()
		case <-ticker.C:
		}
		if quiet++; l.conn.Received() != heard {
			heard, quiet = l.conn.Received(), 0
		}
		// A pipe cannot go silent, and giving it up would close a browser that is only slow.
		if quiet >= 3 && !l.launches {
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
