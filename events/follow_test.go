package events_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/bus"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { testrig.MainWithNode(m) }

var roomy = buffers.Retention{Bytes: 1 << 30, Age: time.Hour, PerSubject: 100_000}

type store struct {
	*buffers.Log
	t     *testing.T
	conn  *nats.Conn
	close func()
}

func openStore(t *testing.T, dir string, retention buffers.Retention) *store {
	return openNamed(t, "a", dir, retention)
}

func openNamed(t *testing.T, node, dir string, retention buffers.Retention) *store {
	server, err := bus.Start(bus.Config{Name: node, Domain: node, Listen: "127.0.0.1:0", StoreDir: dir})
	testrig.Check(t, err)
	conn, err := server.Connect("test")
	testrig.Check(t, err)
	log, err := buffers.OpenLog(t.Context(), conn, buffers.Config{Node: node, Dir: dir, Retention: retention})
	testrig.Check(t, err)
	s := &store{log, t, conn, sync.OnceFunc(func() { log.Close(); conn.Close(); server.Close() })}
	t.Cleanup(s.close)
	return s
}

func (s *store) say(tab string, from, to int) {
	for i := from; i < to; i++ {
		s.Append(events.Event{TargetID: tab, Kind: events.KindConsole, Type: events.TypeMessage, Data: &events.Console{Text: strconv.Itoa(i)}})
	}
	testrig.Check(s.t, s.Sync(s.t.Context()))
}

func (s *store) follow(options events.Options) *events.Feed {
	feed, err := events.Follow(s.t.Context(), s.conn, options)
	testrig.Check(s.t, err)
	s.t.Cleanup(feed.Close)
	return feed
}

// wantTexts reads the messages numbered from..to, with nothing between.
func wantTexts(t *testing.T, feed *events.Feed, from, to int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
	defer cancel()
	for i := from; i < to; i++ {
		event, err := feed.Next(ctx)
		testrig.Check(t, err)
		if text := event.Data.(*events.Console).Text; text != strconv.Itoa(i) {
			t.Fatalf("got message %s, want %d", text, i)
		}
	}
}

