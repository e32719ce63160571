package toolgw

import (
	"context"
	"sync"
	"time"
)

// earlyCancel is how long a cancellation waits for the call that it overtook.
const earlyCancel = 10 * time.Second

// runningCalls lets calls be cancelled by their ids. Its zero value is ready.
type runningCalls struct {
	mu    sync.Mutex
	calls map[string]context.CancelCauseFunc
	early map[string]bool // The ids that were cancelled before their calls came.
}

// add gives a context that ends when id is cancelled. The caller must call done.
func (r *runningCalls) add(parent context.Context, id string) (ctx context.Context, cancel context.CancelCauseFunc, done func()) {
	ctx, cancel = context.WithCancelCause(parent)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.calls == nil {
		r.calls = map[string]context.CancelCauseFunc{}
	}
	r.calls[id] = cancel
	if r.early[id] {
		delete(r.early, id)
		cancel(context.Canceled)
	}
	return ctx, cancel, func() {
		cancel(nil)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.calls, id)
	}
}

func (r *runningCalls) cancel(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cancel := r.calls[id]; cancel != nil {
		cancel(context.Canceled)
		return
	}
	if r.early == nil {
		r.early = map[string]bool{}
	}
	r.early[id] = true
	time.AfterFunc(earlyCancel, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.early, id)
	})
}
