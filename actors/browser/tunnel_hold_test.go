package browser_test

import (
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestPlaywrightHearsNothingOfAHoldAndGoesOnAfterIt(t *testing.T) {
	t.Parallel()
	const password = "made-up-Pass"
	var ready, signedIn, arrived atomic.Bool
	site := rig.Serve(t, rig.Routes{
		"/": `<form method=post action=/session><input name=p type=password
			oninput="console.log(value); tell(value); history.replaceState(0, '', '?' + value); document.title = value"></form>`,
		"/ready": func(http.ResponseWriter, *http.Request) { ready.Store(true) },
		"/session": func(w http.ResponseWriter, r *http.Request) {
			signedIn.Store(r.PostFormValue("p") == password)
			http.Redirect(w, r, "/orders?p="+password, http.StatusSeeOther)
		},
		"/orders":  `<button onclick="console.log('afterwards')">Go</button><script>fetch("/arrived", {referrer: ""})</script>`,
		"/arrived": func(http.ResponseWriter, *http.Request) { arrived.Store(true) },
	})
	n := rig.Shared(t)
	c := isolatedLane(t, n)
	tab := wire.TabArgs{Panel: "p", TargetID: c.Call("chrome_console", nil).Text("targetId")}
	endpoint := strings.Replace(n.Address.HTTP, "http", "ws", 1) + "/v1/lanes/" + c.Lane + "/cdp?token=" + n.Address.Token
	done := make(chan rig.Output, 1)
	go func() {
		done <- rig.Finish(exec.CommandContext(t.Context(), "node", rig.NPM("playwright-hold.mjs"), endpoint, site.URL))
	}()
	rig.Eventually(t, "Playwright listens", func() bool { return ready.Load() || len(done) > 0 })

	c.Control(wire.ControlTake, tab)
	gestures := []rig.Map{{"type": "text", "text": password}, {"type": "key", "key": "Enter"}}
	c.Control(wire.ControlInput, rig.Map{"panel": tab.Panel, "targetId": tab.TargetID, "gestures": gestures})
	rig.Eventually(t, "the person has signed in", func() bool { return arrived.Load() || len(done) > 0 })
	c.Control(wire.ControlHandBack, tab)

	output := <-done
	if output.Code != 0 || !signedIn.Load() {
		t.Fatalf("Playwright gave %+v", output)
	}
	rig.Parse(t, []byte(output.Stdout)).Lacks(password, "/session").Want("url", site.URL+"/orders?p=***").
		Has("heard", "routed "+site.URL+"/ready", "afterwards")
}
