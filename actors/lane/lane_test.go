package lane_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"pgregory.net/rapid"

	"github.com/cdp-node/cdp-node/actors/lane"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "25") // One property drives Chrome. The command line can ask for more.
	rig.Main(m)
}

func listed(c *rig.Caller, field string) string {
	return c.Call("browser_lane", rig.Map{"action": "list"}).Text(fmt.Sprintf("lanes.#(name==%q).%s", c.Lane, field))
}

// occupy keeps a lane busy until release is called, which gives the busy call's result.
func occupy(t *testing.T, c *rig.Caller) (release func() wire.Reply) {
	t.Helper()
	arrived, proceed, done := make(chan struct{}), make(chan struct{}), make(chan wire.Reply, 1)
	site := rig.Serve(t, rig.Routes{"/": func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		select {
		case <-proceed:
		case <-r.Context().Done():
		}
	}})
	go func() {
		done <- c.Send(c.Request("browser_run", rig.Map{"code": fmt.Sprintf("http_get(%q, timeout=60)", site.URL)}))
	}()
	select {
	case <-arrived:
	case result := <-done:
		t.Fatalf("the lane was not occupied: %s", result.JSON)
	}
	return func() wire.Reply { close(proceed); return <-done }
}

// sendAll sends calls in order without waiting, and returns their replies as they come.
func sendAll(t *testing.T, c *rig.Caller, tool string, args []string) <-chan *nats.Msg {
	t.Helper()
	replies, inbox := make(chan *nats.Msg, len(args)), c.Client.Conn.NewInbox()
	subscription, err := c.Client.Conn.ChanSubscribe(inbox, replies)
	rig.Check(t, err)
	t.Cleanup(func() { _ = subscription.Unsubscribe() })
	for _, data := range args {
		rig.Check(t, c.Client.Conn.PublishMsg(&nats.Msg{Subject: "cdp.tools." + tool, Reply: inbox, Header: nats.Header{"Cdp-Lane": {c.Lane}}, Data: []byte(data)}))
	}
	return replies
}

func next(t *testing.T, replies <-chan *nats.Msg) rig.Reply {
	t.Helper()
	select {
	case reply := <-replies:
		return rig.Parse(t, reply.Data)
	case <-time.After(rig.Patience):
		t.Fatal("no reply")
		return rig.Reply{}
	}
}

func TestLanesRunTogetherEachInItsOwnTab(t *testing.T) {
	t.Parallel()
	names := []string{"a", "A", "a.b", "a b", "a_b", "订单 查询", "../x", strings.Repeat("长", 200)}
	// The server answers only once all eight scripts are waiting on it.
	var arrived atomic.Int32
	all := make(chan struct{})
	site := rig.Serve(t, rig.Routes{"/": "", "/meet": func(_ http.ResponseWriter, r *http.Request) {
		if int(arrived.Add(1)) == len(names) {
			close(all)
		}
		select {
		case <-all:
		case <-r.Context().Done():
		}
	}})
	replies := make([]rig.Reply, len(names))
	var running sync.WaitGroup
	for i, name := range names {
		c := rig.Shared(t).Lane(t, name)
		t.Cleanup(func() { c.Call("browser_lane", rig.Map{"action": "close"}) })
		running.Go(func() {
			replies[i] = c.Try("browser_run", rig.Map{"code": fmt.Sprintf(`
goto_url("%[1]s/?%[2]d"); http_get("%[1]s/meet", timeout=50)
print(json.dumps([js("location.search"), current_tab()["targetId"], NAME.lower()]))`, site.URL, i)})
		})
	}
	running.Wait()
	seen := map[string]bool{}
	for i, reply := range replies {
		said := rig.Parse(t, []byte(reply.Want("ok", true).Text("stdout"))).Want("0", fmt.Sprint("?", i)).Want("1", reply.Text("targetId"))
		seen[said.Text("1")], seen[said.Text("2")] = true, true
		if len(said.Text("2")) > 64 {
			t.Errorf("the daemon name %s is too long", said.Text("2"))
		}
		rig.Shared(t).Lane(t, names[i]).Sees("location.search", fmt.Sprint("?", i))
	}
	if len(seen) != 2*len(names) {
		t.Errorf("lanes share a tab or a daemon: %v", seen)
	}
	for _, name := range []string{" ", "a\nb", strings.Repeat("x", 201)} {
		rig.Shared(t).Lane(t, "any").Fails("invalid_argument", "browser_run", rig.Map{"code": "pass", "lane": name})
	}
}

