package buffers

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cdp-node/cdp-node/events"
)

func TestAFloodWaitsWholeAndInOrder(t *testing.T) {
	const count = 30_000
	log, b := &Log{node: "n"}, &backlog{ready: make(chan struct{}, 1)}
	eventAt := func(i int) *entry {
		return log.prepare(events.Event{Time: time.UnixMicro(int64(i)), TargetID: "T", Lane: "道", Kind: events.KindConsole, Type: events.TypeMessage,
			Data: &events.Console{Text: fmt.Sprint("<line>\n", i), Stack: []events.Frame{{Line: i}}}})
	}
	reader := &entry{reader: make(chan struct{})}
	for i := range count {
		if i == count/2 {
			b.push(reader)
		}
		b.push(eventAt(i))
	}
	if b.bytes > 2<<20 {
		t.Errorf("it takes %d bytes", b.bytes)
	}
	next := 0
	for len(b.ready) > 0 {
		<-b.ready
		for _, e := range b.pop() {
			switch {
			case e == reader && next == count/2:
				reader = nil
				continue
			case string(e.payload) != string(eventAt(next).payload):
				t.Fatalf("entry %d is %s", next, e.payload)
			case next%1000 == 999 && !cmp.Equal(e.event, eventAt(next).event):
				t.Fatal(cmp.Diff(eventAt(next).event, e.event))
			}
			next++
		}
	}
	if next != count || reader != nil || b.bytes != 0 {
		t.Errorf("%d events came, and %d bytes are left", next, b.bytes)
	}
}

func TestAFullBacklogStillTakesChangesOfState(t *testing.T) {
	b, noise := &backlog{}, make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	line := &entry{event: events.Event{Kind: events.KindConsole}, payload: []byte(`"` + base64.StdEncoding.EncodeToString(noise) + `"`)}
	for b.push(line) {
		if b.bytes > 2*maxBacklogBytes {
			t.Fatal("it has no bound")
		}
	}
	if !b.crowded() || !b.push(&entry{event: events.Event{Kind: events.KindTarget}, payload: []byte("{}")}) {
		t.Error("it refused a tab's closing")
	}
}
