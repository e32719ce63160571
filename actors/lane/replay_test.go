package lane_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/bus"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/route"
	"github.com/cdp-node/cdp-node/internal/settings"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// secret is in every URL, rule, condition and path that the tests of this file give a lane.
const secret = "hush-hush"

func difference(want, got *lane.Record) string {
	return cmp.Diff(want, got, cmpopts.IgnoreUnexported(route.Rule{}), cmp.Comparer(bytes.Equal), cmp.FilterPath(func(path cmp.Path) bool {
		// For file roots, nil and empty differ.
		return !strings.HasSuffix(path.String(), "FileRoots") && !strings.HasSuffix(path.String(), "Body")
	}, cmpopts.EquateEmpty()))
}

type toolCall struct {
	tool string
	args rig.Map
}

// anyCall draws from all the calls that change a lane. tab is any lane's, and may have closed.
func anyCall(t *rapid.T, site, file, tab string) toolCall {
	n := rapid.IntRange(1, 3).Draw(t, "n")
	url := fmt.Sprintf("%s/?%s-%d", site, secret, n)
	return rapid.SampledFrom([]toolCall{
		{"chrome_navigate", rig.Map{"url": url}},
		{"chrome_navigate", rig.Map{"url": file}},
		{"chrome_navigate", rig.Map{"url": file, "targetId": tab}},
		{"chrome_evaluate", rig.Map{"expression": "void open()"}},
		{"chrome_tab", rig.Map{"action": "new"}},
		{"chrome_tab", rig.Map{"action": "select", "targetId": tab}},
		{"chrome_tab", rig.Map{"action": "show", "targetId": tab}},
		{"chrome_tab", rig.Map{"action": "close", "targetId": tab}},
		{"chrome_breakpoint", rig.Map{"action": "set", "url": secret + ".js", "line": n, "condition": "'" + secret + "'", "targetId": tab}},
		{"chrome_emulate", rig.Map{"userAgent": fmt.Sprint(secret, n)}},
		{"chrome_route", rig.Map{"action": "add", "url": "/" + secret, "headers": rig.Map{"x-key": fmt.Sprint(secret, n)}}},
		{"chrome_route", rig.Map{"action": "remove", "id": fmt.Sprint("r", n)}},
		{"browser_lane", rig.Map{"action": "open", "isolated": n == 1}},
		{"browser_lane", rig.Map{"action": "close"}},
	}).Draw(t, "call")
}

func TestALaneIsWhatItsEventsMake(t *testing.T) {
	t.Parallel()
	// Three lanes have two places, so they also evict each other. They carry on from one sequence to the next.
	n := rig.StartWith(t, rig.Map{"max-lanes": 2}, node.Options{EvictAfter: time.Nanosecond})
	site := rig.Serve(t, rig.Routes{"/": "Page"}).URL
	folder, file := pageOnDisk(t, secret+".html")
	rapid.Check(t, func(rt *rapid.T) {
		for range rapid.IntRange(1, 12).Draw(rt, "calls") {
			c := n.Lane(t, rapid.SampledFrom([]string{"a", "b", "c"}).Draw(rt, "lane"))
			c.WorkDir = folder
			tabs := []string{"none"}
			for _, listed := range n.Lanes.Browser.Known() {
				tabs = append(tabs, listed.ID)
			}
			call := anyCall(rt, site, file, tabs[len(tabs)-1-rapid.IntRange(0, 2).Draw(rt, "tab")%len(tabs)])
			c.Try(call.tool, call.args)
		}
		checkFolds(rt, n.Lanes)
	})

	history, err := n.Lanes.History(t.Context())
	rig.Check(t, err)
	stored, _ := json.Marshal(history)
	rig.Parse(t, stored).Has("#.type", "opened", "tab_added", "moved").Lacks(secret, site, folder)
}

