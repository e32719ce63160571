package buffers

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/events"
)

func mirrorName(node string) string { return events.Stream + "_" + node }

// Origin is a store as its node found it on starting.
type Origin struct {
	Epoch    string `json:"epoch"` // Names the store. Cursors mean something only within one.
	LastSeq  uint64 `json:"lastSeq"`
	OpenedAt int64  `json:"openedAt"` // In Unix microseconds, on that node's clock.
}

// Origin is what a mirror of this log must agree with.
func (l *Log) Origin() Origin { return l.origin }

// continues reports whether the store goes on where a mirror ends. After a power cut
// it may not: the mirror then holds older events under sequences that are given out again.
func (o Origin) continues(ctx context.Context, mirror jetstream.Stream) bool {
	next, err := mirror.GetMsg(ctx, o.LastSeq+1, jetstream.WithGetMsgSubject("cdp.events.*.*.*"))
	return mirror.CachedInfo().Config.Metadata[events.MetaEpoch] == o.Epoch && (err != nil || next.Time.UnixMicro() >= o.OpenedAt)
}

// Mirror keeps a copy of a linked node's events, with the same sequences, under this log's
// retention. A copy that the store does not continue is replaced: it would silently pass over new events.
func (l *Log) Mirror(ctx context.Context, node string, origin Origin) error {
	if old, err := l.js.Stream(ctx, mirrorName(node)); err == nil && !origin.continues(ctx, old) {
		if err := l.js.DeleteStream(ctx, mirrorName(node)); err != nil {
			return err
		}
	}
	_, err := l.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: mirrorName(node), AllowDirect: true, Metadata: map[string]string{events.MetaNode: node, events.MetaEpoch: origin.Epoch},
		Mirror:   &jetstream.StreamSource{Name: events.Stream, External: &jetstream.ExternalStream{APIPrefix: "$JS." + node + ".API", DeliverPrefix: "cdp.mirror." + node}},
		MaxBytes: l.retention.Bytes, MaxAge: l.retention.Age, MaxMsgsPerSubject: int64(l.retention.PerSubject),
	})
	return err
}

// AwaitMirror reports whether a node's mirror came as far as seq before ctx ended. A mirror gives no signal.
func (l *Log) AwaitMirror(ctx context.Context, node string, seq uint64) bool {
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 200*time.Millisecond) {
		if stream, err := l.js.Stream(ctx, mirrorName(node)); err == nil && stream.CachedInfo().State.LastSeq >= seq {
			return true
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return false
}

// NodeOf names the node whose events, here or mirrored, include a tab's.
func (l *Log) NodeOf(ctx context.Context, targetID string) string {
	stores, _ := events.Stores(ctx, l.js)
	for _, store := range stores {
		if found, _ := events.ReadStream(ctx, l.js, store.Stream, events.Subject(store.Node, targetID, events.KindTarget), 0, 1); len(found) > 0 {
			return store.Node
		}
	}
	return ""
}

// NodeOfLane names the node, this one or a mirrored one, that last had a lane of this name.
func (l *Log) NodeOfLane(ctx context.Context, lane string) string {
	feed, err := events.Follow(ctx, l.js.Conn(), events.Options{Filter: events.Filter{Lane: lane, Kinds: []events.Kind{events.KindLane}}, NoFollow: true})
	if err != nil {
		return ""
	}
	var last events.Event
	for entry, err := range feed.All(ctx) {
		if err == nil && entry.Time.After(last.Time) {
			last = entry.Event
		}
	}
	return last.Node
}

// mirrorView is a view with no hot tail.
func (l *Log) mirrorView(ctx context.Context, node, targetID string, kind events.Kind) (*view, error) {
	v := &view{log: l, stream: mirrorName(node), subject: events.Subject(node, targetID, kind), open: map[string]uint64{}}
	stream, err := l.js.Stream(ctx, v.stream)
	if err != nil {
		return nil, err
	}
	last, err := lastOf(ctx, stream, v.subject)
	if last == nil {
		v.lastSeq = stream.CachedInfo().State.LastSeq
		return v, err
	}
	v.head, v.floor, v.lastSeq = markOf(last), markOf(last), max(last.Seq, stream.CachedInfo().State.LastSeq)
	open, err := v.unfinished(ctx, last)
	for _, event := range open {
		v.open[event.Data.(*events.Request).RequestID] = event.Seq
	}
	return v, err
}

// lastOf gives a subject's newest event, or nil.
func lastOf(ctx context.Context, stream jetstream.Stream, subject string) (*events.Event, error) {
	message, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	last, err := events.Decode(subject, message.Sequence, message.Data)
	if err != nil {
		return nil, err
	}
	return &last, nil
}
