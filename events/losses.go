package events

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/internal/streams"
)

// maxSubjects bounds the subjects whose last event a scan remembers.
const maxSubjects = 4096

// losses finds the events that a scan does not get, and the cause of each. It goes by four signs:
//
//   - The store's ledger names crashes, failed writes and unheard workers, and bounds what retention may have taken.
//   - Sequences that hold nothing, and that the ledger does not explain, are damage. So are messages that
//     the server counts but does not send.
//   - A jump in a subject's ordinals is retention if nothing older of that subject is left, since retention takes the oldest first.
//   - A tab's gap event counts what the page made too fast.
//
// All methods of a nil *losses do nothing.
type losses struct {
	scan  *scanner
	onGap func(Gap)

	start uint64 // Where the scan began.
	// subjects has the last event of each subject that has had one after the sequence since.
	subjects map[subjectKey]position
	since    uint64
	// unbroken holds while the scan has seen every event of the store, whatever its filter.
	unbroken bool
	// fresh says that the store was surveyed after the batch in hand was fetched.
	fresh bool

	told         map[Gap]bool // Those from the ledger.
	oldestTold   uint64       // The sequence up to which the loss of the store's oldest events has been dealt with.
	overrunsRead uint64       // The sequence up to which tabs' gap events have been read.
	// removedTold is what has been told of the store's oldest events, and not yet met again as a jump in ordinals.
	removedTold uint64
	damage      damage

	matched bool  // The store has had an event that matches the filter.
	held    []Gap // They concern the scan only if it has.
}

type subjectKey struct {
	targetID string
	kind     Kind
}

type position struct{ seq, ordinal uint64 }

func newLosses(scan *scanner, onGap func(Gap)) *losses {
	return &losses{
		scan: scan, onGap: onGap,
		start: scan.read, since: scan.read, overrunsRead: scan.read,
		subjects: map[subjectKey]position{}, told: map[Gap]bool{}, unbroken: true,
	}
}

// begin tells what is known before anything is read.
func (l *losses) begin(ctx context.Context) error {
	if l == nil {
		return nil
	}
	if err := l.checkLedger(ctx, l.start); err != nil {
		return err
	}
	return l.countVanished(ctx)
}

// finish tells what only the end of a scan shows. Reading a damaged block is what makes the server notice it.
func (l *losses) finish(ctx context.Context) error {
	if l == nil {
		return nil
	}
	if err := l.readOverruns(ctx); err != nil {
		return err
	}
	return l.audit(ctx)
}

// needs reports whether events of a kind must be decoded, whatever the filter.
func (l *losses) needs(kind Kind) bool { return l != nil && kind == KindTarget }

func (l *losses) readsStore() {
	if l != nil {
		l.unbroken = false
	}
}

func (l *losses) tell(gap Gap) {
	gap.Node = l.scan.store.Node
	l.onGap(gap)
}

// check looks at the scan's next events, which end at upTo. After an error it may be given them again.
func (l *losses) check(ctx context.Context, entries []*Entry, upTo uint64) error {
	if l == nil {
		return nil
	}
	l.fresh = l.unbroken
	if err := l.checkLedger(ctx, upTo); err != nil {
		return err
	}
	anyLane := l.scan.filter
	anyLane.Lane = ""
	anyLane.lanePrefix = ""
	for _, entry := range entries {
		if entry.Seq > upTo || entry.Ordinal == 0 {
			continue
		}
		l.checkOverrun(entry)
		if !anyLane.Match(&entry.Event) {
			continue
		}
		if err := l.checkOrdinal(ctx, entry); err != nil {
			return err
		}
	}
	if len(l.subjects) > maxSubjects {
		clear(l.subjects)
		l.since = upTo
	}
	return nil
}

func (l *losses) freshen(ctx context.Context) error {
	if l.fresh {
		return nil
	}
	if err := l.scan.refresh(ctx); err != nil {
		return err
	}
	l.fresh = true
	return l.checkLedger(ctx, l.scan.read)
}

func (l *losses) checkOrdinal(ctx context.Context, entry *Entry) error {
	key := subjectKey{entry.TargetID, entry.Kind}
	last, seen := l.subjects[key]
	if entry.Seq <= last.seq {
		return nil
	}
	if l.scan.filter.takesLaneOf(&entry.Event) {
		l.matched = true
		l.tellHeld()
		jumped := entry.Ordinal > last.ordinal+1
		var err error
		switch {
		case jumped && (seen || l.since == 0):
			err = l.explainJump(ctx, entry, last)
		case jumped && !l.unbroken:
			err = l.checkThinned(ctx, entry)
		}
		if err != nil {
			return err
		}
	}
	l.subjects[key] = position{entry.Seq, entry.Ordinal}
	return nil
}

