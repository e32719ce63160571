package httpapi_test

import (
	"regexp"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	n := testrig.Start(t, nil)
	c := n.Lane(t, "a")
	c.Eval(burst(0, 7))
	c.Fails("exception", "chrome_evaluate", testrig.Map{"expression": "nothing"})
	_, err := n.Client.Conn.Request(`cdp.tools.made"up`, nil, testrig.Patience)
	testrig.Check(t, err)
	c.Control(wire.ControlSync, nil)
	text := testrig.Body(t, testrig.Get(t, n.Address, "/metrics"))
	for _, line := range []string{
		`cdp_node_calls_total{tool="chrome_evaluate",outcome="ok"} 1`, `cdp_node_calls_total{tool="chrome_evaluate",outcome="exception"} 1`,
		`cdp_node_calls_total{tool="unknown",outcome="not_found"} 1`, `# TYPE cdp_node_call_duration_seconds histogram`,
		`cdp_node_call_duration_seconds_bucket{tool="chrome_evaluate",le="\+Inf"} 2`, `cdp_node_events_total{kind="console"} 7`,
		`cdp_node_gaps_total 0`, `cdp_node_lanes 1`, `cdp_node_browser_connected 1`, `cdp_node_store_bytes \d{4,}`,
	} {
		if !regexp.MustCompile(`(?m)^` + line + `$`).Match(text) {
			t.Errorf("no line %s in\n%s", line, text)
		}
	}
}
