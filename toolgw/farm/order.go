package farm

import (
	"context"
	"sync"
)

// order keeps the calls of each lane in the order of their admission until each
// is on its way, though one may have to wait for a worker or upload a file.
type order struct {
	mu   sync.Mutex
	last map[string]chan struct{}
}

// take returns at once. wait blocks until the lane's earlier calls are sent; sent may be called any number of times.
func (o *order) take(lane string) (wait func(context.Context), sent func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.last == nil {
		o.last = map[string]chan struct{}{}
	}
	previous := o.last[lane]
	mine := make(chan struct{})
	o.last[lane] = mine
	wait = func(ctx context.Context) {
		if previous != nil {
			select {
			case <-previous:
			case <-ctx.Done():
			}
		}
	}
	return wait, sync.OnceFunc(func() {
		if previous != nil {
			<-previous // A call that gives up does not let a later one overtake an earlier.
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		close(mine)
		if o.last[lane] == mine {
			delete(o.last, lane)
		}
	})
}
