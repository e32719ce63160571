package panel_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/panel"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestMain(m *testing.M) { testrig.Main(m) }

type Map = testrig.Map

// fetch makes one request, and follows no redirect. headers are names and values in turn.
func fetch(t testing.TB, method, url, body string, headers ...string) (status int, header http.Header, text string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	testrig.Check(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	testrig.Check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	testrig.Check(t, err)
	return response.StatusCode, response.Header, string(data)
}

func ticket(t testing.TB, address node.Address) string {
	t.Helper()
	_, _, body := fetch(t, "POST", address.HTTP+panel.TicketPath, "", "Authorization", "Bearer "+address.Token)
	return testrig.Parse(t, []byte(body)).Text("url")
}

// person has a node's panel open, in another node's Chrome, and uses it with real clicks and keys.
type person struct{ *testrig.Caller }

// openPanel fails the test if the page ever throws, or breaks its content security policy.
func openPanel(t testing.TB, link string) person {
	t.Helper()
	p := person{testrig.Shared(t).Lane(t, rand.Text())}
	t.Cleanup(func() {
		for _, entry := range p.Try("chrome_console", Map{"level": "error"}).Get("entries").Array() {
			if text := entry.Get("text").Str; !strings.HasPrefix(text, "Failed to load resource") {
				t.Errorf("the panel logged: %s", text)
			}
		}
		p.Try("browser_lane", Map{"action": "close"})
	})
	p.Visit(link)
	p.waits(`document.querySelector("aside")`)
	return p
}

// scene starts a node whose agent is at a site's first page, and opens its panel.
func scene(t testing.TB, routes testrig.Routes) (*testrig.Node, *testrig.Caller, person) {
	t.Helper()
	n := testrig.Start(t, nil)
	agent := n.Lane(t, "agent")
	agent.Visit(testrig.Serve(t, routes).URL)
	return n, agent, openPanel(t, ticket(t, n.Address))
}

// waits waits until an expression is true in the panel.
func (p person) waits(expression string) {
	p.T.Helper()
	reply := p.Try("chrome_evaluate", Map{"timeoutMs": 50_000, "expression": "while (!(" + expression + ")) await new Promise(r => setTimeout(r, 25))"})
	if reply.Get("error").Exists() {
		p.T.Fatalf("waiting for %s: %s\nthe panel shows: %.2000s", expression, reply.Text("error"), p.Eval("document.body.innerText").String())
	}
}

// sees waits until a part of the panel shows each text.
func (p person) sees(selector string, texts ...string) {
	p.T.Helper()
	for _, text := range texts {
		p.waits(fmt.Sprintf("document.querySelector(%q)?.innerText.includes(%q)", selector, text))
	}
}

func (p person) lacks(selector string) {
	p.T.Helper()
	p.waits(fmt.Sprintf("!document.querySelector(%q)", selector))
}

func (p person) click(selector string) {
	p.T.Helper()
	p.waits(fmt.Sprintf("document.querySelector(%q)?.checkVisibility() && !document.querySelector(%[1]q).disabled", selector))
	p.Call("chrome_click", Map{"selector": selector})
}

func (p person) fill(selector string, value any) {
	p.T.Helper()
	p.Call("chrome_fill", Map{"fields": []Map{{"selector": selector, "value": value}}})
}

func (p person) press(keys ...string) {
	p.T.Helper()
	for _, key := range keys {
		p.Call("chrome_input", Map{"action": "press", "key": key})
	}
}

func (p person) types(text string) {
	p.T.Helper()
	p.press(strings.Split(text, "")...)
}

func (p person) cdp(method string, params Map) {
	p.T.Helper()
	p.Call("chrome_cdp", Map{"method": method, "params": params})
}

const (
	hasPicture = `document.querySelector("#picture")?.checkVisibility()`
	holding    = `document.querySelector("#live[data-mine]") && ` + hasPicture
)

const (
	// red starts a page that is red, and field puts an element, 200 by 100, in its corner.
	red   = `<style>html { background: #f00 } body { margin: 0 }</style>`
	field = `style="position: absolute; left: 0; top: 0; width: 200px; height: 100px"`
)

// at is where the live picture shows a point of a page of this width.
func (p person) at(x, y, width int) Map {
	p.T.Helper()
	p.waits(hasPicture)
	point := p.Eval(fmt.Sprintf(`{ const b = picture.getBoundingClientRect(), k = b.width / %d; ({x: b.x + %d * k, y: b.y + %d * k}) }`, width, x, y))
	return point.Value().(Map)
}

func (p person) clickAt(x, y int) {
	p.T.Helper()
	p.Call("chrome_click", p.at(x, y, 1280))
}

func (p person) takeOver() {
	p.T.Helper()
	p.click("#hold")
	p.waits(holding)
}

func (p person) handBack() {
	p.T.Helper()
	p.click("#hold")
	p.lacks("#live[data-mine]")
}

// rows waits until the table shows just these rows, each given by a part of its text.
func (p person) rows(texts ...string) {
	p.T.Helper()
	parts, _ := json.Marshal(append([]string{}, texts...))
	p.waits(fmt.Sprintf(`((rows, parts) => rows.length == parts.length && parts.every((part, i) `+
		`=> rows[i].textContent.includes(part)))(document.querySelectorAll(".rows .line"), %s)`, parts))
}

// pictureIs waits until the corner of the live picture is mostly of one channel: 0 is red, 1 green.
func (p person) pictureIs(channel int) {
	p.T.Helper()
	p.waits(fmt.Sprintf(`%s && (c => c[%d] > 200 && c[2] < 60)(picture.getContext("2d").getImageData(picture.width - 40, 20, 1, 1).data)`, hasPicture, channel))
}

// later starts a call, and returns the way to wait for its reply.
func later(c *testrig.Caller, tool string, args Map) func() testrig.Reply {
	done := make(chan wire.Reply, 1)
	go func() { done <- c.Send(c.Request(tool, args)) }()
	return func() testrig.Reply { return testrig.Parse(c.T, (<-done).JSON) }
}
