package lane_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cdp-node/cdp-node/internal/app/node"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func wantOccupants(t *testing.T, n *rig.Node, want ...string) {
	t.Helper()
	if got := n.Lanes.Occupancy().Occupants; !slices.Equal(got, want) {
		t.Fatalf("the lanes with tabs are %q, not %q", got, want)
	}
}

func TestOnlyLanesWithTabsCount(t *testing.T) {
	t.Parallel()
	values := rig.Map{"max-lanes": 2, "home": rig.Dir(t)}
	n := rig.Start(t, values)
	for i := range 5 {
		n.Lane(t, fmt.Sprint("waiting ", i)).Call("browser_lane", rig.Map{"action": "open"})
	}
	var racing sync.WaitGroup
	for i := range 5 {
		racing.Go(func() {
			if reply := n.Lane(t, fmt.Sprint("waiting ", i)).Try("chrome_navigate", rig.Map{"url": "about:blank"}); reply.Get("error").Exists() {
				reply.Want("code", "busy").Has("hint", "max-lanes")
			}
		})
	}
	racing.Wait()
	occupants := n.Lanes.Occupancy().Occupants
	if len(occupants) != 2 {
		t.Fatalf("%q have tabs", occupants)
	}
	first := n.Lane(t, occupants[0])
	first.Call("chrome_tab", rig.Map{"action": "new"})
	n.Lane(t, "new").Fails("busy", "browser_lane", rig.Map{"action": "open"})
	n.Lane(t, occupants[1]).Call("chrome_tab", rig.Map{"action": "close"})
	n.Lane(t, "new").Visit("about:blank")
	wantOccupants(t, n, "new", first.Lane)

	n.Close()
	n = rig.Start(t, values)
	n.Lane(t, "after").Visit("about:blank")
	n.Lane(t, "the restart").Visit("about:blank")
	n.Lane(t, first.Lane).Fails("busy", "chrome_navigate", rig.Map{"url": "about:blank"})
}

func TestTheIdlestLaneGivesWay(t *testing.T) {
	t.Parallel()
	n := rig.StartWith(t, rig.Map{"max-lanes": 4}, node.Options{EvictAfter: time.Nanosecond})
	site := rig.Serve(t, rig.Routes{"/": `<textarea id=f></textarea><script>onbeforeunload = e => { if (f.value) e.preventDefault() }</script>`}).URL
	shown, draft, idle, recent := n.Lane(t, "shown"), n.Lane(t, "draft"), n.Lane(t, "idle"), n.Lane(t, "recent")
	shown.Visit(site)
	shown.Call("chrome_tab", rig.Map{"action": "show"})
	draft.Visit(site)
	draft.Call("chrome_click", rig.Map{"selector": "#f"})
	draft.Call("chrome_type", rig.Map{"text": "Unsaved"})
	idle.Call("browser_lane", rig.Map{"action": "open", "isolated": true})
	first := idle.Visit(site).Text("targetId")
	second := idle.Call("chrome_tab", rig.Map{"action": "new", "url": site + "/?last"}).Text("targetId")
	idle.Eval("document.cookie = 'user=ada'")
	recent.Visit(site + "/?recent")

	n.Lane(t, "new").Visit(site)
	wantOccupants(t, n, "draft", "new", "recent", "shown")
	if evictable := n.Lanes.Occupancy().Evictable; !slices.Equal(evictable, []string{"new", "recent"}) {
		t.Errorf("%q are evictable", evictable)
	}
	shown.Call("chrome_list_targets", nil).Lacks(first, second)
	draft.Sees("f.value", "Unsaved")

	// The next call is told, whether it needs the page or opens a new one, and only that call.
	idle.Fails("tab_closed", "chrome_snapshot", nil).Has("error", "gave up its tabs", "/?last")
	idle.Visit(site).Want("notice", nil)
	idle.Sees("document.cookie", "user=ada")
	recent.Visit(site).Has("notice", "gave up its tabs", "/?recent")
	recent.Call("chrome_snapshot", nil).Want("notice", nil)
	wantOccupants(t, n, "draft", "idle", "recent", "shown")

	// Nor does a lane give way while it has a call, or a client on its DevTools socket.
	release := occupy(t, recent)
	tunnel, err := n.Lanes.Browser.OpenTunnel(t.Context(), n.Lanes.Find("idle").Record().ContextID)
	rig.Check(t, err)
	n.Lane(t, "another").Fails("busy", "chrome_navigate", rig.Map{"url": site})
	tunnel.Close()
	if told := n.Lane(t, "new").Call("browser_run", rig.Map{"code": "goto_url('about:blank')"}).Text("notice"); !strings.Contains(told, "gave up") {
		t.Errorf("the script's caller was told %q", told)
	}
	rig.Parse(t, release().JSON).Want("ok", true)
	wantOccupants(t, n, "draft", "new", "recent", "shown")
}

func TestAPageThatCannotAnswerStillGivesWay(t *testing.T) {
	t.Parallel()
	n := rig.StartWith(t, rig.Map{"max-lanes": 1}, node.Options{EvictAfter: time.Nanosecond})
	site := rig.Serve(t, rig.Routes{"/": "Page"}).URL
	n.Lane(t, "alert").Visit(site)
	n.Lane(t, "alert").Try("chrome_evaluate", rig.Map{"expression": "alert('Hello')"}).Has("@this", "Hello")
	n.Lane(t, "hung").Visit(site)
	n.Lane(t, "hung").Eval("setTimeout(() => { for (;;); }, 50)")
	rig.Eventually(t, "the page hangs", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		tab := n.Lanes.Browser.Recorded(n.Lanes.Find("hung").Record().Current)
		return tab.Session().Call(ctx, "Runtime.evaluate", rig.Map{"expression": "1"}, nil) != nil
	})
	last := n.Lane(t, "last")
	tab := last.Visit("about:blank").Text("targetId")
	last.Call("chrome_list_targets", nil).Want(`targets.#(type=="page")#.id`, []string{tab})
}
