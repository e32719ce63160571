package outline

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

const (
	// minGapHeight is the height, in CSS pixels, from which an empty block in an editor stands for lines that are not drawn.
	minGapHeight = 60
	// endless is a height that editors give to layers, whatever the length of their text.
	endless = 500_000
	// maxBlankLines bounds the empty lines that one gap stands for.
	maxBlankLines  = 200
	maxEditorNodes = 50_000
)

// editorText returns the text of an editable element, with its indentation and empty lines.
func editorText(n *Node) string {
	w := textWriter{budget: -1, exact: true, marks: true}
	if n.is(inControl) {
		w.budget = maxNameNodes // Editors inside editors would take quadratic time.
	}
	for c := n.first; c != nil; c = c.next {
		n.setState(Partial, c.Tag == "div" && c.first == nil && c.is(preformatted) && c.Box.Height >= minGapHeight)
	}
	text := strings.TrimSuffix(w.bounded(n), "\n")
	if words.Blank(text) {
		return ""
	}
	return text
}

// readCodeEditors gives their text to the fields of editors that draw it themselves. Such an
// editor takes keys in a field that shows nothing, near lines over which the pointer is a text cursor.
func readCodeEditors(textboxes []*Node) {
	searched := map[*Node]bool{}
	for _, field := range textboxes {
		if field.is(editable) && field.is(preformatted) && !searched[field.Parent] {
			searched[field.Parent] = true
			hideGutters(field)
		}
		if !showsNoText(field) {
			continue
		}
		editor := field.Parent
		if editor.Parent != nil && min(editor.Box.Width, editor.Box.Height) <= maxDot {
			editor = editor.Parent
		}
		if searched[editor] || editor.Tag == "body" || editor.Parent == nil {
			continue
		}
		searched[editor] = true
		code := drawnCode{field: field, editor: editor, budget: maxEditorNodes}
		code.gather(editor, editor, nil)
		code.apply()
	}
}

// hideGutters leaves out the line numbers that are drawn before an editable element.
func hideGutters(field *Node) {
	code := drawnCode{field: field, budget: maxEditorNodes}
	for c := field.Parent.first; c != nil && c != field; c = c.next {
		if c.is(saysAriaHidden) {
			code.gather(c, c, nil)
		}
	}
	code.claimParts()
}

func showsNoText(field *Node) bool {
	if field.Tag != "textarea" {
		return !field.is(editable) && field.Value == ""
	}
	const oneLine = 30 // Such a field is the size of the caret, or of the caret's line.
	return field.is(absolute|fixed) && field.Box.Height <= oneLine
}

// drawnCode is what a code editor has drawn.
type drawnCode struct {
	field, editor *Node
	surface       *Node // Where the text cursor begins.
	lines         []drawnLine
	parts         []*Node // The text of the lines, their numbers, and the layers that they are drawn on.
	tallest       float64
	budget        int
}

type drawnLine struct {
	block *Node
	text  string
}

func (c *drawnCode) gather(n, line, surface *Node) {
	for child := n.first; child != nil && c.budget > 0; child = child.next {
		c.budget--
		if !child.shown() || child == c.field {
			continue
		}
		if child.is(isText) {
			c.addText(child, line, surface)
			continue
		}
		if child.Box.Height < endless {
			c.tallest = max(c.tallest, child.Box.Height)
		}
		if child.is(textCursor | ariaHidden) {
			c.parts = append(c.parts, child)
		}
		childLine, childSurface := line, surface
		if child.is(block) {
			childLine = child
		}
		if surface == nil && child.is(textCursor) {
			childSurface = child
		}
		if !child.Interactive {
			c.gather(child, childLine, childSurface)
		}
	}
}

func (c *drawnCode) addText(n, line, surface *Node) {
	if !n.styledVisible() {
		return
	}
	if !n.is(textCursor) || surface == nil {
		if strings.Trim(n.text, "0123456789 ") == "" {
			c.parts = append(c.parts, n)
		}
		return
	}
	c.surface = cmp.Or(c.surface, surface)
	c.parts = append(c.parts, n)
	if last := len(c.lines) - 1; last >= 0 && c.lines[last].block == line {
		c.lines[last].text += n.text
	} else {
		c.lines = append(c.lines, drawnLine{line, n.text})
	}
}

var codeSpaces = strings.NewReplacer("\u00a0", " ", "\u200b", "")

func (c *drawnCode) apply() {
	c.lines = slices.DeleteFunc(c.lines, func(l drawnLine) bool { return l.block.Box.Height < 1 || words.Blank(codeSpaces.Replace(l.text)) })
	if len(c.lines) == 0 {
		return
	}
	slices.SortStableFunc(c.lines, func(a, b drawnLine) int { return cmp.Compare(a.block.Box.Y, b.block.Box.Y) })
	lineHeight := math.Inf(1)
	for _, l := range c.lines {
		lineHeight = min(lineHeight, l.block.Box.Height)
	}
	var text strings.Builder
	for i, l := range c.lines {
		if i > 0 {
			gap := l.block.Box.Y - c.lines[i-1].block.Box.bottom()
			blankLines := min(max(0, math.Round(gap/lineHeight)), maxBlankLines)
			text.WriteString(strings.Repeat("\n", 1+int(blankLines)))
		}
		text.WriteString(codeSpaces.Replace(l.text))
	}
	c.field.Value = text.String()
	c.field.flags |= drawsCode
	for p := c.surface; p != c.editor.Parent && p != nil; p = p.Parent {
		c.parts = append(c.parts, p)
	}
	c.claimParts()
	top := c.lines[0].block.Box.Y
	bottom := c.lines[len(c.lines)-1].block.Box.bottom()
	margin := 2 * lineHeight
	isScrolled := bottom >= c.editor.Box.bottom()-lineHeight || c.surface.Box.Y < c.editor.Box.Y-margin
	c.field.setState(Partial, isScrolled && c.tallest > max(bottom-top, c.editor.Box.Height)+margin)
}

// claimParts lets the field speak for the editor's parts, which then need no line.
func (c *drawnCode) claimParts() {
	for _, n := range c.parts {
		n.flags &^= listens
		if n.is(isText) {
			n.saidBy = c.field
		}
	}
}

// HasPartialEditor reports whether an editor under n draws only some of its lines.
func (n *Node) HasPartialEditor() bool {
	found := false
	n.Walk(func(c *Node) bool {
		found = found || c.State.Has(Partial) && c.Interactive
		return !found
	})
	return found
}
