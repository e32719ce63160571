package outline

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// squeeze trims s and turns each run of white space into one space.
func squeeze(s string) string {
	s = strings.TrimSpace(s)
	afterSpace := false
	for _, r := range s {
		if unicode.IsSpace(r) && (afterSpace || r != ' ') {
			return strings.Join(strings.Fields(s), " ")
		}
		afterSpace = r == ' '
	}
	return s
}

// fold makes text comparable whatever its case and spacing.
func fold(s string) string { return strings.ToLower(squeeze(s)) }

// tight is fold without any spaces, of which a name has more than the eye
// sees: Chrome puts one at each <wbr> and around each inline block.
func tight(s string) string { return strings.ReplaceAll(fold(s), " ", "") }

// prefix returns at most size bytes of s, in whole characters.
func prefix(s string, size int) string {
	if len(s) <= size {
		return s
	}
	for size > 0 && !utf8.RuneStart(s[size]) {
		size--
	}
	return s[:size]
}

// clip is prefix with a mark where it cut.
func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return prefix(s, size) + "…"
}

// withoutIcons drops the private-use characters that icon fonts draw.
func withoutIcons(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0xE000 && unicode.Is(unicode.Co, r) {
			return -1
		}
		return r
	}, s)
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
				text = append(text, prefix(c.text, maxName)...)
			} else if c.Tag != "select" && c.Tag != "textarea" {
				walk(c)
			}
		}
	}
	walk(n)
	return string(text)
}

// textWriter lays text out in lines, much as innerText does.
type textWriter struct {
	text    []byte
	pending byte // The separator owed before the next text.
	budget  int  // Nodes left to visit.
}

func (w *textWriter) separate(with byte) {
	if w.pending == 0 || with == '\n' || w.pending == ' ' {
		w.pending = with
	}
}

func (w *textWriter) write(text string, verbatim bool) {
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsSpace(first) && !verbatim {
		w.separate(' ')
	}
	last, _ := utf8.DecodeLastRuneInString(text)
	if !verbatim {
		text = squeeze(text)
	}
	if text == "" {
		return
	}
	if w.pending != 0 && len(w.text) > 0 {
		w.text = append(w.text, w.pending)
	}
	w.text, w.pending = append(w.text, text...), 0
	if unicode.IsSpace(last) && !verbatim {
		w.separate(' ')
	}
}

func (w *textWriter) walk(n *Node) {
	for c := n.first; c != nil && w.budget != 0; c = c.next {
		w.budget--
		switch {
		case !c.shown() || c.is(isPseudo):
		case c.is(isText):
			if c.visible() {
				w.write(c.text, n.is(preformatted))
			}
		case c.Tag == "td" || c.Tag == "th":
			w.walk(c)
			w.separate('\t')
		case c.is(block) || c.Tag == "br" || c.doc != n.doc:
			w.separate('\n')
			w.walk(c)
			w.separate('\n')
		case c.Tag != "select" && c.Tag != "textarea":
			w.walk(c)
		}
	}
}

// contentText is Text with a bound on the work, for use on many nodes.
func contentText(n *Node) string {
	w := textWriter{budget: maxNameNodes}
	w.walk(n)
	if w.budget == 0 {
		w.write("…", true)
	}
	return string(w.text)
}

// Text returns the visible text under n, frames included, a block to a line.
// The values of inputs are not part of it.
func (n *Node) Text() string {
	if n.Role == RoleText {
		return squeeze(n.text)
	}
	w := textWriter{budget: -1}
	w.walk(n)
	return string(w.text)
}
