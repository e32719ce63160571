package lane

import (
	"context"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// MaxWaiting bounds the calls that wait in one lane.
const MaxWaiting = 256

var errTurnOver = fault.New(fault.Canceled, "the script that made this call has ended").Next("let the script wait for its calls")

// Turn is one call's place in a lane's queue.
type Turn struct {
	callID, tool string
	lane         *Lane
	abort        func(error)
	decided      chan error

	// The loop's own.
	granted  bool
	released bool
	guests   []*guest
}

// guest is a call that has joined another's turn.
type guest struct{ abort func(error) }

func (l *Lane) newTurn(callID, tool string, abort func(error)) *Turn {
	return &Turn{callID: callID, tool: tool, lane: l, abort: abort, decided: make(chan error, 1)}
}

// Enqueue takes a place for a call and returns at once. abort is called if the
// lane closes while the call has the turn. The caller must Release the turn.
func (l *Lane) Enqueue(callID, tool string, abort func(error)) *Turn {
	turn := l.newTurn(callID, tool, abort)
	l.actor.Tell(func(s *state) {
		switch {
		case s.closed:
			turn.decided <- l.errClosed()
		case len(s.turns) > MaxWaiting:
			turn.decided <- fault.New(fault.Busy, "lane %q has %d calls waiting, which is the limit", l.CallerName(), MaxWaiting).
				Next("let them finish, or use another lane")
		default:
			s.turns = append(s.turns, turn)
			s.advance()
		}
	})
	return turn
}

// turnIfIdle takes the turn for work of the node's own, if the lane has been idle that long. Otherwise it gives nil.
func (l *Lane) turnIfIdle(ctx context.Context, work string, idle time.Duration) (*Turn, error) {
	var turn *Turn
	err := l.ask(ctx, func(s *state) {
		if len(s.turns) == 0 && l.idle() >= idle {
			turn = l.newTurn("", work, func(error) {})
			s.turns = append(s.turns, turn)
			s.advance()
		}
	})
	return turn, err
}

// advance drops the turns that are over, and grants the first of the rest.
func (s *state) advance() {
	s.turns = slices.DeleteFunc(s.turns, func(t *Turn) bool { return t.released && len(t.guests) == 0 })
	s.publishIdleness()
	if len(s.turns) > 0 && !s.turns[0].granted {
		s.turns[0].granted = true
		s.turns[0].decided <- nil
	}
}

// Wait blocks until the call has the turn, for at most limit.
func (t *Turn) Wait(ctx context.Context, limit time.Duration) error {
	select {
	case err := <-t.decided:
		return err
	case <-t.lane.actor.Done():
		return t.lane.errClosed()
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(limit):
	}
	var running string
	if err := t.lane.ask(ctx, func(s *state) { running = s.status().Running }); err != nil {
		return err
	}
	return fault.New(fault.Busy, "lane %q was busy with %s for %v; this call did not run", t.lane.CallerName(), running, limit).
		Next("call again later, or use another lane")
}

// Release gives up the turn, or the place in the queue. Calls that have joined
// it are aborted, and the next turn starts once they have left.
func (t *Turn) Release() {
	t.lane.actor.Tell(func(s *state) {
		t.released = true
		t.abortGuests(errTurnOver)
		s.advance()
	})
}

func (t *Turn) abortGuests(cause error) {
	for _, g := range t.guests {
		g.abort(cause)
	}
}

// Join lets a call run in the turn of the call that started it, such as a
// script, behind which it would wait for ever. leave is nil unless that call has the turn.
func (l *Lane) Join(ctx context.Context, hostID string, abort func(error)) (leave func(), err error) {
	if hostID == "" {
		return nil, nil
	}
	var host *Turn
	joined := &guest{abort}
	err = l.ask(ctx, func(s *state) {
		if len(s.turns) > 0 && s.turns[0].callID == hostID && !s.turns[0].released {
			host = s.turns[0]
			host.guests = append(host.guests, joined)
		}
	})
	if host == nil {
		return nil, err
	}
	return func() {
		l.actor.Tell(func(s *state) {
			host.guests = slices.DeleteFunc(host.guests, func(g *guest) bool { return g == joined })
			s.advance()
		})
	}, nil
}
