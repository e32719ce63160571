package events

import (
	"cmp"
	"context"
)

// checkLedger tells of the losses that the store itself knows, up to a sequence.
func (l *losses) checkLedger(ctx context.Context, upTo uint64) error {
	if l == nil {
		return nil
	}
	if err := l.checkOldest(ctx); err != nil {
		return err
	}
	ledger := l.scan.store.Known()
	for _, hole := range ledger.Holes {
		ahead := hole.UpTo > l.start || hole.After == l.start
		if !ahead || l.scan.store.HasExpired(hole.UpTo) || hole.After > upTo {
			continue
		}
		gap := Gap{Missed: hole.Missed, Cause: hole.Cause, After: hole.After, Since: hole.Time}
		if hole.Cause == CauseCrash && l.start > hole.After {
			gap.Missed = max(gap.Missed, l.start-hole.After) // The reader has had events that the store has not kept.
		} else if hole.Unused {
			continue
		}
		if err := l.tellOnce(ctx, gap); err != nil {
			return err
		}
	}
	if ledger.Unheard != nil {
		return l.tellOnce(ctx, Gap{Cause: CauseUnheard, After: l.scan.store.LastSeq, Since: *ledger.Unheard})
	}
	return nil
}

// checkOldest tells of the store's oldest events, if those have gone before it came to them.
func (l *losses) checkOldest(ctx context.Context) error {
	store, read := l.scan.store, l.scan.read
	upTo := store.BeforeFirst()
	if l.scan.bounded {
		upTo = min(upTo, l.scan.end)
	}
	from := max(read, l.oldestTold)
	if upTo <= from {
		return nil
	}
	gap := Gap{Missed: upTo - from - store.Known().Explained(from, upTo), Cause: CauseDamage, After: from}
	if store.MayHaveExpired() {
		gap.Cause = CauseRetention
	}
	if gap.Missed > 0 {
		concern, err := l.concernOf(ctx, from)
		if err != nil {
			return err
		}
		l.tellIf(concern, gap)
		if concern != unconcerned && gap.Cause == CauseRetention {
			l.removedTold += gap.Missed
		} else if concern != unconcerned {
			l.damage.oldest += gap.Missed
			l.damage.told += gap.Missed
		}
	}
	l.oldestTold = upTo
	return nil
}

func (l *losses) tellOnce(ctx context.Context, gap Gap) error {
	key := Gap{Cause: gap.Cause, After: gap.After}
	if l.told[key] {
		return nil
	}
	concern, err := l.concernOf(ctx, gap.After)
	if err != nil {
		return err
	}
	l.told[key] = true
	l.tellIf(concern, gap)
	return nil
}

// concern says whether a loss may have hit the lane or the tab that a scan picks.
type concern int

const (
	concerned concern = iota
	unconcerned
	// concernedIfPresent is for a store that has no record of that lane or tab opening or closing.
	concernedIfPresent
)

func (l *losses) tellIf(c concern, gap Gap) {
	if c == concernedIfPresent && !l.matched && l.start == 0 {
		l.held = append(l.held, gap)
	} else if c != unconcerned {
		l.tell(gap)
	}
}

// tellHeld is for when the store turns out to have matching events, or when no store has any.
func (l *losses) tellHeld() {
	if l == nil {
		return
	}
	for _, gap := range l.held {
		l.tell(gap)
	}
	l.held = nil
}

// concernOf finds out whether the scan's lane or tab was open just after a sequence.
func (l *losses) concernOf(ctx context.Context, seq uint64) (concern, error) {
	filter := l.scan.filter
	life := Filter{Kinds: []Kind{KindLane}, Lane: filter.Lane}
	if filter.Lane == "" {
		life = Filter{Kinds: []Kind{KindTarget}, TargetID: filter.TargetID}
	}
	if filter.Lane == "" && cmp.Or(filter.TargetID, NoTarget) == NoTarget {
		return concerned, nil
	}
	result := concernedIfPresent
	for entry, err := range l.scan.probe(ctx, life, 0, l.scan.store.LastSeq, 0) {
		if err != nil {
			return concerned, err
		}
		if entry.Seq <= seq {
			result = concerned
			if entry.Type == TypeClosed {
				result = unconcerned
			}
			continue
		}
		begins := entry.Type == TypeOpened || entry.Kind == KindTarget && entry.Ordinal == 1
		if result == concerned || !begins {
			return concerned, nil
		}
		return unconcerned, nil
	}
	return result, nil
}
