package main

import (
	"fmt"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// askHub makes a control request of the hub that runs in the home. It starts none.
func askHub(in *invocation, name string, args wire.MemberArgs, reply any) error {
	client, _, err := node.Dial(in.remote.Given.Home())
	if err != nil {
		return fault.From(err).Next("start the hub with cdp-node serve --hub ADDRESS, in the same home")
	}
	result := client.Control(in.ctx, name, args)
	return result.Decode(reply)
}

type inviteCommand struct {
	Member  string `arg:"" name:"name" help:"The new member's name."`
	Role    string `enum:"worker,client,observer" default:"worker" help:"A worker runs lanes, a client calls tools, an observer reads events."`
	Address string `help:"The host:port that the member is to dial (default: where the hub listens, or its host name)."`
}

func (c *inviteCommand) Run(in *invocation) error {
	var invitation wire.Invitation
	err := askHub(in, wire.ControlInvite, wire.MemberArgs{Name: c.Member, Role: c.Role, Address: c.Address}, &invitation)
	if err == nil {
		fmt.Fprintln(stdout, invitation.Code)
	}
	return err
}

type revokeCommand struct {
	Member string `arg:"" name:"name" help:"The member to put out."`
}

func (c *revokeCommand) Run(in *invocation) error {
	err := askHub(in, wire.ControlRevoke, wire.MemberArgs{Name: c.Member}, new(struct{}))
	if err == nil {
		fmt.Fprintln(stdout, "revoked", c.Member)
	}
	return err
}

type drainCommand struct {
	Node string `arg:"" help:"The worker."`
	Undo bool   `help:"Give it new lanes again."`
}

func (c *drainCommand) Run(in *invocation) error {
	err := askHub(in, wire.ControlDrain, wire.MemberArgs{Name: c.Node, Undo: c.Undo}, new(struct{}))
	if err != nil {
		return err
	}
	if c.Undo {
		fmt.Fprintln(stdout, c.Node, "takes new lanes again")
	} else {
		fmt.Fprintln(stdout, c.Node, "takes no new lanes; cdp-node status shows when it has none left")
	}
	return nil
}
