package streams

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// Events is the stream of a node's own events. The name of a hub's copy starts with it and an underscore.
	Events = "EVENTS"
	// LedgerPrefix and the name of an event stream name the stream that shows its ledger.
	LedgerPrefix = "LEDGER_"

	// MetaNode is the key of an event stream's metadata that names its node.
	MetaNode = "cdp.node"
	// MetaEpoch is the key that names its epoch.
	MetaEpoch = "cdp.epoch"
	// MetaLedger is the key of a ledger stream's metadata.
	MetaLedger = "cdp.ledger"
)

// Store describes one node's events, as a stream holds them now.
type Store struct {
	// Stream is EVENTS for the node that was asked, and starts with EVENTS_NODE for its copy of another's.
	Stream, Node, Epoch string
	FirstSeq, LastSeq   uint64
	// Count is how many events it holds.
	Count uint64
	// Ledger explains the sequences that hold no event. It is nil while a node starts.
	Ledger *Ledger
	// Aging is set once the store is old enough for events to have expired.
	Aging bool
}

// Ledger says why sequences of a store hold no event. Any that it does not explain were lost to damage.
// It is shown in the metadata of a stream in memory, because JetStream does not replace a stream's files safely.
// A ledger that has been handed out does not change.
type Ledger struct {
	// Run is made up each time the node opens the store.
	Run string `json:"run,omitempty"`
	// Generation orders a hub's copies of one node, from 0.
	Generation int `json:"generation,omitempty"`
	// Start is the sequence up to which an earlier generation has the same events, so that this one does not.
	Start uint64 `json:"start,omitempty"`
	// Evicted is set once the limit on bytes may have taken the oldest events.
	Evicted bool `json:"evicted,omitempty"`
	// Thinned is the sequence up to which retention may have taken the oldest events of single subjects.
	Thinned uint64 `json:"thinned,omitempty"`
	// Damaged counts the events up to DamagedUpTo that were gone from within the store before retention thinned there.
	Damaged     uint64 `json:"damaged,omitempty"`
	DamagedUpTo uint64 `json:"damagedUpTo,omitempty"`
	// Holes are in order, and do not overlap.
	Holes []Hole `json:"holes,omitempty"`
	// Unheard is set on a copy whose worker may have events that it lacks. It is the time of the newest that it has.
	Unheard *time.Time `json:"unheard,omitempty"`
}

// Hole is a loss between two sequences.
type Hole struct {
	// The sequences in (After, UpTo] hold nothing. There are none if the events never got any.
	After uint64 `json:"after"`
	UpTo  uint64 `json:"upTo"`
	Cause Cause  `json:"cause"`
	// Missed is how many events were lost, or zero if that is not known.
	Missed uint64 `json:"missed,omitempty"`
	// Unused is set if no event is known to have had these sequences, or to have waited for one.
	Unused bool `json:"unused,omitempty"`
	// Time is that of the last event before it, if known.
	Time time.Time `json:"time,omitzero"`
}

// Cause is why events are missing.
type Cause string

// IsCopy reports whether the store is a hub's copy of a worker's.
func (s Store) IsCopy() bool { return s.Stream != Events }

// Known gives the ledger, or an empty one.
func (s Store) Known() *Ledger { return cmp.Or(s.Ledger, &Ledger{}) }

// BeforeFirst is the sequence up to which the store's oldest events are gone.
func (s Store) BeforeFirst() uint64 { return max(s.FirstSeq, 1) - 1 }

// MayHaveExpired reports whether retention, and not only damage, can be why the oldest events are gone.
func (s Store) MayHaveExpired() bool {
	return s.Ledger == nil || s.Aging || s.Ledger.Evicted || s.Ledger.Thinned > 0
}

// HasExpired reports whether the limits on age and bytes have taken all up to a sequence, so that losses there no longer matter.
func (s Store) HasExpired(seq uint64) bool {
	return seq < s.BeforeFirst() && (s.Aging || s.Known().Evicted)
}

