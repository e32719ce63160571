package farm

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
)

const (
	// settleTime lets a worker's hello catch up with a call, before a lane that it does not list counts as closed.
	settleTime = 4 * beat
	// maxTabs bounds the tabs whose node is remembered.
	maxTabs = 100_000

	placementTable = "placement"
	orphanTable    = "orphan"
)

// worker is a node that takes lanes. Its peer is nil for the hub itself.
type worker struct {
	name           string
	peer           *peer
	hello          hello
	lanes          map[string]*placement
	orphans        map[string]bool // Lanes that were given up while it was lost, and that it must close.
	closingOrphans bool
	// occupants are the lanes that count against its max-lanes: those with tabs, also if they were opened on it directly,
	// and those with a call too recent for its hello to tell. The evictable ones would give way to a new lane.
	occupants, evictable map[string]bool
	closed               map[string]time.Time // Lanes that a hello still on its way may list.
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

// placementStore is the part of buffers.State that keeps placements.
type placementStore interface {
	Put(table, key string, record any, lifetime time.Duration)
	Delete(table, key string)
	Flush(context.Context) error
}

// memberList is the part of a roster.Roster that says who may take lanes.
type memberList interface {
	All() map[string]roster.Member
}

// placements is the hub's index of workers and lanes. The workers' own state is the truth.
type placements struct {
	state  placementStore
	roster memberList
	inbox  *inbox

	mu      sync.Mutex
	workers map[string]*worker
	lanes   map[string]*placement
	tabs    map[string]string // The node of each tab.
	changed chan struct{}     // Closed when there may be room.
}

func newPlacements(state placementStore, members memberList, in *inbox) *placements {
	return &placements{
		state:   state,
		roster:  members,
		inbox:   in,
		workers: map[string]*worker{},
		lanes:   map[string]*placement{},
		tabs:    map[string]string{},
		changed: make(chan struct{}),
	}
}

// openPlacements reads what an earlier run of the hub stored.
func openPlacements(ctx context.Context, state *buffers.State, members *roster.Roster, in *inbox) (*placements, error) {
	placed, err := buffers.Records[*placement](ctx, state, placementTable)
	if err != nil {
		return nil, err
	}
	orphans, err := buffers.Records[placement](ctx, state, orphanTable)
	if err != nil {
		return nil, err
	}
	t := newPlacements(state, members, in)
	for name, member := range members.All() {
		if member.Role == roster.Worker {
			t.worker(name)
		}
	}
	for _, p := range placed {
		t.lanes[p.Lane] = p
		t.worker(p.Node).lanes[p.Lane] = p
		t.noteTab(p.TargetID, p.Node)
	}
	for _, p := range orphans {
		t.worker(p.Node).orphans[p.Lane] = true
	}
	return t, nil
}

// worker finds or adds a worker. The caller holds the lock.
func (t *placements) worker(name string) *worker {
	if t.workers[name] == nil {
		t.workers[name] = &worker{
			name:      name,
			peer:      newPeer(name, workerPrefix(name), t.inbox),
			lanes:     map[string]*placement{},
			orphans:   map[string]bool{},
			occupants: map[string]bool{},
			evictable: map[string]bool{},
			closed:    map[string]time.Time{},
		}
	}
	return t.workers[name]
}

func (t *placements) peer(name string) *peer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.worker(name).peer
}

// announce wakes the calls that wait for room.
func (t *placements) announce() {
	close(t.changed)
	t.changed = make(chan struct{})
}

// heard takes a worker's hello, and returns the orphans to close there, unless that is under way.
func (t *placements) heard(name string, said hello) (w *worker, orphans []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w = t.worker(name)
	w.peer.heard(said.Lease)
	t.reconcile(w, said)
	if w.closingOrphans || len(w.orphans) == 0 {
		return w, nil
	}
	w.closingOrphans = true
	return w, slices.Collect(maps.Keys(w.orphans))
}

// heardSelf is heard for the hub's own browser.
func (t *placements) heardSelf(name string, said hello) {
	t.mu.Lock()
	defer t.mu.Unlock()
	w := t.worker(name)
	if w.peer != nil { // Calls read it without the lock, so it is written only once.
		w.peer = nil
	}
	t.reconcile(w, said)
}

