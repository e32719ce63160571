package outline

import "strings"

// maxTextLine splits long text, so that paging by lines always works.
const maxTextLine = 1000

// entry is a line to be: an element, or a run of text.
type entry struct {
	node   *Node // Nil for text.
	text   string
	cells  []string // Of a row that holds only text.
	parent int      // -1 at the top.
	end    int      // The index after its last descendant.
	lines  int      // How many lines are directly under it.
	gone   bool     // It has no line; its children take its place.
}

// flattener decides which lines a subtree needs.
type flattener struct {
	root    *Node
	entries []entry
	parent  int

	run      []byte // Inline text that is not yet an entry.
	verbatim bool
	previous *Node  // The last text node of the run.
	boundary bool   // An inline block began or ended since then.
	marker   string // A list item's number, kept if text comes next.
}

func flatten(root *Node) []entry {
	f := flattener{root: root, parent: -1, entries: make([]entry, 0, (root.last-root.order)/2+1)}
	f.walk(root)
	f.flush()
	return f.entries
}

// said reports whether a name in this outline already tells n's text.
func (f *flattener) said(n *Node) bool { return n.saidBy != nil && f.root.contains(n.saidBy) }

func (f *flattener) walk(n *Node) {
	switch {
	case n.Role == RoleText:
		f.text(n)
	case n.Role != "" && (n.Role != "image" || n.Interactive || n.Name != "" && !f.said(n)):
		f.element(n)
	case n.Tag == "br" && n.is(preformatted):
		f.run = append(f.run, '\n')
	case n.is(block) || n.Tag == "br":
		f.flush()
		f.children(n)
		f.flush()
	default:
		f.boundary = f.boundary || n.is(inlineBlock)
		f.children(n)
		f.boundary = f.boundary || n.is(inlineBlock)
	}
}

func (f *flattener) children(n *Node) {
	for _, c := range n.Children {
		f.walk(c)
	}
}

func (f *flattener) text(n *Node) {
	switch {
	case n.Tag == "::marker":
		if strings.ContainsAny(n.text, ".)") { // A number, not a bullet.
			f.marker = n.text
		}
	case f.said(n):
		f.run = append(f.run, ' ')
	default:
		// Inline blocks are often set apart by a margin alone.
		if p := f.previous; f.boundary && p != nil && n.Box.X > p.Box.X+p.Box.Width+2 || n.is(block) {
			f.run = append(f.run, ' ')
		}
		f.run = append(f.run, n.text...)
		f.previous, f.boundary = n, false
		f.verbatim = f.verbatim || n.Parent.is(preformatted)
	}
}

// flush turns the run of text into entries.
func (f *flattener) flush() {
	text, verbatim := string(f.run), f.verbatim
	f.run, f.previous, f.verbatim = f.run[:0], nil, false
	if blank(text) {
		return
	}
	if verbatim {
		text = strings.TrimRight(strings.TrimLeft(text, "\n"), " \n")
	} else {
		text = squeeze(f.marker + text)
	}
	f.marker = ""
	for text != "" {
		line := prefix(text, maxTextLine)
		if len(line) < len(text) {
			if cut := strings.LastIndexAny(line, " \n"); cut > 0 {
				line = line[:cut+1]
			} else if line == "" {
				line = text[:maxTextLine]
			}
		}
		text = text[len(line):]
		f.entries = append(f.entries, entry{text: line, parent: f.parent, end: len(f.entries) + 1})
		f.count(1)
	}
}

func (f *flattener) count(lines int) {
	if f.parent >= 0 {
		f.entries[f.parent].lines += lines
	}
}

func (f *flattener) element(n *Node) {
	f.flush()
	f.marker = ""
	at := len(f.entries)
	if at > 0 && n.Interactive {
		// Text just before a control often is its label in all but markup.
		if e := &f.entries[at-1]; e.node == nil && !e.gone && e.parent == f.parent && !n.is(nameIsContent) && e.text == n.Name {
			e.gone = true
			f.count(-1)
		}
	}
	f.entries = append(f.entries, entry{node: n, parent: f.parent})
	f.parent = at
	if !showsValue(n) || spellsOut(n) || n.is(holdsControl) {
		f.children(n)
		f.flush()
	}
	f.marker = ""
	f.simplify(at)
	e := &f.entries[at]
	e.end, f.parent = len(f.entries), e.parent
	if e.gone {
		f.count(e.lines)
	} else {
		f.count(1)
	}
}

// spellsOut reports whether an editor's content is listed in place of a value.
func spellsOut(n *Node) bool {
	return len(n.Children) > 0 && n.is(editable) && (n.is(holdsControl) || len(n.Value) > maxShownValue)
}

// simplify drops what adds nothing to the entry, whose descendants are final.
func (f *flattener) simplify(at int) {
	e, inside := &f.entries[at], f.entries[at+1:]
	n := e.node
	if len(inside) == 1 && inside[0].node == nil && n.Name != "" && !n.is(nameIsEcho) &&
		strings.Contains(fold(prefix(n.Name, maxShownName)), fold(inside[0].text)) {
		f.entries, e.lines = f.entries[:at+1], 0
		return
	}
	if n.Role == "row" && f.joinCells(at) {
		return
	}
	if n.Interactive || n.State&^(Expanded|Collapsed) != 0 || n.Name != "" && !n.is(nameIsEcho) || showsValue(n) {
		return
	}
	switch {
	case isCell(n.Role):
		e.gone = e.lines == 1
	case n.Role == "listitem" || n.Role == "row" || n.Role == "list" || n.Role == "group" || n.Role == "figure":
		e.gone = e.lines <= 1
	case n.Role != "canvas" && n.Role != "video" && n.Role != "progressbar":
		e.gone = e.lines == 0
	}
}

// joinCells puts a row on one line if its cells hold only a little text.
func (f *flattener) joinCells(at int) bool {
	var cells []string
	size := 0
	for i := at + 1; i < len(f.entries); i = f.entries[i].end {
		cell := &f.entries[i]
		if n := cell.node; n == nil || !isCell(n.Role) || n.Interactive || n.State != 0 {
			return false
		}
		text := cell.node.Name
		for _, e := range f.entries[i+1 : cell.end] {
			if size += len(e.text); e.node != nil || size > maxTextLine {
				return false
			}
			text += " " + e.text
		}
		cells = append(cells, strings.TrimSpace(text))
	}
	if size == 0 {
		return false
	}
	f.entries = f.entries[:at+1]
	f.entries[at].cells, f.entries[at].lines = cells, 0
	return true
}
