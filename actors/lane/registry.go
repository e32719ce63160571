package lane

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/singleflight"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/seal"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	// Default is the lane of a caller that has none of its own.
	Default = "default"
	maxName = 200
	keyFile = "state.key"
)

// Config describes a registry.
type Config struct {
	Log      *buffers.Log
	State    *buffers.State
	Settings *settings.Store
	// Heartbeat is passed on to the browser.
	Heartbeat time.Duration
	// EvictAfter is how long a lane must be idle before a full node takes its tabs. Zero means 2 minutes.
	EvictAfter time.Duration
}

// Registry holds a node's lanes, and the browser that they share.
type Registry struct {
	Browser *browser.Browser
	config  Config
	journal *journal
	lastSeq func(context.Context) uint64 // Of the log.

	makingRoom     gate // Passed by one lane at a time that needs a place in a node which may be full.
	tenantContexts singleflight.Group

	mu           sync.Mutex
	lanes        map[string]*Lane
	arriving     map[*Lane]bool          // Lanes that have a place, and may not have their tab yet.
	creating     map[*Lane]chan struct{} // Lanes that have asked Chrome for a tab. Each is closed once the tab is the lane's.
	claims       map[string]*Lane        // Tabs that are about to be a lane's own.
	expired      map[string]time.Time    // When each isolated lane went idle.
	leftovers    []*Record               // Of lanes that closed while their tabs were out of reach.
	checkpointed time.Time
}

func newRegistry(config Config, log eventWriter, state stateWriter) *Registry {
	config.EvictAfter = cmp.Or(config.EvictAfter, defaultEvictAfter)
	current := config.Settings.Get()
	j := &journal{log: log, state: state, snapshotEvery: min(maxUnsaved, current.RetainPerSubject)}
	j.key, j.keyErr = seal.Open(current.InHome(keyFile))
	if j.keyErr != nil {
		slog.Warn("the key for the lanes' secrets cannot be used, so no lane can have request rules", "error", j.keyErr)
	}
	return &Registry{
		config:       config,
		journal:      j,
		makingRoom:   newGate(),
		lanes:        map[string]*Lane{},
		arriving:     map[*Lane]bool{},
		creating:     map[*Lane]chan struct{}{},
		claims:       map[string]*Lane{},
		expired:      map[string]time.Time{},
		checkpointed: time.Now(),
	}
}

// Start rebuilds the lanes from the store. If their tabs may have outlived the
// last node, it starts to reconnect, so that the recording goes on.
func Start(ctx context.Context, config Config) (*Registry, error) {
	r := newRegistry(config, config.Log, config.State)
	r.lastSeq = func(ctx context.Context) uint64 { return config.Log.Health(ctx).LastSeq }
	refs, err := openRefs(ctx, config.State)
	if err != nil {
		return nil, err
	}
	if err := r.restore(ctx); err != nil {
		return nil, err
	}
	r.Browser = browser.Start(browser.Config{
		Env:       target.Env{Log: config.Log, Settings: config.Settings, NextRef: refs.next, Grants: &emulation.Grants{}, Visited: r.visited},
		Owners:    r,
		Heartbeat: config.Heartbeat,
	})
	hadTabs := len(r.leftovers) > 0 || slices.ContainsFunc(r.All(), func(l *Lane) bool { return len(l.Record().Tabs) > 0 })
	if hadTabs && !config.Settings.Get().Launches() {
		r.Browser.Resume()
	}
	return r, nil
}

// restore starts the stored lanes, and leaves the store so that no event has to be replayed twice.
func (r *Registry) restore(ctx context.Context) error {
	expired, err := buffers.Records[string](ctx, r.config.State, expiredTable)
	if err != nil {
		return err
	}
	for _, name := range expired {
		r.expired[name] = time.Now()
	}
	if r.leftovers, err = buffers.Records[*Record](ctx, r.config.State, leftoverTable); err != nil {
		return err
	}
	replayed, err := r.rebuild(ctx)
	if err != nil {
		return err
	}
	r.journal.lastNumber.Store(replayed.lastNumber)
	for _, closed := range replayed.closed {
		r.forget(closed.record, closed.reason)
	}
	for name, record := range replayed.open {
		if replayed.changed[name] {
			r.journal.save(record, record.RoutesMade > 0)
		}
		r.lanes[name] = startLane(r, record)
	}
	// The log may end before the old checkpoint, as after a power cut.
	r.journal.state.Put(checkpointTable, checkpointKey, r.config.Log.Origin().LastSeq, 0)
	return nil
}

// Stop ends the actors. The lanes stay in the store, and their tabs in an attached Chrome.
func (r *Registry) Stop(ctx context.Context) {
	r.Browser.Close()
	r.journal.await(ctx)
	r.checkpoint(ctx)
	for _, l := range r.All() {
		l.actor.Stop()
		<-l.actor.Done()
	}
	r.journal.flush(ctx)
}

// Tidy does what no call prompts, and is to be called about once a second. It saves
// snapshots, and closes idle lanes and the tabs that earlier ones left.
func (r *Registry) Tidy(ctx context.Context) {
	r.mu.Lock()
	due := time.Since(r.checkpointed) >= checkpointEvery
	if due {
		r.checkpointed = time.Now()
		maps.DeleteFunc(r.expired, func(_ string, at time.Time) bool { return time.Since(at) > expiredLifetime })
	}
	r.mu.Unlock()
	if due {
		r.checkpoint(ctx)
	} else {
		r.saveSnapshots(ctx)
	}
	r.closeLeftovers(ctx)
	r.closeIdle(ctx)
}

// All lists the lanes by name.
func (r *Registry) All() []*Lane {
	r.mu.Lock()
	lanes := slices.Collect(maps.Values(r.lanes))
	r.mu.Unlock()
	slices.SortFunc(lanes, func(a, b *Lane) int { return strings.Compare(a.Name, b.Name) })
	return lanes
}

// Statuses describes the lanes by name. It leaves out one that closes meanwhile.
func (r *Registry) Statuses(ctx context.Context) []Status {
	statuses := []Status{}
	for _, l := range r.All() {
		if status, err := l.Status(ctx); err == nil {
			statuses = append(statuses, status)
		}
	}
	return statuses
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
	l := r.Find(name)
	if l == nil {
		if err := checkName(name); err != nil {
			return nil, err
		}
		if err := r.checkRoom(); err != nil {
			return nil, err
		}
		l = r.add(name, tenant, isolated)
	}
	if isolated && !l.Record().Isolated {
		return nil, fault.New(fault.Conflict, "lane %q is open already, and shares the profile's cookies", l.CallerName()).
			Next("close it first, or choose another name")
	}
	return l, nil
}

func checkName(name string) error {
	oneLine := utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
	if !oneLine || strings.TrimSpace(name) == "" || utf8.RuneCountInString(name) > maxName {
		return fault.New(fault.InvalidArgument, "a lane's name must be one line of up to %d characters", maxName).Next("name it after its task")
	}
	return nil
}

// add opens a lane, unless another call just has.
func (r *Registry) add(name, tenant string, isolated bool) *Lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.lanes[name]; l != nil {
		return l
	}
	_, wasIsolated := r.expired[name]
	opened := change{Type: events.TypeOpened, Lane: events.Lane{Tenant: tenant}}
	r.journal.stamp(&opened, &Record{Name: name, Isolated: isolated || wasIsolated})
	l := startLane(r, apply(nil, opened))
	l.actor.Tell(func(s *state) {
		// No later event can stand in for this one, so it is in a snapshot at once.
		s.snapshot()
		r.journal.append(opened)
	})
	r.lanes[name] = l
	return l
}
