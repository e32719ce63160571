package farm

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
)

const (
	// queueLimit is how long a new lane waits for room in a full farm.
	queueLimit = 10 * time.Second
	// settleTime lets a worker's hello catch up with a call, before a lane that it does not list counts as closed.
	settleTime = 4 * beat
	// maxTabs bounds the tabs whose node is remembered.
	maxTabs = 100_000

	placementTable = "placement"
	orphanTable    = "orphan"
)

// worker is a node that takes lanes. Its peer is nil for the hub itself.
type worker struct {
	name     string
	peer     *peer
	hello    hello
	lanes    map[string]*placement
	orphans  map[string]bool // Lanes that were given up while it was lost, and that it must close.
	fencing  bool
	ownLanes int                  // Those that were opened on it directly.
	closed   map[string]time.Time // Lanes that a hello still on its way may list.
}

func (w *worker) lost() bool { return w.peer != nil && w.peer.lost() }

func (w *worker) known() bool { return w.hello.Lease.Boot != "" }

// placement says where a lane is. It is a stored format.
type placement struct {
	Lane     string   `json:"lane"`
	Node     string   `json:"node"`
	Tenant   string   `json:"tenant,omitempty"`
	Isolated bool     `json:"isolated,omitempty"`
	Labels   []string `json:"labels,omitempty"`
	TargetID string   `json:"targetId,omitempty"` // As last heard.
	URL      string   `json:"url,omitempty"`

	calls int
	used  time.Time
}

// table is the hub's index of workers and lanes. The workers' own state is the truth.
type table struct {
	state  *buffers.State
	roster *roster.Roster
	inbox  *inbox

	mu      sync.Mutex
	workers map[string]*worker
	lanes   map[string]*placement
	tabs    map[string]string // The node of each tab.
	changed chan struct{}     // Closed when there may be room.
}

func openTable(ctx context.Context, state *buffers.State, members *roster.Roster, in *inbox) (*table, error) {
	t := &table{state: state, roster: members, inbox: in, workers: map[string]*worker{}, lanes: map[string]*placement{}, tabs: map[string]string{}, changed: make(chan struct{})}
	placed, err := buffers.Records[*placement](ctx, state, placementTable)
	if err != nil {
		return nil, err
	}
	orphans, err := buffers.Records[placement](ctx, state, orphanTable)
	for name, member := range members.All() {
		if member.Role == roster.Worker {
			t.worker(name)
		}
	}
	for _, p := range placed {
		t.lanes[p.Lane], t.worker(p.Node).lanes[p.Lane], t.tabs[p.TargetID] = p, p, p.Node
	}
	for _, p := range orphans {
		t.worker(p.Node).orphans[p.Lane] = true
	}
	return t, err
}

// worker finds or adds a worker. The caller holds the lock.
func (t *table) worker(name string) *worker {
	if t.workers[name] == nil {
		t.workers[name] = &worker{name: name, peer: newPeer(name, "cdp.node."+name+".", t.inbox), lanes: map[string]*placement{}, orphans: map[string]bool{}, closed: map[string]time.Time{}}
	}
	return t.workers[name]
}

func (t *table) announce() {
	close(t.changed)
	t.changed = make(chan struct{})
}

// heard takes a worker's hello, and returns the orphans to close there, unless that is under way.
func (t *table) heard(name string, said hello, local bool) (w *worker, orphans []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w = t.worker(name)
	if local && w.peer != nil {
		w.peer = nil
	} else if !local {
		w.peer.heard(said.Lease)
	}
	w.hello = said
	listed := map[string]bool{}
	maps.DeleteFunc(w.closed, func(_ string, at time.Time) bool { return time.Since(at) > settleTime })
	w.ownLanes = 0
	for _, status := range said.Status.Lanes {
		if p := w.lanes[status.Name]; p != nil {
			listed[p.Lane] = true
			t.noteLane(p, status)
		} else if w.closed[status.Name].IsZero() {
			w.ownLanes++
		}
	}
	for _, p := range w.lanes {
		if !listed[p.Lane] && p.calls == 0 && time.Since(p.used) > settleTime {
			t.remove(p)
		}
	}
	t.announce()
	if !w.fencing {
		for name := range w.orphans {
			orphans, w.fencing = append(orphans, name), true
		}
	}
	return w, orphans
}

