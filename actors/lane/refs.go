package lane

import (
	"context"
	"sync"

	"github.com/cdp-node/cdp-node/buffers"
)

// refBlock is how many refs are reserved in the store at a time.
const refBlock = 1000

// refs numbers elements across all tabs and restarts, so that a ref from
// another tab or an earlier node is stale, and never means another element.
type refs struct {
	state *buffers.State

	mu             sync.Mutex
	last, reserved int
}

func openRefs(ctx context.Context, state *buffers.State) (*refs, error) {
	r := &refs{state: state}
	_, err := state.Get(ctx, "counter", "refs", &r.last)
	return r, err
}

func (r *refs) next() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last++
	if r.last+refBlock/2 > r.reserved {
		r.reserved = r.last + refBlock
		r.state.Put("counter", "refs", r.reserved, 0)
	}
	return r.last
}
