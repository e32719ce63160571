// Package actors is the mailbox and supervision that the browser, target and
// lane actors share.
//
// An actor is a goroutine that owns its state. A message is a function of that
// state; messages run one at a time, in the order sent, and must not block.
// Sending never blocks. A message that panics fails only its own sender, and
// the actor then restarts through its Restart hook.
package actors

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Config describes an actor with state S.
type Config[S any] struct {
	Name string
	// Budget bounds the total cost of the offered messages that may wait.
	Budget int
	// Shared, if set, counts that cost for all the actors that have it, and Budget bounds them together.
	// An actor with little waiting is not refused, so those with the most give way.
	Shared *atomic.Int64
	// Stopped answers whoever asks after Stop.
	Stopped error
	// Restart, if set, runs after a panic to make the state sound again.
	Restart func(*S)
}

// Actor is the address of a running actor.
type Actor[S any] struct {
	config Config[S]
	wake   chan struct{}
	done   chan struct{}

	mu       sync.Mutex // Guards the mailbox.
	mailbox  []message[S]
	stopping bool

	cost atomic.Int64 // Of the messages that have not run yet.

	watches []*watch[S] // Only the loop touches these.
}

type message[S any] struct {
	run  func(*S)
	cost int
}

type watch[S any] struct {
	holds  func(*S) bool
	result chan error
}

// Start runs an actor that owns state from now on.
func Start[S any](state *S, config Config[S]) *Actor[S] {
	a := &Actor[S]{config: config, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go a.loop(state)
	return a
}

// Tell sends a message that is never dropped while the actor runs. Its senders
// are bounded by other means: calls by their lane, state events by Chrome.
func (a *Actor[S]) Tell(run func(*S)) { a.Offer(0, run) }

// Offer sends a message unless it would take the mailbox past its budget.
func (a *Actor[S]) Offer(cost int, run func(*S)) bool {
	a.mu.Lock()
	accepted := !a.stopping && (cost == 0 || a.hasRoom(int64(cost)))
	if accepted {
		a.mailbox = append(a.mailbox, message[S]{run, cost})
		a.charge(int64(cost))
	}
	a.mu.Unlock()
	a.signal()
	return accepted
}

// sureShare is the part of a shared budget that an actor may always use.
const sureShare = 32

func (a *Actor[S]) hasRoom(cost int64) bool {
	budget, own := int64(a.config.Budget), a.cost.Load()
	if a.config.Shared == nil {
		return own+cost <= budget
	}
	return own+cost <= budget/sureShare || a.config.Shared.Load()+cost <= budget
}

func (a *Actor[S]) charge(cost int64) {
	a.cost.Add(cost)
	if a.config.Shared != nil {
		a.config.Shared.Add(cost)
	}
}

// Ask runs a message and waits for it, and so for all that was sent before it.
// It fails if the actor has stopped or the message panics.
func (a *Actor[S]) Ask(run func(*S)) error {
	return a.Until(context.Background(), func(s *S) bool {
		run(s)
		return true
	})
}

// Until waits for a condition, which is tried on the actor's loop now and after
// each batch of messages. It is not tried again once Until has returned.
func (a *Actor[S]) Until(ctx context.Context, holds func(*S) bool) error {
	w := &watch[S]{holds: holds, result: make(chan error, 1)}
	a.Tell(func(s *S) {
		if !a.settle(s, w) {
			a.watches = append(a.watches, w)
		}
	})
	cancelled := ctx.Done()
	for {
		select {
		case err := <-w.result:
			return err
		case <-cancelled:
			cancelled = nil
			a.Tell(func(*S) {
				if i := slices.Index(a.watches, w); i >= 0 {
					a.watches = slices.Delete(a.watches, i, i+1)
					w.result <- context.Cause(ctx)
				}
			})
		case <-a.done:
			select {
			case err := <-w.result:
				return err
			default:
				return a.config.Stopped
			}
		}
	}
}

// Stop lets the actor finish the messages already sent, then ends it.
func (a *Actor[S]) Stop() {
	a.mu.Lock()
	a.stopping = true
	a.mu.Unlock()
	a.signal()
}

// Done is closed when the actor has ended.
func (a *Actor[S]) Done() <-chan struct{} { return a.done }

func (a *Actor[S]) signal() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

func (a *Actor[S]) loop(state *S) {
	defer close(a.done)
	for range a.wake {
		a.mu.Lock()
		batch, stopping := a.mailbox, a.stopping
		a.mailbox = nil
		a.mu.Unlock()

		for i, m := range batch {
			_ = a.supervise(state, m.run)
			batch[i] = message[S]{} // Its memory is free as soon as its cost is.
			a.charge(-int64(m.cost))
		}
		a.watches = slices.DeleteFunc(a.watches, func(w *watch[S]) bool { return a.settle(state, w) })
		if stopping {
			return
		}
	}
}

// settle answers w and reports true if its condition holds or panics.
func (a *Actor[S]) settle(state *S, w *watch[S]) bool {
	held := true
	err := a.supervise(state, func(s *S) { held = w.holds(s) })
	if held {
		w.result <- err
	}
	return held
}

func (a *Actor[S]) supervise(state *S, run func(*S)) error {
	err := Contain(a.config.Name, func() { run(state) })
	if err != nil && a.config.Restart != nil {
		_ = Contain(a.config.Name, func() { a.config.Restart(state) })
	}
	return err
}

// Contain runs work and turns a panic into a logged error.
func Contain(name string, work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic", "in", name, "cause", cause, "stack", string(debug.Stack()))
			err = fault.From(fmt.Errorf("%s failed: %v", name, cause))
		}
	}()
	work()
	return nil
}