func TestCallsInALaneKeepTheirOrder(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "<script>order = []</script>")
	var args []string
	for i := range 8 { // The earlier, the slower.
		args = append(args, fmt.Sprintf(`{"code": "wait(%g); js('order.push(%d)')"}`, float64(8-i)/100, i))
	}
	replies := sendAll(t, c, "browser_run", args)
	for range args {
		next(t, replies).Want("ok", true)
	}
	c.Sees("order", []int{0, 1, 2, 3, 4, 5, 6, 7})
}

// Whichever calls give up, and whenever, the others get their turns one at a time and in order.
func TestTurnsFollowAQueue(t *testing.T) {
	t.Parallel()
	l, err := startLanes(t, openStore(t)).Get("a")
	rig.Check(t, err)
	rapid.Check(t, func(t *rapid.T) {
		type queued struct {
			*lane.Turn
			tool    string
			granted bool
		}
		var queue []*queued
		defer func() {
			for _, call := range queue {
				call.Release()
			}
		}()
		for step := range rapid.IntRange(1, 160).Draw(t, "steps") {
			if at := rapid.IntRange(-2, len(queue)-1).Draw(t, "release"); at >= 0 {
				queue[at].Release()
				queue = slices.Delete(queue, at, at+1)
			} else {
				tool := fmt.Sprint("tool", step)
				queue = append(queue, &queued{Turn: l.Enqueue("id", tool, func(error) {}), tool: tool})
			}
			running := ""
			if len(queue) > 0 {
				running = queue[0].tool
			}
			if status, err := l.Status(t.Context()); err != nil || status.Running != running || status.Waiting != max(0, len(queue)-1) {
				t.Fatalf("with %d in the queue the lane is %+v: %v", len(queue), status, err)
			}
			for i, call := range queue {
				limit := time.Duration(0)
				if i == 0 {
					limit = rig.Patience
				}
				call.granted = call.granted || call.Wait(t.Context(), limit) == nil
				if call.granted != (i == 0) {
					t.Fatalf("place %d has the turn: %v", i, call.granted)
				}
			}
		}
	})
}

func TestBusyLane(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "<script>count = 0</script>")
	release := occupy(t, c)
	c.Call("browser_status", nil).Want(fmt.Sprintf("lanes.active.#(name==%q).running", c.Lane), "browser_run")
	c.Call("chrome_screenshot", nil)

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		rig.Eventually(t, "the call waits", func() bool { return listed(c, "waiting") == "1" })
		cancel()
	}()
	rig.Parse(t, c.Client.Call(ctx, c.Request("chrome_evaluate", rig.Map{"expression": "count = 1000"})).JSON).Failed("canceled")
	rig.Eventually(t, "it has left the queue", func() bool { return listed(c, "waiting") == "" })

	args := strings.Fields(strings.Repeat(`{"expression":"count++"} `, lane.MaxWaiting+1))
	replies := sendAll(t, c, "chrome_evaluate", args)
	next(t, replies).Failed("busy").Has("error", "256")
	rig.Parse(t, release().JSON).Want("ok", true)
	for range lane.MaxWaiting {
		next(t, replies).Want("error", nil)
	}
	c.Sees("count", lane.MaxWaiting)
}

func TestClosingALaneEndsItsCallsAndItsOwnTabs(t *testing.T) {
	t.Parallel()
	c, other := rig.Open(t, "one"), rig.Shared(t).Lane(t, "lender")
	lent := other.Visit("about:blank").Text("targetId")
	first := listed(c, "targetId")
	shown := c.Call("browser_run", rig.Map{"code": "new_tab(); show_tab()"}).Text("targetId")
	c.Call("chrome_tab", rig.Map{"action": "select", "targetId": lent})
	release := occupy(t, c)
	waiting := sendAll(t, c, "chrome_evaluate", []string{`{"expression":"ran = true"}`})
	c.Call("browser_lane", rig.Map{"action": "close"}).Want("closedTabs", 1)
	next(t, waiting).Failed("canceled")
	rig.Eventually(t, "the lane is gone", func() bool { return listed(c, "name") == "" })
	rig.Parse(t, release().JSON).Failed("canceled")
	other.Sees("typeof ran", "undefined")
	other.Call("chrome_list_targets", nil).Has("targets", shown, lent).Lacks(first)
	c.Call("browser_run", rig.Map{"code": "print(page_info()['url'])"}).Want("stdout", "about:blank")
}

