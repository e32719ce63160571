package events

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/internal/streams"
)

// Cause is why events are missing.
type Cause = streams.Cause

// The causes.
const (
	CauseRetention    Cause = "retention"     // They were removed to keep within a limit.
	CauseDamage       Cause = "damage"        // They were stored, but the store cannot give them back.
	CauseCrash        Cause = "crash"         // The node was killed or lost power before they reached the disk.
	CauseStoreFailure Cause = "store_failure" // The store refused them, as on a full disk.
	CauseOverrun      Cause = "overrun"       // A page made them faster than they could be recorded.
	CauseUnheard      Cause = "unheard"       // The hub cannot hear a worker. They come when it can.
)

// Gap tells of events that a feed does not get.
type Gap struct {
	Node string `json:"node" mask:"-"`
	// Missed counts them, or is zero if their number is not known. Some may not have matched the filter.
	Missed uint64 `json:"missed"`
	Cause  Cause  `json:"cause" mask:"-"`
	// TargetID and Kind are set if all were of one tab, or of one kind.
	TargetID string `json:"targetId,omitempty" mask:"-"`
	Kind     Kind   `json:"kind,omitempty" mask:"-"`
	// After is a sequence before them, and Since the time of the last event before them, if known.
	After uint64    `json:"after,omitempty"`
	Since time.Time `json:"since,omitzero"`
}

// String says what is missing, and why.
func (g Gap) String() string {
	what := "events"
	if g.Missed == 1 {
		what = "event"
	}
	if g.Kind != "" {
		what = string(g.Kind) + " " + what
	}
	if g.Missed > 0 {
		what = fmt.Sprint(g.Missed, " ", what)
	}
	since := ""
	if !g.Since.IsZero() {
		since = " after " + g.Since.UTC().Format(time.RFC3339)
	}
	switch g.Cause {
	case CauseRetention:
		return fmt.Sprintf("retention removed %s of %s", what, g.Node)
	case CauseDamage:
		return fmt.Sprintf("the store of %s is damaged, and has lost %s%s", g.Node, what, since)
	case CauseCrash:
		if g.Missed > 0 {
			return fmt.Sprintf("%s was killed or lost power, and lost at least %s%s", g.Node, what, since)
		}
		return fmt.Sprintf("%s was killed or lost power, and events%s may be lost", g.Node, since)
	case CauseStoreFailure:
		return fmt.Sprintf("the store failed on %s, and refused %s%s", g.Node, what, since)
	case CauseOverrun:
		return fmt.Sprintf("a page outran the recording on %s, which left out %s", g.Node, what)
	case CauseUnheard:
		return fmt.Sprintf("the hub has not heard from the worker %s, so its events%s may be missing", g.Node, since)
	}
	return fmt.Sprintf("the record of %s lacks %s", g.Node, what)
}

// Gaps gathers what one or more feeds told of. The zero value is empty.
type Gaps struct {
	seen   map[Gap]bool
	totals []Gap
}

// Add takes a gap, unless it has had the same one.
func (g *Gaps) Add(gap Gap) {
	if g.seen[gap] {
		return
	}
	if g.seen == nil {
		g.seen = map[Gap]bool{}
	}
	g.seen[gap] = true
	i := slices.IndexFunc(g.totals, func(total Gap) bool { return total.Node == gap.Node && total.Cause == gap.Cause })
	if i < 0 {
		g.totals = append(g.totals, gap)
		return
	}
	total := &g.totals[i]
	total.Missed += gap.Missed
	total.After = min(total.After, gap.After)
	total.Since = cmp.Or(total.Since, gap.Since)
	if total.TargetID != gap.TargetID {
		total.TargetID = ""
	}
	if total.Kind != gap.Kind {
		total.Kind = ""
	}
}

// Totals gives one gap for each node and cause.
func (g *Gaps) Totals() []Gap { return g.totals }

// Missed counts the missing events whose number is known.
func (g *Gaps) Missed() uint64 {
	var count uint64
	for _, total := range g.totals {
		count += total.Missed
	}
	return count
}

// Has reports whether any gap had a cause.
func (g *Gaps) Has(cause Cause) bool {
	return slices.ContainsFunc(g.totals, func(total Gap) bool { return total.Cause == cause })
}

// String says what is missing and why, on one line. It is empty if nothing is.
func (g *Gaps) String() string {
	sentences := make([]string, len(g.totals))
	for i, total := range g.totals {
		sentences[i] = total.String()
	}
	return strings.Join(sentences, "; ")
}
