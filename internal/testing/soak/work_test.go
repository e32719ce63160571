package soak_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/fault"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	deadline = 6 * time.Second
	// grace covers finding out why a page did not answer, and a loaded machine.
	grace = 9 * time.Second
	burst = 700
)

// shop is the site, which counts what each action did.
type shop struct {
	*rig.Site
	mu     sync.Mutex
	orders map[string]int
}

func openShop(t *testing.T) *shop {
	s := &shop{orders: map[string]int{}}
	s.Site = rig.Serve(t, rig.Routes{
		"/": `<input aria-label="Order" id="order">
<button onclick="fetch('/order?' + order.value, {method: 'POST'})">Buy</button><iframe src="CROSS/frame"></iframe>`,
		"/frame": "<p>A frame of another site",
		"/order": func(_ http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.orders[r.URL.RawQuery]++
			if s.orders[r.URL.RawQuery] > 1 {
				t.Errorf("the action %s ran twice", r.URL.RawQuery)
			}
		},
	})
	return s
}

func (s *shop) has(order string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.orders[order] > 0
}

// work goes through cycles until ctx ends.
func (n *subject) work(ctx context.Context, random *rand.Rand) {
	for ctx.Err() == nil && !n.t.Failed() {
		if n.resting.Load() == 0 && n.cycle(random) {
			n.whole.Add(1)
		} else {
			time.Sleep(50 * time.Millisecond) // As an agent would think it over.
		}
	}
}

// call makes one call as a careful client does: if the node is lost, it asks again with the same key.
func (n *subject) call(lane, tool string, args rig.Map) (reply gjson.Result, ok bool) {
	data, _ := json.Marshal(args)
	request := wire.Request{Tool: tool, Args: data, Lane: lane, Timeout: deadline, IdempotencyKey: fmt.Sprint(n.run.calls.Add(1))}
	for {
		client := n.client()
		ctx, cancel := context.WithTimeout(context.Background(), deadline+grace)
		result := client.Call(ctx, request)
		if ctx.Err() != nil {
			n.t.Errorf("%s: %s %s outlasted its deadline", n.name, lane, tool)
		}
		cancel()
		reply = gjson.ParseBytes(result.JSON)
		unexplained := result.Code == fault.Internal && !strings.Contains(reply.Raw, "store")
		if unexplained || result.Code != "" && reply.Get("hint").Str == "" {
			n.t.Errorf("%s: %s %s gave %s", n.name, lane, tool, reply.Raw)
		}
		if result.Code != fault.NodeLost {
			n.count(string(result.Code))
			return reply, result.Code == ""
		}
	}
}

// burstOf is the arguments of a chrome_evaluate that logs a lane's burst.
func burstOf(lane string) rig.Map {
	return rig.Map{"expression": fmt.Sprintf(`for (let i = 0; i < %d; i++) console.log("%s " + i)`, burst, lane)}
}

type step struct {
	tool string
	args rig.Map
}

// cycle opens a lane, works in it until something fails, reads its log and closes it. It reports whether all went well.
func (n *subject) cycle(random *rand.Rand) bool {
	lane := fmt.Sprint("lane", n.run.cycles.Add(1))
	defer n.close(lane)
	steps := []step{
		{"browser_lane", rig.Map{"action": "open", "isolated": random.IntN(4) == 0}},
		{"chrome_navigate", rig.Map{"url": n.run.shop.URL}},
		{"chrome_snapshot", nil},
		{"chrome_fill", rig.Map{"fields": []rig.Map{{"name": "Order", "value": lane}}}},
		{"chrome_click", rig.Map{"name": "Buy"}},
		{"browser_run", rig.Map{"code": fmt.Sprintf(`js("fetch('/order?script-%s', {method: 'POST'}).then(r => r.status)"); wait(0.05)`, lane)}},
		{"chrome_evaluate", burstOf(lane)},
	}
	tab := ""
	began := time.Now()
	for _, step := range steps {
		reply, ok := n.call(lane, step.tool, step.args)
		if !ok {
			return false
		}
		tab = reply.Get("targetId").Str
		order := map[string]string{"chrome_click": lane, "browser_run": "script-" + lane}[step.tool]
		if order != "" && !n.run.shop.has(order) && !n.disturbed() && !reply.Get("effects").Exists() {
			n.t.Errorf("%s: %s reported %s, but the order did not arrive", n.name, step.tool, reply.Raw)
		}
	}
	n.expect(loggedBurst{lane: lane, tab: tab, began: began})
	return n.readLog(lane, tab)
}

// readLog checks that the burst is there, in order, unless the reads say that something is missing.
func (n *subject) readLog(lane, tab string) bool {
	next, told, last := 0, false, ""
	for args := (rig.Map{"targetId": tab, "cursor": 0, "limit": 400, "text": lane + " "}); ; {
		page, ok := n.call(lane, "chrome_console", args)
		if !ok {
			return false
		}
		told = told || page.Get("warning").Exists() || page.Get("dropped").Exists() || tellsOfLoss.MatchString(page.Get("note").Str)
		last = page.Raw
		for _, entry := range page.Get("entries").Array() {
			n.show(entry.Get("seq").Uint(), entry.Get("text").Str)
			number, _ := strconv.Atoi(strings.TrimPrefix(entry.Get("text").Str, lane+" "))
			if number < next || number > next && !told {
				n.t.Errorf("%s: %s has line %d where %d was due", n.name, lane, number, next)
			}
			next = number + 1
		}
		args["cursor"] = page.Get("nextCursor").Uint()
		if !page.Get("more").Bool() {
			break
		}
	}
	if next != burst && !told {
		n.t.Errorf("%s: %s has %d of %d lines, and no gap was reported: …%s", n.name, lane, next, burst, last[max(0, len(last)-300):])
	}
	return !told
}

func (n *subject) close(lane string) {
	n.await(lane+" closes", func() bool {
		reply, ok := n.call(lane, "browser_lane", rig.Map{"action": "close"})
		return ok || reply.Get("code").Str == "not_found"
	})
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closed[lane] = true
}

// closeAgain closes the lanes whose closing a power cut has undone.
func (n *subject) closeAgain() {
	for _, lane := range n.status().Get("lanes.#.name").Array() {
		n.mu.Lock()
		closed := n.closed[lane.Str]
		n.mu.Unlock()
		if closed {
			n.close(lane.Str)
		}
	}
}
