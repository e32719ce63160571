package tools

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file keeps a farm's client to its own tabs. A caller that is no client sees all.

func (c *Call) tenant() string { return c.Request.Relay.Tenant }

// shownLane gives the name by which the caller knows a lane, and whether it may see it.
func (c *Call) shownLane(stored string) (name string, isOwn bool) {
	return wire.ShownLane(c.tenant(), stored)
}

// sees reports whether a live target is the caller's. A frame or a worker has no lane, but is in the context of one.
func (c *Call) sees(listed browser.Listed) bool {
	if _, isOwn := c.shownLane(c.Gateway.Lanes.Owner(listed.ID)); isOwn {
		return true
	}
	return listed.ContextID != "" && slices.ContainsFunc(c.Gateway.Lanes.All(), func(l *lane.Lane) bool {
		record := l.Record()
		return record.Tenant == c.tenant() && record.ContextID == listed.ContextID
	})
}

// checkOwnTarget refuses another client's target, open or closed, as it would one that does not exist.
func (c *Call) checkOwnTarget(ctx context.Context, targetID string) error {
	if c.tenant() == "" || targetID == "" {
		return nil
	}
	isOwn := slices.ContainsFunc(c.Browser().Known(), func(listed browser.Listed) bool {
		return listed.ID == targetID && c.sees(listed)
	})
	if isOwn || c.frameByID(ctx, targetID) != nil || c.recordedAsOwn(ctx, targetID) {
		return nil
	}
	return browser.ErrNoTarget(events.Cut(targetID, 100))
}

// recordedAsOwn reports whether the log has a tab as being in one of the caller's lanes.
func (c *Call) recordedAsOwn(ctx context.Context, targetID string) bool {
	if !events.IsToken(targetID) {
		return false
	}
	inOwnLane := func(event *events.Event) bool {
		_, isOwn := c.shownLane(event.Lane)
		return isOwn
	}
	return slices.ContainsFunc([]events.Kind{events.KindTarget, events.KindPage}, func(kind events.Kind) bool {
		query := buffers.Query{MirrorOf: c.MirrorOf, TargetID: targetID, Kind: kind, Limit: 1, First: true, Match: inOwnLane}
		found, err := c.Gateway.Log.Read(ctx, query)
		return err == nil && len(found.Events) > 0
	})
}
