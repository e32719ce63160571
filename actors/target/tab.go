// Package target is the actor for one tab, service worker or shared worker.
//
// A tab's actor also owns the sessions of its cross-site frames and dedicated workers, so a tab has one
// ordered feed. Its loop turns that feed into events and never waits on Chrome. Its state is reached through
// Tab, and through a handle for each subject: Frames, Network, Debugger and Person.
//
// What is done to a page is in the packages page, capture and takeover, and runs on the caller's goroutine.
// Each command waits on Chrome's reply, its deadline and the tab's Status together, so a dialog, a breakpoint
// or a crash answers the caller at once.
package target

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/internal/webstate"
)

const (
	// feedBudget bounds the console and network events that wait for the loops of all tabs.
	feedBudget = 32 << 20
	// WakeLimit is how long a tab gets to answer a command that costs it no work.
	WakeLimit = 3 * time.Second
	// RendererLimit is how long a busy machine may take to start a tab's process.
	RendererLimit = 15 * time.Second
)

// Env is what all tabs share.
type Env struct {
	Log      *buffers.Log
	Settings *settings.Store
	// NextRef gives a ref number that was never used.
	NextRef func() int
	Grants  *emulation.Grants
	Chrome  Chrome
	// Visited, if set, is told each origin that a lane's tab asks for its page. It must not block.
	Visited func(lane, origin string)
}

// Info is what the browser knows of a target without attaching to it.
type Info struct {
	ID        string `json:"targetId"`
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	Title     string `json:"title"`
	URL       string `json:"url"`
	OpenerID  string `json:"openerId"`
	ContextID string `json:"browserContextId"`
}

// IsPage reports whether the target is a tab.
func (i Info) IsPage() bool { return i.Type == "page" }

// ShownTitle is the title, fit to show. Chrome gives a page that has none its
// URL for one, respelled in ways that masking would not recognise.
func (i Info) ShownTitle() string {
	head, _, hasQuery := strings.Cut(i.Title, "?")
	if hasQuery && strings.Contains(i.URL, "?") && strings.Contains(head, "/") && !strings.Contains(head, " ") {
		return mask.URL(head)
	}
	return mask.TextUpTo(mask.URL(i.Title), 300)
}

// Tab is the address of a target's actor.
type Tab struct {
	Info // As it was on attach.
	Env  Env

	main     cdpconn.Session
	actor    *actors.Actor[state]
	onEvent  cdpconn.Handler
	status   atomic.Pointer[Status]
	started  chan struct{} // Closed once recording has been asked for.
	awake    chan struct{} // Closed once the page has answered that.
	acting   chan struct{} // Holds a token while an action is under way.
	viewLock chan struct{} // Holds a token while a screenshot is under way.
	dropped  atomic.Int64  // Events that the mailbox refused, and that are not yet recorded as a gap.
	tabAsked atomic.Int64  // When, in Unix nanoseconds, the page last had a link opened in a new tab.
	probing  atomic.Bool   // detectForeignPause is running.
}

// Attach starts recording a target. waiting says that Chrome keeps it from running until it is told to.
func Attach(env Env, main cdpconn.Session, info Info, setup Setup, waiting bool) *Tab {
	t := &Tab{
		Info:     info,
		Env:      env,
		main:     main,
		started:  make(chan struct{}),
		awake:    make(chan struct{}),
		acting:   make(chan struct{}, 1),
		viewLock: make(chan struct{}, 1),
	}
	t.onEvent = t.receive
	t.status.Store(&Status{URL: info.URL, changed: make(chan struct{})})
	config := actors.Config[state]{Name: "tab " + info.ID, Budget: feedBudget, Shared: &feedCost, Stopped: cdpconn.ErrDetached}
	t.actor = actors.Start(newState(t, setup), config)
	main.Handle(t.onEvent)
	go func() {
		recorded := t.readRecorded()
		t.actor.Tell(func(s *state) { s.begin(recorded, waiting) })
	}()
	return t
}

// End stops the actor. closed tells a tab that is gone from one that is only out of reach.
func (t *Tab) End(closed bool) {
	t.actor.Tell(func(s *state) { s.end(closed) })
	t.actor.Stop()
}

// Done is closed when the actor has ended.
func (t *Tab) Done() <-chan struct{} { return t.actor.Done() }

// Session is the tab's own CDP session.
func (t *Tab) Session() cdpconn.Session { return t.main }

// ShownURL is the tab's present URL, fit to show.
func (t *Tab) ShownURL() string {
	status := t.Status()
	if status.Hold != nil {
		return events.Withhold(events.KindPage, &events.Page{URL: status.URL}).(*events.Page).URL
	}
	return t.Env.Log.Secrets.Text(CleanURL(status.URL)) // A form may have put a password there, under any name.
}

// Sync waits until all that Chrome has reported so far is on its way to the log.
// On a tab just attached, that includes Chrome's replay of earlier messages.
func (t *Tab) Sync(ctx context.Context) {
	_ = t.Ready(ctx) // What a tab that does not answer has reported can still be read.
	if err := t.askAfterDelayed(func(s *state) { s.recordGap() }); err != nil {
		slog.Debug("the tab has ended, and so has logged all that it had", "targetId", t.ID, "cause", err)
	}
}

// Ready waits for a newly attached tab to answer. One that is frozen never does.
func (t *Tab) Ready(ctx context.Context) error {
	// The event that ends a dialog or a stop may be in the mailbox already, as after a raw command.
	if t.Status().Blocker(0) != nil && t.catchUp() != nil {
		return t.Status().Gone
	}
	select {
	case <-t.awake:
		return t.Barred()
	default:
	}
	limit := time.After(WakeLimit)
	for {
		status := t.Status()
		if status.Dialog != nil || status.Crashed {
			return nil // The operation says so.
		}
		select {
		case <-t.awake:
			return nil
		case <-status.changed:
		case <-t.Done():
			return t.Status().Gone
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-limit:
			return fault.New(fault.Asleep, "the tab at %s does not answer: it is asleep, busy or showing a dialog", t.ShownURL()).
				Next("wake it with chrome_tab show, or reload it with chrome_navigate")
		}
	}
}

// AwaitRenderer waits until a new, blank tab has answered. If it is navigated
// before then, its next renderer crashes about every second time.
func (t *Tab) AwaitRenderer(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, RendererLimit)
	defer cancel()
	if t.Ready(ctx) == nil {
		_ = t.Call(ctx, t.main, 0, "Runtime.evaluate", Probe(), nil)
	}
}

// LockView waits until no screenshot is under way, and keeps others out until unlock is called.
// One with a clip resizes the view for a moment, which would spoil another.
func (t *Tab) LockView(ctx context.Context) (unlock func(), err error) {
	select {
	case t.viewLock <- struct{}{}:
		return func() { <-t.viewLock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// CleanURL makes a URL fit to store or show.
func CleanURL(url string) string {
	if strings.HasPrefix(url, "data:") {
		return mask.TextUpTo(url, 200)
	}
	return events.Cut(mask.URL(url), events.MaxText)
}

// Origin gives the origin of a web address, or "" for any other.
func Origin(address string) string { return webstate.OriginOf(address) }
