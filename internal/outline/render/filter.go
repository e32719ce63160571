package render

import (
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/words"
)

const (
	maxGroup  = 16 // Entries of a row or item that a match brings along whole.
	maxInside = 24 // Entries under a match that are shown with it.
	nearby    = 2  // Entries on each side of a match that is in no small group.
)

// filter marks as gone the entries that opts leave out.
func filter(entries []entry, opts Options) {
	want := words.Fold(opts.Find)
	if want == "" && !opts.Interactive {
		return
	}
	keep := make([]bool, len(entries))
	offer := func(from, to int) {
		for i := max(from, 0); i < min(to, len(entries)); i++ {
			keep[i] = keep[i] || !opts.Interactive || entries[i].isActionable()
		}
	}
	if want == "" {
		offer(0, len(entries))
	}
	for i := range entries {
		if e := &entries[i]; want != "" && !e.gone && e.matches(want) {
			keep[i] = true
			offer(i, min(e.end, i+maxInside))
			offer(surroundings(entries, i))
		}
	}
	holds := make([]bool, len(entries))
	for i := len(entries) - 1; i >= 0; i-- {
		e := &entries[i]
		if e.parent >= 0 && (keep[i] && !e.gone || holds[i]) {
			holds[e.parent] = true
		}
		if !keep[i] && (!holds[i] || want == "" && !orients(e.node)) {
			e.gone = true
		}
	}
}

func (e *entry) isActionable() bool {
	if e.node == nil {
		return false
	}
	hasCellRefs := slices.ContainsFunc(e.cells, func(c cell) bool { return hasRef(c.node) })
	return e.node.Usable() || e.node.State.Has(outline.Scrollable|outline.Unread) || isGridCell(e.node) || hasCellRefs
}

func (e *entry) rowText() string {
	var text strings.Builder
	for _, c := range e.cells {
		text.WriteString(c.text + " ")
	}
	return text.String()
}

// orients reports whether a container helps to tell its controls from others.
func orients(n *outline.Node) bool {
	return n.Role != "table" && hasRef(n) || n.Name != "" && !n.NameIsEcho()
}

// surroundings returns the range of entries that give a match its meaning.
func surroundings(entries []entry, at int) (from, to int) {
	if entries[at].cells != nil {
		return at, at
	}
	group := -1
	for i := entries[at].parent; i >= 0 && entries[i].end-i <= maxGroup; i = entries[i].parent {
		e := &entries[i]
		if e.node.Role == "row" || e.node.Role == "listitem" && !e.gone {
			return i, e.end
		}
		if group < 0 && !e.gone {
			group = i
		}
	}
	if group >= 0 {
		return group, entries[group].end
	}
	from, to = at-nearby, at+nearby+1
	if parent := entries[at].parent; parent >= 0 {
		from, to = max(from, parent), min(to, entries[parent].end)
	}
	return from, to
}

func (e *entry) matches(want string) bool {
	has := func(text string) bool {
		text = words.Fold(text)
		return strings.Contains(text, want) || strings.ContainsAny(text, "~{") && strings.Contains(outline.WithoutMarks(text), want)
	}
	n := e.node
	if n == nil {
		return has(e.text)
	}
	return n.Role == want || has(e.name()) || n.ShowsValue() && !spellsOut(n) && has(n.Value) ||
		has(n.Placeholder()) || has(e.rowText()) ||
		slices.ContainsFunc(n.Options(), func(o outline.Option) bool { return has(o.Label) })
}
