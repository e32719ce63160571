package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/harness"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

type doctorCommand struct {
	JSON bool `help:"Print the result of browser_status, and what the record lacks."`
}

func (c *doctorCommand) Run(in *invocation) error {
	home := in.remote.Given.Home()
	var result wire.Reply
	var record wire.Audit
	if client, err := in.remote.Client(in.ctx); err != nil {
		result = wire.Failure(err).Reply()
	} else {
		result = client.Control(in.ctx, wire.ControlHealth, nil)
		// On a hub the health is a worker's, and the record is the hub's own with its copies.
		if err := client.Control(in.ctx, wire.ControlAudit, nil).Decode(&record); err != nil {
			record.Doctor = "[warn] record: it could not be checked: " + err.Error()
		}
	}
	var health harness.Health
	err := result.Decode(&health)
	switch {
	case c.JSON:
		extra, _ := jsonx.Marshal(map[string]wire.Audit{"record": record})
		printJSON(jsonx.Merge(result.JSON, extra))
	case err != nil:
		fmt.Fprintf(stdout, "[FAIL] node: %s\n       fix: %s\n", printable(err.Error()), printable(fault.From(err).Hint))
	default:
		fmt.Fprintf(stdout, "[ok  ] node: version %s in %s\n", node.Version, printable(home))
		for line := range strings.SplitSeq(health.Doctor, "\n") {
			fmt.Fprintln(stdout, printable(line))
		}
		for _, l := range health.Lanes.Active {
			idle := time.Duration(l.IdleMs/1000) * time.Second
			fmt.Fprintf(stdout, "lane %s: %d calls, idle %v, daemon %s\n", printable(l.Name), l.Calls, idle, l.Daemon)
		}
	}
	if !c.JSON {
		for line := range strings.Lines(record.Doctor) {
			fmt.Fprintln(stdout, printable(strings.TrimSuffix(line, "\n")))
		}
	}
	if !health.OK {
		return exitCode(exitFailure)
	}
	return nil
}