// reconcile brings a worker's placements in line with the lanes that it says it has.
func (t *placements) reconcile(w *worker, said hello) {
	w.hello = said
	maps.DeleteFunc(w.closed, func(_ string, at time.Time) bool { return time.Since(at) > settleTime })
	clear(w.occupants)
	clear(w.evictable)
	for _, name := range said.Occupancy.Occupants {
		w.occupants[name] = true
	}
	for _, name := range said.Occupancy.Evictable {
		w.evictable[name] = true
	}
	for name := range w.closed {
		w.vacate(name)
	}
	listed := map[string]bool{}
	for _, status := range said.Status.Lanes {
		if p := w.lanes[status.Name]; p != nil {
			listed[p.Lane] = true
			t.noteLane(p, status)
		}
	}
	for _, p := range w.lanes {
		switch {
		case p.calls > 0 || time.Since(p.used) <= settleTime:
			w.occupy(p.Lane)
		case !listed[p.Lane]:
			t.remove(p)
		}
	}
	t.announce()
}

func (t *placements) noteLane(p *placement, status toolgw.LaneStatus) {
	for _, id := range status.Tabs {
		t.noteTab(id, p.Node)
	}
	if status.TargetID != "" && (p.TargetID != status.TargetID || p.URL != status.URL) {
		p.TargetID = status.TargetID
		p.URL = status.URL
		t.state.Put(placementTable, p.Lane, p, 0)
	}
}

func (t *placements) noteTab(id, node string) {
	if len(t.tabs) >= maxTabs {
		clear(t.tabs)
	}
	t.tabs[id] = node
}

// noteTabs remembers the node of each tab that a panel was shown.
func (t *placements) noteTabs(node string, targets []toolgw.TargetView) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, target := range targets {
		t.noteTab(target.ID, node)
	}
}

// orphansClosed says which of a worker's orphans are closed now.
func (t *placements) orphansClosed(w *worker, closed []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range closed {
		delete(w.orphans, name)
		t.state.Delete(orphanTable, w.name+" "+name)
	}
	w.closingOrphans = false
	t.announce()
}

func (t *placements) remove(p *placement) {
	if t.lanes[p.Lane] == p {
		delete(t.lanes, p.Lane)
		delete(t.workers[p.Node].lanes, p.Lane)
		t.workers[p.Node].vacate(p.Lane)
		t.workers[p.Node].closed[p.Lane] = time.Now()
		t.state.Delete(placementTable, p.Lane)
		t.announce()
	}
}

// giveUp takes a lane from a lost worker, which gets no new lane until it has closed this one.
func (t *placements) giveUp(p *placement) {
	t.workers[p.Node].orphans[p.Lane] = true
	t.state.Put(orphanTable, p.Node+" "+p.Lane, placement{Lane: p.Lane, Node: p.Node}, 0)
	t.remove(p)
}

// nodeOfTab is empty for a tab that the hub has not heard of.
func (t *placements) nodeOfTab(targetID string) string {
	if targetID == "" {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tabs[targetID]
}

// nodeOfLane is empty for a lane that is not placed.
func (t *placements) nodeOfLane(name string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.lanes[name]; p != nil {
		return p.Node
	}
	return ""
}

// The health of a node.
const (
	Up       = "up"
	Draining = "draining"
	Lost     = "lost"
	Invited  = "invited" // It has not been heard since the hub started.
)

// statuses describes the workers, with the lanes that the hub has placed on each.
func (t *placements) statuses() (all []toolgw.NodeStatus) {
	t.mu.Lock()
	defer t.mu.Unlock()
	members := t.roster.All()
	for _, w := range t.workers {
		member, isMember := members[w.name]
		if isMember || w.peer == nil || len(w.lanes) > 0 {
			all = append(all, w.status(member))
		}
	}
	slices.SortFunc(all, func(a, b toolgw.NodeStatus) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func (w *worker) status(member roster.Member) toolgw.NodeStatus {
	status := w.hello.Status
	status.Name = w.name
	status.Role = roster.Worker
	status.MaxLanes = w.hello.MaxLanes
	status.Health = w.health(member)
	status.Load = w.load()
	heard := map[string]toolgw.LaneStatus{}
	for _, lane := range status.Lanes {
		heard[lane.Name] = lane
	}
	status.Lanes = []toolgw.LaneStatus{}
	for _, name := range slices.Sorted(maps.Keys(w.lanes)) {
		described, wasHeard := heard[name]
		if p := w.lanes[name]; !wasHeard {
			described = toolgw.LaneStatus{Name: name, Isolated: p.Isolated, TargetID: p.TargetID, URL: p.URL}
		}
		status.Lanes = append(status.Lanes, described)
	}
	return status
}

func (w *worker) health(member roster.Member) string {
	switch {
	case !w.known() && len(w.lanes) == 0:
		return Invited
	case w.lost() || !w.known():
		return Lost
	case member.Draining:
		return Draining
	}
	return Up
}
