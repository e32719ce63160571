package farm

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/roster"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// catchUpLimit is how long a reader of the whole history waits for the hub's copy of a worker that is up.
const catchUpLimit = 40 * time.Second

// openMirrors starts to keep the hub's copy of each worker's events.
func (h *Hub) openMirrors(ctx context.Context) (err error) {
	h.mirrors, err = h.Local.Log.OpenMirrors(ctx, buffers.MirrorConfig{
		Conn:     h.Conn,
		Inbox:    func(node string) string { return "_INBOX_" + roster.Hub + "." + node + ".events" },
		IsWorker: func(node string) bool { return h.roleOf(node) == roster.Worker },
		Silence:  lostAfter,
	})
	if err != nil {
		return err
	}
	h.spawn(func() {
		<-h.ctx.Done()
		h.mirrors.Close()
	})
	return nil
}

func (h *Hub) sync(ctx context.Context, c *toolgw.Call, args *wire.SyncArgs) (*wire.Synced, error) {
	asked := *args
	if asked.OfLane != "" {
		asked.OfLane = wire.StoredLane(c.Request.Relay.Tenant, asked.OfLane)
	}
	gaps, err := h.awaitMirrors(ctx, asked)
	if err != nil {
		return nil, err
	}
	synced, err := h.Local.SyncLog(ctx, asked)
	if err != nil {
		return nil, err
	}
	synced.Unstored = append(synced.Unstored, gaps...)
	return synced, nil
}

// awaitMirrors waits for the copy of each worker that is up to have all that this has stored.
// It returns the losses that the copies cannot tell of yet.
func (h *Hub) awaitMirrors(ctx context.Context, args wire.SyncArgs) ([]events.Gap, error) {
	limit := lostAfter / 2
	if args.Whole {
		limit = catchUpLimit
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	encoded, err := jsonx.Marshal(args)
	if err != nil {
		return nil, err
	}
	nodes := h.placements.statuses()
	gaps := make([][]events.Gap, len(nodes))
	behind := make([]error, len(nodes))
	h.eachWorker(nodes, func(i int, p *peer) {
		var synced wire.Synced
		result := p.control(ctx, wire.Request{Tool: wire.ControlSync, Args: encoded})
		if result.Code() == fault.NodeLost {
			gaps[i] = []events.Gap{{Node: p.name, Cause: events.CauseUnheard}} // Its copy may not say so yet.
			return
		}
		_ = result.Decode(&synced) // If its store fails, there is still what it stored before.
		gaps[i] = synced.Unstored
		if !h.mirrors.Await(ctx, p.name) && args.Whole {
			behind[i] = fault.New(fault.Timeout, "the hub does not have the newest events of %s yet", p.name).
				Next("try again in a minute, or read them on that node")
		}
	})
	return slices.Concat(gaps...), cmp.Or(behind...)
}

// nodeOfClosedTab finds the node that recorded a tab which no lane has now.
func (h *Hub) nodeOfClosedTab(ctx context.Context, targetID string) string {
	if !events.IsToken(targetID) {
		return ""
	}
	return h.Local.Log.FindTab(ctx, targetID).Node
}

// readFromCopies answers a read of the log that no worker can: one of a closed lane,
// or of what a worker lost with an earlier store. It reports false for any other call.
func (h *Hub) readFromCopies(ctx context.Context, c laneCall, ofLane, ofTab string) (wire.Result, bool) {
	log := h.Local.Log
	switch {
	case c.ReadsLog == toolgw.TabLog && h.mirrors.HasEarlierEpochs(ofTab) && log.FindTab(ctx, c.Place.TargetID).HubOnly:
		return h.Local.ReadMirror(ctx, ofTab, c.Place.TargetID, c.request), true
	case c.ReadsLog != toolgw.LaneLog:
		return wire.Result{}, false
	case ofLane == "": // Asking after a closed lane must not open it again, perhaps elsewhere.
	case !h.mirrors.HasEarlierEpochs(ofLane) || !log.FindLane(ctx, c.Place.Lane).HubOnly:
		return wire.Result{}, false
	}
	if _, err := h.awaitMirrors(ctx, wire.SyncArgs{Whole: true, OfLane: c.Place.Lane}); err != nil {
		return wire.Refusal(err), true
	}
	node := log.FindLane(ctx, c.Place.Lane).Node
	if node == h.Name {
		node = ""
	}
	return h.Local.ReadMirror(ctx, node, "", c.request), true
}
