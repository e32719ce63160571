package render

import (
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/words"
)

const (
	// maxTextLine splits long text, so that paging by lines always works.
	maxTextLine = 1000
)

// entry is a line to be: an element, or a run of text.
type entry struct {
	node   *outline.Node // Nil for text.
	text   string        // With a node, the content that its line shows in place of a name.
	cells  []cell        // Of a row that holds only text.
	parent int           // -1 at the top.
	end    int           // The index after its last descendant.
	lines  int           // How many lines are directly under it.
	gone   bool          // It has no line; its children take its place.
}

func (e *entry) name() string {
	if e.text != "" || e.node.NameIsEcho() || e.cells != nil {
		return e.text
	}
	return e.node.MarkedName()
}

type cell struct {
	node *outline.Node
	text string
}

// flattener decides which lines a subtree needs.
type flattener struct {
	root      *outline.Node
	onlyModal bool // What is behind a modal has no line.
	entries   []entry
	parent    int

	run    outline.Run // Inline text that is not yet an entry.
	marker string      // A list item's number, kept if text comes next.
}

func flatten(root *outline.Node, onlyModal bool) []entry {
	f := flattener{root: root, onlyModal: onlyModal, parent: -1, entries: make([]entry, 0, root.Size()/2+1)}
	f.walk(root)
	f.flush()
	return f.entries
}

func (f *flattener) hasLine(n *outline.Node) bool {
	if n.Role == "" || f.onlyModal && n.IsBlocked() {
		return false
	}
	if n.Role != "image" || n.Interactive || n.IsPicture() {
		return true
	}
	return n.Name != "" && !n.IsSaidWithin(f.root) && !n.IsOrnament()
}

func (f *flattener) walk(n *outline.Node) {
	switch {
	case n.Role == outline.RoleText:
		f.text(n)
	case f.hasLine(n):
		f.element(n)
	case n.Tag == "br" && n.KeepsSpaces():
		f.run.Break()
	case n.IsBlock() || n.Tag == "br":
		f.flush()
		f.children(n)
		f.flush()
	default:
		f.run.Edge(n)
		f.children(n)
		f.run.Edge(n)
	}
}

func (f *flattener) children(n *outline.Node) {
	for _, c := range n.Children {
		f.walk(c)
	}
}

func (f *flattener) text(n *outline.Node) {
	switch {
	case f.onlyModal && n.IsBlocked() || n.IsBullet():
	case n.Tag == "::marker":
		f.marker = words.Squeeze(n.Name) + " "
	case n.IsSaidWithin(f.root):
		f.run.Space()
	default:
		f.run.Add(n)
	}
}

// flush turns the run of text into entries.
func (f *flattener) flush() {
	text := f.run.Take()
	if words.Blank(text) {
		return
	}
	f.addText(f.marker + strings.TrimRight(strings.TrimLeft(text, "\n"), " \n"))
	f.marker = ""
}

func (f *flattener) addText(text string) {
	for text != "" {
		line := words.Prefix(text, maxTextLine)
		if len(line) < len(text) {
			line = text[:breakAt(line)]
		}
		text = text[len(line):]
		f.entries = append(f.entries, entry{text: line, parent: f.parent, end: len(f.entries) + 1})
		f.count(1)
	}
}

// breakAt returns where to end the first part of a long text: after a line, else after a word.
func breakAt(start string) int {
	if cut := strings.LastIndexByte(start, '\n'); cut > 0 {
		return cut + 1
	}
	if cut := strings.LastIndexByte(start, ' '); cut > 0 {
		return cut + 1
	}
	if start == "" {
		return maxTextLine // It is not UTF-8.
	}
	return len(start)
}

func (f *flattener) count(lines int) {
	if f.parent >= 0 {
		f.entries[f.parent].lines += lines
	}
}