// Reach is the last sequence that is taken. It is past LastSeq while the store steps over a hole.
func (s Store) Reach() uint64 {
	if holes := s.Known().Holes; len(holes) > 0 {
		return max(s.LastSeq, holes[len(holes)-1].UpTo)
	}
	return s.LastSeq
}

// Explained counts the sequences in (after, upTo] that lie in holes.
func (l *Ledger) Explained(after, upTo uint64) uint64 {
	var count uint64
	for _, hole := range l.Holes {
		from, to := max(after, hole.After), min(upTo, hole.UpTo)
		if to > from {
			count += to - from
		}
	}
	return count
}

// CountEmpty counts the sequences after from that hold nothing, and are in no hole. from is not before the store's first.
func (c Client) CountEmpty(ctx context.Context, store Store, from uint64) (uint64, error) {
	unexplained := func(after, held uint64) uint64 {
		span := store.LastSeq - min(after, store.LastSeq)
		return span - min(span, held+store.Known().Explained(after, store.LastSeq))
	}
	inAll := unexplained(store.BeforeFirst(), store.Count)
	if inAll == 0 || from >= store.LastSeq {
		return 0, nil
	}
	if from == store.BeforeFirst() {
		return inAll, nil
	}
	// Events that were stored since the survey are counted too, and hide as many empty sequences.
	rest, err := c.Fetch(ctx, store.Stream, ">", from, 1)
	return min(inAll, unexplained(from, rest.Counted)), err
}

// List gives the event streams: the node's own, and then its copies by node, the oldest generation first.
func (c Client) List(ctx context.Context) ([]Store, error) {
	infos, err := c.infos(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the streams: %w", err)
	}
	// The server describes streams in the order of their names, so a ledger is never older than the state of its store.
	ledgers := map[string]*Ledger{}
	for _, info := range infos {
		name, isLedger := strings.CutPrefix(info.Config.Name, LedgerPrefix)
		ledger := &Ledger{}
		if isLedger && json.Unmarshal([]byte(info.Config.Metadata[MetaLedger]), ledger) == nil {
			ledgers[name] = ledger
		}
	}
	var own, copies []Store
	for _, info := range infos {
		store := Describe(info, ledgers[info.Config.Name])
		if store.Stream == Events {
			own = append(own, store)
		} else if strings.HasPrefix(store.Stream, Events+"_") {
			copies = append(copies, store)
		}
	}
	slices.SortStableFunc(copies, func(a, b Store) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Known().Generation, b.Known().Generation))
	})
	return append(own, copies...), nil
}

// Describe gives the store that an event stream is.
func Describe(info *jetstream.StreamInfo, ledger *Ledger) Store {
	config := info.Config
	return Store{
		Stream:   config.Name,
		Node:     cmp.Or(config.Metadata[MetaNode], strings.TrimPrefix(config.Name, Events+"_")),
		Epoch:    config.Metadata[MetaEpoch],
		FirstSeq: info.State.FirstSeq,
		LastSeq:  info.State.LastSeq,
		Count:    info.State.Msgs,
		Ledger:   ledger,
		Aging:    config.MaxAge > 0 && info.TimeStamp.Sub(info.Created) >= config.MaxAge,
	}
}

func (c Client) infos(ctx context.Context) ([]*jetstream.StreamInfo, error) {
	var infos []*jetstream.StreamInfo
	for {
		var page struct {
			Error   *jetstream.APIError     `json:"error"`
			Total   int                     `json:"total"`
			Streams []*jetstream.StreamInfo `json:"streams"`
		}
		err := c.ask(ctx, "STREAM.LIST", map[string]int{"offset": len(infos)}, nil, func(reply *nats.Msg) (bool, error) {
			return false, json.Unmarshal(reply.Data, &page)
		})
		if err != nil {
			return nil, err
		}
		if page.Error != nil {
			return nil, page.Error
		}
		infos = append(infos, page.Streams...)
		if len(page.Streams) == 0 || len(infos) >= page.Total {
			return infos, nil
		}
	}
}
