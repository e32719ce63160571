package outline

import (
	"slices"
	"strings"
)

const (
	// maxTextLine splits long text, so that paging by lines always works.
	maxTextLine = 1000
	// minPicture is the width and height, in CSS pixels, above which an image is more than an icon.
	minPicture = 32
)

// entry is a line to be: an element, or a run of text.
type entry struct {
	node   *Node  // Nil for text.
	text   string // With a node, the content that its line shows in place of a name.
	cells  []cell // Of a row that holds only text.
	parent int    // -1 at the top.
	end    int    // The index after its last descendant.
	lines  int    // How many lines are directly under it.
	gone   bool   // It has no line; its children take its place.
}

func (e *entry) name() string {
	if e.text != "" || e.node.is(nameIsEcho) || e.cells != nil {
		return e.text
	}
	return e.node.shownName()
}

type cell struct {
	node *Node
	text string
}

// flattener decides which lines a subtree needs.
type flattener struct {
	root    *Node
	skip    flag // Nodes with one of these have no line.
	entries []entry
	parent  int

	run    textWriter // Inline text that is not yet an entry.
	marker string     // A list item's number, kept if text comes next.
}

func flatten(root *Node, skip flag) []entry {
	f := flattener{root: root, skip: skip, parent: -1, entries: make([]entry, 0, (root.last-root.order)/2+1)}
	f.run.marks = true
	f.walk(root)
	f.flush()
	return f.entries
}

// said reports whether a name or value in this outline already tells n's text.
func (f *flattener) said(n *Node) bool { return n.saidBy != nil && f.root.contains(n.saidBy) }

// isPicture reports whether an image is worth a look, and so a line and a ref, even with no name.
func isPicture(n *Node) bool {
	return n.Role == "image" && min(n.Box.Width, n.Box.Height) > minPicture && !n.is(inControl) && (n.Tag == "img" || !n.is(ariaHidden))
}

func (f *flattener) hasLine(n *Node) bool {
	if n.Role == "" || n.is(f.skip) {
		return false
	}
	if n.Role != "image" || n.Interactive || isPicture(n) {
		return true
	}
	return n.Name != "" && !f.said(n) && !(n.is(ariaHidden) && n.is(inControl|saysAriaHidden))
}

func (f *flattener) walk(n *Node) {
	switch {
	case n.Role == RoleText:
		f.text(n)
	case f.hasLine(n):
		f.element(n)
	case n.Tag == "br" && n.is(preformatted):
		f.run.write("\n", true)
	case n.is(block) || n.Tag == "br":
		f.flush()
		f.children(n)
		f.flush()
	default:
		f.run.boundary = f.run.boundary || n.is(inlineBlock)
		f.children(n)
		f.run.boundary = f.run.boundary || n.is(inlineBlock)
	}
}

func (f *flattener) children(n *Node) {
	for _, c := range n.Children {
		f.walk(c)
	}
}

func (f *flattener) text(n *Node) {
	switch {
	case n.is(f.skip) || isBullet(n):
	case n.Tag == "::marker":
		f.marker = squeeze(n.text) + " "
	case f.said(n) || isDecoration(n) && (n.is(inControl) || len(f.run.text) == 0):
		f.run.separate(' ')
	default:
		f.run.leaf(n)
	}
}

// flush turns the run of text into entries.
func (f *flattener) flush() {
	text := f.run.take()
	if blank(text) {
		return
	}
	f.addText(f.marker + strings.TrimRight(strings.TrimLeft(text, "\n"), " \n"))
	f.marker = ""
}

func (f *flattener) addText(text string) {
	for text != "" {
		line := prefix(text, maxTextLine)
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

func (f *flattener) element(n *Node) {
	f.flush()
	f.marker = ""
	at := len(f.entries)
	if at > 0 && n.Interactive && !n.is(nameIsContent) {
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
	case spellsOut(n) || !showsValue(n) || n.is(holdsControl):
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
func spellsOut(n *Node) bool {
	isEditor := n.is(editable) && len(n.Children) > 0 || n.is(drawsCode)
	return isEditor && (n.is(holdsControl) || len(n.Value) > maxShownValue)
}

// hasStructure reports whether an editor holds more than text, such as headings or links.
func hasStructure(editor *Node) bool {
	return slices.ContainsFunc(editor.Children, func(c *Node) bool { return c.Role != "" && c.Role != RoleText || hasStructure(c) })
}

// isGridCell reports whether n is a cell that takes the focus, and so can be selected or edited.
func isGridCell(n *Node) bool {
	return n.Role == "gridcell" && n.has("tabindex") && !n.is(holdsControl)
}

// simplify drops what adds nothing to the entry, whose descendants are final.
func (f *flattener) simplify(at int) {
	e := &f.entries[at]
	inside := f.entries[at+1:]
	n := e.node
	if len(inside) == 1 && inside[0].node == nil && n.Name != "" && !n.is(nameIsEcho) &&
		strings.Contains(fold(prefix(n.shownName(), maxShownName)), fold(inside[0].text)) {
		f.entries = f.entries[:at+1]
		e.lines = 0
		return
	}
	if n.Role == "row" && f.joinCells(at) {
		return
	}
	if isGridCell(n) && n.Name == "" && len(inside) == 1 && inside[0].node == nil && len(inside[0].text) <= maxShownName {
		e.text = inside[0].text
		f.entries = f.entries[:at+1]
		e.lines = 0
		return
	}
	if n.is(ariaHidden) && e.lines == 0 && !n.Interactive && n.Role != "image" && !n.is(nameIsContent) && !showsValue(n) {
		const minChart = 150 // A smaller canvas is taken for an ornament.
		e.gone = n.Role != "canvas" || min(n.Box.Width, n.Box.Height) < minChart
		return
	}
	hasState := n.State&^(Expanded|Collapsed|Transparent) != 0
	if n.Interactive || hasState || n.Name != "" && !n.is(nameIsEcho) || showsValue(n) || isPicture(n) || isGridCell(n) {
		return
	}
	switch {
	case n.State.Has(Transparent) || n.Role == "row" && n.has("aria-rowindex"):
		e.gone = e.lines == 0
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
	var cells []cell
	size := 0
	for i := at + 1; i < len(f.entries); i = f.entries[i].end {
		n := f.entries[i].node
		if n == nil || !isCell(n.Role) {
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
