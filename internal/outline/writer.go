package outline

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

// textWriter lays text out in lines, much as innerText does.
type textWriter struct {
	text     []byte
	pending  byte  // The separator owed before the next text.
	previous *Node // The last text node.
	boundary bool  // An inline block began or ended since then.

	budget    int  // Nodes left to visit; negative for no bound.
	marks     bool // Mark struck, raised and lowered text.
	hasStruck bool
	exact     bool // Keep empty lines and no-break spaces, as in an editor.
	generated bool // Include the content of ::before and ::after.
	skip      flag // Leave out text that has one of these.
}

func (w *textWriter) separate(with byte) {
	if w.pending == 0 || with == '\n' || w.pending == ' ' {
		w.pending = with
	}
}

// endLine ends the line at a br element.
func (w *textWriter) endLine() {
	if !w.exact {
		w.separate('\n')
		return
	}
	if w.pending == '\n' && !w.atLineStart() {
		w.text = append(w.text, '\n')
	}
	w.text = append(w.text, '\n')
	w.pending = 0
}

func (w *textWriter) atLineStart() bool { return len(w.text) == 0 || w.text[len(w.text)-1] == '\n' }

// write adds text. Unless it is verbatim, its white space collapses.
func (w *textWriter) write(text string, verbatim bool) {
	first, _ := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	if !verbatim {
		if unicode.IsSpace(first) {
			w.separate(' ')
		}
		text = words.Squeeze(text)
	}
	if text == "" {
		return
	}
	if w.pending != 0 && !w.atLineStart() {
		w.text = append(w.text, w.pending)
	}
	w.text = append(w.text, text...)
	w.pending = 0
	if !verbatim && unicode.IsSpace(last) {
		w.separate(' ')
	}
}

func (w *textWriter) edge(n *Node) { w.boundary = w.boundary || n.is(inlineBlock) }

// leaf adds a text node, or generated content.
func (w *textWriter) leaf(n *Node) {
	// Inline blocks are often set apart by a margin alone.
	hasGap := w.boundary && w.previous != nil && n.Box.X > w.previous.Box.right()+2
	if hasGap || n.is(block|hasAltText) {
		w.separate(' ')
	}
	w.previous = n
	w.boundary = false
	text := n.text
	if w.marks {
		text = markedText(n)
		w.hasStruck = w.hasStruck || n.is(struck)
	}
	verbatim := n.is(preformatted)
	if w.exact && strings.Contains(text, "\u00a0") {
		verbatim = verbatim || !strings.Contains(text, "\n")
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	w.write(text, verbatim)
	if n.is(hasAltText) {
		w.separate(' ')
	}
}

// take returns what was written, and starts again.
func (w *textWriter) take() string {
	text := string(w.text)
	if w.hasStruck {
		text = joinStruck(text)
	}
	w.text = w.text[:0]
	w.pending = 0
	w.previous = nil
	w.hasStruck = false
	return text
}

func (w *textWriter) walk(n *Node) {
	for c := n.first; c != nil && w.budget != 0; c = c.next {
		w.budget--
		switch {
		case !c.shown():
		case c.is(isText | isPseudo):
			isWanted := c.is(isText) || w.generated && c.Tag != "::first-letter" && !c.IsBullet()
			if isWanted && c.visible() && !c.is(w.skip) {
				w.leaf(c)
			}
		case c.Tag == "br":
			w.endLine()
		case c.Tag == "td" || c.Tag == "th":
			w.walk(c)
			w.separate('\t')
		case c.is(block) || c.doc != n.doc:
			w.separate('\n')
			w.walk(c)
			w.separate('\n')
		case !isNativeField(c):
			w.edge(c)
			w.walk(c)
			w.edge(c)
		}
	}
}

// bounded returns the text under n, with a sign if the budget ran out.
func (w *textWriter) bounded(n *Node) string {
	w.walk(n)
	if w.budget == 0 {
		w.write("…", true)
	}
	return w.take()
}

// TextStart is Text with a bound on the work, for use on many nodes.
func (n *Node) TextStart() string {
	w := textWriter{budget: maxNameNodes}
	return w.bounded(n)
}

// Text returns the visible text under n, frames included, a block to a line.
// The values of inputs are not part of it, nor is what a modal inside n blocks.
func (n *Node) Text() string {
	if n.Role == RoleText {
		return words.Squeeze(n.text)
	}
	w := textWriter{budget: -1, skip: blocked &^ n.flags}
	return w.bounded(n)
}

// wordBreaks only say where a word may break, and an outline does not show them.
var wordBreaks = strings.NewReplacer("\u00ad", "", "\u200b", "")

// HasText reports whether the page shows a text, in any spacing: as text, as
// the name of an element, or as what a select has chosen. What is typed into
// an input does not count, or a wait for a search's result would end at once.
func (p *Page) HasText(text string) bool {
	w := textWriter{budget: -1, generated: true, skip: awaitsScroll}
	w.walk(p.Root)
	p.Root.Walk(func(n *Node) bool {
		if n.Role == "" || n.Role == RoleText || !n.isDrawn() {
			return true
		}
		if !n.is(nameHasText) {
			w.write("\x00"+n.Name, true)
		}
		if n.Tag == "select" {
			w.write("\x00"+n.Value, true)
		}
		return true
	})
	all := words.Squeeze(wordBreaks.Replace(w.take()))
	want := words.Squeeze(wordBreaks.Replace(text))
	plain := WithoutMarks(want)
	return strings.Contains(all, want) || plain != "" && strings.Contains(all, plain) && p.showsMarks(want)
}

// showsMarks reports whether text is in the page with just the marks that it is written with.
func (p *Page) showsMarks(text string) bool {
	w := textWriter{budget: -1, generated: true, marks: true, skip: awaitsScroll}
	return strings.Contains(words.Squeeze(w.bounded(p.Root)), text)
}

// sourceText returns the start of the text nodes under n, hidden or not,
// leaving out those of fields.
func sourceText(n *Node) string {
	var text []byte
	budget := maxNameNodes
	var walk func(*Node)
	walk = func(n *Node) {
		for c := n.first; c != nil && budget > 0 && len(text) < maxName; c = c.next {
			budget--
			if c.is(isText) {
				text = append(text, words.Prefix(c.text, maxName)...)
			} else if c.Tag != "select" && c.Tag != "textarea" {
				walk(c)
			}
		}
	}
	walk(n)
	return string(text)
}
