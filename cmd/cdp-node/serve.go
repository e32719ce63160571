package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/harness"
	"github.com/cdp-node/cdp-node/toolgw/mcp"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

type serveCommand struct {
	Background bool `hidden:""`
}

func (c *serveCommand) Run(in *invocation) error {
	if os.Getenv("GOMEMLIMIT") == "" {
		go limitMemory(in.ctx)
	}
	options := node.Options{Given: in.remote.Given}
	if c.Background {
		options = node.Options{IdleExit: node.BackgroundIdle}
		if err := json.NewDecoder(os.Stdin).Decode(&options.Given); err != nil {
			return err
		}
	}
	n, err := node.Start(in.ctx, options)
	if c.Background {
		if err != nil {
			_, _ = os.Stdout.Write(wire.Failure(err).Reply().JSON)
		}
		_ = os.Stdout.Close()
	}
	if err != nil {
		return err
	}
	defer n.Close()
	fmt.Fprintf(os.Stderr, "%s node %s is serving %s and %s; the token is in node.json in %s\n",
		time.Now().Format(time.DateTime), n.Address.Name, n.Address.HTTP, n.Address.NATS, options.Given.Home())
	select {
	case <-in.ctx.Done():
	case <-n.Stopping():
	}
	return n.Err()
}

type mcpCommand struct{}

func (mcpCommand) Run(in *invocation) error {
	// The node starts while the client says hello. A failure comes back with the first request.
	go func() { _, _ = in.remote.Client(in.ctx) }()
	store, err := settings.Open(in.remote.Given)
	if err != nil {
		return err
	}
	workDir, _ := os.Getwd()
	running := func() (*wire.Client, error) {
		client, _, err := node.Dial(in.remote.Given.Home())
		return client, err
	}
	server := mcp.New(mcp.Config{
		Version:      node.Version,
		Instructions: harness.Prompt(store.Get()),
		WorkDir:      workDir,
		Marks:        store.Get().InHome(node.MCPMarks),
		Client:       in.remote.Client,
		Running:      running,
	})
	err = server.ServeStdio(in.ctx)
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

type stopCommand struct{}

func (stopCommand) Run(in *invocation) error {
	home := in.remote.Given.Home()
	client, address, err := node.Dial(home)
	if errors.Is(err, node.ErrNotRunning) {
		fmt.Fprintln(stdout, "no node is running in", home)
		return nil
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(in.ctx, 30*time.Second)
	defer cancel()
	client.Control(ctx, wire.ControlStop, nil) // The node may go before its answer does.
	if node.AwaitExit(ctx, home) != nil {
		return fault.New(fault.Timeout, "the node (pid %d) has not stopped", address.Pid).
			Next("see %s in its home, and end that process", node.LogFile)
	}
	fmt.Fprintf(stdout, "stopped node %s (pid %d)\n", address.Name, address.Pid)
	return nil
}
