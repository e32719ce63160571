package e2e

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestTimelineExplainsALane(t *testing.T) {
	t.Parallel()
	site := testrig.Serve(t, testrig.Routes{
		"/": `<script src="/a.js"></script><button onclick="fetch('/save', {method: 'POST'}).then(() => { throw new Error('not\n` +
			`saved') })">Save</button><a href="/next">On</a>`,
		"/a.js": "", "/save": testrig.Status(500, "no"), "/next": "next",
	})
	c := testrig.NewLane(t)
	c.Call("chrome_timeline", nil).Want("events", []any{}).Has("warning", "no call")
	c.Visit(site.URL)
	ref := regexp.MustCompile(`"Save" \[(e\d+)`).FindStringSubmatch(c.Call("chrome_snapshot", nil).Text("snapshot"))[1]
	c.Call("chrome_click", testrig.Map{"ref": ref})
	c.Fails("invalid_argument", "chrome_click", testrig.Map{"nonsense": 1})
	testrig.Shared(t).Lane(t, "another").Eval("console.error('elsewhere')")
	c.Call("chrome_click", testrig.Map{"name": "On"})

	tools := []string{"chrome_navigate", "chrome_snapshot", "chrome_click", "chrome_click", "chrome_click"}
	all := c.Call("chrome_timeline", nil).Lacks("elsewhere").Want("events.#.tool", tools).Want("events.3.outcome", "invalid_argument").
		Want("events.0.followed.#.kind", []string{"network", "page"}).Want("events.0.assets", 1).Want("events.1.followed", nil).
		Has("events.2.followed.0.text", "POST", "/save 500").Has("events.2.followed.1.text", `not\nsaved`).Want("events.2.followed.#", 2).
		Want("events.4.followed.1.text", "navigation "+site.URL+"/next")
	c.Call("chrome_timeline", testrig.Map{"limit": 1}).Want("events.#.seq", []int64{all.Get("events.4.seq").Int()}).Want("earlier", true)

	var paged []string
	cursor := int64(0)
	for more := true; more; {
		page := c.Call("chrome_timeline", testrig.Map{"cursor": cursor, "limit": 2})
		for _, step := range page.Get("events").Array() {
			paged = append(paged, step.Get("tool").String())
		}
		cursor, more = page.Get("nextCursor").Int(), page.Get("more").Bool()
	}
	if !slices.Equal(paged, tools) {
		t.Errorf("pages gave %q", paged)
	}
	c.Fails("invalid_argument", "chrome_timeline", testrig.Map{"cursor": cursor + 1e9})

	c.Eval("for (let i = 0; i < 500; i++) console.error('x'.repeat(5000))")
	c.Call("browser_lane", testrig.Map{"action": "close"})
	c.Call("chrome_timeline", testrig.Map{"cursor": cursor}).Want("events.0.followed.#", 8).Want("events.1.tool", "browser_lane")
	request := c.Request("chrome_timeline", nil)
	request.ForModel = true
	text := c.Send(request).Text
	if t.Log(text); len(text) > wire.ModelChars/10 || !strings.Contains(text, ref+" Save") || !strings.Contains(text, "more; see chrome_console") {
		t.Error("that is not what a model should get")
	}
}

func TestTimelineShowsWhatCameLate(t *testing.T) {
	t.Parallel()
	arrive := make(chan struct{})
	site := testrig.Serve(t, testrig.Routes{"/": "", "/late.png": func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-arrive:
		case <-r.Context().Done():
		}
	}})
	c := testrig.NewLane(t)
	c.Visit(site.URL)
	c.Eval(`void Object.assign(new Image(), {src: "/late.png", onerror: () => console.error("late")})`)
	cursor := c.Call("chrome_timeline", nil).Lacks(`"error late`).Get("nextCursor").Int()
	close(arrive)
	testrig.Eventually(t, "the error follows the cursor", func() bool {
		return strings.HasPrefix(c.Call("chrome_timeline", testrig.Map{"cursor": cursor}).Text("events.0.followed.0.text"), "error late")
	})
	c.Call("chrome_timeline", nil).Has("events.1.followed.0.text", "late")
}
