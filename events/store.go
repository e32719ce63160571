package events

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// The keys of an event stream's metadata. A mirror carries those of its origin.
const (
	MetaNode  = "cdp.node"
	MetaEpoch = "cdp.epoch" // Made up when the store is created.
)

// Store describes one node's events, as a stream holds them now.
type Store struct {
	// Stream is EVENTS for the node that was asked, and EVENTS_NODE for its mirror of another.
	Stream, Node, Epoch string
	FirstSeq, LastSeq   uint64
}

// Stores lists the event streams behind a connection, the node's own first.
func Stores(ctx context.Context, js jetstream.JetStream) ([]Store, error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	var stores []Store
	list := js.ListStreams(ctx)
	for info := range list.Info() {
		if mirrored, isMirror := strings.CutPrefix(info.Config.Name, Stream+"_"); isMirror || info.Config.Name == Stream {
			meta := info.Config.Metadata
			stores = append(stores, Store{info.Config.Name, cmp.Or(meta[MetaNode], mirrored), meta[MetaEpoch], info.State.FirstSeq, info.State.LastSeq})
		}
	}
	slices.SortFunc(stores, func(a, b Store) int { return cmp.Compare(a.Stream, b.Stream) })
	return stores, list.Err()
}

// removedAfter counts the events after seq that retention has taken, of any subject.
func (s Store) removedAfter(ctx context.Context, js jetstream.JetStream, seq uint64) (uint64, error) {
	next, err := fetch(ctx, js, s.Stream, ">", seq, 1)
	if err != nil || len(next) == 0 {
		return s.LastSeq - seq, err
	}
	others, _ := strconv.ParseUint(next[0].Header.Get("Nats-Num-Pending"), 10, 64)
	// Events stored since s was taken are among the others, and would hide as many removed ones.
	return max(next[0].Sequence-seq-1, s.LastSeq-min(s.LastSeq, seq+1+others)), nil
}
