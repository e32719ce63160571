package streams

import (
	"sync/atomic"

	"github.com/nats-io/nats.go"
)

// Alarm wakes a reader at the next message on a subject. It listens for only one
// each time it is set, so nothing is ever pushed at a reader that has stalled.
type Alarm struct {
	conn    *nats.Conn
	subject string
	rung    chan struct{}

	listening    atomic.Bool
	subscription *nats.Subscription
}

// NewAlarm makes an alarm that is not set.
func NewAlarm(conn *nats.Conn, subject string) *Alarm {
	return &Alarm{conn: conn, subject: subject, rung: make(chan struct{}, 1)}
}

// Set starts to listen. It reports false if the alarm is set or ringing already, or if the connection refuses.
func (a *Alarm) Set() bool {
	if a.listening.Load() || len(a.rung) > 0 {
		return false
	}
	a.listening.Store(true)
	subscription, err := a.conn.Subscribe(a.subject, func(*nats.Msg) {
		a.listening.Store(false)
		a.Ring()
	})
	if err != nil {
		a.listening.Store(false)
		return false
	}
	a.subscription = subscription
	_ = subscription.AutoUnsubscribe(1)
	return true
}

// Ring wakes the reader now. Any goroutine may call it.
func (a *Alarm) Ring() {
	select {
	case a.rung <- struct{}{}:
	default:
	}
}

// Rung gets a value when the alarm has rung.
func (a *Alarm) Rung() <-chan struct{} { return a.rung }

// Stop ends the listening.
func (a *Alarm) Stop() {
	if a.subscription != nil {
		_ = a.subscription.Unsubscribe()
	}
}
