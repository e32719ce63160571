package soak_test

import (
	"bufio"
	crand "crypto/rand"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/events"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// The run ends once it has reached all of these. With the defaults, each kind of fault happens once.
var (
	seed         = flag.Uint64("seed", 1, "decides the order of the faults, and their victims")
	duration     = flag.Duration("for", 0, "the least time to run")
	minFaults    = flag.Int64("faults", 12, "the least number of faults")
	minCycles    = flag.Int64("cycles", 0, "the least number of lanes to open and close")
	minEvents    = flag.Int64("events", 0, "the least number of events to store")
	longestStall = flag.Duration("stall", time.Second, "the longest that the link stalls")
)

const workers = 2 // Of each node.

func TestMain(m *testing.M) { rig.Main(m) }

// subject is a node under test, with its home on a file system of its own.
type subject struct {
	*rig.Program
	t             *testing.T
	name          string
	mark, profile string // What tells its processes, and its Chrome's.
	shop          *shop
	tally         *tally
	chrome        *rig.Chrome // With relay, if it attaches.
	relay         *rig.Relay
	faulty        atomic.Bool
	whole         atomic.Int64

	life    sync.RWMutex // Held while it is down.
	current *wire.Client

	mu       sync.Mutex
	shown    map[uint64]uint32 // By cursor, a checksum of each console line that a reader got.
	outcomes map[string]int
}

func newSubject(t *testing.T, name string, s *shop, all *tally) *subject {
	n := &subject{t: t, name: name, mark: "SOAK=" + crand.Text(), shop: s, tally: all, shown: map[uint64]uint32{}, outcomes: map[string]int{}}
	where := ""
	if name == "attached" {
		n.chrome = rig.StartChrome(t, 0)
		n.relay, n.profile = rig.StartRelay(t, "127.0.0.1:0", n.chrome.Port), n.chrome.Profile
		where = "CDP_NODE_CDP_URL=http://" + n.relay.Address
	} else {
		n.profile = rig.Dir(t)
		where = "CDP_NODE_USER_DATA_DIR=" + n.profile
	}
	n.Program = rig.NewProgram(t, where, n.mark)
	rig.Check(t, syscall.Mount("tmpfs", n.Home, "tmpfs", 0, "size="+diskSize))
	t.Cleanup(func() {
		if n.Run("stop"); t.Failed() {
			log, _ := os.ReadFile(filepath.Join(n.Home, "node.log"))
			t.Logf("%s logged: %.6000s", name, log)
		}
		_ = syscall.Unmount(n.Home, syscall.MNT_DETACH)
	})
	n.current = n.Lane("").Client
	return n
}

func (n *subject) client() *wire.Client {
	n.life.RLock()
	defer n.life.RUnlock()
	return n.current
}

// restart kills the node, checks that all that it started ends, and starts another.
func (n *subject) restart(meanwhile func()) {
	n.life.Lock()
	defer n.life.Unlock()
	n.Kill()
	meanwhile()
	n.awaitNoProcess()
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
		if left = rig.Processes(n.mark); n.chrome == nil {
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
	n.await("it works "+when, func() bool { return n.whole.Load() > before+workers })
}

func (n *subject) disturbed() bool { return n.faulty.Load() }

func (n *subject) count(code string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.outcomes[code]++
}

func (n *subject) show(seq uint64, text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	sum := crc32.ChecksumIEEE([]byte(text))
	if before, known := n.shown[seq]; known && before != sum {
		n.t.Errorf("%s: cursor %d meant another event before %q", n.name, seq, text)
	}
	n.shown[seq] = sum
}

// follow is a subscriber that resumes from its cursor whenever its node has gone.
func (n *subject) follow(done *atomic.Bool) {
	for after := (events.Cursor{{}}); !done.Load(); time.Sleep(100 * time.Millisecond) {
		feed, err := events.Follow(n.t.Context(), n.client().Conn, events.Options{Filter: events.Filter{Kinds: []events.Kind{events.KindConsole}}, After: after, NoFollow: true})
		if err != nil {
			if strings.Contains(err.Error(), "another store") {
				n.t.Errorf("%s: %v", n.name, err)
				return
			}
			continue
		}
		for entry, err := range feed.All(n.t.Context()) {
			if err == nil {
				n.show(entry.Seq, entry.Data.(*events.Console).Text)
			}
		}
		after = feed.Cursor()
	}
}

// audit checks that every line that was shown is still under its cursor, and counts the events.
func (n *subject) audit() (stored int) {
	cmd := n.Command("export", "jsonl")
	output, err := cmd.StdoutPipe()
	rig.Check(n.t, err)
	rig.Check(n.t, cmd.Start())
	missing := maps.Clone(n.shown)
	for lines := bufio.NewScanner(output); lines.Scan(); stored++ {
		event := gjson.ParseBytes(lines.Bytes())
		if seq := event.Get("seq").Uint(); missing[seq] == crc32.ChecksumIEEE([]byte(event.Get("data.text").Str)) {
			delete(missing, seq)
		}
	}
	rig.Check(n.t, cmd.Wait())
	if len(missing) > 0 || len(n.shown) == 0 {
		n.t.Errorf("%s: of %d events that were shown, these are gone: %.300s", n.name, len(n.shown), fmt.Sprint(slices.Sorted(maps.Keys(missing))))
	}
	return stored
}

var gauges = []string{"process_resident_memory_bytes", "go_memstats_heap_inuse_bytes", "go_goroutines", "process_open_fds"}

// sample leaves out the idle API workers that nats-server keeps, one for each core up to 16, whenever its store is opened again.
func (n *subject) sample(reopened int) (values []float64) {
	text := rig.Body(n.t, rig.Get(n.t, n.Address(), "/metrics"))
	for _, name := range gauges {
		value, _ := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindSubmatch(text)[1]), 64)
		if name == "go_goroutines" {
			value -= float64(reopened * min(runtime.GOMAXPROCS(0), 16))
		}
		values = append(values, value)
	}
	return values
}