// checkFolds compares each lane with what its events make of nothing, and of a snapshot from any earlier moment.
func checkFolds(t *rapid.T, lanes *lane.Registry) {
	live := map[string]*lane.Record{}
	for _, l := range lanes.All() {
		live[l.Name] = l.Record()
	}
	lanes.Statuses(t.Context()) // Each lane has logged the change that made its record.
	history, err := lanes.History(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// A popup may have joined a lane since.
	history = slices.DeleteFunc(history, func(event events.Event) bool {
		return live[event.Lane] != nil && event.Data.(*events.Lane).Number > live[event.Lane].Number
	})

	var snapshots []*lane.Record
	cut := rapid.IntRange(0, 100).Draw(t, "percent in the snapshots") * len(history) / 100
	slices.SortFunc(history, func(a, b events.Event) int {
		return int(a.Data.(*events.Lane).Number) - int(b.Data.(*events.Lane).Number)
	})
	for _, record := range lanes.Fold(nil, history[:cut]) {
		encoded, _ := json.Marshal(record)
		snapshot := &lane.Record{Routes: record.Routes}
		if err := json.Unmarshal(encoded, snapshot); err != nil {
			t.Fatal(err)
		}
		snapshots = append(snapshots, snapshot)
	}
	for from, folded := range map[string]map[string]*lane.Record{
		"its events alone":              lanes.Fold(nil, history),
		"a snapshot and later events":   lanes.Fold(snapshots, history[cut:]),
		"a snapshot and all its events": lanes.Fold(snapshots, history),
	} {
		if len(folded) != len(live) {
			t.Fatalf("from %s come %d lanes, not %d", from, len(folded), len(live))
		}
		for name, record := range live {
			if diff := difference(record, folded[name]); diff != "" {
				t.Fatalf("lane %s from %s (-live +folded):\n%s", name, from, diff)
			}
		}
	}
}

// openStore gives a real store for a registry, with no gateway before it. It keeps 10 events of a subject.
func openStore(t *testing.T) lane.Config {
	home := rig.Dir(t)
	server, err := bus.Start(bus.Config{Name: "n", Listen: "127.0.0.1:0", Token: "t", StoreDir: home})
	rig.Check(t, err)
	t.Cleanup(server.Close)
	conn, err := server.Connect("test")
	rig.Check(t, err)
	t.Cleanup(conn.Close)
	var config lane.Config
	retention := buffers.Retention{Bytes: 1 << 20, Age: time.Hour, PerSubject: 10}
	config.Log, err = buffers.OpenLog(t.Context(), conn, buffers.Config{Node: "n", Dir: rig.Dir(t), Retention: retention})
	rig.Check(t, err)
	t.Cleanup(config.Log.Close)
	config.State, err = buffers.OpenState(t.Context(), conn, "n")
	rig.Check(t, err)
	config.Settings, err = settings.Open(rig.Given(rig.Map{"home": home, "retain-per-subject": 10}))
	rig.Check(t, err)
	return config
}

// startLanes starts a registry. A second one on the same store finds it as a node would after a kill of the first.
func startLanes(t *testing.T, config lane.Config) *lane.Registry {
	rig.Check(t, config.Log.Sync(t.Context()))
	rig.Check(t, config.State.Flush(t.Context()))
	lanes, err := lane.Start(t.Context(), config)
	rig.Check(t, err)
	t.Cleanup(func() { lanes.Stop(context.Background()) })
	return lanes
}

func addRule(t *testing.T, l *lane.Lane, bodyBytes int) {
	rule := &route.Rule{URL: "/" + secret, Answer: &route.Answer{Status: 200, Body: make([]byte, bodyBytes)}}
	rig.Check(t, rule.Prepare())
	rig.Check(t, l.AddRoute(t.Context(), rule))
}

func TestALaneIsWholeAfterAKill(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]func(*testing.T, *lane.Lane){
		"changes that no snapshot has": func(t *testing.T, l *lane.Lane) {
			addRule(t, l, 10)
			rig.Check(t, l.Emulate(t.Context(), emulation.Options{Timezone: "Asia/Tokyo"}))
		},
		"more changes than retention keeps": func(t *testing.T, l *lane.Lane) {
			for range 25 {
				addRule(t, l, 10)
			}
		},
		"a rule too large for an event": func(t *testing.T, l *lane.Lane) {
			addRule(t, l, 10)
			addRule(t, l, 3<<20)
			_, err := l.RemoveRoutes(t.Context(), func(rule *route.Rule) bool { return rule.ID == "r1" })
			rig.Check(t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := openStore(t)
			lanes := startLanes(t, config)
			for _, name := range []string{"ada/shop", "closed"} {
				earlier, err := lanes.Get(name)
				rig.Check(t, err)
				_, err = earlier.Close(t.Context())
				rig.Check(t, err)
			}
			l, err := lanes.OpenFor("ada/shop", "ada", true)
			rig.Check(t, err)
			work(t, l)

			// Each start leaves the store fit for the next.
			for range 2 {
				rebuilt := startLanes(t, config).All()
				if len(rebuilt) != 1 {
					t.Fatalf("%d lanes came back", len(rebuilt))
				}
				if diff := difference(l.Record(), rebuilt[0].Record()); diff != "" {
					t.Fatalf("(-before +after):\n%.2000s", diff)
				}
				l = rebuilt[0]
				addRule(t, l, 10)
			}
		})
	}
}

func TestLanesOfTheFirstReleaseCarryOn(t *testing.T) {
	t.Parallel()
	config := openStore(t)
	// As release 0.1.0 stored them: a snapshot with no number, and events that tell only part.
	config.State.Put("lane", "ada/shop", json.RawMessage(`{"name":"ada/shop","tenant":"ada","used":"2027-01-02T03:04:05Z","instance":"I",
		"contextId":"C","tabs":{"T":{"opened":true,"shown":true}},"current":"T","lastUrl":"file:///work/a.html","fileRoots":["/work"],
		"emulation":{"locale":"de"},"sites":["https://example.com"]}`), 0)
	config.State.Put("expired", "second", "second", time.Hour)
	for _, old := range [][2]string{{"ada/shop", "opened"}, {"ada/shop", "closed"}, {"ada/shop", "opened"}, {"second", "opened"}} {
		config.Log.Append(events.Event{Kind: events.KindLane, Lane: old[0], Type: old[1], Data: &events.Lane{}})
	}
	want := &lane.Record{
		Name: "ada/shop", Tenant: "ada", Used: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC), Instance: "I", ContextID: "C",
		Tabs: map[string]lane.OwnedTab{"T": {Opened: true, Shown: true}}, Current: "T", LastURL: "file:///work/a.html",
		FileRoots: []string{"/work"}, Emulation: emulation.Options{Locale: "de"}, Sites: []string{"https://example.com"},
	}
	lanes := startLanes(t, config)
	if diff := difference(want, lanes.Find("ada/shop").Record()); diff != "" || len(lanes.All()) != 1 {
		t.Fatalf("of %d lanes:\n%s", len(lanes.All()), diff)
	}

	want.Number, want.Emulation = 1, emulation.Options{Locale: "fr"}
	rig.Check(t, lanes.Find("ada/shop").Emulate(t.Context(), want.Emulation))
	lanes = startLanes(t, config)
	if diff := difference(want, lanes.Find("ada/shop").Record()); diff != "" {
		t.Error(diff)
	}
	if second, err := lanes.Get("second"); err != nil || !second.Record().Isolated {
		t.Errorf("the isolated lane that had expired is not isolated: %v", err)
	}
}
