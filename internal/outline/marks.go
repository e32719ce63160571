package outline

import (
	"math"
	"strings"
	"unicode"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

// Text that is struck, raised or lowered is written ~~so~~, ^{so} and _{so}.
const shifted = raised | lowered

var (
	tagMarks  = map[string]flag{"del": struck, "s": struck, "strike": struck, "sup": raised, "sub": lowered}
	roleMarks = map[string]flag{"deletion": struck, "superscript": raised, "subscript": lowered}

	markRemover  = strings.NewReplacer("~~", "", "^{", "", "_{", "", "}", "")
	struckJoiner = strings.NewReplacer("~~~~", "", "~~ ~~", " ")
)

// WithoutMarks removes the marks of struck, raised and lowered text, so that text copied from an outline is found in the page.
func WithoutMarks(s string) string { return markRemover.Replace(s) }

// joinStruck makes one stretch of struck text out of neighbouring ones.
func joinStruck(s string) string { return struckJoiner.Replace(s) }

// markedText returns a node's text with its marks, inside the spaces at its ends.
func markedText(n *Node) string {
	if !n.is(struck|shifted) || words.Blank(n.text) {
		return n.text
	}
	core := strings.TrimSpace(n.text)
	before, after, _ := strings.Cut(n.text, core)
	switch {
	case n.is(raised):
		core = "^{" + core + "}"
	case n.is(lowered):
		core = "_{" + core + "}"
	}
	if n.is(struck) {
		core = "~~" + core + "~~"
	}
	return before + core + after
}

// markShiftedText hands the marks of elements down to their text, and adds those that only a text's place shows.
func (d *document) markShiftedText() {
	var previous *Node
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if !n.is(rendered) {
			continue
		}
		n.inheritMarks()
		if n.is(block) && !n.is(absolute) {
			previous = nil
		}
		if !n.is(isText) || !n.visible() || n.is(forScreenReaders) || words.Blank(n.text) {
			continue
		}
		isComparable := previous != nil && n.Parent != previous.Parent && n.is(inControl) == previous.is(inControl)
		if isComparable && !n.is(shifted) && !previous.is(shifted) {
			n.flags |= shiftFrom(previous, n)
		}
		previous = n
	}
}

func (n *Node) inheritMarks() {
	if n.Tag != "" {
		n.flags |= tagMarks[n.Tag] | roleMarks[n.attr("role")]
	}
	if !n.is(inlineBlock|absolute|fixed) || n.Parent.Tag == "del" {
		n.flags |= n.Parent.flags & struck
	}
	if !n.is(block | shifted) {
		n.flags |= n.Parent.flags & shifted
	}
	if n.Interactive {
		n.flags &^= shifted // A footnote's link has a line of its own, and so is not misread.
	}
}

// shiftFrom tells from their boxes whether a short text is raised or lowered against the text that it follows.
func shiftFrom(base, n *Node) flag {
	const longest = 12 // Bytes.
	const least = 0.12 // Of the line's height.
	a, b := base.Box, n.Box
	touches := math.Abs(b.X-a.right()) < a.Height/4 && a.sharesRow(b) && !unicode.IsSpace(rune(n.text[0]))
	if len(n.text) > longest || !touches || b.Height > a.Height+1 || a.Height > 3*b.Height || !words.HasWord(n.text) {
		return 0
	}
	_, baseMiddle := a.Center()
	_, middle := b.Center()
	switch {
	case middle < baseMiddle-least*a.Height:
		return raised
	case b.bottom() > a.bottom()+least*a.Height/2:
		return lowered
	}
	return 0
}

// isDecoration reports whether text is an icon that the page hides from screen readers: a sign, or an icon font's ligature.
func isDecoration(n *Node) bool {
	if !n.is(ariaHidden) || !n.is(saysAriaHidden) && !n.Parent.is(saysAriaHidden) || n.is(preformatted) {
		return false
	}
	class := n.Parent.attr("class")
	isLigature := strings.Contains(class, "icon") || strings.Contains(class, "symbol")
	return !words.HasWord(n.text) && !strings.ContainsFunc(n.text, isCurrency) || isLigature && !strings.Contains(words.Squeeze(n.text), " ")
}

func isCurrency(r rune) bool { return unicode.Is(unicode.Sc, r) }
