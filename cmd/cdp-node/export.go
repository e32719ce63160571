package main

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/toolgw/export"
)

type exportCommand struct {
	Format string `arg:"" enum:"har,jsonl,script" help:"har (requests), jsonl (events) or script (a lane's actions, as Python)."`
	eventFlags
}

func (c *exportCommand) Run(in *invocation) error {
	client, options, err := c.open(in, true)
	if err != nil {
		return err
	}
	out := io.Writer(os.Stdout)
	if term.IsTerminal(int(os.Stdout.Fd())) {
		out = &inertWriter{to: os.Stdout}
	}
	return export.Export{Conn: client.Conn, Version: node.Version, Filter: options.Filter, After: options.After, OnGap: options.OnGap}.Write(in.ctx, c.Format, out)
}
