// Package lane gives each task a queue and a tab of its own.
//
// Calls that act take a Turn, and run one at a time in the order of Enqueue;
// lanes run in parallel. A lane acts only on its own tab or on one that the
// caller names.
//
// A lane is event-sourced. Each change is a lane event in the log, and its
// Record is what apply makes of those. A snapshot in the STATE stream bounds the
// replay at a start, and keeps a lane whole once retention has dropped its early
// events. Chrome stays the truth about tabs: a lane drops those that Chrome lacks.
//
// A method that asks the lane's actor takes a context, and fails with
// fault.Canceled once the lane has closed. No mutex is held across such a
// question, or across I/O.
package lane

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/capture"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// usedPrecision is how far the recorded time of last use may lag, to spare an event per call.
const usedPrecision = time.Minute

// Lane is the address of a lane's actor.
type Lane struct {
	Name     string
	registry *Registry
	actor    *actors.Actor[state]
	opening  gate         // Passed by one call at a time that gets the lane a tab.
	scripts  atomic.Int32 // How many are running.

	// Only the loop stores these.
	record    atomic.Pointer[Record]
	idleSince atomic.Pointer[time.Time] // Nil while a call has the turn.
	guarding  atomic.Bool               // Since the last call, a page has refused to close.
	unsaved   atomic.Int32              // How many changes the snapshot lacks.
}

type state struct {
	lane         *Lane
	turns        []*Turn // The first has the turn.
	calls        int
	used         time.Time
	closed       bool
	unsavedRules bool // The snapshot's rules are out of date.
	outlines     outlines
	recordings   []*capture.Recording
}

func startLane(registry *Registry, record *Record) *Lane {
	l := &Lane{Name: record.Name, registry: registry, opening: newGate()}
	l.record.Store(record)
	l.idleSince.Store(&record.Used)
	l.actor = actors.Start(&state{lane: l, used: record.Used}, actors.Config[state]{
		Name:    "lane " + record.Name,
		Stopped: l.errClosed(),
		// A record is replaced whole or not at all, so only the queue can be left halfway.
		Restart: (*state).advance,
	})
	return l
}

// CallerName is the lane's name as its caller knows it, and so the one for messages and results.
// It differs from Name for a farm's client, whose lane is stored as client/name.
func (l *Lane) CallerName() string {
	if tenant := l.Record().Tenant; tenant != "" {
		return strings.TrimPrefix(l.Name, tenant+"/")
	}
	return l.Name
}

func (l *Lane) errClosed() error {
	return fault.New(fault.Canceled, "lane %q was closed", l.CallerName()).Next("call again to open it anew")
}

// Record returns the lane's present record.
func (l *Lane) Record() *Record { return l.record.Load() }

// Done is closed when the lane has closed, or its node has stopped.
func (l *Lane) Done() <-chan struct{} { return l.actor.Done() }

// BeginScript says that a script runs, until end is called. Its own calls are
// not counted, and they mean Script where they say Use.
func (l *Lane) BeginScript() (end func()) {
	l.scripts.Add(1)
	return func() { l.scripts.Add(-1) }
}

// ask runs a message on the loop and waits for it. On a lane that has closed, the message does not run.
func (l *Lane) ask(ctx context.Context, run func(*state)) error {
	closed := false
	err := l.actor.Until(ctx, func(s *state) bool {
		closed = s.closed
		if !closed {
			run(s)
		}
		return true
	})
	if err == nil && closed {
		return l.errClosed()
	}
	return err
}

// update is ask for a message that commits changes. It also waits until those are stored.
func (l *Lane) update(ctx context.Context, run func(*state)) error {
	changed := false
	err := l.ask(ctx, func(s *state) {
		before := l.Record()
		run(s)
		changed = l.Record() != before
	})
	if changed {
		l.registry.journal.await(ctx)
	}
	return err
}

// commit is the only way in which an open lane's record changes.
func (s *state) commit(c change) {
	if s.closed {
		return
	}
	l, journal := s.lane, s.lane.registry.journal
	journal.stamp(&c, l.Record())
	l.record.Store(apply(l.Record(), c))
	if c.Type == events.TypeRuleAdded || c.Type == events.TypeRulesRemoved {
		s.unsavedRules = true
	}
	unsaved := int(l.unsaved.Add(1))
	whole := journal.append(c)
	if !whole || unsaved >= journal.snapshotEvery {
		s.snapshot()
	}
}

// snapshot saves the record as it stands. It does not wait.
func (s *state) snapshot() {
	s.lane.registry.journal.save(s.lane.Record(), s.unsavedRules)
	s.unsavedRules = false
	s.lane.unsaved.Store(0)
}

// Touch counts a call, and notes where it left the lane's tab if it used one.
func (l *Lane) Touch(tab *target.Tab) {
	counts := l.scripts.Load() == 0
	var url string
	if tab != nil {
		url = tab.ShownURL()
	}
	l.actor.Tell(func(s *state) {
		if counts {
			s.calls++
		}
		s.used = time.Now()
		s.publishIdleness()
		l.guarding.Store(false)
		switch record := l.Record(); {
		case tab != nil && tab.ID == record.Current && url != record.LastURL:
			s.commit(change{Type: events.TypeMoved, TargetID: tab.ID, Private: private{URL: url}})
		case s.used.Sub(record.Used) > usedPrecision:
			s.commit(change{Type: events.TypeUsed})
		}
	})
}

func (s *state) publishIdleness() {
	if len(s.turns) > 0 {
		s.lane.idleSince.Store(nil)
		return
	}
	s.lane.idleSince.Store(new(s.used))
}

// idle is the time since the lane's last call, or zero while a call has its turn.
func (l *Lane) idle() time.Duration {
	since := l.idleSince.Load()
	if since == nil {
		return 0
	}
	return time.Since(*since)
}

// Status describes a lane.
type Status struct {
	Name     string   `json:"name" mask:"-"`
	Isolated bool     `json:"isolated,omitempty"` // Otherwise it shares the profile's cookies.
	TargetID string   `json:"targetId,omitempty" mask:"-"`
	URL      string   `json:"url,omitempty"`
	Tabs     []string `json:"tabs,omitempty"`
	Calls    int      `json:"calls"`
	IdleMs   int64    `json:"idleMs"`
	Running  string   `json:"running,omitempty" mask:"-"`
	Waiting  int      `json:"waiting,omitempty"`
	// NeedsPerson says that one of its tabs has a request that no person has answered.
	NeedsPerson bool `json:"needsPerson,omitempty"`
}

// Status never waits behind a call.
func (l *Lane) Status(ctx context.Context) (Status, error) {
	var status Status
	err := l.ask(ctx, func(s *state) { status = s.status() })
	status.NeedsPerson = slices.ContainsFunc(status.Tabs, func(id string) bool {
		tab := l.registry.Browser.Recorded(id)
		return tab != nil && tab.Status().Help != nil
	})
	return status, err
}

func (s *state) status() Status {
	record := s.lane.Record()
	status := Status{
		Name:     record.Name,
		Isolated: record.Isolated,
		TargetID: record.Current,
		URL:      record.LastURL,
		Tabs:     slices.Sorted(maps.Keys(record.Tabs)),
		Calls:    s.calls,
		IdleMs:   s.lane.idle().Milliseconds(),
	}
	if len(s.turns) > 0 {
		status.Running = s.turns[0].tool
		status.Waiting = len(s.turns) - 1
	}
	return status
}
