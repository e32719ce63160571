package lane

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// memory stands in for the store, whose connections cannot live in a synctest bubble.
type memory struct {
	mu     sync.Mutex
	events []events.Event
	tables map[string]any
}

func (m *memory) Append(event events.Event) events.Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.events = append(m.events, event)
	return event
}

func (m *memory) Put(table, key string, record any, _ time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tables[table+" "+key] = record
}

func (m *memory) Delete(table, key string) { m.Put(table, key, nil, 0) }

func (*memory) SyncLanes(context.Context) error { return nil }

func (*memory) Flush(context.Context) error { return nil }

func (m *memory) types() []string {
	synctest.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	var types []string
	for _, event := range m.events {
		types = append(types, event.Type)
	}
	return types
}

// inBubble runs a test on a registry with a fake clock, and a browser that never connects.
func inBubble(t *testing.T, test func(*testing.T, *Registry, *memory)) {
	t.Parallel()
	home, _ := json.Marshal(t.TempDir())
	store, err := settings.Open(settings.Given{"home": home})
	check(t, err)
	synctest.Test(t, func(t *testing.T) {
		m := &memory{tables: map[string]any{}}
		r := newRegistry(Config{Settings: store}, m, m)
		r.lastSeq = func(context.Context) uint64 { return uint64(len(m.types())) }
		r.Browser = browser.Start(browser.Config{Owners: r})
		defer r.Stop(t.Context())
		test(t, r, m)
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, r *Registry, name string, isolated bool) *Lane {
	t.Helper()
	l, err := r.Open(name, isolated)
	check(t, err)
	return l
}

// stall keeps a lane's loop busy until resume is called.
func stall(l *Lane) (resume func()) {
	resumed := make(chan struct{})
	l.actor.Tell(func(*state) { <-resumed })
	return func() { close(resumed) }
}

func TestChangesToOneTabDoNotUndoEachOther(t *testing.T) {
	inBubble(t, func(t *testing.T, r *Registry, _ *memory) {
		l := open(t, r, "a", false)
		check(t, l.ask(t.Context(), func(s *state) { s.addTab("T", OwnedTab{Opened: true}) }))
		breakpoints := []target.Breakpoint{{URL: "app.js", Line: 2}}

		// Both read the record before either is applied.
		resume := stall(l)
		go func() { check(t, r.Keep(t.Context(), "T")) }()
		synctest.Wait()
		go func() {
			_, err := l.changeTab(t.Context(), change{Type: events.TypeBreakpoints, TargetID: "T", Private: private{Breakpoints: breakpoints}})
			check(t, err)
		}()
		synctest.Wait()
		resume()
		synctest.Wait()
		if tab := l.Record().Tabs["T"]; !tab.Opened || !tab.Shown || !slices.Equal(tab.Breakpoints, breakpoints) {
			t.Errorf("the tab is %+v", tab)
		}
	})
}

func TestAChangeDoesNotBringBackATabThatClosed(t *testing.T) {
	inBubble(t, func(t *testing.T, r *Registry, _ *memory) {
		l := open(t, r, "a", false)
		check(t, l.ask(t.Context(), func(s *state) { s.addTab("T", OwnedTab{}) }))
		resume := stall(l)
		r.Closed("T")
		go func() { check(t, r.Keep(t.Context(), "T")) }()
		synctest.Wait()
		resume()
		synctest.Wait()
		if tabs := l.Record().Tabs; len(tabs) > 0 {
			t.Errorf("the lane has %v", tabs)
		}
	})
}

func TestClosingOneLaneHoldsUpNoOther(t *testing.T) {
	inBubble(t, func(t *testing.T, r *Registry, m *memory) {
		slow := open(t, r, "slow", false)
		resume := stall(slow)
		go func() {
			_, err := slow.Close(t.Context())
			check(t, err)
		}()
		synctest.Wait()
		open(t, r, "other", false)
		synctest.Wait()
		resume()
		synctest.Wait()

		if _, err := slow.Status(t.Context()); !fault.Is(err, fault.Canceled) {
			t.Errorf("a closed lane answers %v", err)
		}
		open(t, r, "slow", false)
		if got := m.types(); !slices.Equal(got, []string{"opened", "opened", "closed", "opened"}) || m.tables["lane slow"] == nil {
			t.Errorf("the events are %v, and the store has %v", got, m.tables)
		}
	})
}

func TestAnIdleLaneExpiresAndIsRememberedForAMonth(t *testing.T) {
	inBubble(t, func(t *testing.T, r *Registry, _ *memory) {
		open(t, r, "returns", true)
		open(t, r, "never returns", true)
		turn := open(t, r, "busy", false).Enqueue("id", "tool", func(error) {})
		defer turn.Release()
		pass := func(d time.Duration) {
			time.Sleep(d)
			r.Tidy(t.Context())
		}
		if pass(23 * time.Hour); len(r.All()) != 3 {
			t.Fatal("a lane expired early")
		}
		if pass(2 * time.Hour); len(r.All()) != 1 || r.Find("busy") == nil {
			t.Fatalf("%+v are left", r.Statuses(t.Context()))
		}
		pass(29 * 24 * time.Hour)
		if !open(t, r, "returns", false).Record().Isolated {
			t.Error("an isolated lane came back with the profile's cookies")
		}
		pass(2 * 24 * time.Hour)
		if _, kept := r.expired["never returns"]; kept || len(r.expired) != 1 {
			t.Errorf("the registry remembers %v", r.expired)
		}
	})
}

func TestLanesWithoutTabsAreBounded(t *testing.T) {
	inBubble(t, func(t *testing.T, r *Registry, _ *memory) {
		for i := range maxWithoutTabs + 2 {
			open(t, r, fmt.Sprint("job ", i), false)
			time.Sleep(time.Millisecond)
		}
		if r.Tidy(t.Context()); len(r.All()) != maxWithoutTabs+2 {
			t.Error("a lane that was just used has closed")
		}
		r.Find("job 0").Touch(nil)
		time.Sleep(defaultEvictAfter + time.Second)
		r.Tidy(t.Context())
		if len(r.All()) != maxWithoutTabs || r.Find("job 1") != nil || r.Find("job 2") != nil {
			t.Errorf("%d lanes are left, and the idlest may be among them", len(r.All()))
		}
	})
}

func TestCallsCostAtMostOneEventAMinute(t *testing.T) {
	inBubble(t, func(t *testing.T, r *Registry, m *memory) {
		l := open(t, r, "a", false)
		for range 150 {
			time.Sleep(time.Second)
			l.Touch(nil)
		}
		if got := m.types(); !slices.Equal(got, []string{"opened", "used", "used"}) {
			t.Errorf("the events are %v", got)
		}
		r.Tidy(t.Context())
		if m.tables["lane a"] != l.Record() || m.tables["checkpoint lanes"] != uint64(3) {
			t.Errorf("the store has %v", m.tables)
		}
	})
}

func TestAWaitingCallGivesUpAtItsLimit(t *testing.T) {
	inBubble(t, func(t *testing.T, r *Registry, _ *memory) {
		l, err := r.OpenFor("ada/shop", "ada", false)
		check(t, err)
		defer l.Enqueue("1", "browser_run", func(error) {}).Release()
		waiting := l.Enqueue("2", "chrome_click", func(error) {})
		defer waiting.Release()
		err = waiting.Wait(t.Context(), time.Minute)
		if want := `lane "shop" was busy with browser_run for 1m0s; this call did not run`; !fault.Is(err, fault.Busy) || fault.From(err).Message != want {
			t.Errorf("got %v", err)
		}
	})
}