func (f *flattener) element(n *outline.Node) {
	f.flush()
	f.marker = ""
	at := len(f.entries)
	if at > 0 && n.Interactive && !n.NameIsContent() {
		// Text just before a control often is its label in all but markup.
		if e := &f.entries[at-1]; e.node == nil && !e.gone && e.parent == f.parent && e.text == n.Name {
			e.gone = true
			f.count(-1)
		}
	}
	f.entries = append(f.entries, entry{node: n, parent: f.parent})
	f.parent = at
	switch {
	case spellsOut(n) && !hasStructure(n):
		f.addText(n.Value)
	case spellsOut(n) || !n.ShowsValue() || n.HoldsControl():
		f.children(n)
		f.flush()
	}
	f.marker = ""
	f.simplify(at)
	e := &f.entries[at]
	e.end = len(f.entries)
	f.parent = e.parent
	if e.gone {
		f.count(e.lines)
	} else {
		f.count(1)
	}
}

// spellsOut reports whether an editor's content is listed under it, in place of a value.
func spellsOut(n *outline.Node) bool {
	return n.IsEditor() && (n.HoldsControl() || len(n.Value) > maxShownValue)
}

// hasStructure reports whether an editor holds more than text, such as headings or links.
func hasStructure(editor *outline.Node) bool {
	return slices.ContainsFunc(editor.Children, func(c *outline.Node) bool { return c.Role != "" && c.Role != outline.RoleText || hasStructure(c) })
}

// isGridCell reports whether n is a cell that takes the focus, and so can be selected or edited.
func isGridCell(n *outline.Node) bool {
	return n.Role == "gridcell" && attr(n, "tabindex") != "" && !n.HoldsControl()
}

// simplify drops what adds nothing to the entry, whose descendants are final.
func (f *flattener) simplify(at int) {
	e := &f.entries[at]
	inside := f.entries[at+1:]
	n := e.node
	if len(inside) == 1 && inside[0].node == nil && n.Name != "" && !n.NameIsEcho() &&
		strings.Contains(words.Fold(words.Prefix(n.MarkedName(), outline.MaxShownName)), words.Fold(inside[0].text)) {
		f.entries = f.entries[:at+1]
		e.lines = 0
		return
	}
	if n.Role == "row" && f.joinCells(at) {
		return
	}
	if isGridCell(n) && n.Name == "" && len(inside) == 1 && inside[0].node == nil && len(inside[0].text) <= outline.MaxShownName {
		e.text = inside[0].text
		f.entries = f.entries[:at+1]
		e.lines = 0
		return
	}
	if e.lines == 0 && n.IsOrnament() {
		e.gone = true
		return
	}
	hasState := n.State&^(outline.Expanded|outline.Collapsed|outline.Transparent) != 0
	if n.Interactive || hasState || n.Name != "" && !n.NameIsEcho() || n.ShowsValue() || n.IsPicture() || isGridCell(n) {
		return
	}
	switch {
	case n.State.Has(outline.Transparent) || n.Role == "row" && n.Number("aria-rowindex") > 0:
		e.gone = e.lines == 0
	case n.IsCell():
		e.gone = e.lines == 1
	case n.Role == "listitem" || n.Role == "row" || n.Role == "list" || n.Role == "group" || n.Role == "figure":
		e.gone = e.lines <= 1
	case n.Role != "canvas" && n.Role != "video" && n.Role != "progressbar":
		e.gone = e.lines == 0
	}
}

// joinCells puts a row on one line if its cells hold only a little text.
func (f *flattener) joinCells(at int) bool {
	var cells []cell
	size := 0
	for i := at + 1; i < len(f.entries); i = f.entries[i].end {
		n := f.entries[i].node
		if n == nil || !n.IsCell() {
			return false
		}
		text := f.entries[i].name()
		size += len(text)
		for _, e := range f.entries[i+1 : f.entries[i].end] {
			size += len(e.text)
			if e.node != nil || size > maxTextLine {
				return false
			}
			text += " " + e.text
		}
		cells = append(cells, cell{n, strings.TrimSpace(text)})
	}
	if size == 0 {
		return false
	}
	f.entries = f.entries[:at+1]
	f.entries[at].cells = cells
	f.entries[at].lines = 0
	return true
}
