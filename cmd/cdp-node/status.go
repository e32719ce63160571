package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

type statusCommand struct {
	JSON bool `help:"Print JSON."`
}

func (c *statusCommand) Run(in *invocation) error {
	client, address, err := node.Dial(in.remote.Given.Home())
	if c.JSON && errors.Is(err, node.ErrNotRunning) {
		printJSON(jsonx.Merge([]byte(`{"nodes":[]}`), wire.Failure(err).Reply().JSON))
		return exitCode(exitFailure)
	}
	if err != nil {
		return err
	}
	result := client.Control(in.ctx, wire.ControlStatus, nil)
	if c.JSON {
		return printResult(result)
	}
	var status toolgw.Status
	if err := result.Decode(&status); err != nil {
		return err
	}
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	row := func(label string, parts ...string) {
		fmt.Fprintf(table, "%s\t%s\n", label, printable(strings.Join(strings.Fields(strings.Join(parts, " ")), " ")))
	}
	row("listening", address.HTTP, address.NATS)
	for _, n := range status.Nodes {
		if n.Role != "" {
			row("")
			load := fmt.Sprintf("%d of %d lanes", n.Load, n.MaxLanes)
			if n.MaxLanes == 0 { // A node not yet heard has named no limit.
				load = fmt.Sprintf("%d lanes", n.Load)
			}
			row(n.Role, n.Name+":", n.Health+",", load, strings.Join(n.Labels, " "))
		}
		if n.Pid == 0 {
			continue // The hub has not heard from it.
		}
		row("node", fmt.Sprintf("%s, version %s, pid %d, started %s", n.Name, n.Version, n.Pid, humanize.Time(n.StartedAt)))
		row("home", n.Home)
		row("browser", n.Browser.Phase, "("+n.Mode+")", n.Browser.BrowserVersion, n.Browser.Endpoint, n.Browser.Error)
		if n.Browser.Hint != "" {
			row("", n.Browser.Hint)
		}
		row("store", fmt.Sprintf("%d events, %s", n.Store.Events, humanize.IBytes(n.Store.Bytes)), n.Store.Error)
		for _, l := range n.Lanes {
			doing := "idle " + (time.Duration(l.IdleMs/1000) * time.Second).String()
			if l.Running != "" {
				doing = fmt.Sprintf("running %s with %d waiting", l.Running, l.Waiting)
			}
			row("lane", fmt.Sprintf("%s: %d calls, %s, %s", l.Name, l.Calls, doing, cmp.Or(l.URL, "no tab")))
		}
	}
	for _, guest := range status.Guests {
		row(guest.Role, guest.Name)
	}
	return table.Flush()
}
