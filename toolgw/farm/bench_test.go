package farm_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func median(samples []time.Duration) float64 {
	slices.Sort(samples)
	return float64(samples[len(samples)/2].Microseconds()) / 1000
}

func timed(samples *[]time.Duration, step func()) {
	began := time.Now()
	step()
	*samples = append(*samples, time.Since(began))
}

// BenchmarkHubOverhead evaluates in one tab, in turns on its worker and through the hub.
func BenchmarkHubOverhead(b *testing.B) {
	hub := serve(b, nil, "--hub", listenAddress(b), "--no-browser")
	worker := serve(b, nil, "--join", hub.invite("w"))
	routed, direct := hub.lane("a"), worker.lane("a")
	routed.Sees("1", 1)
	var viaHub, onWorker []time.Duration
	for b.Loop() {
		timed(&viaHub, func() { routed.Eval("1 + 1") })
		timed(&onWorker, func() { direct.Eval("1 + 1") })
	}
	b.ReportMetric(median(onWorker), "direct-ms")
	b.ReportMetric(median(viaHub)-median(onWorker), "added-ms")
}

// BenchmarkManyWorkers has workers that say hello twice a second and answer every call at once.
func BenchmarkManyWorkers(b *testing.B) {
	for _, count := range []int{2, 20, 200} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			hub := serve(b, nil, "--hub", listenAddress(b), "--no-browser")
			c, conn := hub.lane("a"), hub.lane("workers").Client.Conn
			_, err := conn.Subscribe("cdp.node.*.tools.*", func(call *nats.Msg) { _ = call.Respond([]byte("{}")) })
			rig.Check(b, err)
			version := hub.Address().Version
			for i := range count {
				c.Control(wire.ControlInvite, M{"name": fmt.Sprint("w", i)})
				hello, _ := json.Marshal(M{"lease": M{"boot": "b"}, "version": version, "maxLanes": 1 << 20})
				go func() {
					for beat := time.Tick(500 * time.Millisecond); conn.Publish(fmt.Sprint("cdp.hello.w", i), hello) == nil; {
						<-beat
					}
				}()
			}
			awaitHealth(c, "up", fmt.Sprint("w", count-1))
			var placing, routing []time.Duration
			for b.Loop() {
				c.Lane = fmt.Sprint(len(placing))
				timed(&placing, func() { c.Call("browser_lane", M{"action": "open"}) })
				timed(&routing, func() { c.Eval("1") })
				c.Call("browser_lane", M{"action": "close"})
			}
			b.ReportMetric(median(placing), "place-ms")
			b.ReportMetric(median(routing), "route-ms")
		})
	}
}
