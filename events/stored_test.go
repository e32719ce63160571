package events_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

var writeHome = flag.Bool("write-home", false, "write testdata/home-vN.zip for the present envelope; never replace a released one")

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

// savedConfig keeps the home's events and lanes for longer than the tests will be run.
const savedConfig = `{"name": "a", "retain-age": "1752000h", "lane-idle": "1752000h", "max-lanes": 7, "groups": "raw=false"}`

// saveHome writes the samples, and then what a real node stores for a lane.
func saveHome(t *testing.T) {
	home := testrig.Dir(t)
	s := openStore(t, filepath.Join(home, "store"), forever)
	for _, event := range samples() {
		event.Seq = 0
		s.Append(event)
	}
	s.close()
	testrig.Check(t, os.WriteFile(filepath.Join(home, "config.json"), []byte(savedConfig), 0o600))
	n := testrig.Start(t, testrig.Map{"home": home, "name": nil, "user-data-dir": testrig.Dir(t)})
	c := n.Lane(t, "订单 1")
	c.Call("browser_lane", testrig.Map{"action": "open", "isolated": true})
	c.Call("chrome_emulate", testrig.Map{"timezone": "Asia/Tokyo"})
	c.Call("chrome_route", testrig.Map{"action": "add", "url": "/mocked", "body": "kept"})
	c.Visit("data:text/html,<button>Last</button>")
	c.Call("chrome_snapshot", nil).Has("snapshot", "[e1]")
	c.Call("chrome_breakpoint", testrig.Map{"action": "set", "url": "app.js", "line": 2, "condition": "n > 1"})
	n.Close()
	for _, name := range []string{"identity.json", "node.lock", "downloads"} {
		testrig.Check(t, os.RemoveAll(filepath.Join(home, name)))
	}
	testrig.Check(t, os.MkdirAll("testdata", 0o750))
	file, err := os.Create(filepath.Join("testdata", fmt.Sprintf("home-v%d.zip", events.Version)))
	testrig.Check(t, err)
	archive := zip.NewWriter(file)
	testrig.Check(t, errors.Join(archive.AddFS(os.DirFS(home)), archive.Close(), file.Close()))
}

func TestHomesOfEarlierVersionsOpen(t *testing.T) {
	if *writeHome {
		saveHome(t)
	}
	archive, err := zip.OpenReader(filepath.Join("testdata", "home-v1.zip"))
	testrig.Check(t, err)
	defer archive.Close()
	home := testrig.Dir(t)
	testrig.Check(t, os.CopyFS(home, archive))
	opened := time.Now().Truncate(time.Second)
	n := testrig.Start(t, testrig.Map{"home": home, "name": nil})

	c := n.Lane(t, "订单 1")
	c.Control(wire.ControlSync, nil)

	feed, err := events.Follow(t.Context(), n.Client.Conn, events.Options{NoFollow: true})
	testrig.Check(t, err)
	var got []events.Event
	ordinals := map[string]uint64{}
	for event, err := range feed.All(t.Context()) {
		testrig.Check(t, err)
		subject := events.Subject(event.Node, event.TargetID, event.Kind)
		ordinals[subject]++
		if text, _ := event.Summary(100); strings.TrimSpace(text) == "" || event.ID == "" || event.Ordinal != ordinals[subject] {
			t.Errorf("%+v has no summary, no id or the wrong ordinal", event.Event)
		}
		event.ID = ""
		got = append(got, event.Event)
	}
	if diff := cmp.Diff(samples(), got[:min(len(got), len(samples()))]); diff != "" {
		t.Fatal(diff)
	}
	if !slices.ContainsFunc(got, func(e events.Event) bool {
		return e.Kind == events.KindNode && e.Time.After(opened) && e.Time.Before(time.Now())
	}) {
		t.Error("the store does not go on with this node's start")
	}
	c.Call("chrome_timeline", nil).Has("events.#.tool", "chrome_navigate", "chrome_breakpoint")

	// A breakpoint ends with its Chrome, so only the record can show it.
	state, err := buffers.OpenState(t.Context(), n.Client.Conn, "a")
	testrig.Check(t, err)
	var record lane.Record
	_, err = state.Get(t.Context(), "lane", c.Lane, &record)
	testrig.Check(t, err)
	want := lane.OwnedTab{Opened: true, Breakpoints: []target.Breakpoint{{URL: "app.js", Line: 2, Condition: "n > 1"}}}
	if diff := cmp.Diff(want, record.Tabs[record.Current]); diff != "" {
		t.Error(diff)
	}

	c.Call("browser_lane", testrig.Map{"action": "list"}).Want("lanes.#.name", []string{c.Lane}).Want("lanes.0.isolated", true)
	c.Fails("tab_closed", "chrome_snapshot", nil).Has("error", "Last")
	c.Visit(testrig.Serve(t, testrig.Routes{"/": "<button>New</button>"}).URL)
	c.Sees(`[Intl.DateTimeFormat().resolvedOptions().timeZone, await (await fetch("/mocked")).text()]`, []string{"Asia/Tokyo", "kept"})
	c.Call("chrome_snapshot", nil).Has("snapshot", "New").Lacks("[e1]")
	c.Call("browser_status", nil).Has("doctor", "1 of at most 7")
	c.Control(wire.ControlCatalog, nil).Lacks(`"chrome_cdp"`)
}
