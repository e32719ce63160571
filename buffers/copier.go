package buffers

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/streams"
)

const (
	// copyPace spaces the rounds of a copier that nobody waits for, so that a trickle of events comes in batches.
	copyPace = 20 * time.Millisecond
	// copyRetry is the pause after a round that failed, and linkPatience how long one waits for a link that may have been cut.
	copyRetry    = 250 * time.Millisecond
	linkPatience = 2 * time.Second
	// maxSkip bounds the empty sequences that a copy steps over one by one. Beyond it a further copy begins.
	maxSkip = 4 << 20
)

// copier keeps the hub's copies of one worker.
type copier struct {
	log    *Log
	config MirrorConfig
	node   string
	js     jetstream.JetStream
	remote streams.Client
	alarm  *streams.Alarm

	generations atomic.Int32
	last        atomic.Uint64 // The present copy's last sequence.

	// These are the loop's own.
	copies []*store
	source events.Store // The worker's store, as last surveyed. Zero until the present copy is known to go with it.
	// justMatched is set from a look at the present copy's end until the next write.
	justMatched bool

	mu      sync.Mutex
	origin  Origin
	heardAt time.Time
	waiting []chan struct{}
}

func newCopier(log *Log, config MirrorConfig, node string) (*copier, error) {
	js, err := newJetStream(log.js.Conn())
	if err != nil {
		return nil, err
	}
	return &copier{
		log: log, config: config, node: node, js: js,
		remote: streams.Client{Conn: config.Conn, API: streams.DomainAPI(node), Inbox: config.Inbox(node), Patience: linkPatience},
		alarm:  streams.NewAlarm(config.Conn, events.Subject(node, "*", "*")),
	}, nil
}

func (c *copier) subject() string { return events.Subject(c.node, "*", "*") }

func (c *copier) present() *store { return c.copies[len(c.copies)-1] }

func (c *copier) heard(origin Origin) {
	c.mu.Lock()
	defer c.mu.Unlock()
	news := origin.Run != c.origin.Run || origin.LastSeq > c.last.Load() || time.Since(c.heardAt) > c.config.Silence
	c.origin, c.heardAt = origin, time.Now()
	if news {
		c.alarm.Ring()
	}
}

// requestRound gives a channel that is closed once a round that began after the call has ended well.
func (c *copier) requestRound() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	done := make(chan struct{})
	c.waiting = append(c.waiting, done)
	c.alarm.Ring()
	return done
}

func (c *copier) run(ctx context.Context) {
	defer c.alarm.Stop()
	var failing time.Time
	for ctx.Err() == nil {
		c.mu.Lock()
		silent := time.Since(c.heardAt) > c.config.Silence
		origin, waiting := c.origin, len(c.waiting)
		c.mu.Unlock()
		if silent {
			c.source = events.Store{}
			c.showSilence(ctx)
			c.sleep(ctx, c.config.Silence, c.alarm.Rung())
			continue
		}

		c.alarm.Set()
		began := time.Now()
		err := c.catchUp(ctx, waiting > 0 || origin.Run != c.source.Known().Run || origin.LastSeq > c.source.LastSeq)
		if err != nil {
			c.source = events.Store{}
			failing = c.noteFailure(ctx, failing, err)
			c.sleep(ctx, copyRetry, nil)
			continue
		}
		failing = time.Time{}
		c.showUnheard(ctx, nil)
		c.release(waiting)
		if c.last.Load() < c.source.LastSeq {
			c.alarm.Ring()
		}
		c.awaitNews(ctx, began)
	}
}

// awaitNews returns when the worker may have more, or has gone silent.
func (c *copier) awaitNews(ctx context.Context, lastRound time.Time) {
	for ctx.Err() == nil {
		rung := c.sleep(ctx, c.config.Silence/4, c.alarm.Rung())
		c.mu.Lock()
		silent, awaited := time.Since(c.heardAt) > c.config.Silence, len(c.waiting) > 0
		c.mu.Unlock()
		if rung && !awaited {
			c.sleep(ctx, copyPace-time.Since(lastRound), nil)
		}
		if rung || silent {
			return
		}
	}
}

// sleep reports whether it was woken early.
func (c *copier) sleep(ctx context.Context, limit time.Duration, wake <-chan struct{}) bool {
	select {
	case <-wake:
		return true
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return false
}

func (c *copier) release(count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, done := range c.waiting[:count] {
		close(done)
	}
	c.waiting = c.waiting[count:]
}

// noteFailure tells readers and the node's log once rounds have failed for long. It returns since when they have.
func (c *copier) noteFailure(ctx context.Context, since time.Time, err error) time.Time {
	if since.IsZero() {
		return time.Now()
	}
	if time.Since(since) < c.config.Silence || ctx.Err() != nil {
		return since
	}
	slog.Error("a worker's events are not being copied", "worker", c.node, "error", err)
	c.showSilence(ctx)
	return time.Now().Add(time.Minute) // The next word of it comes no sooner.
}

// showSilence tells readers that the copy may be behind, unless the worker has left the farm or has stopped in order.
func (c *copier) showSilence(ctx context.Context) {
	if len(c.copies) == 0 {
		return
	}
	if !c.config.IsWorker(c.node) {
		c.showUnheard(ctx, nil)
		return
	}
	if c.present().ledger().Unheard != nil {
		return
	}
	message, _ := streams.Of(c.js).Last(ctx, c.present().name, c.subject())
	last, _ := events.Decode(message.Subject, message.Seq, message.Data)
	if last.Kind != events.KindNode || last.Type != events.TypeStopped {
		c.showUnheard(ctx, &last.Time)
	}
}

func (c *copier) showUnheard(ctx context.Context, since *time.Time) {
	for _, s := range c.copies {
		if s != c.present() {
			c.setUnheard(ctx, s, nil)
		}
	}
	c.setUnheard(ctx, c.present(), since)
}

func (c *copier) setUnheard(ctx context.Context, s *store, since *time.Time) {
	if s.ledger().Unheard == since {
		return
	}
	if err := s.show(ctx, func(f *ledgerFile) { f.Unheard = since }); err != nil && ctx.Err() == nil {
		slog.Error("a ledger is not shown", "stream", s.name, "error", err)
	}
}

// openCopy makes a copy the present one.
func (c *copier) openCopy(ctx context.Context, stream string, fresh ledgerFile) error {
	s, err := openStore(ctx, c.js, c.log.config, stream, fresh)
	if err != nil {
		return err
	}
	record := s.show
	if readLedger(s.path).Epoch != s.ledger().Epoch {
		record = s.change
	}
	if err := record(ctx, func(*ledgerFile) {}); err != nil {
		return err
	}
	c.copies = append(c.copies, s)
	c.generations.Store(int32(len(c.copies)))
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	c.log.copies = append(c.log.copies, s)
	return nil
}
