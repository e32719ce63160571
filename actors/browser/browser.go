// Package browser is the actor that owns the node's one connection to Chrome.
// It launches or attaches on first need, reconnects, keeps the list of targets,
// and starts and stops their actors.
//
// In a Chrome that it launched, it records every tab. In anyone else's, it
// records only the tabs that a tool has used and their popups, and it never
// closes that browser.
//
// Status, Known, Recorded and Workers never wait on Chrome, and cannot fail: an
// actor that has stopped is disconnected, and has no targets.
package browser

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// consentNotice is how long a call waits on a handshake before it says what that may be waiting for.
const consentNotice = 5 * time.Second

// Owners tells the browser which targets belong to lanes. Its methods may run
// on the browser's loop, and must not block.
type Owners interface {
	// Claim gives the setup for a target that a lane has, or whose opener it has.
	Claim(target.Info) (target.Setup, bool)
	// Owner names the lane that a tab belongs to, if any.
	Owner(targetID string) string
	// Connected says which targets a Chrome that was just reached has. exists is valid only during the call.
	Connected(exists func(targetID string) bool)
	// Closed says that a target is gone.
	Closed(targetID string)
}

// Config describes a browser actor.
type Config struct {
	Env    target.Env
	Owners Owners
	// Heartbeat is how long the link may be quiet before it is probed; after
	// three times that it counts as lost. Zero means 10 s.
	Heartbeat time.Duration
}

// The phases of the connection.
const (
	Disconnected = "disconnected"
	Connecting   = "connecting"
	Connected    = "connected"
	Failed       = "error"
)

// Status describes the connection.
type Status struct {
	Phase          string     `json:"phase" mask:"-"`
	Launched       bool       `json:"launched,omitempty"`
	Pid            int        `json:"pid,omitempty"`
	Endpoint       string     `json:"endpoint,omitempty"`
	BrowserVersion string     `json:"browserVersion,omitempty"`
	ConnectedAt    *time.Time `json:"connectedAt,omitempty"`
	Attempts       int        `json:"attempts"`
	Error          string     `json:"error,omitempty"`
	Hint           string     `json:"hint,omitempty"`
	LastDisconnect string     `json:"lastDisconnect,omitempty"` // user or socket.
}

// Browser is the address of the browser actor.
type Browser struct {
	config Config
	actor  *actors.Actor[state]
	status atomic.Pointer[Status] // Only the loop stores it.
	links  sync.WaitGroup
}

type state struct {
	browser *Browser
	status  Status
	link    *link           // The present attempt or connection.
	ended   <-chan struct{} // Of the latest link.
	// stayAway is set by a person's Disconnect, and by Close.
	stayAway bool
	retry    *time.Timer
	delays   *backoff.ExponentialBackOff
}

var errStopping = fault.New(fault.NodeLost, "the node is stopping").Next("call again to start a new one")

// Start runs the actor. It connects to nothing until it is needed.
func Start(config Config) *Browser {
	b := &Browser{config: config}
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval = 100 * time.Millisecond
	status := Status{Phase: Disconnected}
	b.status.Store(&status)
	b.actor = actors.Start(&state{browser: b, status: status, delays: delays}, actors.Config[state]{
		Name:    "browser",
		Stopped: errStopping,
		// The table of targets is rebuilt from Chrome, but not at the cost of closing one that a person may be using.
		Restart: func(s *state) {
			if s.link != nil && !s.link.launches {
				s.link.cancel()
			}
		},
	})
	return b
}

// Status reports on the connection without touching it.
func (b *Browser) Status() Status { return *b.status.Load() }

// ask runs a message on the loop, and waits for it.
func (b *Browser) ask(ctx context.Context, run func(*state)) error {
	return b.actor.Until(ctx, func(s *state) bool {
		run(s)
		return true
	})
}

// fromLink reads something of the present link, after all the events that have come so far.
// With no link, as once the actor has stopped, it gives the zero value.
func fromLink[T any](b *Browser, read func(*link) T) T {
	var value, none T
	err := b.actor.Ask(func(s *state) {
		if s.link != nil {
			value = read(s.link)
		}
	})
	if err != nil {
		return none
	}
	return value
}

