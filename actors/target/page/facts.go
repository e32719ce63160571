package page

import (
	"context"
	"sync"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/internal/outline/live"
)

// factsReading asks documents for what their snapshots lack, while Chrome is still sending those.
type factsReading struct {
	done    sync.WaitGroup
	cancel  context.CancelFunc
	mu      sync.Mutex
	byFrame map[string]*live.Facts
}

func readFacts(ctx context.Context, documents []*target.Document) *factsReading {
	ctx, cancel := context.WithCancel(ctx)
	r := &factsReading{cancel: cancel, byFrame: map[string]*live.Facts{}}
	for _, d := range documents {
		send := func(method string, args any) func(any) error {
			pending := d.Session.Send(method, args)
			return func(reply any) error { return d.Tab.Await(ctx, pending, target.WhilePaused, reply) }
		}
		r.done.Go(func() {
			facts, _ := d.Facts.Read(send, d.FrameID, debug.HelperURL) // A document that is gone or busy is outlined without them.
			r.mu.Lock()
			defer r.mu.Unlock()
			r.byFrame[d.FrameID] = facts
		})
	}
	return r
}

// finish waits for the answers until ctx ends.
func (r *factsReading) finish(ctx context.Context) map[string]*live.Facts {
	defer context.AfterFunc(ctx, r.cancel)()
	r.done.Wait()
	return r.byFrame
}

// stop gives up on the answers that have not come.
func (r *factsReading) stop() {
	r.cancel()
	r.done.Wait()
}
