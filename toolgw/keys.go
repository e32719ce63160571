package toolgw

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	// keyLifetime is how long an idempotency key is known.
	keyLifetime = 24 * time.Hour
	// keyStoreLimit bounds the store's part in a call with a key.
	keyStoreLimit = 5 * time.Second
	// The bounds of the results that are kept to be given again.
	maxKept      = 4096
	maxKeptBytes = 32 << 20
	keyTable     = "key"
)

var (
	errKeyReused = fault.New(fault.Conflict, "this Idempotency-Key was used for a different call").
			Next("use a new key for each new action")
	errResultGone = fault.New(fault.OutcomeUnknown, "a call with this Idempotency-Key was started before, and its result is no longer held").
			Next("look at the page, or chrome_timeline, to see what it did; it was not run again")
)

// keyStore is the part of buffers.State that remembers which keys were used.
type keyStore interface {
	Get(ctx context.Context, table, key string, value any) (found bool, err error)
	Store(ctx context.Context, table, key string, value any, lifetime time.Duration) error
	Delete(table, key string)
}

// keyedCalls makes calls with the same idempotency key act once. Results are kept
// in memory. That a key was used is stored before its call runs, for after a restart.
type keyedCalls struct {
	store keyStore

	mu        sync.Mutex
	calls     map[string]*keyedCall
	kept      []string // The keys of the calls that have ended, oldest first.
	keptBytes int
}

type keyedCall struct {
	digest [sha256.Size]byte
	done   chan struct{}
	result wire.Result
}

// begin is next, except that a request with a known key gets the first one's result. It never waits for the store.
func (k *keyedCalls) begin(ctx context.Context, request wire.Request, next func(context.Context, wire.Request) func() wire.Result) func() wire.Result {
	key := request.IdempotencyKey
	if key == "" {
		return next(ctx, request)
	}
	call := &keyedCall{
		digest: sha256.Sum256(fmt.Appendf(nil, "%s %q %s", request.Tool, request.Lane, request.Args)),
		done:   make(chan struct{}),
	}
	if first := k.add(key, call); first != nil {
		return func() wire.Result { return first.repeat(call) }
	}
	// The call takes its place in the lane now, which keeps the order, and is withdrawn if the store says so.
	ctx, withdraw := context.WithCancelCause(ctx)
	run := next(ctx, request)
	return func() wire.Result {
		call.result = wire.Failure(errResultGone) // What a repeat gets if run panics.
		defer close(call.done)
		defer withdraw(nil)
		if err := k.claim(ctx, key); err != nil {
			withdraw(err)
			run()
			call.result = wire.Failure(err)
			k.forget(key)
			return call.result
		}
		call.result = run()
		if call.result.NotRun || call.result.Code() == fault.Busy {
			k.store.Delete(keyTable, key)
			k.forget(key)
		} else {
			k.keep(key, call)
		}
		return call.result
	}
}

// add enters a call under its key, or returns the one that has it already.
func (k *keyedCalls) add(key string, call *keyedCall) (first *keyedCall) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if first := k.calls[key]; first != nil {
		return first
	}
	if k.calls == nil {
		k.calls = map[string]*keyedCall{}
	}
	k.calls[key] = call
	return nil
}

func (c *keyedCall) repeat(again *keyedCall) wire.Result {
	if c.digest != again.digest {
		return wire.Refusal(errKeyReused)
	}
	<-c.done
	return c.result
}

// claim stores that a key is used. It fails if the key was used before, or if a restart might forget it.
func (k *keyedCalls) claim(ctx context.Context, key string) error {
	ctx, cancel := context.WithTimeout(ctx, keyStoreLimit)
	defer cancel()
	used, err := k.store.Get(ctx, keyTable, key, new(bool))
	if err != nil {
		return errKeyStore(err)
	}
	if used {
		return errResultGone
	}
	if err := k.store.Store(ctx, keyTable, key, true, keyLifetime); err != nil {
		k.store.Delete(keyTable, key) // The write may yet succeed.
		return errKeyStore(err)
	}
	return nil
}

func errKeyStore(cause error) error {
	return fault.New(fault.Busy, "the store cannot keep track of this Idempotency-Key: %v", cause).
		Next("call again with the same key; nothing was done now")
}

// forget lets the next call with a key ask the store anew.
func (k *keyedCalls) forget(key string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.calls, key)
}

func (k *keyedCalls) keep(key string, call *keyedCall) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.kept = append(k.kept, key)
	k.keptBytes += call.size()
	for len(k.kept) > maxKept || k.keptBytes > maxKeptBytes {
		oldest := k.kept[0]
		k.kept = k.kept[1:]
		k.keptBytes -= k.calls[oldest].size()
		delete(k.calls, oldest)
	}
}

func (c *keyedCall) size() int {
	return len(c.result.Data) + len(c.result.Text) + len(c.result.Image)
}