func (t *table) noteLane(p *placement, status lane.Status) {
	for _, id := range status.Tabs {
		t.noteTab(id, p.Node)
	}
	if status.TargetID != "" && (p.TargetID != status.TargetID || p.URL != status.URL) {
		p.TargetID, p.URL = status.TargetID, status.URL
		t.state.Put(placementTable, p.Lane, p, 0)
	}
}

func (t *table) noteTab(id, node string) {
	if len(t.tabs) >= maxTabs {
		clear(t.tabs)
	}
	t.tabs[id] = node
}

// fenced says which of a worker's orphans are closed now.
func (t *table) fenced(w *worker, closed []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range closed {
		delete(w.orphans, name)
		t.state.Delete(orphanTable, w.name+" "+name)
	}
	w.fencing = false
	t.announce()
}

func (t *table) remove(p *placement) {
	if t.lanes[p.Lane] == p {
		delete(t.lanes, p.Lane)
		delete(t.workers[p.Node].lanes, p.Lane)
		t.workers[p.Node].closed[p.Lane] = time.Now()
		t.state.Delete(placementTable, p.Lane)
		t.announce()
	}
}

// giveUp takes a lane from a lost worker, which gets no new lane until it has closed this one.
func (t *table) giveUp(p *placement) {
	t.workers[p.Node].orphans[p.Lane] = true
	t.state.Put(orphanTable, p.Node+" "+p.Lane, placement{Lane: p.Lane, Node: p.Node}, 0)
	t.remove(p)
}

// seat is a call's hold on a lane's placement.
type seat struct {
	placement // As it was when taken.
	worker    *worker
	held      *placement
	lost      *placement // What the lane had on a lost worker, if it was reopened for this call.
}