func TestSelectingInOneLaneMovesNoOther(t *testing.T) {
	t.Parallel()
	a, b := rig.Open(t, "<title>A</title>"), rig.Shared(t).Lane(t, "b")
	own := b.Visit("data:text/html,<title>B</title>").Text("targetId")
	b.Call("chrome_tab", rig.Map{"action": "new"})
	a.Sees("document.title", "A")
	a.Call("browser_run", rig.Map{"code": "print(js('document.title', target_id='" + own + "'), js('document.title'))"}).Want("stdout", "B A")
	a.Call("browser_run", rig.Map{"code": "close_tab(); print(ensure_real_tab())"}).Want("stdout", "None")
}

func TestClosedTabIsNeverReplacedByAnother(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	site := rig.Serve(t, rig.Routes{"/": `<button style="position:fixed;inset:0" onclick="window.hit=1">Pay</button>`})
	front := chrome.Attach(chrome.OpenTab(site.URL + "/?person"))
	n := rig.Start(t, rig.Map{"cdp-url": chrome.URL})
	c := n.Lane(t, "task")
	own := c.Call("browser_run", rig.Map{"code": "print(tool('chrome_evaluate', expression='location.href')['value']); goto_url('" + site.URL + "/?own'); wait_for_load()"}).
		Want("stdout", "about:blank").Text("targetId")
	chrome.Call("", "Target.closeTarget", rig.Map{"targetId": own})
	rig.Eventually(t, "the node has noticed", func() bool { return !strings.Contains(c.Call("chrome_list_targets", nil).Raw, own) })
	for _, code := range []string{"click_at_xy(9, 9)", "ax_click('button')", "cdp('Runtime.evaluate', expression='window.hit=1')", "current_tab()"} {
		c.Fails("exception", "browser_run", rig.Map{"code": code}).Has("error", "tab_closed", "?own")
	}
	c.Call("browser_run", rig.Map{"code": "new_tab('" + site.URL + "/?again'); print(js('location.search'))"}).Want("stdout", "?again")
	chrome.Eval(front, "[typeof hit, location.search]").Want("@this", []string{"undefined", "?person"})

	c.Control(wire.ControlSettings, rig.Map{"restoreTab": false})
	n.Lane(t, "takes over").Call("browser_run", rig.Map{"code": "print(js('location.search'))"}).Want("stdout", "?person")
}

func TestATabClosesInTheMiddleOfANavigation(t *testing.T) {
	t.Parallel()
	rig.NewLane(t).Call("browser_run", rig.Map{"code": fmt.Sprintf(`
for _ in range(5):
    tab = new_tab(); js("1"); cdp("Page.navigate", url=%q); close_tab()
    assert tab not in str(list_tabs())`, rig.Serve(t, rig.Routes{"/": ""}).URL)})
}

func TestIsolatedLaneHasItsOwnCookies(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{"/": `<a href="/?popup" target="_blank">more</a>`})
	shared, sibling, isolated := rig.NewLane(t), rig.Shared(t).Lane(t, "sibling"), rig.Shared(t).Lane(t, "second account")
	isolated.Call("browser_lane", rig.Map{"action": "open", "isolated": true})
	for _, c := range []*rig.Caller{shared, isolated} {
		c.Visit(site.URL)
		c.Eval(fmt.Sprintf("document.cookie = 'user=%s'", c.Lane[:4]))
	}
	sibling.Visit(site.URL)
	sibling.Sees("document.cookie", "user=Test")
	isolated.Call("chrome_click", rig.Map{"name": "more"})
	isolated.Call("browser_run", rig.Map{"code": fmt.Sprintf(`
new_tab(%[1]q); print(js("document.cookie"))
switch_tab(cdp("Target.createTarget", url="about:blank", background=True)); goto_url(%[1]q); print(js("document.cookie"), js("document.hidden"))`, site.URL)}).
		Want("stdout", "user=seco\nuser=seco False")
	if listed(isolated, "isolated") != "true" || listed(shared, "isolated") != "" {
		t.Error("the list does not show which lanes share cookies")
	}
	shared.Fails("conflict", "browser_lane", rig.Map{"action": "open", "isolated": true})
	isolated.Call("browser_lane", rig.Map{"action": "close"}).Want("closedTabs", 4)
	isolated.Call("browser_lane", rig.Map{"action": "open", "isolated": true})
	isolated.Visit(site.URL)
	isolated.Sees("document.cookie", "")
}

