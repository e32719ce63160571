package toolgw

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/internal/fault"
)

const (
	// keyLifetime is how long an idempotency key is known.
	keyLifetime = 24 * time.Hour
	// The bounds of the results that are kept to be given again.
	maxKept      = 4096
	maxKeptBytes = 32 << 20
	keyTable     = "key"
)

// onceTable makes calls with the same idempotency key act once. Results are
// kept in memory; that a key was used is also kept in the log, for after a restart.
type onceTable struct {
	state *buffers.State

	mu    sync.Mutex
	calls map[string]*keyedCall
	order []string
	bytes int
}

type keyedCall struct {
	digest [sha256.Size]byte
	done   chan struct{}
	result Result
}

// guard is begin, except that a request with a known key gets the first one's result.
func (t *onceTable) guard(ctx context.Context, request Request, begin func(context.Context, Request) func() Result) func() Result {
	key := request.IdempotencyKey
	if key == "" {
		return begin(ctx, request)
	}
	call := &keyedCall{digest: sha256.Sum256(fmt.Appendf(nil, "%s %q %s", request.Tool, request.Lane, request.Args)), done: make(chan struct{})}
	t.mu.Lock()
	first := t.calls[key]
	t.mu.Unlock()
	if first != nil {
		return func() Result {
			if first.digest != call.digest {
				return Failure(fault.New(fault.Conflict, "this Idempotency-Key was used for a different call").Next("use a new key for each new action"))
			}
			<-first.done
			return first.result
		}
	}

	// Calls are admitted one at a time, so no second one with this key can slip in here.
	lookup, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if used, err := t.state.Get(lookup, keyTable, key, new(bool)); err != nil {
		return func() Result {
			return Failure(fault.New(fault.Busy, "the store cannot say whether this Idempotency-Key was used: %v", err).Next("call again with the same key; nothing was done now"))
		}
	} else if used {
		return func() Result {
			return Failure(fault.New(fault.OutcomeUnknown, "a call with this Idempotency-Key was started before, and its result is no longer held").
				Next("look at the page, or chrome_timeline, to see what it did; it was not run again"))
		}
	}
	t.state.Put(keyTable, key, true, keyLifetime)
	t.state.Flush(lookup)
	t.mu.Lock()
	if t.calls == nil {
		t.calls = map[string]*keyedCall{}
	}
	t.calls[key] = call
	t.mu.Unlock()
	run := begin(ctx, request)
	return func() Result {
		defer close(call.done)
		call.result = run()
		t.keep(key, call)
		return call.result
	}
}

func (r Result) size() int { return len(r.JSON) + len(r.Text) + len(r.Image) }

func (t *onceTable) keep(key string, call *keyedCall) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if call.result.Code == fault.Busy { // It did not run, so a retry may.
		delete(t.calls, key)
		t.state.Delete(keyTable, key)
		return
	}
	t.order, t.bytes = append(t.order, key), t.bytes+call.result.size()
	for len(t.order) > maxKept || t.bytes > maxKeptBytes {
		t.bytes -= t.calls[t.order[0]].result.size()
		delete(t.calls, t.order[0])
		t.order = t.order[1:]
	}
}
