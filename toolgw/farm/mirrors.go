package farm

import (
	"context"
	"log/slog"
	"sync"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// mirrors keeps the hub's copy of each worker's events.
type mirrors struct {
	server *server

	mu      sync.Mutex
	origins map[string]buffers.Origin // Of the mirrors that exist, or are being made.
}

// ensure starts to mirror a worker's store, unless that is done.
func (m *mirrors) ensure(node string, origin buffers.Origin) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.origins[node] == origin {
		return
	}
	m.origins[node] = origin
	m.server.spawn(func() {
		ctx, cancel := context.WithTimeout(m.server.ctx, 5*lostAfter)
		defer cancel()
		if err := m.server.Local.Log.Mirror(ctx, node, origin); err != nil {
			slog.Error("a worker's events are not mirrored", "worker", node, "error", err)
			<-ctx.Done() // The next try comes no sooner.
			m.mu.Lock()
			defer m.mu.Unlock()
			delete(m.origins, node)
		}
	})
}

// nodeOf finds the worker that recorded a tab which no lane has now.
func (m *mirrors) nodeOf(ctx context.Context, targetID string) string {
	if !events.IsToken(targetID) {
		return ""
	}
	return m.server.Local.Log.NodeOf(ctx, targetID)
}

// readLane answers a read of a lane that no worker has now.
func (m *mirrors) readLane(ctx context.Context, lane string, request wire.Request) wire.Result {
	node := m.server.Local.Log.NodeOfLane(ctx, lane)
	if node == m.server.Name {
		node = ""
	}
	return m.server.Local.ReadMirror(ctx, node, "", request)
}
