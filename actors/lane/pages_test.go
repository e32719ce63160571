package lane_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const draftPage = `<textarea id=f></textarea><script>onbeforeunload = e => { if (f.value) e.preventDefault() }</script>`

func TestOnlyALanesOwnPageIsLeftAgainstItsWill(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{"/": draftPage, "/next": "<title>Next</title>"}).URL
	chrome := rig.StartChrome(t, 0)
	persons := chrome.OpenTab(site)
	n := rig.Start(t, rig.Map{"cdp-url": chrome.URL})
	write := func(c *rig.Caller) {
		c.Call("chrome_click", rig.Map{"selector": "#f"})
		c.Call("chrome_type", rig.Map{"text": "An hour of work"})
	}
	stays := func(c *rig.Caller, tab string, args rig.Map) {
		t.Helper()
		args["targetId"] = tab
		c.Fails("blocked", "chrome_navigate", args).Has("error", "asks to stay")
		c.Call("chrome_evaluate", rig.Map{"expression": "f.value", "targetId": tab}).Want("value", "An hour of work")
	}

	guest := n.Lane(t, "guest")
	write(guest)
	stays(guest, persons, rig.Map{"url": site + "/next"})
	stays(guest, persons, rig.Map{"action": "reload"})
	guest.Fails("exception", "browser_run", rig.Map{"code": "goto_url('" + site + "/next')"}).Has("error", "asks to stay")
	chrome.Pages().Want("#.url", []string{site + "/"})
	// The way that the hint names for leaving all the same.
	guest.Try("chrome_evaluate", rig.Map{"expression": "location = '/next'"})
	guest.Call("chrome_dialog", rig.Map{"accept": true})
	guest.Sees("document.title", "Next")

	owner := n.Lane(t, "owner")
	own := owner.Visit(site).Text("targetId")
	write(owner)
	stays(guest, own, rig.Map{"url": site + "/next"})
	owner.Visit(site+"/?again").Want("effects.dialog", rig.Map{"type": "beforeunload", "accepted": true})
	write(owner)
	owner.Call("chrome_tab", rig.Map{"action": "show"})
	stays(owner, own, rig.Map{"action": "back"})

	taken := owner.Call("chrome_tab", rig.Map{"action": "new", "url": site}).Text("targetId")
	write(owner)
	owner.Control(wire.ControlTake, rig.Map{"targetId": taken, "panel": "p"})
	owner.Control(wire.ControlHandBack, rig.Map{"targetId": taken, "panel": "p"})
	stays(owner, taken, rig.Map{"url": site + "/next"})
}

// Chrome's own throttle lasts 10 s, so this test does too. It is idle for most of that.
func TestAHistoryFloodCostsNoNavigationAndStallsNoOtherLane(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{
		"/":     `<a href="/next">Next</a>`,
		"/next": "<title>Next</title>",
		"/slow": func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(300 * time.Millisecond) // The old page changes its history many times meanwhile.
			_, _ = io.WriteString(w, "<title>Slow</title>")
		},
	})
	looping, bursting := rig.NewLane(t), rig.Shared(t).Lane(t, "bursting")
	t.Cleanup(func() { bursting.Call("browser_lane", rig.Map{"action": "close"}) })
	const loop = `setInterval(() => { for (let i = 0; i < %d; i++) history.pushState(0, "", "?" + Math.random()) }, 10)`
	looping.Visit(site.Cross)
	looping.Eval(fmt.Sprintf(loop, 1))
	looping.Visit(site.Cross+"/slow").Want("title", "Slow").Want("url", site.Cross+"/slow")
	looping.Visit(site.Cross)
	looping.Eval(fmt.Sprintf(loop, 20))

	// Chrome takes only 200, and a link works again once it allows that.
	bursting.Visit(site.URL)
	bursting.Call("chrome_evaluate", rig.Map{"expression": `for (let i = 0; i < 300; i++) history.replaceState(0, "", "?" + i); location.search`}).
		Want("value", "?199")
	bursting.Call("chrome_click", rig.Map{"name": "Next"}).Want("effects.navigated.url", site.URL+"/next").Want("effects.throttled", nil)

	// In a page that never stops, a link may lead nowhere. The click says so, and the way that it names works.
	rig.Eventually(t, "the loop is throttled again", func() bool {
		return strings.Count(looping.Call("chrome_console", nil).Raw, "Throttling navigation") >= 2
	})
	if click := looping.Call("chrome_click", rig.Map{"name": "Next"}); click.Text("effects.navigated.url") != site.Cross+"/next" {
		click.Has("effects.throttled", "chrome_navigate")
	}
	looping.Visit(site.Cross+"/next").Want("title", "Next")
}