// connected returns the live link, connecting first if there is none. Callers share one attempt.
func (b *Browser) connected(ctx context.Context) (*link, error) {
	var l *link
	if err := b.ask(ctx, func(s *state) { l = s.dial() }); err != nil {
		return nil, err
	}
	if l == nil {
		return nil, fault.New(fault.NotConnected, "Chrome was disconnected on purpose").Next("ask the user to press Connect in the panel")
	}
	var notice <-chan time.Time
	if !l.launches {
		notice = time.After(consentNotice)
	}
	select {
	case <-l.settled:
		return l, l.err
	case <-notice:
		return nil, fault.New(fault.NotConnected, "Chrome has not answered yet; it may be waiting for Allow").
			Next("ask the user to choose Allow in Chrome's prompt, then call again; the same attempt stays open")
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Conn returns the present connection, connecting first if there is none.
func (b *Browser) Conn(ctx context.Context) (*cdpconn.Conn, error) {
	l, err := b.connected(ctx)
	if err != nil {
		return nil, err
	}
	return l.conn, nil
}

// Connect lifts a Disconnect, and connects.
func (b *Browser) Connect(ctx context.Context) error {
	b.actor.Tell(func(s *state) { s.stayAway = false })
	_, err := b.connected(ctx)
	return err
}

// Resume starts to connect, and does not wait.
func (b *Browser) Resume() { b.actor.Tell(func(s *state) { s.dial() }) }

// Disconnect ends the connection, or the attempt at one, and refuses calls
// until Connect. A Chrome that the node launched closes with it.
func (b *Browser) Disconnect(ctx context.Context) error {
	var ended <-chan struct{}
	err := b.ask(ctx, func(s *state) {
		s.disconnect()
		ended = s.ended
	})
	if err != nil || ended == nil {
		return err
	}
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *state) disconnect() {
	s.stayAway = true
	if s.link != nil {
		s.link.cancel()
	}
	s.setPhase(Status{Phase: Disconnected, LastDisconnect: "user"})
}

// Close disconnects and ends the actor. The wait is bounded by chrome.ExitGrace.
func (b *Browser) Close() {
	if err := b.Disconnect(context.Background()); err != nil {
		slog.Warn("the connection to Chrome did not close", "error", err)
	}
	b.actor.Stop()
	<-b.actor.Done()
	b.links.Wait()
}

func (s *state) dial() *link {
	if s.stayAway {
		return nil
	}
	if s.link != nil && s.link.dead() {
		s.lost(s.link, s.link.conn.Err())
	}
	if s.link == nil {
		previous := s.ended
		l := newLink(s.browser)
		s.link = l
		s.ended = l.ended
		s.status.Attempts++
		s.setPhase(Status{Phase: Connecting, LastDisconnect: s.status.LastDisconnect})
		s.browser.links.Go(func() { l.run(previous) })
	}
	return s.link
}

func (s *state) setPhase(next Status) {
	if s.retry != nil {
		s.retry.Stop()
	}
	// A retry that fails as the last one did is no news.
	news := next.Phase != s.status.Phase && (s.status.Error == "" || next.Phase == Connected || next.Phase == Disconnected)
	next.Attempts = s.status.Attempts
	if next.Phase == Connecting {
		next.Error, next.Hint = s.status.Error, s.status.Hint
	}
	s.status = next
	s.browser.status.Store(&next)
	if news {
		payload := &events.Node{Phase: next.Phase, Version: next.BrowserVersion, Error: next.Error}
		s.browser.config.Env.Log.Append(events.Event{Kind: events.KindNode, Type: events.TypeConnection, Data: payload})
	}
}

func (s *state) established(l *link, status Status) {
	if s.link == l && !s.stayAway {
		status.LastDisconnect = s.status.LastDisconnect
		s.delays.Reset()
		s.setPhase(status)
		s.browser.config.Owners.Connected(func(targetID string) bool { return l.entries[targetID] != nil })
	}
}

// lost ends a link, and plans the next attempt where one should come unasked.
func (s *state) lost(l *link, cause error) {
	if s.link != l {
		return
	}
	s.link = nil
	l.endTabs()
	if s.stayAway {
		return
	}
	next := Status{Phase: Failed, LastDisconnect: s.status.LastDisconnect}
	if s.status.Phase == Connected {
		next.LastDisconnect = "socket"
		next.Error = "the connection was lost: " + cause.Error()
	} else {
		failure := fault.From(cause)
		next.Error, next.Hint = failure.Message, failure.Hint
	}
	s.setPhase(next)
	// A person who closed our Chrome, or did not allow a connection, is not to be asked again and again.
	if current := s.browser.config.Env.Settings.Get(); current.AutoReconnect && !l.launches && !fault.Is(cause, fault.Blocked) {
		s.delays.MaxInterval = time.Duration(current.ReconnectDelaySeconds) * time.Second
		s.retry = time.AfterFunc(min(s.delays.NextBackOff(), s.delays.MaxInterval), s.browser.Resume)
	}
}
