package farm

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw"
)

func TestLoadCountsOnlyLanesWithTabs(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		table := newPaperFarm(t).placements
		// Each worker has room for two lanes with tabs, and lists every lane that was placed on it.
		hear := func(name string, occupancy toolgw.Occupancy) {
			said := hello{Lease: lease{Boot: "b"}, MaxLanes: 2, Occupancy: occupancy}
			for lane := range table.worker(name).lanes {
				said.Status.Lanes = append(said.Status.Lanes, toolgw.LaneStatus{Name: lane})
			}
			table.heardSelf(name, said)
		}
		place := func(lane, want string) {
			t.Helper()
			placed, err := table.take(t.Context(), placement{Lane: lane}, false)
			if want == "" && fault.Is(err, fault.Busy) {
				return
			}
			if err != nil || placed.Node != want {
				t.Fatalf("lane %s went to %+v, not %q: %v", lane, placed, want, err)
			}
			table.release(placed, outcome{})
		}
		hear("w1", toolgw.Occupancy{})
		hear("w2", toolgw.Occupancy{})

		// A lane counts from its first call, before a hello could show its tab.
		place("a", "w1")
		place("b", "w2")
		hear("w1", toolgw.Occupancy{})
		place("c", "w1")
		place("d", "w2")
		place("e", "")

		// Of those only b has a tab. The lanes without one decide between equal loads.
		hear("w1", toolgw.Occupancy{})
		hear("w2", toolgw.Occupancy{Occupants: []string{"b"}})
		place("e", "w1")
		place("f", "w2")

		// A worker whose idle lane would give way has room, unless that lane has just had a call.
		time.Sleep(2 * settleTime)
		hear("w1", toolgw.Occupancy{Occupants: []string{"e", "opened on the worker"}})
		hear("w2", toolgw.Occupancy{Occupants: []string{"b", "f"}, Evictable: []string{"b", "f"}})
		place("b", "w2")
		place("g", "w2")
		place("h", "")
	})
}
