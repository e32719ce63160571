package events

import "context"

// damage counts damaged events by each sign. Jumps in ordinals show some of the same events as the other signs.
type damage struct {
	oldest     uint64 // Gone from the start of the store.
	vanished   uint64 // Gone from within it.
	unreadable uint64 // Counted by the server but not sent, or sent but no event.
	jumped     uint64
	told       uint64

	lastBadRecord uint64
}

func (l *losses) tellDamage() {
	d := &l.damage
	total := max(d.oldest+d.vanished+d.unreadable, d.jumped)
	if total > d.told {
		l.tell(Gap{Missed: total - d.told, Cause: CauseDamage, After: l.start + d.told})
		d.told = total
	}
}

// badRecord takes a message that is not an event.
func (l *losses) badRecord(seq uint64) {
	if l != nil && seq > l.damage.lastBadRecord {
		l.damage.lastBadRecord = seq
		l.unloadable(1)
	}
}

func (l *losses) unloadable(count uint64) {
	if l != nil {
		l.damage.unreadable += count
		l.tellDamage()
	}
}

// recount is for when the server has sent fewer messages than it had counted. Retention does that too, so it counts
// again, twice: messages that are counted in a batch's range but were not in it cannot be loaded. upTo is the batch's end.
func (l *losses) recount(ctx context.Context, batch fetched, upTo uint64) error {
	if l == nil {
		return nil
	}
	s := l.scan
	var skipped [2]uint64
	for i := range skipped {
		from, err := s.client.Fetch(ctx, s.store.Stream, s.subject, batch.after, 1)
		if err != nil {
			return err
		}
		rest, err := s.client.Fetch(ctx, s.store.Stream, s.subject, upTo, 1)
		if err != nil {
			return err
		}
		skipped[i] = from.Counted - min(from.Counted, batch.count+rest.Counted)
	}
	l.unloadable(min(skipped[0], skipped[1]))
	return l.audit(ctx)
}

// audit surveys the store again, and tells of events that have vanished from it.
func (l *losses) audit(ctx context.Context) error {
	if l == nil {
		return nil
	}
	if err := l.scan.refresh(ctx); err != nil {
		return err
	}
	return l.countVanished(ctx)
}

// countVanished tells of the empty sequences after the scan's start that neither retention nor a hole explains.
func (l *losses) countVanished(ctx context.Context) error {
	store := l.scan.store
	if store.Ledger == nil {
		return nil
	}
	var recorded uint64
	if upTo := store.Ledger.DamagedUpTo; l.start < upTo && !store.HasExpired(upTo) {
		recorded = store.Ledger.Damaged
	}
	l.noteVanished(recorded)
	from := max(l.start, store.Ledger.Thinned, store.BeforeFirst())
	empty, err := l.scan.client.CountEmpty(ctx, store, from)
	if err != nil || recorded+empty <= l.damage.vanished {
		return err
	}
	// Retention may have moved on during the count. The next audit then has a better chance.
	if err := l.scan.refresh(ctx); err != nil {
		return err
	}
	if now := l.scan.store; now.Known().Thinned <= from && now.BeforeFirst() <= from {
		l.noteVanished(recorded + empty)
	}
	return nil
}

func (l *losses) noteVanished(count uint64) {
	l.damage.vanished = max(l.damage.vanished, count)
	l.tellDamage()
}
