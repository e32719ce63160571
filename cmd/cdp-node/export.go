package main

import (
	"io"
	"os"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/toolgw/export"
)

type exportCommand struct {
	Format string `arg:"" enum:"har,jsonl,script" help:"har (requests), jsonl (events) or script (a lane's actions, as Python)."`
	eventFlags
}

// Run fails, after it has written all that there is, if the store is damaged. Other losses are part of a store's life.
func (c *exportCommand) Run(in *invocation) error {
	source, err := c.open(in, true)
	if err != nil {
		return err
	}
	out := io.Writer(stdout)
	if isTerminal(os.Stdout) {
		out = &inertWriter{to: stdout}
	}
	history := export.Export{
		Conn:     source.client.Conn,
		Version:  node.Version,
		Filter:   source.options.Filter,
		After:    source.options.After,
		Unstored: source.unstored,
	}
	missing, err := history.Write(in.ctx, c.Format, out)
	if err != nil {
		return err
	}
	for _, gap := range missing.Totals() {
		printGap(gap)
	}
	if missing.Has(events.CauseDamage) {
		return exitCode(exitFailure)
	}
	return nil
}