// explainJump tells why the events between last and entry are missing. last is zero before a subject's first event.
func (l *losses) explainJump(ctx context.Context, entry *Entry, last position) error {
	if err := l.freshen(ctx); err != nil {
		return err
	}
	gap := Gap{Missed: entry.Ordinal - last.ordinal - 1, Cause: CauseRetention, TargetID: entry.TargetID, Kind: entry.Kind, After: last.seq}
	store := l.scan.store
	ledger := store.Known()
	inHole := slices.ContainsFunc(ledger.Holes, func(hole streams.Hole) bool {
		return hole.Cause != CauseCrash && hole.UpTo >= last.seq && hole.After < entry.Seq
	})
	// On a copy, the worker's retention may have taken what came after an event that the hub still has.
	retained := last.seq < ledger.Thinned || last.seq < store.BeforeFirst() && store.MayHaveExpired() || store.Ledger == nil
	if retained && last.seq > 0 && !store.IsCopy() {
		survives, err := l.hasEventUpTo(ctx, entry, last.seq)
		if err != nil {
			return err
		}
		retained = !survives
	}
	switch {
	case retained:
		l.tellRemoved(gap)
	case !inHole:
		l.damage.jumped += gap.Missed
		l.tellDamage()
	}
	return nil
}

// checkThinned looks at a subject's first event in a scan that began after a cursor.
// The ordinal at the cursor is unknown, so the count is an upper bound.
func (l *losses) checkThinned(ctx context.Context, entry *Entry) error {
	if err := l.freshen(ctx); err != nil {
		return err
	}
	if l.scan.store.Known().Thinned <= l.since {
		return nil
	}
	survives, err := l.hasEventUpTo(ctx, entry, l.since)
	if err != nil || survives {
		return err
	}
	from := max(l.since, l.scan.store.BeforeFirst())
	empty, err := l.scan.client.CountEmpty(ctx, l.scan.store, from)
	if err != nil {
		return err
	}
	missed := min(entry.Ordinal-1, empty, entry.Seq-1-min(entry.Seq-1, from))
	if missed > 0 {
		l.tell(Gap{Missed: missed, Cause: CauseRetention, TargetID: entry.TargetID, Kind: entry.Kind, After: l.since})
	}
	return nil
}

// hasEventUpTo reports whether the store has an event of entry's subject at or before a sequence.
func (l *losses) hasEventUpTo(ctx context.Context, entry *Entry, seq uint64) (bool, error) {
	oldest, err := l.scan.client.Fetch(ctx, l.scan.store.Stream, Subject(entry.Node, entry.TargetID, entry.Kind), 0, 1)
	return len(oldest.Messages) > 0 && oldest.Messages[0].Seq <= seq, err
}

// tellRemoved leaves out what was told with the store's oldest events.
func (l *losses) tellRemoved(gap Gap) {
	known := min(gap.Missed, l.removedTold)
	l.removedTold -= known
	gap.Missed -= known
	if gap.Missed > 0 {
		l.tell(gap)
	}
}

// checkOverrun tells of a tab's gap event, if the scan takes any kind that it may count.
func (l *losses) checkOverrun(entry *Entry) {
	tab, isTarget := entry.Data.(*Target)
	if !isTarget || entry.Type != TypeGap || entry.Seq <= l.overrunsRead || !l.takesDroppable() {
		return
	}
	anyKind := l.scan.filter
	anyKind.Kinds = nil
	if anyKind.Match(&entry.Event) {
		l.tell(Gap{Missed: uint64(max(tab.Dropped, 0)), Cause: CauseOverrun, TargetID: entry.TargetID, After: entry.Seq - 1})
	}
	l.overrunsRead = entry.Seq
}

func (l *losses) takesDroppable() bool {
	kinds := l.scan.filter.Kinds
	return len(kinds) == 0 || slices.ContainsFunc(kinds, Kind.Droppable)
}

// readOverruns looks for the gap events that a scan of one kind does not fetch.
func (l *losses) readOverruns(ctx context.Context) error {
	if l == nil || len(l.scan.filter.Kinds) != 1 || !l.takesDroppable() {
		return nil
	}
	if !l.unbroken {
		changes := Filter{Kinds: []Kind{KindTarget}, TargetID: l.scan.filter.TargetID}
		for entry, err := range l.scan.probe(ctx, changes, l.overrunsRead, l.scan.read, 0) {
			if err != nil {
				return err
			}
			l.checkOverrun(entry)
		}
	}
	l.overrunsRead = l.scan.read
	return nil
}
