package buffers

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cdp-node/cdp-node/events"
)

// BenchmarkQuietTab times a call's entry and a read of a quiet tab, beside tabs that each log 40 MB a second.
func BenchmarkQuietTab(b *testing.B) {
	var line strings.Builder
	for line.Len() < 16_000 {
		line.WriteString(rand.Text())
	}
	for _, floods := range []int{0, 1, 6} {
		b.Run(fmt.Sprint(floods, " floods"), func(b *testing.B) {
			log := logs(b, Retention{Bytes: 200 << 20, Age: time.Hour, PerSubject: 100_000})()
			defer log.Close()
			say(log, "quiet", "first")
			stop := make(chan struct{})
			var flooding sync.WaitGroup
			defer flooding.Wait()
			defer close(stop)
			for tab := range floods {
				flooding.Go(func() { flood(log, fmt.Sprint("loud", tab), line.String(), stop) })
			}
			for b.Loop() {
				if err := log.Commit(b.Context(), events.Event{Kind: events.KindCall, TargetID: "quiet", Data: &events.Call{}}); err != nil {
					b.Fatal(err)
				}
				if page, err := log.Read(b.Context(), Query{TargetID: "quiet", Kind: events.KindConsole, Limit: 9}); len(page.Events) != 1 {
					b.Fatal(page, err)
				}
			}
		})
	}
}

func flood(log *Log, tab, line string, stop <-chan struct{}) {
	for ticks := time.Tick(4 * time.Millisecond); ; {
		select {
		case <-stop:
			return
		case <-ticks:
			for range 10 {
				say(log, tab, strings.Clone(line))
			}
		}
	}
}
