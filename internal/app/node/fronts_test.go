package node_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/app/node"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/panel"
)

type M = rig.Map

func TestMain(m *testing.M) { rig.Main(m) }

// send makes an HTTP request with the token, unless headers replace it.
func send(t *testing.T, n *rig.Node, method, path, body string, headers ...string) (int, rig.Reply) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, n.Address.HTTP+path, strings.NewReader(body))
	rig.Check(t, err)
	request.Header.Set("Authorization", "Bearer "+n.Address.Token)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	rig.Check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	rig.Check(t, err)
	return response.StatusCode, rig.Parse(t, data)
}

func post(t *testing.T, n *rig.Node, tool, body string, headers ...string) rig.Reply {
	t.Helper()
	status, reply := send(t, n, http.MethodPost, "/v1/tools/"+tool, body, headers...)
	if status != http.StatusOK {
		t.Fatalf("status %d: %s", status, reply.Raw)
	}
	return reply
}

func TestHTTP(t *testing.T) {
	t.Parallel()
	n := rig.Shared(t)
	post(t, n, "chrome_evaluate", `{"expression": "6 * 7"}`, "Cdp-Lane", "%E4%B9%B0").Want("value", 42)
	post(t, n, "browser_lane", `{"action": "list"}`).Has("lanes.#.name", "买")
	post(t, n, "chrome_evaluate", `{"expression": `).Failed("invalid_argument")
	post(t, n, "chrome_fly", "").Failed("not_found")
	post(t, n, "chrome_evaluate", strings.Repeat(" ", 9<<20)).Failed("too_large")
	post(t, n, "chrome_screenshot", "", "Cdp-Format", "model").Want("content.#.type", []string{"text", "image"})
	_, catalog := send(t, n, http.MethodGet, "/v1/tools", "")
	catalog.Want(`tools.#(name=="chrome_evaluate").inputSchema.required`, []string{"expression"})
	_, health := send(t, n, http.MethodGet, "/healthz", "", "Authorization", "")
	health.Want("ok", true)
}

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	n := rig.Shared(t)
	for _, route := range []string{
		"POST /v1/tools/chrome_list_targets", "GET /v1/tools", "GET /v1/catalog", "GET /v1/status", "GET /v1/events", "GET /v1/export/jsonl",
		"GET /v1/lanes/a/cdp?token=",
		"GET /metrics", "POST /mcp", "GET /mcp", "DELETE /mcp", "POST " + panel.TicketPath, "GET /panel/api/stream", "GET /panel/api/har",
		"POST /panel/api/connect", "GET /absent",
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, tt := range []struct {
			header, value string
			status        int
		}{
			{"Authorization", "", 401}, {"Authorization", "Bearer wrong", 401}, {"Host", "rebound.example", 403}, {"Host", "127.0.0.1.example:80", 403},
			{"Origin", "http://127.0.0.1:1", 403}, {"Origin", "null", 403},
		} {
			if status, reply := send(t, n, method, path, "", tt.header, tt.value); status != tt.status || reply.Text("hint") == "" {
				t.Errorf("%s with %s %q: %d %s", route, tt.header, tt.value, status, reply.Raw)
			}
		}
	}
	for _, token := range []string{"", "wrong"} {
		if conn, err := nats.Connect(n.Address.NATS, nats.Token(token)); err == nil {
			conn.Close()
			t.Errorf("NATS let the token %q in", token)
		}
	}
}

func TestPlainNATSClient(t *testing.T) {
	t.Parallel()
	n := rig.Shared(t)
	conn, err := nats.Connect(n.Address.NATS, nats.Token(n.Address.Token))
	rig.Check(t, err)
	defer conn.Close()
	ask := func(subject, body string) rig.Reply {
		message, err := conn.Request(subject, []byte(body), rig.Patience)
		rig.Check(t, err)
		return rig.Parse(t, message.Data)
	}
	live, err := conn.SubscribeSync("cdp.events.test.*.console")
	rig.Check(t, err)
	ask("cdp.tools.chrome_evaluate", `{"expression": "console.log('on the bus'); 1", "lane": "nats"}`).Want("value", 1)
	event, err := live.NextMsg(rig.Patience)
	rig.Check(t, err)
	seq := ask("cdp.tools.chrome_console", `{"lane": "nats"}`).Text("nextCursor")
	if rig.Parse(t, event.Data).Want("v", 1).Want("lane", "nats").Want("data.text", "on the bus").Has("callId", "-"); event.Header.Get("Nats-Sequence") != seq {
		t.Errorf("the headers are %v, and the cursor %s", event.Header, seq)
	}
	ask("cdp.tools.chrome_fly", "").Failed("not_found")
	ask("cdp.tools.chrome_evaluate", strings.Repeat(" ", 5<<20)).Failed("too_large")
	ask("$SRV.INFO.cdp-node", "").Want("version", node.Version)
}

func TestIdempotencyKeyActsOnce(t *testing.T) {
	t.Parallel()
	settings := M{"cdp-url": rig.StartChrome(t, 0).URL, "home": rig.Dir(t)}
	n := rig.Start(t, settings)
	const count = `{"expression": "await new Promise(r => setTimeout(r, 100)); window.n = (window.n ?? 0) + 1"}`
	var retries sync.WaitGroup
	for range 3 {
		retries.Go(func() { post(t, n, "chrome_evaluate", count, "Idempotency-Key", "k1").Want("value", 1) })
	}
	retries.Wait()
	post(t, n, "chrome_evaluate", `{"expression": "n++"}`, "Idempotency-Key", "k1").Failed("conflict")
	n.Close()
	n = rig.Start(t, settings)
	post(t, n, "chrome_evaluate", count, "Idempotency-Key", "k1").Failed("outcome_unknown")
	post(t, n, "chrome_evaluate", count, "Idempotency-Key", "k2").Want("value", 2)
}

func TestIdleNodeStopsOnlyWhenNobodyNeedsIt(t *testing.T) {
	t.Parallel()
	n := rig.StartWith(t, nil, node.Options{IdleExit: 1500 * time.Millisecond})
	c := n.Lane(t, "a")
	tab := c.Call("chrome_tab", M{"action": "show"}).Text("targetId")
	c.Call("browser_lane", M{"action": "close"})
	select {
	case <-n.Stopping():
		t.Fatal("it stopped with a tab that a person was shown")
	case <-time.After(4 * time.Second):
	}
	c.Call("chrome_tab", M{"action": "close", "targetId": tab})
	c.Call("browser_lane", M{"action": "close"})
	select {
	case <-n.Stopping():
	case <-time.After(rig.Patience):
		t.Fatal("it did not stop")
	}
}
