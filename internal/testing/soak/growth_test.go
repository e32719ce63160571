package soak_test

import (
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

var gauges = []string{"process_resident_memory_bytes", "go_memstats_heap_inuse_bytes", "go_goroutines", "process_open_fds"}

// sample leaves out the idle API workers that nats-server keeps, one for each core up to 16, whenever its store is opened again.
func (n *subject) sample() (values []float64) {
	text := rig.Body(n.t, rig.Get(n.t, n.Address(), "/metrics"))
	for _, name := range gauges {
		value, _ := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindSubmatch(text)[1]), 64)
		if name == "go_goroutines" {
			value -= float64(n.reopened * min(runtime.GOMAXPROCS(0), 16))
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
		t.Logf("%s by quarter: %.0f", name, medians)
		if medians[3] > 1.2*medians[1]+5 {
			t.Errorf("%s grows", name)
		}
	}
}
