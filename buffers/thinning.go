package buffers

import (
	"context"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/streams"
)

// thinningLead is how far ahead the ledger allows retention, so that a flood seldom has to save it.
const thinningLead = 16384

// allowSubjectLimit must come before a subject that is at its limit gets an event at up to a sequence.
func (s *store) allowSubjectLimit(ctx context.Context, seq uint64) error {
	return s.allowThinning(ctx, seq-min(seq, uint64(s.retention.PerSubject)))
}

// allowThinning must come before retention takes any event up to a sequence from within the stream.
// What is gone there already is damage, and is recorded first, since readers could not tell the two apart afterwards.
func (s *store) allowThinning(ctx context.Context, upTo uint64) error {
	if s.ledger().Thinned >= upTo {
		return nil
	}
	before, err := s.describe(ctx)
	if err != nil {
		return err
	}
	from := max(before.Ledger.Thinned, before.BeforeFirst())
	damaged, err := streams.Of(s.js).CountEmpty(ctx, before, from)
	if err != nil {
		return err
	}
	after, err := s.describe(ctx)
	if err != nil {
		return err
	}
	return s.change(ctx, func(f *ledgerFile) {
		f.Thinned = upTo + thinningLead
		if !before.MayHaveExpired() {
			f.recordLostStart(before.BeforeFirst())
		}
		// Events that expired during the count would be in it.
		if damaged > 0 && after.BeforeFirst() <= from {
			f.Damaged += damaged
			f.DamagedUpTo = before.LastSeq
			f.Thinned = max(f.Thinned, before.LastSeq) // So that they are not counted again.
		}
	})
}

func (s *store) describe(ctx context.Context) (streams.Store, error) {
	info, err := s.stream.Info(ctx)
	if err != nil {
		return streams.Store{}, err
	}
	file := s.ledger()
	return streams.Describe(info, &file.Ledger), nil
}

// recordLostStart puts down to damage the sequences up to upTo that are in no hole.
func (f *ledgerFile) recordLostStart(upTo uint64) {
	var holes []streams.Hole
	after := f.Start
	addUpTo := func(end uint64) {
		if end > after {
			holes = append(holes, streams.Hole{After: after, UpTo: end, Cause: events.CauseDamage, Missed: end - after})
		}
	}
	for _, hole := range f.Holes {
		addUpTo(min(hole.After, upTo))
		holes = append(holes, hole)
		after = max(after, hole.UpTo)
	}
	addUpTo(upTo)
	f.Holes = holes
}
