package lane

import "context"

// gate lets one caller at a time do a job that waits on Chrome. It guards no
// state, and unlike with a mutex, a caller that waits for it can give up.
type gate chan struct{}

func newGate() gate { return make(gate, 1) }

// enter waits for the gate. After a nil, the caller must leave.
func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (g gate) leave() { <-g }

func (g gate) inUse() bool { return len(g) > 0 }