// take finds or makes a lane's placement. A lane on a lost worker is placed
// anew only if reopen is set. The caller must leave the seat.
func (t *table) take(ctx context.Context, want placement, reopen bool) (*seat, error) {
	for limit := time.After(queueLimit); ; {
		t.mu.Lock()
		s, isNew, err := t.tryTake(want, reopen)
		changed := t.changed
		t.mu.Unlock()
		if isNew {
			t.state.Flush(ctx) // A restarted hub must know of it before it acts.
		}
		if !fault.Is(err, fault.Busy) {
			return s, err
		}
		select {
		case <-changed:
		case <-limit:
			return nil, err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (t *table) tryTake(want placement, reopen bool) (s *seat, isNew bool, err error) {
	s = &seat{held: t.lanes[want.Lane]}
	if p := s.held; p != nil && reopen && t.workers[p.Node].lost() {
		s.lost, s.held = p, nil
		if want.Isolated = want.Isolated || p.Isolated; want.Labels == nil {
			want.Labels = p.Labels
		}
	}
	if isNew = s.held == nil; isNew {
		chosen, err := t.choose(want)
		if err != nil {
			return nil, false, err
		}
		if s.lost != nil {
			t.giveUp(s.lost)
		}
		want.Node, s.held = chosen.name, &want
		t.lanes[want.Lane], chosen.lanes[want.Lane] = s.held, s.held
		t.state.Put(placementTable, want.Lane, s.held, 0)
	}
	s.held.calls++
	s.placement, s.worker = *s.held, t.workers[s.held.Node]
	return s, isNew, nil
}

// choose picks the least loaded worker that has the labels and has room.
func (t *table) choose(want placement) (best *worker, err error) {
	if want.Node != "" {
		return t.workers[want.Node], nil
	}
	members, suitable, awaited := t.roster.All(), 0, false
	for _, w := range t.workers {
		member, invited := members[w.name]
		if w.lost() || !invited && w.peer != nil {
			continue
		}
		if awaited = awaited || !w.known(); !w.known() || !hasAll(w.hello.Status.Labels, want.Labels) {
			continue
		}
		suitable++
		if load := w.load(); !member.Draining && len(w.orphans) == 0 && load < w.hello.MaxLanes && (best == nil || load < best.load() || load == best.load() && w.name < best.name) {
			best = w
		}
	}
	switch {
	case best != nil:
		return best, nil
	case suitable == 0 && len(want.Labels) > 0 && !awaited:
		return nil, fault.New(fault.NotFound, "no worker that is up has the labels %q", want.Labels).Next("cdp-node status lists the workers and their labels")
	case suitable == 0:
		return nil, fault.New(fault.Busy, "the farm has no worker that is up").Next("start one with cdp-node serve --join; cdp-node status lists them")
	}
	return nil, fault.New(fault.Busy, "every suitable worker is full or draining").Next("close a lane with browser_lane, add a worker, or try again later")
}

// load counts the farm's lanes on a worker, and those opened on it directly.
func (w *worker) load() int { return len(w.lanes) + w.ownLanes }

func hasAll(labels, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(label string) bool { return !slices.Contains(labels, label) })
}

// leave ends a call's hold. closed says that the lane is no more; tab is one that the result named.
func (t *table) leave(s *seat, tab string, isCurrent, closed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := s.held
	p.calls, p.used = p.calls-1, time.Now()
	if tab != "" {
		t.noteTab(tab, p.Node)
	}
	switch {
	case t.lanes[p.Lane] != p:
	case closed && s.worker.lost():
		t.giveUp(p)
	case closed:
		t.remove(p)
	case isCurrent && tab != "" && tab != p.TargetID:
		p.TargetID = tab
		t.state.Put(placementTable, p.Lane, p, 0)
	}
}

// nodeOf names the node that has a tab, and the one that has a lane. Either may be unknown.
func (t *table) nodeOf(targetID, laneName string) (ofTab, ofLane string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.lanes[laneName]; p != nil {
		ofLane = p.Node
	}
	if targetID != "" {
		ofTab = t.tabs[targetID]
	}
	return ofTab, ofLane
}

// The health of a node.
const (
	Up       = "up"
	Draining = "draining"
	Lost     = "lost"
	Invited  = "invited" // It has not been heard since the hub started.
)

// statuses describes the workers, with the lanes that the hub has placed on each.
func (t *table) statuses() (all []toolgw.NodeStatus) {
	t.mu.Lock()
	defer t.mu.Unlock()
	members := t.roster.All()
	for _, w := range t.workers {
		member, invited := members[w.name]
		if !invited && w.peer != nil && len(w.lanes) == 0 {
			continue
		}
		status := w.hello.Status
		status.Name, status.Role, status.MaxLanes, status.Health = w.name, roster.Worker, w.hello.MaxLanes, Up
		switch {
		case !w.known() && len(w.lanes) == 0:
			status.Health = Invited
		case w.lost() || !w.known():
			status.Health = Lost
		case member.Draining:
			status.Health = Draining
		}
		heard := status.Lanes
		status.Lanes = []lane.Status{}
		for _, p := range w.lanes {
			described := lane.Status{Name: p.Lane, Isolated: p.Isolated, TargetID: p.TargetID, URL: p.URL}
			if i := slices.IndexFunc(heard, func(l lane.Status) bool { return l.Name == p.Lane }); i >= 0 {
				described = heard[i]
			}
			status.Lanes = append(status.Lanes, described)
		}
		slices.SortFunc(status.Lanes, func(a, b lane.Status) int { return strings.Compare(a.Name, b.Name) })
		all = append(all, status)
	}
	slices.SortFunc(all, func(a, b toolgw.NodeStatus) int { return strings.Compare(a.Name, b.Name) })
	return all
}
