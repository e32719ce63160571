package farm

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
)

type noStore struct{}

func (noStore) Put(string, string, any, time.Duration) {}
func (noStore) Delete(string, string)                  {}
func (noStore) Flush(context.Context) error            { return nil }

type members map[string]roster.Member

func (m members) All() map[string]roster.Member { return m }

// paperFarm is placements whose workers are only their hellos.
type paperFarm struct {
	*placements
	t       *testing.T
	members members
}

func newPaperFarm(t *testing.T) paperFarm {
	all := members{}
	return paperFarm{newPlacements(noStore{}, all, nil), t, all}
}

func (f paperFarm) hello(name string, maxLanes int, labels ...string) (orphans []string) {
	f.members[name] = roster.Member{Role: roster.Worker}
	_, orphans = f.heard(name, hello{Lease: lease{Boot: "b"}, MaxLanes: maxLanes, Status: toolgw.NodeStatus{Labels: labels}})
	return orphans
}

// place makes a call that leaves a lane with a tab, and checks its node, or else its failure's code.
func (f paperFarm) place(lane placement, reopen bool, want string) *placedCall {
	f.t.Helper()
	placed, err := f.take(f.t.Context(), lane, reopen)
	if err != nil {
		if string(fault.From(err).Code) != want {
			f.t.Errorf("lane %s got %v, want %s", lane.Lane, err, want)
		}
		return nil
	}
	f.release(placed, outcome{tab: "tab-" + lane.Lane, isCurrent: true})
	if placed.Node != want {
		f.t.Errorf("lane %s is on %s, want %s", lane.Lane, placed.Node, want)
	}
	return placed
}

func TestPlacementHeedsLabelsLoadAndDraining(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newPaperFarm(t)
		f.hello("a", 9, "eu")
		f.hello("b", 9, "eu", "gpu")
		f.place(placement{Lane: "1"}, false, "a")
		f.place(placement{Lane: "2"}, false, "b")
		f.place(placement{Lane: "3", Labels: []string{"gpu", "eu"}}, false, "b")
		f.place(placement{Lane: "2"}, true, "b")
		f.place(placement{Lane: "4", Labels: []string{"mars"}}, false, "not_found")
		f.members["a"] = roster.Member{Role: roster.Worker, Draining: true}
		f.place(placement{Lane: "4"}, false, "b")
		f.place(placement{Lane: "1"}, false, "a")
		if node := f.nodeOfTab("tab-3"); node != "b" {
			t.Errorf("the tab is on %q", node)
		}
	})
}

func TestNewLaneWaitsForRoomAndThenIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newPaperFarm(t)
		f.hello("a", 1)
		f.place(placement{Lane: "1"}, false, "a")
		time.AfterFunc(time.Second, func() {
			closing, _ := f.take(t.Context(), placement{Lane: "1"}, false)
			f.release(closing, outcome{closed: true})
		})
		began := time.Now()
		f.place(placement{Lane: "2"}, false, "a")
		f.place(placement{Lane: "3"}, false, "busy")
		if waited := time.Since(began); waited != time.Second+queueLimit {
			t.Errorf("the two waited %v", waited)
		}
	})
}

func TestLostWorkersLaneMovesOnlyWhenReopened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newPaperFarm(t)
		f.hello("a", 9, "eu")
		f.place(placement{Lane: "1", Isolated: true, Labels: []string{"eu"}}, false, "a")
		time.Sleep(lostAfter + time.Second)
		f.hello("b", 9)
		f.hello("c", 9, "eu")
		f.place(placement{Lane: "1"}, false, "a")
		moved := f.place(placement{Lane: "1"}, true, "c")
		if !moved.Isolated || moved.lost == nil || moved.lost.TargetID != "tab-1" {
			t.Errorf("the lane came as %+v, having lost %+v", moved.placement, moved.lost)
		}

		// The worker that is back gets no lane until it has closed the one that moved.
		orphans := f.hello("a", 9, "eu")
		f.place(placement{Lane: "2", Labels: []string{"eu"}}, false, "c")
		if !slices.Equal(orphans, []string{"1"}) {
			t.Fatalf("it is to close %v", orphans)
		}
		f.orphansClosed(f.workers["a"], orphans)
		f.place(placement{Lane: "3", Labels: []string{"eu"}}, false, "a")
	})
}