func TestCursorText(t *testing.T) {
	for _, text := range []string{"0", "12@abc", "a:12,b:40@x"} {
		if cursor, err := events.ParseCursor(text); err != nil || cursor.String() != text {
			t.Errorf("%q gave %v, %v", text, cursor, err)
		}
	}
	for _, text := range []string{"x", "-1", "1.5", "1@", ":1", "a:1,a:2", "a:1,2", "a:1,", "*:1", "18446744073709551615"} {
		if _, err := events.ParseCursor(text); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestNewRetentionKeepsWhatItAllows(t *testing.T) {
	dir := testrig.Dir(t)
	s := openStore(t, dir, roomy)
	s.say("quiet", 0, 5)
	s.say("loud", 0, 100)
	feed := s.follow(events.Options{After: events.Beginning(), Filter: events.Filter{TargetID: "loud"}})
	wantTexts(t, feed, 0, 20)
	s.close()

	var missed uint64
	resume := events.Options{After: feed.Cursor(), Filter: events.Filter{TargetID: "loud"}, OnGap: func(gap events.Gap) { missed += gap.Missed }}
	for _, retention := range []buffers.Retention{{Bytes: roomy.Bytes, Age: time.Minute, PerSubject: 30}, roomy} {
		s, missed = openStore(t, dir, retention), 0
		wantTexts(t, s.follow(events.Options{NoFollow: true, Filter: events.Filter{TargetID: "quiet"}}), 0, 5)
		if wantTexts(t, s.follow(resume), 70, 100); missed != 50 {
			t.Errorf("told of %d missed events, want 50", missed)
		}
		s.close()
	}
	s = openStore(t, dir, buffers.Retention{Bytes: 3000, Age: time.Hour, PerSubject: 30})
	kept := int(s.Health(t.Context()).Events)
	if wantTexts(t, s.follow(events.Options{NoFollow: true}), 100-kept, 100); kept < 5 || kept > 15 {
		t.Errorf("3,000 bytes kept %d events", kept)
	}
}

func TestAStalledFeedIsToldWhatItMissed(t *testing.T) {
	s := openStore(t, testrig.Dir(t), buffers.Retention{Bytes: roomy.Bytes, Age: roomy.Age, PerSubject: 10})
	var missed uint64
	feed := s.follow(events.Options{OnGap: func(gap events.Gap) { missed += gap.Missed }})
	s.say("tab", 0, 5)
	wantTexts(t, feed, 0, 5)
	s.say("tab", 5, 50)
	if wantTexts(t, feed, 40, 50); missed != 35 {
		t.Errorf("told of %d missed events, want 35", missed)
	}
}

func TestHubFeedsFallBehindAndCatchUp(t *testing.T) {
	s := openStore(t, testrig.Dir(t), roomy)
	hub := events.NewHub(s.conn)
	var feeds [2]*events.Feed
	for i := range feeds {
		feed, err := hub.Follow(t.Context(), events.Options{})
		testrig.Check(t, err)
		defer feed.Close()
		feeds[i] = feed
	}
	for i := 0; i < 15_000; i += 1000 { // More than the hub keeps.
		s.say("tab", i, i+1000)
		wantTexts(t, feeds[0], i, i+1000)
	}
	wantTexts(t, feeds[1], 0, 15_000)
	s.say("tab", 15_000, 15_001)
	wantTexts(t, feeds[1], 15_000, 15_001)
}

func TestAFeedSpansStores(t *testing.T) {
	s := openStore(t, testrig.Dir(t), roomy)
	s.say("tab", 0, 2)
	feed := s.follow(events.Options{After: events.Beginning()})
	wantTexts(t, feed, 0, 2)
	addWorker := func(epoch string, from, to int) {
		_, err := s.JetStream().CreateStream(t.Context(), jetstream.StreamConfig{
			Name: "EVENTS_b", Subjects: []string{"cdp.events.b.>"}, AllowDirect: true, Metadata: map[string]string{events.MetaEpoch: epoch}})
		testrig.Check(t, err)
		for i := from; i < to; i++ {
			_, err = s.JetStream().Publish(t.Context(), "cdp.events.b.tab.console", fmt.Appendf(nil, `{"v":1,"node":"b","kind":"console","data":{"text":"%d"}}`, i))
			testrig.Check(t, err)
		}
	}
	addWorker("one", 2, 5)
	wantTexts(t, feed, 2, 4)
	cursor := feed.Cursor()
	if want := (events.Cursor{{Node: "a", Seq: 2, Epoch: cursor[0].Epoch}, {Node: "b", Seq: 2, Epoch: "one"}}); !slices.Equal(cursor, want) {
		t.Fatalf("cursor %s, want %s", cursor, want)
	}
	s.say("tab", 5, 6)
	wantTexts(t, s.follow(events.Options{After: cursor}), 4, 6)
	wantTexts(t, s.follow(events.Options{After: events.Cursor{{Seq: 1}}, Filter: events.Filter{Node: "b"}}), 3, 5)

	testrig.Check(t, s.JetStream().DeleteStream(t.Context(), "EVENTS_b"))
	addWorker("two", 0, 9)
	if _, err := events.Follow(t.Context(), s.conn, events.Options{After: cursor}); !fault.Is(err, fault.Conflict) {
		t.Errorf("a cursor of the replaced store gave %v", err)
	}
}

func TestCallEventsKeepTheirPlaceAndComeUnasked(t *testing.T) {
	s := openStore(t, testrig.Dir(t), roomy)
	feed := s.follow(events.Options{})
	kinds := []events.Kind{events.KindCall, events.KindConsole, events.KindCall, events.KindCall}
	for i, kind := range kinds {
		s.Append(events.Event{Kind: kind, CallID: strconv.Itoa(i), Data: events.NewData(kind)})
	}
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
	defer cancel()
	for i := range kinds {
		if event, err := feed.Next(ctx); err != nil || event.CallID != strconv.Itoa(i) {
			t.Fatalf("event %d is %+v, %v", i, event, err)
		}
	}
}
