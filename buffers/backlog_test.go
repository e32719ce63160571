package buffers

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cdp-node/cdp-node/events"
)

// drain empties a backlog as the writer does.
func drain(b *backlog) (all []*entry) {
	for {
		if e := b.popCommon(); e != nil {
			all = append(all, e)
		} else if entries := b.popBehind(); entries != nil {
			all = append(all, entries...)
		} else {
			return all
		}
	}
}

func eventOf(tab string, kind events.Kind, eventType string, data any) *entry {
	return newEntry(events.Event{TargetID: tab, Lane: "lane " + tab, Kind: kind, Type: eventType, Data: data})
}

// overrun pushes lines that do not compress until the tab has to give way, and says how many it pushed.
func overrun(t *testing.T, b *backlog, tab string) (pushed int) {
	var noise strings.Builder
	for noise.Len() < 256<<10 {
		noise.WriteString(rand.Text())
	}
	line := eventOf(tab, events.KindConsole, events.TypeMessage, &events.Console{Text: noise.String()})
	for ; b.tabs[tab] == nil || b.tabs[tab].dropped == 0; pushed++ {
		if b.load.held > 2*maxHeldBytes {
			t.Fatal("it has no bound")
		}
		b.push(line)
	}
	return pushed
}

func TestAFloodWaitsWholeAndInOrder(t *testing.T) {
	t.Parallel()
	const count = 30_000
	b := newBacklog(func() {})
	eventAt := func(i int) *entry {
		return newEntry(events.Event{Time: time.UnixMicro(int64(i)), TargetID: "T", Lane: "道", Kind: events.KindConsole, Type: events.TypeMessage,
			Data: &events.Console{Text: fmt.Sprint("<line>\n", i), Stack: []events.Frame{{Line: i}}}})
	}
	reader := newReader("T", events.KindConsole)
	for i := range count {
		if i == count/2 {
			b.push(reader)
		}
		b.push(eventAt(i))
	}
	if b.load.held > maxLooseBytes+1<<20 {
		t.Errorf("it takes %d bytes", b.load.held)
	}
	next := 0
	for _, e := range drain(b) {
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
	if next != count || reader != nil || b.load != (load{}) || len(b.tabs) != 0 {
		t.Errorf("%d events came, and %+v of %d tabs is left", next, b.load, len(b.tabs))
	}
}

func TestTheNoisiestTabGivesWay(t *testing.T) {
	t.Parallel()
	b := newBacklog(func() {})
	request := func(id, eventType string) *entry {
		return eventOf("loud", events.KindNetwork, eventType, &events.Request{RequestID: id, Pending: eventType == events.TypeRequest})
	}
	b.push(request("taken", events.TypeRequest))
	lines := overrun(t, b, "loud")
	const burst = 3000 // Enough to fall behind too.
	for range burst {
		b.push(eventOf("busy", events.KindConsole, events.TypeMessage, &events.Console{Text: "a line"}))
	}
	b.push(request("refused", events.TypeRequest))
	b.push(request("refused", events.TypeFinished))
	b.push(request("taken", events.TypeFinished))
	b.push(eventOf("loud", events.KindTarget, events.TypeClosed, &events.Target{}))
	quiet := []*entry{
		eventOf("quiet", events.KindConsole, events.TypeMessage, &events.Console{}),
		newReader("quiet", events.KindConsole),
		eventOf("loud", events.KindCall, events.TypeFinished, &events.Call{}),
	}
	for _, e := range quiet {
		b.push(e)
	}

	counts := map[string]int{}
	var rest []string
	for _, e := range drain(b) {
		switch data := e.event.Data.(type) {
		case *events.Console:
			counts[e.event.TargetID]++
		case *events.Request:
			rest = append(rest, data.RequestID+" "+e.event.Type)
		case *events.Target:
			rest = append(rest, fmt.Sprint(e.event.Lane, " ", e.event.Type, " ", data.Dropped))
		}
		if len(quiet) > 0 && e == quiet[0] && counts["loud"] <= 1 {
			quiet = quiet[1:]
		}
	}
	if len(quiet) > 0 {
		t.Errorf("%d entries waited behind the flood", len(quiet))
	}
	if diff := cmp.Diff(map[string]int{"loud": lines - 1, "busy": burst, "quiet": 1}, counts); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"taken request", "taken finished", "lane loud gap 3", "lane loud closed 0"}, rest); diff != "" {
		t.Error(diff)
	}
}

func TestAGapIsRecordedWhenAFloodEnds(t *testing.T) {
	t.Parallel()
	b := newBacklog(func() {})
	overrun(t, b, "T")
	all := drain(b)
	if last := all[len(all)-1].event; last.Type != events.TypeGap || last.Data.(*events.Target).Dropped != 1 {
		t.Errorf("the last event is %+v", last)
	}
}
