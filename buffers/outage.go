package buffers

import (
	"time"

	"github.com/cdp-node/cdp-node/events"
)

// lastAcks is how long the acks of writes that did succeed get to arrive, before the rest are given up.
const lastAcks = 100 * time.Millisecond

// SetOutage makes appends fail at once, and be counted, while the store does not answer them. Nil ends that, and records the gap.
func (l *Log) SetOutage(failure error) {
	if failure == nil {
		l.outage.Store(nil)
		l.recordGap()
		return
	}
	l.outage.Store(&failure)
	l.mu.Lock()
	l.health.Error = failure.Error()
	l.mu.Unlock()
	time.AfterFunc(lastAcks, l.js.CleanupPublisher)
}

func (l *Log) recordGap() {
	l.Append(events.Event{Kind: events.KindNode, Type: events.TypeGap, Data: &events.Node{Dropped: int(l.unreported.Swap(0))}})
}