// checkFlat compares the medians of the run's second and last quarters.
func checkFlat(t *testing.T, samples [][]float64) {
	quarter := len(samples) / 4
	for i, name := range gauges {
		var medians []float64
		for part := range slices.Chunk(samples[len(samples)%4:], quarter) {
			slices.SortFunc(part, func(a, b []float64) int { return int(a[i] - b[i]) })
			medians = append(medians, part[quarter/2][i])
		}
		if t.Logf("%s by quarter: %.0f", name, medians); medians[3] > 1.2*medians[1]+5 {
			t.Errorf("%s grows", name)
		}
	}
}

func TestFaults(t *testing.T) {
	if !rig.InNamespace(t, "--mount") {
		return
	}
	all, site, began := &tally{}, openShop(t), time.Now()
	subjects := []*subject{newSubject(t, "attached", site, all), newSubject(t, "launching", site, all)}
	var done atomic.Bool
	var work sync.WaitGroup
	finish := func() { done.Store(true); work.Wait() }
	defer finish()
	for i, n := range subjects {
		work.Go(func() { n.follow(&done) })
		for worker := range workers {
			work.Go(func() {
				for random := rand.New(rand.NewPCG(*seed, uint64(1+workers*i+worker))); !done.Load() && !t.Failed(); {
					if n.cycle(random) {
						n.whole.Add(1)
					} else {
						time.Sleep(50 * time.Millisecond) // As an agent would think it over.
					}
				}
			})
		}
	}

	for _, n := range subjects {
		n.awaitWork("at the start")
	}

	var samples [][]float64
	reopened := 0
	injected, faults := map[string]int{}, int64(0)
	stored := func() int64 {
		return subjects[0].status().Get("store.lastSeq").Int() + subjects[1].status().Get("store.lastSeq").Int()
	}
	for random := rand.New(rand.NewPCG(*seed, 0)); !t.Failed() && (faults < *minFaults || time.Since(began) < *duration || all.cycles.Load() < *minCycles || stored() < *minEvents); {
		for _, pick := range random.Perm(len(ofAttached) + len(ofLaunching)) {
			n, fault := subjects[pick/len(ofAttached)], slices.Concat(ofAttached, ofLaunching)[pick]
			time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond) // To land anywhere in the work.
			n.faulty.Store(true)
			fault.inject(n, random)
			n.awaitWork("again after: " + fault.name)
			n.faulty.Store(false)
			injected[fault.name]++
			faults++
			if n == subjects[0] && fault.name == "fill the disk" {
				reopened++
			}
			samples = append(samples, subjects[0].sample(reopened))
		}
	}
	finish()

	t.Logf("seed %d, %v: %d lanes, %d calls, %d faults: %v", *seed, time.Since(began).Round(time.Second), all.cycles.Load(), all.calls.Load(), faults, injected)
	for _, n := range subjects {
		t.Logf("%s: %d events, %d of them shown; %d whole cycles; outcomes %v", n.name, n.audit(), len(n.shown), n.whole.Load(), n.outcomes)
		n.status().Want("lanes", []any{})
		if n.chrome != nil {
			rig.Eventually(t, "the lanes' tabs have closed", func() bool { return !strings.Contains(n.chrome.Pages().Raw, site.URL) })
		}
		n.Run("stop")
		n.awaitNoProcess()
	}
	if *duration > 0 {
		checkFlat(t, samples)
	}
}
