// Package browser is the actor that owns the node's one connection to Chrome.
// It launches or attaches on first need, reconnects, keeps the list of targets,
// and starts and stops their actors.
//
// In a Chrome that it launched, it records every tab. In anyone else's, it
// records only the tabs that a tool has used and their popups, and it never
// closes that browser.
package browser

import (
	"context"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// consentNotice is how long a call waits on a handshake before it says what that may be waiting for.
const consentNotice = 5 * time.Second

// Owners tells the browser which targets belong to lanes. Its methods run on
// the browser's loop, and must not block.
type Owners interface {
	// Claim gives the setup for a target that a lane has, or whose opener it has.
	Claim(target.Info) (target.Setup, bool)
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
	Phase          string     `json:"phase"`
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
	config  Config
	actor   *actors.Actor[state]
	workers sync.WaitGroup
}

type state struct {
	browser *Browser
	status  Status
	link    *link // The present attempt or connection.
	ended   <-chan struct{}
	// heldOff is set by a person's Disconnect, and by Close.
	heldOff bool
	retry   *time.Timer
	delays  *backoff.ExponentialBackOff
}

var errStopping = fault.New(fault.NodeLost, "the node is stopping").Next("call again to start a new one")

// Start runs the actor. It connects to nothing until it is needed.
func Start(config Config) *Browser {
	b := &Browser{config: config}
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval = 100 * time.Millisecond
	b.actor = actors.Start(&state{browser: b, status: Status{Phase: Disconnected}, delays: delays}, actors.Config[state]{
		Name: "browser", Stopped: errStopping,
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
func (b *Browser) Status() (status Status) {
	_ = b.actor.Ask(func(s *state) { status = s.status })
	return status
}

// connected returns the live link, connecting first if there is none. Callers share one attempt.
func (b *Browser) connected(ctx context.Context) (*link, error) {
	var l *link
	if err := b.actor.Ask(func(s *state) { l = s.dial() }); err != nil {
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

// Connect lifts a Disconnect, and connects.
func (b *Browser) Connect(ctx context.Context) error {
	b.actor.Tell(func(s *state) { s.heldOff = false })
	_, err := b.connected(ctx)
	return err
}

// Resume starts to connect, and does not wait.
func (b *Browser) Resume() { b.actor.Tell(func(s *state) { s.dial() }) }

// Disconnect ends the connection, or the attempt at one, and refuses calls
// until Connect. A Chrome that the node launched closes with it.
func (b *Browser) Disconnect() {
	var ended <-chan struct{}
	_ = b.actor.Ask(func(s *state) {
		if s.heldOff, ended = true, s.ended; s.link != nil {
			s.link.cancel()
		}
		s.setPhase(Status{Phase: Disconnected, LastDisconnect: "user"})
	})
	if ended != nil {
		<-ended
	}
}

// Close disconnects and ends the actor.
func (b *Browser) Close() {
	b.Disconnect()
	b.actor.Stop()
	<-b.actor.Done()
	b.workers.Wait()
}

func (s *state) dial() *link {
	if s.heldOff {
		return nil
	}
	if s.link != nil && s.link.dead() {
		s.lost(s.link, s.link.conn.Err())
	}
	if s.link == nil {
		l, previous := newLink(s.browser), s.ended
		s.link, s.ended = l, l.ended
		s.status.Attempts++
		s.setPhase(Status{Phase: Connecting, LastDisconnect: s.status.LastDisconnect})
		s.browser.workers.Go(func() { l.run(previous) })
	}
	return s.link
}

func (s *state) setPhase(next Status) {
	if s.retry != nil {
		s.retry.Stop()
	}
	// A retry that fails as the last one did is no news.
	news := next.Phase != s.status.Phase && (s.status.Error == "" || next.Phase == Connected || next.Phase == Disconnected)
	if next.Attempts = s.status.Attempts; next.Phase == Connecting {
		next.Error, next.Hint = s.status.Error, s.status.Hint
	}
	if s.status = next; news {
		s.browser.config.Env.Log.Append(events.Event{Kind: events.KindNode, Type: events.TypeConnection,
			Data: &events.Node{Phase: next.Phase, Version: next.BrowserVersion, Error: next.Error}})
	}
}

func (s *state) established(l *link, status Status) {
	if s.link == l && !s.heldOff {
		status.LastDisconnect = s.status.LastDisconnect
		s.delays.Reset()
		s.setPhase(status)
	}
}

// lost ends a link, and plans the next attempt where one should come unasked.
func (s *state) lost(l *link, cause error) {
	if s.link != l {
		return
	}
	s.link = nil
	l.endTabs()
	if s.heldOff {
		return
	}
	next := Status{Phase: Failed, LastDisconnect: s.status.LastDisconnect}
	if s.status.Phase == Connected {
		next.LastDisconnect, next.Error = "socket", "the connection was lost: "+cause.Error()
	} else {
		next.Error, next.Hint = fault.From(cause).Message, fault.From(cause).Hint
	}
	s.setPhase(next)
	// A person who closed our Chrome, or did not allow a connection, is not to be asked again and again.
	if current := s.browser.config.Env.Settings.Get(); current.AutoReconnect && !l.launches && !fault.Is(cause, fault.Blocked) {
		s.delays.MaxInterval = time.Duration(current.ReconnectDelaySeconds) * time.Second
		s.retry = time.AfterFunc(min(s.delays.NextBackOff(), s.delays.MaxInterval), s.browser.Resume)
	}
}