func TestRetriedScriptActsOnce(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<script>sent = 0</script><button onclick="sent++">Send</button>`)
	request := c.Request("browser_run", rig.Map{"code": "ax_click(text='send'); wait(.3); print('sent')"})
	request.IdempotencyKey = t.Name() + time.Now().String()
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	rig.Parse(t, c.Client.Call(impatient, request).JSON).Failed("timeout")
	rig.Parse(t, c.Send(request).JSON).Want("stdout", "sent")
	c.Sees("sent", 1)
}

func TestOnlyIdleLanesExpire(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	persons := chrome.OpenTab("data:text/html,person")
	n := rig.Start(t, rig.Map{"cdp-url": chrome.URL, "max-lanes": 5})
	busy, idle, guest, shower, isolated := n.Lane(t, "busy"), n.Lane(t, "idle"), n.Lane(t, "guest"), n.Lane(t, "shower"), n.Lane(t, "isolated")
	guest.Call("chrome_snapshot", nil).Want("targetId", persons)
	kept := busy.Visit("about:blank").Text("targetId")
	release := occupy(t, busy)
	idle.Visit("about:blank")
	shown := shower.Call("browser_run", rig.Map{"code": "show_tab()"}).Text("targetId")
	isolated.Call("browser_lane", rig.Map{"action": "open", "isolated": true})
	isolated.Visit("about:blank")
	n.Lane(t, "one too many").Fails("busy", "browser_run", rig.Map{"code": "pass"})

	busy.Control(wire.ControlSettings, rig.Map{"lane-idle": "1ms"})
	rig.Eventually(t, "the idle lanes and their tabs are gone", func() bool {
		return busy.Call("browser_lane", rig.Map{"action": "list"}).Get("lanes.#").Int() == 1 && chrome.Pages().Get("#").Int() == 3
	})
	chrome.Pages().Has("#.targetId", persons, kept, shown)
	busy.Control(wire.ControlSettings, rig.Map{"lane-idle": "1h"})
	rig.Parse(t, release().JSON).Want("ok", true).Want("targetId", kept)

	isolated.Call("browser_lane", rig.Map{"action": "open"}).Want("isolated", true)
	isolated.Call("browser_lane", rig.Map{"action": "close"})
	isolated.Call("browser_lane", rig.Map{"action": "open"}).Want("isolated", false)
}

func TestLanesAreRebuiltAfterAKill(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	site := rig.Serve(t, rig.Routes{"/": `<script src="/app.js"></script><button onclick="go()">Go</button>`, "/app.js": "function go() {\n  window.went = true\n}"})
	p := rig.NewProgram(t, "CDP_NODE_CDP_URL="+chrome.URL)
	c := p.Lane("订单 1")
	c.Call("browser_lane", rig.Map{"action": "open", "isolated": true})
	tab := c.Visit(site.URL + "/?kept").Text("targetId")
	c.Eval("document.cookie = 'user=ada'")
	c.Call("chrome_breakpoint", rig.Map{"action": "set", "url": "app.js", "line": 2})
	p.Lane("closed").Visit("about:blank")
	p.Lane("closed").Call("browser_lane", rig.Map{"action": "close"})
	p.Kill()

	c = p.Lane(c.Lane)
	c.Call("browser_lane", rig.Map{"action": "list"}).Want("lanes.#.name", []string{c.Lane}).Want("lanes.0.isolated", true)
	c.Call("chrome_click", rig.Map{"name": "Go"}).Want("targetId", tab).Want("effects.paused.line", 2)
	c.Call("chrome_debug", rig.Map{"action": "resume"})
	c.Call("browser_run", rig.Map{"code": "new_tab('" + site.URL + "/?last'); print(js('document.cookie'))"}).Want("stdout", "user=ada")
	p.Kill()

	chrome.Close()
	rig.StartChrome(t, chrome.Port)
	c = p.Lane(c.Lane)
	c.Fails("tab_closed", "chrome_snapshot", nil).Has("error", "Chrome has restarted", "/?last")
	c.Call("browser_run", rig.Map{"code": "goto_url('" + site.URL + "'); print(repr(js('document.cookie')))"}).Want("stdout", "''")
}
