package buffers

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/nats-io/nats.go"
	"pgregory.net/rapid"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/bus"
)

func connect(t testing.TB, storeDir string) *nats.Conn {
	server, err := bus.Start(bus.Config{Name: "n", Listen: "127.0.0.1:0", Token: "t", StoreDir: storeDir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	conn, err := server.Connect("test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

// logs opens logs on one real JetStream store. A second one starts as after a restart, with no hot tail.
func logs(t testing.TB, retention Retention) func() *Log {
	dir := t.TempDir()
	conn := connect(t, dir)
	return func() *Log {
		log, err := OpenLog(t.Context(), conn, Config{Node: "n", Dir: dir, Retention: retention})
		if err != nil {
			t.Fatal(err)
		}
		return log
	}
}

func say(log *Log, tab, text string) {
	log.Append(events.Event{TargetID: tab, Kind: events.KindConsole, Type: events.TypeMessage, Data: &events.Console{Text: text}})
}

func texts(result Result) (all []string) {
	for _, event := range result.Events {
		all = append(all, event.Data.(*events.Console).Text)
	}
	return all
}

func read(t *rapid.T, log *Log, query Query) Result {
	result, err := log.Read(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func same(t *rapid.T, what string, got, want any) {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.1000s", what, diff)
	}
}

// TestReadsAgreeWithAList holds the hot tail, the stream and their seam to one model: a list with a retention limit.
func TestReadsAgreeWithAList(t *testing.T) {
	const kept = 300
	open := logs(t, Retention{Bytes: 1 << 30, Age: time.Hour, PerSubject: kept})
	tabs := 0
	rapid.Check(t, func(t *rapid.T) {
		tabs++
		tab, log := fmt.Sprint("T", tabs), open()
		defer func() { log.Close() }()
		var all []string
		var cursor uint64
		delivered := 0
		for range rapid.IntRange(1, 8).Draw(t, "steps") {
			for range rapid.SampledFrom([]int{0, 1, 20, 150}).Draw(t, "burst") {
				all = append(all, fmt.Sprint(len(all)))
				say(log, tab, all[len(all)-1])
			}
			for range rapid.SampledFrom([]int{0, 3, 200}).Draw(t, "noise") {
				say(log, "other", "noise")
			}
			if rapid.Bool().Draw(t, "restart") {
				log.Close()
				log = open()
			}
			limit, digit := rapid.IntRange(1, 200).Draw(t, "limit"), rapid.SampledFrom([]string{"", "7"}).Draw(t, "filter")
			oldest := max(0, len(all)-kept)
			matches := slices.DeleteFunc(slices.Clone(all[oldest:]), func(text string) bool { return !strings.Contains(text, digit) })
			newest := read(t, log, Query{TargetID: tab, Kind: events.KindConsole, Limit: limit,
				Match: func(e *events.Event) bool { return strings.Contains(e.Data.(*events.Console).Text, digit) }})
			same(t, "the newest", []any{texts(newest), newest.Earlier}, []any{matches[max(0, len(matches)-limit):], len(matches) > limit})

			next := read(t, log, Query{TargetID: tab, Kind: events.KindConsole, Limit: limit, Cursor: &cursor})
			from := max(delivered, oldest)
			to := min(len(all), from+limit)
			same(t, "the next page", []any{texts(next), next.More}, []any{all[from:to], to < len(all)})
			// After a restart the count may be an upper bound, but it never hides a loss.
			if lost := uint64(from - delivered); next.Dropped < lost || delivered > oldest && next.Dropped != 0 {
				t.Fatalf("dropped is %d, and %d were lost", next.Dropped, lost)
			}
			cursor, delivered = next.NextCursor, to
		}
	})
}

func TestEachRequestIsReadOnceInItsLatestState(t *testing.T) {
	open := logs(t, Retention{Bytes: 1 << 30, Age: time.Hour, PerSubject: 1000})
	tabs := 0
	rapid.Check(t, func(t *rapid.T) {
		tabs++
		tab, log := fmt.Sprint("T", tabs), open()
		defer func() { log.Close() }()
		stages, inFlight := map[string]int{}, 0
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 15), 0, 60).Draw(t, "steps") {
			if id := fmt.Sprint(n); stages[id] < 3 {
				stages[id]++
				inFlight += map[int]int{1: 1, 3: -1}[stages[id]]
				log.Append(events.Event{TargetID: tab, Kind: events.KindNetwork, Data: &events.Request{RequestID: id, Status: stages[id], Pending: stages[id] < 3, InFlight: inFlight}})
			}
		}
		killed := rapid.Bool().Draw(t, "killed")
		if killed {
			log.Close()
			log = open()
		}
		got, limit := map[string]int{}, rapid.IntRange(1, 6).Draw(t, "limit")
		for page := (Result{More: true}); page.More; {
			page = read(t, log, Query{TargetID: tab, Kind: events.KindNetwork, Limit: limit, Cursor: &page.NextCursor})
			for _, event := range page.Events {
				r := event.Data.(*events.Request)
				same(t, "pending, and interrupted", []bool{r.Pending, r.ErrorText != ""}, []bool{r.Status < 3 && !killed, r.Status < 3 && killed})
				got[r.RequestID] += r.Status
			}
		}
		same(t, "the stages", got, stages)
	})
}

func TestFailedStoreIsReportedAndTheGapRecorded(t *testing.T) {
	log := logs(t, Retention{Bytes: 1 << 30, Age: time.Hour, PerSubject: 1000})()
	defer log.Close()
	limitSize := func(bytes int32) {
		if err := log.Sync(t.Context()); err != nil {
			t.Fatal(err)
		}
		config := log.store.config()
		config.MaxMsgSize = bytes
		if _, err := log.js.UpdateStream(t.Context(), config); err != nil {
			t.Fatal(err)
		}
	}
	say(log, "T", "before")
	limitSize(1)
	say(log, "T", "lost")
	say(log, "T", "lost")
	limitSize(-1)
	if health := log.Health(t.Context()); health.Lost != 2 || health.Error == "" {
		t.Errorf("the health is %+v", health)
	}
	say(log, "T", "after")
	result, err := log.Read(t.Context(), Query{TargetID: "T", Kind: events.KindConsole, Limit: 9, Cursor: new(uint64(0))})
	if !slices.Equal(texts(result), []string{"before", "after"}) || result.Dropped != 2 || err != nil {
		t.Errorf("read %v, dropped %d (%v)", texts(result), result.Dropped, err)
	}
	gaps, _ := log.Read(t.Context(), Query{Kind: events.KindNode, Limit: 9})
	if len(gaps.Events) != 1 || gaps.Events[0].Data.(*events.Node).Dropped != 2 {
		t.Errorf("the node's events are %+v", gaps.Events)
	}
}
