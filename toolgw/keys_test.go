package toolgw

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// memoryKeys is a store whose failures and stalls a test chooses.
type memoryKeys struct {
	mu                sync.Mutex
	used              map[string]bool
	readErr, writeErr error
	stalled           bool
}

func (m *memoryKeys) Get(ctx context.Context, _, key string, _ any) (bool, error) {
	if m.stalled {
		<-ctx.Done()
		return false, ctx.Err()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used[key], m.readErr
}

func (m *memoryKeys) Store(_ context.Context, _, key string, _ any, _ time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used[key] = m.writeErr == nil
	return m.writeErr
}

func (m *memoryKeys) Delete(_, key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.used, key)
}

// keyedNode stands for a node, whose backend counts the calls that act.
type keyedNode struct {
	keys    keyedCalls
	acted   int
	refusal error // If set, the backend does not run calls.
}

func newKeyedNode(store *memoryKeys) *keyedNode {
	if store.used == nil {
		store.used = map[string]bool{}
	}
	return &keyedNode{keys: keyedCalls{store: store}}
}

func (n *keyedNode) begin(key, args string) func() wire.Result {
	request := wire.Request{Tool: "click", IdempotencyKey: key, Args: []byte(args)}
	return n.keys.begin(context.Background(), request, func(ctx context.Context, _ wire.Request) func() wire.Result {
		return func() wire.Result {
			if err := errors.Join(context.Cause(ctx), n.refusal); err != nil {
				return wire.Refusal(err)
			}
			n.acted++
			return wire.Answer(map[string]int{"acted": n.acted})
		}
	})
}

func (n *keyedNode) want(t *testing.T, key string, code fault.Code, acted int) {
	t.Helper()
	if result := n.begin(key, "{}")(); result.Code() != code || n.acted != acted {
		t.Errorf("got %s after %d actions, want %q after %d", result.Reply().JSON, n.acted, code, acted)
	}
}

func TestKeyActsOnceAlsoAfterARestart(t *testing.T) {
	store := &memoryKeys{}
	node := newKeyedNode(store)
	node.want(t, "k", "", 1)
	node.want(t, "k", "", 1)
	if code := node.begin("k", `{"other":1}`)().Code(); code != fault.Conflict {
		t.Errorf("another call with the key gave %q", code)
	}
	restarted := newKeyedNode(store)
	restarted.want(t, "k", fault.OutcomeUnknown, 0)
	restarted.want(t, "k", fault.OutcomeUnknown, 0)
}

func TestKeyThatCannotBeStoredDoesNotAct(t *testing.T) {
	for _, store := range []*memoryKeys{{writeErr: errors.New("no space")}, {readErr: errors.New("no answer")}} {
		node := newKeyedNode(store)
		node.want(t, "k", fault.Busy, 0)
		store.readErr, store.writeErr = nil, nil
		node.want(t, "k", "", 1)
	}
}

func TestCallThatDidNotRunFreesItsKey(t *testing.T) {
	node := newKeyedNode(&memoryKeys{})
	node.refusal = fault.New(fault.NodeLost, "node w cannot be reached; the call did not run")
	node.want(t, "k", fault.NodeLost, 0)
	node.refusal = nil
	node.want(t, "k", "", 1)
}

func TestSlowStoreHoldsUpNoAdmission(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := newKeyedNode(&memoryKeys{stalled: true})
		began := time.Now()
		run := node.begin("k", "{}")
		if waited := time.Since(began); waited > 0 {
			t.Errorf("the admission waited %v", waited)
		}
		if code := run().Code(); code != fault.Busy || node.acted != 0 || time.Since(began) != keyStoreLimit {
			t.Errorf("got %q after %v and %d actions", code, time.Since(began), node.acted)
		}
	})
}

func TestOldResultsAreDroppedButTheirKeysStayUsed(t *testing.T) {
	node := newKeyedNode(&memoryKeys{})
	for i := range maxKept + 1 {
		node.begin(fmt.Sprint(i), "{}")()
	}
	node.want(t, "0", fault.OutcomeUnknown, maxKept+1)
	node.want(t, "1", "", maxKept+1)
}

func TestCancellationWaitsAWhileForTheCallThatItOvertook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running runningCalls
		running.cancel("soon")
		running.cancel("late")
		soon, _, done := running.add(t.Context(), "soon")
		defer done()
		time.Sleep(earlyCancel + time.Second)
		late, _, done := running.add(t.Context(), "late")
		defer done()
		if soon.Err() == nil || late.Err() != nil {
			t.Errorf("the first call has %v, and the second %v", soon.Err(), late.Err())
		}
	})
}
