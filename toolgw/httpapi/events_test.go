package httpapi_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func burst(from, to int) string {
	return fmt.Sprintf("for (let i = %d; i < %d; i++) console.log(String(i))", from, to)
}

func refused(t *testing.T, address node.Address, path string, status int, code string, headers ...string) testrig.Reply {
	t.Helper()
	response := testrig.Get(t, address, path, headers...)
	defer response.Body.Close()
	if response.StatusCode != status {
		t.Fatalf("%s: status %d, want %d", path, response.StatusCode, status)
	}
	return testrig.Parse(t, testrig.Body(t, response)).Failed(code)
}

func TestEventsAreLiveAndFiltered(t *testing.T) {
	t.Parallel()
	address := testrig.Shared(t).Address
	c, other := testrig.Open(t, ""), testrig.Shared(t).Lane(t, "other")
	c.Eval(`console.log("before")`)
	source := testrig.Subscribe(t, address, "kind=console,call&lane="+url.QueryEscape(c.Lane), "")
	other.Eval(`console.log("elsewhere")`)
	c.Eval(`console.error("a\n\ndata: b")`)
	_, started, _ := source.Next()
	started.Want("type", "started").Want("data.tool", "chrome_evaluate").Want("data.caller", "test")
	_, logged, _ := source.Next()
	logged.Want("v", 1).Want("data.text", "a\n\ndata: b").Want("callId", started.Text("callId")).Want("cursor", source.LastID)
	_, finished, _ := source.Next()
	finished.Want("data.outcome", "ok").Want("data.args.expression.length", 29)

	stored := testrig.Subscribe(t, address, "follow=false&kind=console&target="+logged.Text("targetId"), "")
	for _, want := range []string{"before", "a\n\ndata: b", ""} {
		if _, event, ok := stored.Next(); event.Text("data.text") != want || ok != (want != "") {
			t.Errorf("stored: got %s, want %q", event.Raw, want)
		}
	}
	// A plain number is a cursor, and the header wins over the URL.
	_, again, _ := testrig.Subscribe(t, address, "cursor=0", started.Text("seq")).Next()
	again.Want("id", logged.Text("id"))
}

func TestBadFiltersAreNamed(t *testing.T) {
	t.Parallel()
	address := testrig.Shared(t).Address
	for query, part := range map[string]string{
		"kind=consol": "consol", "target=*": "target", "node=nobody": "nobody", "cursor=-1": "cursor", "cursor=1,2": "cursor",
		"lanes=a": "lanes", "lane=a&lane=b": "twice", "follow=maybe": "maybe", "lane=%zz": "query",
	} {
		refused(t, address, "/v1/events?"+query, 400, "invalid_argument").Has("error", part)
	}
	refused(t, address, "/v1/events?cursor=99999999", 409, "conflict").Has("error", "99999999")
	address.Token = "wrong"
	refused(t, address, "/v1/events", 401, "unauthorized")
}

func TestResumeAcrossARestart(t *testing.T) {
	t.Parallel()
	const total = 50_000
	p := testrig.NewProgram(t)
	c := p.Lane("burst")
	source := testrig.Subscribe(t, p.Address(), "kind=console", "")
	next := 0
	readTo := func(end int) {
		t.Helper()
		for ; next < end; next++ {
			if name, event, _ := source.Next(); name != "" || event.Text("data.text") != strconv.Itoa(next) {
				t.Fatalf("got %s %s, want message %d", name, event.Raw, next)
			}
		}
	}
	c.Eval("void setTimeout(() => {" + burst(0, total) + "})")
	readTo(total / 5)
	// The reader now stalls, and the page and the tools go on.
	testrig.Eventually(t, "the burst is stored", func() bool {
		return c.Call("chrome_console", testrig.Map{"limit": 1}).Text("entries.0.text") == strconv.Itoa(total-1)
	})
	p.Kill()
	c = p.Lane("after")
	source = testrig.Subscribe(t, p.Address(), "kind=console", source.LastID)
	c.Eval(burst(total, total+10))
	readTo(total + 10)
}

func TestCursorOfADeletedStore(t *testing.T) {
	t.Parallel()
	home := testrig.Dir(t)
	n := testrig.Start(t, testrig.Map{"home": home})
	old := testrig.Subscribe(t, n.Address, "", "")
	_ = old.Close()
	n.Close()
	testrig.Check(t, os.RemoveAll(filepath.Join(home, "store")))
	n = testrig.Start(t, testrig.Map{"home": home})
	for range 5 { // The new store grows past the cursor.
		n.Lane(t, "a").Call("browser_lane", testrig.Map{"action": "list"})
	}
	refused(t, n.Address, "/v1/events", 409, "conflict", "Last-Event-ID", old.LastID).Has("error", old.LastID, "deleted")
}
