package events_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/testrig"
)

var writeStore = flag.Bool("write-store", false, "write testdata/store-vN.zip for the present envelope; never replace a released one")

// The stores' events must outlive the tests.
var forever = buffers.Retention{Bytes: roomy.Bytes, Age: 200 * 365 * 24 * time.Hour, PerSubject: 100}

func samples() []events.Event {
	at := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	all := []events.Event{
		{Kind: events.KindNode, Type: events.TypeStarted, Data: &events.Node{Version: "0.1.0"}},
		{Kind: events.KindLane, Type: events.TypeOpened, Data: &events.Lane{Isolated: true}},
		{Kind: events.KindTarget, Type: events.TypeAttached, Data: &events.Target{Type: "page", URL: "about:blank", OpenerID: "O"}},
		{Kind: events.KindPage, Type: events.TypeNavigation, Data: &events.Page{URL: "http://localhost/", LoaderID: "L", StartedAt: &at}},
		{Kind: events.KindNetwork, Type: events.TypeFinished, Data: &events.Request{RequestID: "L", URL: "http://localhost/", Method: "GET", StartedAt: at, Status: 200,
			ResponseHeaders: map[string]string{"a": "b"}, Redirects: []events.Hop{{Method: "GET", URL: "http://localhost/old", Status: 302}}, Timing: &events.Timing{Wait: 1.5}}},
		{Kind: events.KindWebSocket, Type: events.TypeSent, Data: &events.WebSocket{RequestID: "1.2", Size: 3, Binary: true}},
		{Kind: events.KindConsole, Type: events.TypeException, Data: &events.Console{Level: "error", Text: "é 🙂", Stack: []events.Frame{{Function: "f", URL: "a.ts", Line: 1, Column: 2, Generated: "a.js:1:9"}}}},
		{Kind: events.KindCall, Type: events.TypeFinished, Data: &events.Call{Tool: "chrome_click", Args: json.RawMessage(`{"ref":"e1"}`), Outcome: "ok", Elements: map[string]events.Element{"e1": {Name: "Save"}}}},
	}
	for i := range all {
		e := &all[i]
		e.V, e.Seq, e.Ordinal, e.Time, e.Node, e.TargetID, e.Lane, e.CallID = 1, uint64(i+1), 1, at, "a", "T", "shop", "C"
	}
	return all
}

func saveStore(t *testing.T) {
	dir := testrig.Dir(t)
	s := openStore(t, dir, forever)
	for _, event := range samples() {
		event.Seq = 0
		s.Append(event)
	}
	s.close()
	file, err := os.Create(filepath.Join("testdata", fmt.Sprintf("store-v%d.zip", events.Version)))
	testrig.Check(t, err)
	archive := zip.NewWriter(file)
	testrig.Check(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))
}

func TestStoresOfEarlierVersionsOpen(t *testing.T) {
	if *writeStore {
		saveStore(t)
	}
	archive, err := zip.OpenReader(filepath.Join("testdata", "store-v1.zip"))
	testrig.Check(t, err)
	defer archive.Close()
	dir := testrig.Dir(t)
	testrig.Check(t, os.CopyFS(dir, archive))
	s := openStore(t, dir, forever)
	var got []events.Event
	for event, err := range s.follow(events.Options{NoFollow: true}).All(t.Context()) {
		testrig.Check(t, err)
		if text, _ := event.Summary(100); strings.TrimSpace(text) == "" || event.ID == "" {
			t.Errorf("%+v has no summary or no id", event.Event)
		}
		event.ID = ""
		got = append(got, event.Event)
	}
	if diff := cmp.Diff(samples(), got); diff != "" {
		t.Fatal(diff)
	}
	feed := s.follow(events.Options{})
	s.say("T", 0, 1)
	if next, err := feed.Next(t.Context()); err != nil || next.Seq != 9 || next.Ordinal != 2 {
		t.Errorf("the store goes on with %+v, %v", next, err)
	}
}
