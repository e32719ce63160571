package e2e

import (
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// It starts shared workers, so it does not run in parallel.
func TestWhatHoldsTheNetworkAndWhatDoesNot(t *testing.T) {
	site := rig.Serve(t, rig.Routes{
		"/":          `<button onclick="window.workers = [new SharedWorker('/shared.js'), new SharedWorker('/missing.js')]">Start</button>`,
		"/shared.js": `onconnect = e => e.ports[0].postMessage(1)`,
		"/poll":      rig.Hang, "/slow.js": rig.Hang, "/ping": rig.Status(200, ""), "/next": "Next",
	})
	c := rig.NewLane(t)
	c.Visit(site.URL)
	c.Call("chrome_click", M{"name": "Start"}).Want("effects.pendingRequests", nil)
	c.Call("chrome_wait", M{"networkIdle": true})

	c.Eval(`window.timer = setInterval(() => fetch("/ping"), 20)`)
	c.Fails("timeout", "chrome_wait", M{"networkIdle": true, "timeoutMs": 300}).Has("error", "GET "+site.URL+"/ping")
	c.Eval(`clearInterval(timer); fetch("/poll?token=hunter2"); window.worker = new Worker("/slow.js"); 0`)
	c.Fails("timeout", "chrome_wait", M{"networkIdle": true, "timeoutMs": 300}).Has("error", "/poll", "/slow.js").Lacks("hunter2")

	c.Visit(site.URL + "/next")
	c.Call("chrome_wait", M{"networkIdle": true})
}
