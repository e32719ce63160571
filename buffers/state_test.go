package buffers

import (
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func openState(t *testing.T, storeDir string) *State {
	state, err := OpenState(t.Context(), connect(t, storeDir), "n")
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func streamOf(t *testing.T, state *State) jetstream.Stream {
	stream, err := state.js.Stream(t.Context(), stateStream)
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

func wantRecords(t *testing.T, state *State, want ...string) {
	t.Helper()
	_ = state.Flush(t.Context()) // Some tests read during an outage.
	got, err := Records[string](t.Context(), state, "table")
	if slices.Sort(got); !slices.Equal(got, want) || err != nil {
		t.Errorf("the records are %q (%v), want %q", got, err, want)
	}
}

func TestDeletedRecordStaysDeletedAfterAKill(t *testing.T) {
	live, killed := t.TempDir(), t.TempDir()
	state := openState(t, live)
	for _, record := range [][2]string{{"a", "kept"}, {"b", "first"}, {"b", "second"}} {
		state.Put("table", record[0], record[1], 0)
	}
	state.Delete("table", "b")
	wantRecords(t, state, "kept")
	for expiry := time.Tick(50 * time.Millisecond); ; <-expiry {
		if _, err := streamOf(t, state).GetLastMsgForSubject(t.Context(), state.subject("table", "b")); errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
	}
	if err := os.CopyFS(killed, os.DirFS(live)); err != nil {
		t.Fatal(err)
	}
	wantRecords(t, openState(t, killed), "kept")
}

func TestWritesOfAnOutageAreStoredAfterIt(t *testing.T) {
	state := openState(t, t.TempDir())
	state.Put("table", "a", "before", 0)
	wantRecords(t, state, "before")
	state.SetOutage(errors.New("full"))
	state.Delete("table", "a")
	state.Put("table", "b", "during", 0)
	wantRecords(t, state, "before")
	state.SetOutage(nil)
	wantRecords(t, state, "during")
}

func TestAFailedWriteIsReported(t *testing.T) {
	state := openState(t, t.TempDir())
	limitSize := func(bytes int32) {
		config := streamOf(t, state).CachedInfo().Config
		config.MaxMsgSize = bytes
		if _, err := state.js.UpdateStream(t.Context(), config); err != nil {
			t.Fatal(err)
		}
	}
	troubles := map[string][2]func(){
		"refused": {func() { limitSize(1) }, func() { limitSize(-1) }},
		"outage":  {func() { state.SetOutage(errors.New("full")) }, func() { state.SetOutage(nil) }},
	}
	for name, trouble := range troubles {
		trouble[0]()
		if state.Store(t.Context(), "table", "a", "given up", 0) == nil {
			t.Errorf("%s: Store reported success", name)
		}
		state.Put("table", "b", name, 0)
		if state.Flush(t.Context()) == nil {
			t.Errorf("%s: Flush reported success", name)
		}
		trouble[1]()
		if err := state.Flush(t.Context()); err != nil {
			t.Errorf("after %s: %v", name, err)
		}
		wantRecords(t, state, name)
	}
}

func TestABadRecordIsPassedOverAndNamed(t *testing.T) {
	state := openState(t, t.TempDir())
	state.Put("table", "a", "good", 0)
	state.Put("table", "b", 12, 0)
	if _, err := state.js.Publish(t.Context(), state.subject("table", "c"), []byte(`"cut sho`)); err != nil {
		t.Fatal(err)
	}
	wantRecords(t, state, "good")
	record := "stale"
	if found, err := state.Get(t.Context(), "table", "c", &record); !found || record != "" || err != nil {
		t.Errorf("Get gave %v, %q, %v", found, record, err)
	}
	if got := state.Damaged(); !slices.Equal(got, []string{"table"}) {
		t.Errorf("the damaged tables are %q", got)
	}
	state.Delete("table", "b")
	state.Put("table", "c", "mended", 0)
	wantRecords(t, state, "good", "mended")
	if got := state.Damaged(); got != nil {
		t.Errorf("after the writes the damaged tables are %q", got)
	}
}
