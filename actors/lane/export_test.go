package lane

import (
	"context"

	"github.com/cdp-node/cdp-node/events"
)

// History reads every stored lane event.
func (r *Registry) History(ctx context.Context) ([]events.Event, error) {
	if err := r.config.Log.SyncLanes(ctx); err != nil {
		return nil, err
	}
	return readHistory(ctx, r.config.Log, 0)
}

// Fold gives the open lanes that events make of some snapshots.
func (r *Registry) Fold(snapshots []*Record, history []events.Event) map[string]*Record {
	lanes := newReplay(r.journal.key, snapshots)
	lanes.fold(history)
	return lanes.open
}
