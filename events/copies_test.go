package events_test

import (
	"context"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// mirror opens the hub's copies, with a connection to the worker's own server in place of a link.
func (s *store) mirror(worker *store) (mirrors *buffers.Mirrors, stop func()) {
	mirrors, err := s.OpenMirrors(s.t.Context(), buffers.MirrorConfig{
		Conn: worker.conn, Inbox: func(string) string { return "_INBOX.hub" }, IsWorker: func(string) bool { return true }, Silence: time.Hour,
	})
	testrig.Check(s.t, err)
	stop = sync.OnceFunc(mirrors.Close)
	s.t.Cleanup(stop)
	return mirrors, stop
}

// copyFrom lets the hub catch up with a worker once.
func (s *store) copyFrom(worker *store) {
	s.t.Helper()
	mirrors, stop := s.mirror(worker)
	defer stop()
	ctx, cancel := context.WithTimeout(s.t.Context(), testrig.Patience)
	defer cancel()
	mirrors.Heard("w", worker.Origin())
	if !mirrors.Await(ctx, "w") {
		s.t.Fatal("the copy did not catch up")
	}
}

func numbers(bounds ...int) (texts []string) {
	for pair := range slices.Chunk(bounds, 2) {
		for i := pair[0]; i < pair[1]; i++ {
			texts = append(texts, strconv.Itoa(i))
		}
	}
	return texts
}

func (r *reading) wantTexts(t *testing.T, bounds ...int) {
	t.Helper()
	if !slices.Equal(r.texts, numbers(bounds...)) {
		t.Errorf("it got %v, want the ranges %v", r.texts, bounds)
	}
}

func TestAHubKeepsWhatAWorkerLoses(t *testing.T) {
	t.Parallel()
	hubDir, dir := testrig.Dir(t), testrig.Dir(t)
	hub, worker := openStore(t, hubDir, roomy), openNamed(t, "w", dir, roomy)
	worker.say("tab", 0, 10)
	worker.close()
	backup := killed(t, dir)
	worker = openNamed(t, "w", dir, roomy)
	worker.say("tab", 10, 20)
	synced, err := os.Stat(blockPath(dir, 1))
	testrig.Check(t, err)
	worker.say("tab", 20, 30)
	hub.copyFrom(worker)
	saved := hub.readAll(events.Options{}).cursor
	live := hub.follow(events.Options{After: saved})

	// A power cut takes ten that the hub has, and five that it has not.
	worker.say("tab", 30, 35)
	cut := killed(t, dir)
	testrig.Check(t, os.Truncate(blockPath(cut, 1), synced.Size()))
	worker = openNamed(t, "w", cut, roomy)
	worker.say("tab", 100, 110)
	hub.copyFrom(worker)
	wantTexts(t, live, 100, 110)

	// A backup comes back, which has the same epoch, and grows past the place where it was taken.
	worker = openNamed(t, "w", backup, roomy)
	worker.say("tab", 200, 250)
	hub.copyFrom(worker)

	// The store is deleted.
	worker = openNamed(t, "w", testrig.Dir(t), roomy)
	worker.say("other", 300, 305)
	hub.copyFrom(worker)
	wantTexts(t, live, 200, 250)
	wantTexts(t, live, 300, 305)

	hub.close()
	hub = openStore(t, hubDir, roomy)
	_, stop := hub.mirror(worker)
	if unheard := hub.readAll(events.Options{}); !unheard.gaps.Has(events.CauseUnheard) {
		t.Errorf("before the worker is heard a reader is told %q", &unheard.gaps)
	}
	stop()
	hub.copyFrom(worker)
	all := hub.readAll(events.Options{})
	all.wantTexts(t, 0, 30, 100, 110, 200, 250, 300, 305)
	all.wantGap(t, events.CauseCrash, 5)
	hub.readAll(events.Options{After: saved}).wantTexts(t, 100, 110, 200, 250, 300, 305)
	hub.readAll(events.Options{After: all.cursor}).wantTexts(t)
	page, err := hub.Read(t.Context(), buffers.Query{MirrorOf: "w", TargetID: "tab", Kind: events.KindConsole, Limit: 99})
	if len(page.Events) != 50 || err != nil || !hub.FindTab(t.Context(), "tab").HubOnly {
		t.Errorf("a read of the lost tab gave %d lines (%v)", len(page.Events), err)
	}
}

func TestACopyTellsWhyItsWorkerHadLess(t *testing.T) {
	t.Parallel()
	hub := openStore(t, testrig.Dir(t), roomy)
	worker := openNamed(t, "w", testrig.Dir(t), buffers.Retention{Bytes: roomy.Bytes, Age: time.Hour, PerSubject: 10})
	worker.say("quiet", 0, 1)
	worker.say("tab", 1, 6)
	hub.copyFrom(worker)
	worker.say("tab", 6, 3016)
	hub.copyFrom(worker)
	all := hub.readAll(events.Options{})
	all.wantTexts(t, 0, 6, 3006, 3016)
	all.wantGap(t, events.CauseRetention, 3000)
	if got, want := all.cursor[1], worker.readAll(events.Options{}).cursor[0]; got.Seq != want.Seq || got.Epoch != want.Epoch {
		t.Errorf("the copy ends at %v, and the store at %v", got, want)
	}

	late := openStore(t, testrig.Dir(t), roomy)
	late.copyFrom(worker)
	late.readAll(events.Options{}).wantGap(t, events.CauseRetention, 3005)
}

// The first release kept a copy as a JetStream mirror, with no ledger.
func TestAMirrorOfTheFirstReleaseGoesOn(t *testing.T) {
	t.Parallel()
	hub, worker := openStore(t, testrig.Dir(t), roomy), openNamed(t, "w", testrig.Dir(t), roomy)
	worker.say("tab", 0, 5)
	js := hub.JetStream()
	_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ORIGIN", Subjects: []string{"cdp.events.w.>"}})
	testrig.Check(t, err)
	stored, err := worker.JetStream().Stream(t.Context(), events.Stream)
	testrig.Check(t, err)
	for seq := range uint64(5) {
		message, err := stored.GetMsg(t.Context(), seq+1)
		testrig.Check(t, err)
		_, err = js.Publish(t.Context(), message.Subject, message.Data)
		testrig.Check(t, err)
	}
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "EVENTS_w", AllowDirect: true, Mirror: &jetstream.StreamSource{Name: "ORIGIN"}, Metadata: stored.CachedInfo().Config.Metadata,
		MaxBytes: roomy.Bytes, MaxAge: roomy.Age, MaxMsgsPerSubject: int64(roomy.PerSubject),
	})
	testrig.Check(t, err)
	testrig.Eventually(t, "the mirror is full", func() bool { return len(hub.readAll(events.Options{}).texts) == 5 })
	saved := hub.readAll(events.Options{}).cursor

	worker.say("tab", 5, 8)
	hub.copyFrom(worker)
	all := hub.readAll(events.Options{})
	all.wantTexts(t, 0, 8)
	all.wantGap(t, "", 0)
	hub.readAll(events.Options{After: saved}).wantTexts(t, 5, 8)
}
