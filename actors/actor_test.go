package actors

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type counter struct {
	seen     []int
	restarts int
}

var errStopped = errors.New("stopped")

func start(t *testing.T) *Actor[counter] {
	a := Start(&counter{}, Config[counter]{Name: "counter", Budget: 10, Stopped: errStopped, Restart: func(c *counter) { c.restarts++ }})
	t.Cleanup(func() { a.Stop(); <-a.Done() })
	return a
}

func add(n int) func(*counter) { return func(c *counter) { c.seen = append(c.seen, n) } }

func TestPanicFailsOnlyItsSender(t *testing.T) {
	a := start(t)
	a.Tell(add(1))
	if err := a.Ask(func(*counter) { panic("boom") }); err == nil {
		t.Error("the panic was not reported")
	}
	a.Tell(add(2))
	var got counter
	if err := a.Ask(func(c *counter) { got = *c }); err != nil || !slices.Equal(got.seen, []int{1, 2}) || got.restarts != 1 {
		t.Errorf("got %+v (%v)", got, err)
	}
}

func TestOnlyOfferedMessagesAreRefusedPastTheBudget(t *testing.T) {
	a := start(t)
	stalled := make(chan struct{})
	a.Tell(func(*counter) { <-stalled })
	accepted := []bool{a.Offer(6, add(1)), a.Offer(6, add(2)), a.Offer(4, add(3))}
	a.Tell(add(4))
	close(stalled)
	var seen []int
	if err := a.Ask(func(c *counter) { seen = c.seen }); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(accepted, []bool{true, false, true}) || !slices.Equal(seen, []int{1, 3, 4}) {
		t.Errorf("accepted %v, and ran %v", accepted, seen)
	}
}

func TestOfASharedBudgetTheBusiestGivesWay(t *testing.T) {
	var shared atomic.Int64
	stalled := make(chan struct{})
	var both [2]*Actor[counter]
	for i := range both {
		both[i] = Start(&counter{}, Config[counter]{Budget: 64, Shared: &shared})
		both[i].Tell(func(*counter) { <-stalled })
	}
	busy, quiet := both[0], both[1]
	accepted := []bool{busy.Offer(64, add(1)), busy.Offer(1, add(2)), quiet.Offer(2, add(3)), quiet.Offer(1, add(4))}
	close(stalled)
	for _, a := range both {
		a.Stop()
		<-a.Done()
	}
	if !slices.Equal(accepted, []bool{true, false, true, false}) || shared.Load() != 0 {
		t.Errorf("accepted %v, and %d is left", accepted, shared.Load())
	}
}

func TestEveryWaitEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t)
		two := func(c *counter) bool { return len(c.seen) == 2 }
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		time.AfterFunc(2*time.Second, func() { a.Tell(add(1)); a.Tell(add(2)) })
		time.AfterFunc(3*time.Second, a.Stop)
		got := []error{a.Until(ctx, two), a.Until(t.Context(), two), a.Until(t.Context(), func(*counter) bool { return false }), a.Ask(add(3))}
		if want := []error{context.DeadlineExceeded, nil, errStopped, errStopped}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
