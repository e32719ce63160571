package tools

import (
	"context"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file has the controls that ask about the node itself, or start and stop its parts.

func init() {
	catalog := control(wire.ControlCatalog, toolgw.OnCaller)
	catalog.Unmasked = true
	Register(catalog, listCatalog)

	metrics := control(wire.ControlMetrics, toolgw.OnHubForOperator)
	metrics.Unmasked = true
	Register(metrics, readMetrics)

	Register(control(wire.ControlStatus, toolgw.OnHub), nodeStatus)
	Register(control(wire.ControlSync, toolgw.OnHub), syncLog)
	Register(control(wire.ControlAudit, toolgw.OnHub), auditRecord)
	Register(control(wire.ControlConnect, toolgw.OnHubForOperator), connect)
	Register(control(wire.ControlDisconnect, toolgw.OnHubForOperator), disconnect)
	Register(control(wire.ControlStop, toolgw.OnCaller), stop)

	// A hub has controls of these names in their place.
	for _, name := range []string{wire.ControlInvite, wire.ControlRevoke, wire.ControlDrain} {
		Register(control(name, toolgw.OnHubForOperator), refuseAsNoHub)
	}
}

// none is the arguments, or the result, of a tool that has none.
type none = struct{}

func listCatalog(_ context.Context, c *Call, args *wire.CatalogArgs) (*wire.Catalog, error) {
	return c.Gateway.Catalog.Offer(c.Settings, args.All), nil
}

func readMetrics(ctx context.Context, c *Call, _ *none) (*wire.Metrics, error) {
	return &wire.Metrics{Text: c.Gateway.Metrics(ctx)}, nil
}

func nodeStatus(ctx context.Context, c *Call, _ *none) (*toolgw.Status, error) {
	return &toolgw.Status{Nodes: []toolgw.NodeStatus{c.Gateway.Status(ctx)}}, nil
}

func syncLog(ctx context.Context, c *Call, args *wire.SyncArgs) (*wire.Synced, error) {
	return c.Gateway.SyncLog(ctx, *args)
}

// auditLimit is how long cdp-node doctor reads the record.
const auditLimit = 10 * time.Second

func auditRecord(ctx context.Context, c *Call, _ *none) (*wire.Audit, error) {
	return c.Gateway.AuditRecord(ctx, auditLimit), nil
}

func connect(ctx context.Context, c *Call, _ *none) (*toolgw.Status, error) {
	if err := c.Browser().Connect(ctx); err != nil {
		return nil, err
	}
	return nodeStatus(ctx, c, nil)
}

func disconnect(ctx context.Context, c *Call, _ *none) (*toolgw.Status, error) {
	if err := c.Browser().Disconnect(ctx); err != nil {
		return nil, err
	}
	return nodeStatus(ctx, c, nil)
}

func stop(_ context.Context, c *Call, _ *none) (*none, error) {
	c.Gateway.Stop()
	return nil, nil
}

func refuseAsNoHub(context.Context, *Call, *none) (*none, error) {
	return nil, fault.New(fault.NotFound, "this node is not the hub of a farm").Next("start the hub with cdp-node serve --hub ADDRESS")
}
