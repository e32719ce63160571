package lane

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	// Default is the lane of a caller that has none of its own.
	Default = "default"
	maxName = 200
	// An isolated lane that went idle opens isolated again for this long. Its
	// caller may not know that it closed, and must not get the profile's logins.
	expiredLifetime = 30 * 24 * time.Hour
	expiredTable    = "expired"
)

// Config describes a registry.
type Config struct {
	Log      *buffers.Log
	State    *buffers.State
	Settings *settings.Store
	// Heartbeat is passed on to the browser.
	Heartbeat time.Duration
}

// Registry holds a node's lanes, and the browser that they share.
type Registry struct {
	Browser *browser.Browser
	config  Config
	// adopting keeps two lanes from both taking the page in front.
	adopting sync.RWMutex
	tenants  tenants

	mu        sync.Mutex
	lanes     map[string]*Lane
	expired   map[string]bool // The isolated lanes that went idle.
	leftovers []*Record       // Of lanes that closed while their tabs were out of reach.
}

// Start rebuilds the lanes from the log. If their tabs may have outlived the
// last node, it starts to reconnect, so that the recording goes on.
func Start(ctx context.Context, config Config) (*Registry, error) {
	records, err := buffers.Records[*Record](ctx, config.State, table)
	if err != nil {
		return nil, err
	}
	refs, err := openRefs(ctx, config.State)
	if err != nil {
		return nil, err
	}
	expired, err := buffers.Records[string](ctx, config.State, expiredTable)
	if err != nil {
		return nil, err
	}
	r := &Registry{config: config, lanes: map[string]*Lane{}, expired: map[string]bool{}}
	if r.leftovers, err = buffers.Records[*Record](ctx, config.State, leftoverTable); err != nil {
		return nil, err
	}
	for _, name := range expired {
		r.expired[name] = true
	}
	hadTabs := len(r.leftovers) > 0
	for _, record := range records {
		r.restoreRoutes(ctx, record)
		r.lanes[record.Name], hadTabs = startLane(r, record), hadTabs || len(record.Tabs) > 0
	}
	r.Browser = browser.Start(browser.Config{Env: target.Env{Log: config.Log, Settings: config.Settings, NextRef: refs.next, Grants: &target.Grants{}, Visited: r.visited}, Owners: r, Heartbeat: config.Heartbeat})
	if hadTabs && !config.Settings.Get().Launches() {
		r.Browser.Resume()
	}
	return r, nil
}

// Stop ends the actors. The lanes stay in the log, and their tabs in an attached Chrome.
func (r *Registry) Stop(ctx context.Context) {
	r.Browser.Close()
	for _, l := range r.All() {
		l.actor.Stop()
		<-l.actor.Done()
	}
	r.config.State.Flush(ctx)
}

// All lists the lanes by name.
func (r *Registry) All() []*Lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.lanes), func(a, b *Lane) int { return strings.Compare(a.Name, b.Name) })
}

// Find returns a lane, or nil.
func (r *Registry) Find(name string) *Lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lanes[name]
}

// Get returns a lane, opening it if there is none of that name.
func (r *Registry) Get(name string) (*Lane, error) { return r.Open(name, false) }

// Open is Get for a lane that may have to have cookies of its own.
func (r *Registry) Open(name string, isolated bool) (*Lane, error) {
	return r.OpenFor(name, "", isolated)
}

// OpenFor is Open for a farm's client, whose lanes share cookies only with each other.
func (r *Registry) OpenFor(name, tenant string, isolated bool) (*Lane, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l, limit := r.lanes[name], r.config.Settings.Get().MaxLanes
	switch {
	case l != nil && isolated && !l.Record().Isolated:
		return nil, fault.New(fault.Conflict, "lane %q is open already, and shares the profile's cookies", l.CallerName()).Next("close it first, or choose another name")
	case l != nil:
		return l, nil
	case strings.TrimSpace(name) == "" || utf8.RuneCountInString(name) > maxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return nil, fault.New(fault.InvalidArgument, "a lane's name must be one line of up to %d characters", maxName).Next("name it after its task")
	case len(r.lanes) >= limit:
		return nil, fault.New(fault.Busy, "the node has %d lanes, which is its limit", limit).Next("close one with browser_lane, or raise max-lanes")
	}
	l = startLane(r, &Record{Name: name, Isolated: isolated || r.expired[name], Tenant: tenant, Used: time.Now()})
	r.lanes[name] = l
	l.actor.Tell(func(s *state) { s.change(func(*Record) {}) })
	l.publish(events.TypeOpened, "", "")
	return l, nil
}

// holder finds the lane that a tab belongs to, or failing that one that has borrowed it.
func (r *Registry) holder(targetID string) (holder *Lane, tie Tab) {
	for _, l := range r.All() {
		if other, has := l.Record().Tabs[targetID]; has && (holder == nil || tie.Borrowed && !other.Borrowed) {
			holder, tie = l, other
		}
	}
	return holder, tie
}

// Owner names the lane that a tab belongs to, if any.
func (r *Registry) Owner(targetID string) string {
	if l, tie := r.holder(targetID); l != nil && !tie.Borrowed {
		return l.Name
	}
	return ""
}

// Claim implements browser.Owners. A popup joins its opener's lane, and any tab in an isolated lane's context that lane.
func (r *Registry) Claim(info target.Info) (target.Setup, bool) {
	if l, _ := r.holder(info.ID); l != nil {
		return l.Record().setup(info.ID), true
	}
	l, opened := r.holder(info.OpenerID)
	for _, other := range r.All() {
		if record := other.Record(); l == nil && record.Isolated && record.ContextID != "" && record.ContextID == info.ContextID {
			l, opened = other, Tab{Opened: true}
		}
	}
	if l == nil || !info.IsPage() {
		return target.Setup{}, false
	}
	// What a person opens from a tab that is theirs is theirs too.
	tie := Tab{Opened: opened.Opened, Shown: opened.Shown}
	l.actor.Tell(func(s *state) { s.change(func(r *Record) { r.Tabs[info.ID] = tie }) })
	return l.Record().setup(info.ID), true
}

// Closed implements browser.Owners.
func (r *Registry) Closed(targetID string) {
	for _, l := range r.All() {
		l.actor.Tell(func(s *state) {
			if _, has := l.Record().Tabs[targetID]; has {
				s.change(func(r *Record) { delete(r.Tabs, targetID) })
			}
		})
	}
}
