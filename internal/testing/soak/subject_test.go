package soak_test

import (
	crand "crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cdp-node/cdp-node/internal/fault"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// perSubject is low, so that a flood reaches it. It is well over a lane's burst.
const perSubject = 2000

// subject is a node under test, with its home on a file system of its own.
type subject struct {
	*rig.Program
	t             *testing.T
	run           *run
	name          string
	faults        []injection
	disk          disk
	mark, profile string      // What tells its processes, and its Chrome's.
	chrome        *rig.Chrome // With relay, if it attaches.
	relay         *rig.Relay
	faulty        atomic.Bool
	resting       atomic.Int32 // While above zero, its lanes begin no cycle.
	whole         atomic.Int64 // The cycles in which all went well.

	subscriber, tailer follower

	// These belong to the goroutine that injects the faults.
	injected map[string]int
	samples  [][]float64
	reopened int // How often the store was opened again after a full disk.
	damages  int // How often a block was damaged.
	damaged  int // The lines that were shown, and then lost to damage.

	life    sync.RWMutex // Held while it is down.
	current *wire.Client

	mu       sync.Mutex
	shown    map[uint64]shownLine // By cursor, each console line that a reader got.
	bursts   []loggedBurst        // Those that the followers have yet to account for.
	outcomes map[string]int
	closed   map[string]bool // The lanes that have been closed.
}

// newAttached makes the node that lives through the whole run, so that a leak shows.
func newAttached(t *testing.T, r *run) *subject {
	n := &subject{t: t, run: r, name: "attached", faults: ofAttached, chrome: rig.StartChrome(t, 0)}
	n.profile = n.chrome.Profile
	n.relay = rig.StartRelay(t, "127.0.0.1:0", n.chrome.Port)
	n.start(mountMemory, "CDP_NODE_CDP_URL=http://"+n.relay.Address)
	return n
}

func newLaunching(t *testing.T, r *run) *subject {
	n := &subject{t: t, run: r, name: "launching", faults: ofLaunching, profile: rig.Dir(t)}
	mount := mountMemory
	if *onDevice {
		mount = mountDevice
	}
	n.start(mount, "CDP_NODE_USER_DATA_DIR="+n.profile)
	return n
}

func (n *subject) start(mount func(t *testing.T, home string) disk, whichChrome string) {
	n.mark = "SOAK=" + crand.Text()
	n.injected = map[string]int{}
	n.shown = map[uint64]shownLine{}
	n.closed = map[string]bool{}
	n.outcomes = map[string]int{}
	n.Program = rig.NewProgram(n.t, whichChrome, n.mark, fmt.Sprint("CDP_NODE_RETAIN_PER_SUBJECT=", perSubject))
	n.disk = mount(n.t, n.Home)
	n.t.Cleanup(func() {
		n.Run("stop")
		if n.t.Failed() {
			log, _ := os.ReadFile(filepath.Join(n.Home, "node.log"))
			n.t.Logf("%s logged: …%s", n.name, log[max(0, len(log)-2000):])
		}
		_ = syscall.Unmount(n.Home, syscall.MNT_DETACH)
	})
	n.current = n.Lane("").Client
}

func (n *subject) client() *wire.Client {
	n.life.RLock()
	defer n.life.RUnlock()
	return n.current
}

func (n *subject) status() rig.Reply {
	status := rig.Parse(n.t, n.client().Control(n.t.Context(), wire.ControlStatus, nil).JSON)
	status.Result = status.Get("nodes.0")
	return status
}

// restart ends the node, checks that all that it started ends too, and starts another.
func (n *subject) restart(end, meanwhile func()) {
	n.life.Lock()
	defer n.life.Unlock()
	end()
	n.awaitNoProcess()
	meanwhile()
	n.current = n.Lane("").Client
}

func (n *subject) awaitNoProcess() {
	var left map[int]string
	defer func() {
		for pid, line := range left {
			n.t.Logf("%s left %d: %.200s", n.name, pid, line)
		}
	}()
	rig.Eventually(n.t, "no process is left", func() bool {
		left = rig.Processes(n.mark)
		if n.chrome == nil {
			maps.Copy(left, rig.Processes(n.profile))
		}
		return len(left) == 0
	})
}

// await gives up at once when the run has failed.
func (n *subject) await(what string, holds func() bool) {
	n.t.Helper()
	rig.Eventually(n.t, n.name+": "+what, func() bool { return holds() || n.t.Failed() })
}

// awaitWork returns once a lane that was opened from now on has done all its work.
func (n *subject) awaitWork(when string) {
	before := n.whole.Load()
	n.await("it works "+when, func() bool { return n.whole.Load() > before+int64(*workers) })
}

// rest spares the short run the lanes' work while a check reads the record. In the long run they work through it.
func (n *subject) rest() (resume func()) {
	if *duration > 0 {
		return func() {}
	}
	n.resting.Add(1)
	return func() { n.resting.Add(-1) }
}

func (n *subject) disturbed() bool { return n.faulty.Load() }

func (n *subject) count(code string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.outcomes[code]++
}

func (n *subject) timeouts() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.outcomes[string(fault.Timeout)]
}
