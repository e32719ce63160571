package node

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/bus"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/farm"
)

const rosterFile = "farm.json"

// membership is a node's place in a farm: a hub has a roster, and any other member a code.
type membership struct {
	roster *roster.Roster
	code   roster.Code
	home   string // Tells this home from another that has the same code.
}

// joinCode reads the join setting. Its name becomes the node's.
func joinCode(s *settings.Settings) (roster.Code, error) {
	if s.Join == "" {
		return roster.Code{}, nil
	}
	code, err := roster.ParseCode(s.Join)
	if err == nil && (s.Hub != "" || s.Name != "" && s.Name != code.Name) {
		err = fault.New(fault.InvalidArgument, "join goes with neither hub nor another name: the code is for %q", code.Name).
			Next("leave those settings out")
	}
	return code, err
}

// link adds the farm's links to the bus, after checking that the hub would let this node in.
func (n *Node) link(ctx context.Context, s *settings.Settings, config *bus.Config) (err error) {
	m := &n.membership
	if s.Hub != "" {
		if m.roster, err = roster.Open(s.InHome(rosterFile), n.Address.Name, Version); err != nil {
			return err
		}
		config.Domain = roster.Hub
		config.LeafAuth = m.roster
		config.Leaf, err = m.roster.Listen(s.Hub)
		return err
	}
	if s.Join == "" {
		return nil
	}
	m.home = fmt.Sprintf("%.8x", sha256.Sum256([]byte(n.Address.Token)))
	// A member that has joined before starts without its hub, and keeps trying.
	joinedBefore := n.settings.IsSaved("join")
	if err := m.code.Probe(ctx, Version, m.home); fault.Is(err, fault.NotConnected) && joinedBefore {
		slog.Warn("starting without the hub", "error", err)
	} else if err != nil {
		return err
	}
	if !joinedBefore { // So that any command in this home finds the farm.
		code, _ := json.Marshal(s.Join)
		if err := n.settings.Save(settings.Given{"join": code}); err != nil {
			return err
		}
	}
	config.Domain = m.code.Name
	if m.code.Role != roster.Worker {
		n.Address.Inbox = events.GuestInbox(m.code.Name, m.code.Role == roster.Client)
		config.Inbox = n.Address.Inbox
	}
	config.Leaf, err = m.code.Link(Version, m.home)
	return err
}

// joinFarm gives the backend that stands before the node's own gateway, or nil outside a farm.
func (n *Node) joinFarm(ctx context.Context, local *toolgw.Gateway) (toolgw.Backend, error) {
	m := n.membership
	if m.roster == nil && m.code.Name == "" {
		return nil, nil
	}
	conn, err := n.connect("farm")
	if err != nil {
		return nil, err
	}
	eventsConn, err := n.connect("farm events")
	if err != nil {
		return nil, err
	}
	config := farm.Config{Conn: conn, Events: eventsConn, Name: n.Address.Name, Version: Version, Settings: n.settings, Local: local}
	if m.roster != nil {
		hub, err := farm.StartHub(ctx, config, m.roster, n.bus.Disconnect)
		if err != nil {
			return nil, err
		}
		n.onClose(hub.Close)
		return hub, nil
	}
	probe := func(ctx context.Context) error { return m.code.Probe(ctx, Version, m.home) }
	member, err := farm.Join(config, m.code.Role, probe, n.fail)
	if member != nil {
		n.onClose(member.Close)
	}
	return member, err
}

// servesFarm reports whether other machines count on this node.
func (m membership) servesFarm() bool { return m.roster != nil || m.code.Role == roster.Worker }
