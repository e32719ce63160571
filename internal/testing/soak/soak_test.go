package soak_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// The run ends once each kind of fault has happened, and it has reached all of these.
var (
	duration  = flag.Duration("for", 0, "the least time to run")
	minFaults = flag.Int64("faults", 0, "the least number of faults")
	minCycles = flag.Int64("cycles", 0, "the least number of lanes to open and close")
	minEvents = flag.Int64("events", 0, "the least number of events to store")
)

var (
	seed         = flag.Uint64("seed", 1, "decides the order of the faults, and their victims")
	only         = flag.String("only", "", "inject only the faults whose names match")
	workers      = flag.Int("lanes", 1, "how many lanes of each node work at once")
	longestStall = flag.Duration("stall", time.Second, "the longest that the link stalls")
	floodWidth   = flag.Int("width", 1000, "the length of a flood's lines")
	onDevice     = flag.Bool("device", false, "cut the power of a real file system, on a loop device; this needs root")
)

func TestMain(m *testing.M) { rig.Main(m) }

// run is what the nodes of a run have in common.
type run struct {
	shop     *shop
	began    time.Time
	subjects []*subject

	faults, cycles, calls atomic.Int64
}

func (r *run) isLongEnough() bool {
	var stored int64
	for _, n := range r.subjects {
		stored += n.status().Get("store.events").Int()
	}
	return r.faults.Load() >= *minFaults && time.Since(r.began) >= *duration && r.cycles.Load() >= *minCycles && stored >= *minEvents
}

func TestFaults(t *testing.T) {
	if !rig.InNamespace(t, "--mount") {
		return
	}
	r := &run{shop: openShop(t), began: time.Now()}
	r.subjects = []*subject{newAttached(t, r), newLaunching(t, r)}
	var nodes sync.WaitGroup
	for i, n := range r.subjects {
		nodes.Go(func() { n.endure(uint64(i)) })
	}
	nodes.Wait()
	if t.Failed() {
		return
	}

	took := time.Since(r.began).Round(time.Second)
	t.Logf("seed %d, %v: %d lanes, %d calls, %d faults", *seed, took, r.cycles.Load(), r.calls.Load(), r.faults.Load())
	for _, n := range r.subjects {
		found := n.checkNothingGone()
		t.Logf("%s: %d events, %d of them shown; %d whole cycles; outcomes %v", n.name, found.events, len(n.shown), n.whole.Load(), n.outcomes)
		t.Logf("%s: faults %v", n.name, n.injected)
		n.status().Want("lanes", []any{})
		if n.chrome != nil {
			rig.Eventually(t, "the lanes' tabs have closed", func() bool { return !strings.Contains(n.chrome.Pages().Raw, r.shop.URL) })
		}
		n.Run("stop")
		n.awaitNoProcess()
	}
	if *duration > 0 {
		checkFlat(t, r.subjects[0].samples)
	}
}

// endure has the node's lanes work, and its readers read, through rounds of all its faults.
func (n *subject) endure(index uint64) {
	newRandom := func(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, index<<8+uint64(stream))) }
	ctx, finish := context.WithCancel(n.t.Context())
	var work sync.WaitGroup
	defer work.Wait()
	defer finish()
	work.Go(func() { n.subscribe(ctx) })
	work.Go(func() { n.tail(ctx) })
	for worker := range *workers {
		work.Go(func() { n.work(ctx, newRandom(1+worker)) })
	}
	n.awaitWork("at the start")

	chosen := regexp.MustCompile(*only)
	faults := slices.DeleteFunc(slices.Clone(n.faults), func(f injection) bool { return !chosen.MatchString(f.name) })
	random := newRandom(0)
	for len(faults) > 0 {
		for _, pick := range random.Perm(len(faults)) {
			if n.t.Failed() {
				return
			}
			n.suffer(faults[pick], random)
		}
		if n.run.isLongEnough() {
			return
		}
	}
}

func (n *subject) suffer(f injection, random *rand.Rand) {
	time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond) // To land anywhere in the work.
	n.t.Logf("%s: %s: %s", time.Now().Format("15:04:05.000"), n.name, f.name)
	n.faulty.Store(true)
	f.inject(n, random)
	n.awaitWork("again after: " + f.name)
	n.faulty.Store(false)
	n.checkFollowers(f.name)
	if n.t.Failed() {
		return
	}
	n.injected[f.name]++
	n.run.faults.Add(1)
	n.samples = append(n.samples, n.sample())
}
