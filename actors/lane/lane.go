// Package lane gives each task a queue and a tab of its own.
//
// Calls that act take a Turn, and run one at a time in the order of Enqueue;
// lanes run in parallel. A lane acts only on its own tab or on one that the
// caller names. Each change to a lane is written to the STATE stream, from
// which lanes are rebuilt at the next start.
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
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/route"
)

const (
	// MaxWaiting bounds the calls that wait in one lane.
	MaxWaiting = 256
	// usedPrecision is how far the stored time of last use may lag, to spare a write per call.
	usedPrecision = time.Minute
	table         = "lane"
)

// Record is all of a lane that outlasts the node. It is a stored format. A
// published Record never changes.
type Record struct {
	Name     string    `json:"name"`
	Isolated bool      `json:"isolated,omitempty"`
	Tenant   string    `json:"tenant,omitempty"` // The farm client whose cookies it shares.
	Used     time.Time `json:"used"`
	// Instance is the run of Chrome that ContextID and Tabs belong to.
	Instance  string         `json:"instance,omitempty"`
	ContextID string         `json:"contextId,omitempty"`
	Tabs      map[string]Tab `json:"tabs,omitempty"`
	Current   string         `json:"current,omitempty"` // Kept after that tab closes, to say so.
	LastURL   string         `json:"lastUrl,omitempty"`
	FileRoots []string       `json:"fileRoots"`

	Emulation  emulation.Options `json:"emulation,omitzero"`
	Routes     route.Rules       `json:"-"` // They hold secrets, and are stored sealed.
	RoutesMade int               `json:"routesMade,omitempty"`
	// Sites are the origins that its tabs went to or whose storage it set, and the domains of the cookies that it set.
	Sites []string `json:"sites,omitempty"`
}

// Tab is a lane's tie to one tab.
type Tab struct {
	Opened      bool                `json:"opened,omitempty"`   // By the lane or one of its pages.
	Borrowed    bool                `json:"borrowed,omitempty"` // It is not the lane's own.
	Shown       bool                `json:"shown,omitempty"`    // To a person, who may be using it.
	Breakpoints []target.Breakpoint `json:"breakpoints,omitempty"`
}

func (r *Record) setup(targetID string) target.Setup {
	return target.Setup{Lane: r.Name, Breakpoints: r.Tabs[targetID].Breakpoints, FileRoots: r.FileRoots, Emulation: r.Emulation, Routes: r.Routes}
}

// Lane is the address of a lane's actor.
type Lane struct {
	Name     string
	registry *Registry
	actor    *actors.Actor[state]
	record   atomic.Pointer[Record] // Only the loop stores it.
	opening  chan struct{}          // Held while the lane gets a tab.
	scripts  atomic.Int32           // How many are running.
}

type state struct {
	lane     *Lane
	turns    []*Turn // The first has the turn.
	calls    int
	used     time.Time
	closed   bool
	outlines outlines

	recordings []*capture.Recording
}

func startLane(registry *Registry, record *Record) *Lane {
	l := &Lane{Name: record.Name, registry: registry, opening: make(chan struct{}, 1)}
	l.record.Store(record)
	// A message changes a copy of the record, so after a panic the lane is still as the log has it.
	l.actor = actors.Start(&state{lane: l, used: record.Used}, actors.Config[state]{Name: "lane " + record.Name, Stopped: l.errClosed(), Restart: (*state).advance})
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

func (s *state) change(edit func(*Record)) {
	if s.closed {
		return
	}
	before := s.lane.Record()
	next := *before
	next.Used, next.Tabs = s.used, map[string]Tab{}
	maps.Copy(next.Tabs, before.Tabs)
	edit(&next)
	s.lane.record.Store(&next)
	s.lane.registry.config.State.Put(table, next.Name, &next, 0)
	if next.Current != before.Current {
		s.lane.publish(events.TypeTab, next.Current, "")
	}
}

// update changes the record, and waits until that is stored.
func (l *Lane) update(ctx context.Context, edit func(*Record)) error {
	closed := false
	err := l.actor.Ask(func(s *state) { closed = s.closed; s.change(edit) })
	if l.registry.config.State.Flush(ctx); closed {
		return l.errClosed()
	}
	return err
}

func (l *Lane) publish(eventType, targetID, reason string) {
	l.registry.config.Log.Append(events.Event{Kind: events.KindLane, Type: eventType, Lane: l.Name, TargetID: targetID,
		Data: &events.Lane{Isolated: l.Record().Isolated, Reason: reason}})
}

// Touch counts a call, and notes where it left the lane's tab if it used one.
func (l *Lane) Touch(tab *target.Tab) {
	counts := l.scripts.Load() == 0
	l.actor.Tell(func(s *state) {
		record := l.Record()
		url := record.LastURL
		if tab != nil && tab.ID == record.Current {
			url = tab.ShownURL()
		}
		if counts {
			s.calls++
		}
		if s.used = time.Now(); url != record.LastURL || s.used.Sub(record.Used) > usedPrecision {
			s.change(func(r *Record) { r.LastURL = url })
		}
	})
}

// Status describes a lane.
type Status struct {
	Name     string   `json:"name"`
	Isolated bool     `json:"isolated,omitempty"` // Otherwise it shares the profile's cookies.
	TargetID string   `json:"targetId,omitempty"`
	URL      string   `json:"url,omitempty"`
	Tabs     []string `json:"tabs,omitempty"`
	Calls    int      `json:"calls"`
	IdleMs   int64    `json:"idleMs"`
	Running  string   `json:"running,omitempty"`
	Waiting  int      `json:"waiting,omitempty"`
	// NeedsPerson says that one of its tabs has a request that no person has answered.
	NeedsPerson bool `json:"needsPerson,omitempty"`
}

// Status never waits behind a call.
func (l *Lane) Status() Status {
	record := l.Record()
	status := Status{Name: l.Name, Isolated: record.Isolated, TargetID: record.Current, URL: record.LastURL, Tabs: slices.Sorted(maps.Keys(record.Tabs))}
	status.NeedsPerson = slices.ContainsFunc(status.Tabs, func(id string) bool {
		tab := l.registry.Browser.Recorded(id)
		return tab != nil && tab.Status().Help != nil
	})
	_ = l.actor.Ask(func(s *state) {
		if status.Calls, status.IdleMs = s.calls, time.Since(s.used).Milliseconds(); len(s.turns) > 0 {
			status.Running, status.Waiting, status.IdleMs = s.turns[0].tool, len(s.turns)-1, 0
		}
	})
	return status
}

// shut fails the lane's calls, and forgets its record.
func (s *state) shut(reason string) {
	s.closed = true
	for _, turn := range s.turns {
		for _, abort := range append(turn.guests, &turn.abort) {
			(*abort)(s.lane.errClosed())
		}
	}
	s.lane.registry.config.State.Delete(table, s.lane.Name)
	s.lane.forgetRoutes()
	s.lane.publish(events.TypeClosed, "", reason)
}
