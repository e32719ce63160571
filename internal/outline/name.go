package outline

import "strings"

const (
	maxName      = 2000 // Bytes of a name that are worked out.
	maxNameNodes = 1000 // Nodes visited for one name, which keeps the whole linear.
	maxShownName = 200  // Bytes of a name that a line shows.
)

var (
	namedByContent = set(`button link checkbox radio switch option tab treeitem menuitem menuitemcheckbox menuitemradio
		heading tooltip clickable`)

	// closedRoles do not lend their content to an ancestor's name.
	closedRoles = set(`alert alertdialog application article audio banner combobox complementary contentinfo dialog document feed
		figure form grid group iframe image listbox log main marquee menu menubar navigation note radiogroup search
		status tablist tabpanel timer toolbar tree treegrid video`)

	captionTags    = map[string]string{"fieldset": "legend", "table": "caption"}
	defaultCaption = map[string]string{"submit": "Submit", "reset": "Reset", "image": "Submit", "file": "Choose File"}
)

// namer computes accessible names as https://w3c.github.io/accname/ does, and
// follows Chrome where the two differ. It is reused from node to node.
type namer struct {
	target *Node
	text   []byte
	inked  int     // Counts the pieces of text that were not blank.
	used   []*Node // Nodes that the name makes redundant.
	budget int
}

// path says how the walk reached a node.
type path struct {
	referenced bool // Through aria-labelledby, which is not followed twice.
	hidden     bool // Through a hidden label, all of which counts.
}

func (m *namer) start(target *Node) {
	*m = namer{target: target, text: m.text[:0], used: m.used[:0], budget: maxNameNodes}
}

func (m *namer) result() string { return squeeze(string(m.text)) }

// name sets the node's Name.
func (m *namer) name(n *Node) {
	m.start(n)
	m.element(n, path{})
	n.Name = m.result()
	if n.Name == "" && n.Role == RoleClickable {
		n.Name = squeeze(n.attr("alt"))
	}
	if n.Name == "" && !n.Interactive && (n.Role == "region" || n.Tag == "svg") {
		n.Role = ""
	}
	if len(n.Name) > maxShownName || m.budget <= 0 {
		if n.is(nameIsContent) {
			n.flags |= nameIsEcho
		}
		return
	}
	if n.is(nameIsContent) && n.is(holdsControl) && !controlRoles[n.Role] {
		n.flags |= nameIsEcho
	}
	if !n.is(nameIsEcho) {
		for _, u := range m.used {
			u.saidBy = n
		}
	}
}

// write adds text, and reports whether there was any.
func (m *namer) write(text string) bool {
	if blank(text) {
		if text != "" {
			m.space()
		}
		return false
	}
	if room := maxName - len(m.text); len(text) > room {
		text, m.budget = prefix(squeeze(prefix(text, 8*maxName)), max(room, 0)), 0
	}
	m.text = append(m.text, text...)
	m.inked++
	return true
}

func (m *namer) space() {
	if n := len(m.text); n > 0 && m.text[n-1] != ' ' {
		m.text = append(m.text, ' ')
	}
}

// word adds text that stands apart from its neighbours, as an attribute's does.
func (m *namer) word(n *Node, text string) bool {
	if blank(text) {
		return false
	}
	m.space()
	m.write(text)
	m.space()
	if n != m.target {
		m.used = append(m.used, n)
	}
	return true
}

// node adds the text alternative of a node other than the target.
func (m *namer) node(n *Node, via path) {
	if m.budget--; m.budget < 0 || n == m.target && !via.referenced {
		return
	}
	switch {
	case n.is(isText) && blank(n.text):
		m.write(n.text)
	case !via.hidden && !n.shown():
	case n.is(isText | isPseudo):
		if (via.hidden || n.visible()) && n.Tag != "::marker" && n.Tag != "::first-letter" {
			m.apart(n.is(block | inlineBlock))
			m.write(n.text)
			m.apart(n.is(block | inlineBlock))
			m.used = append(m.used, n)
		}
	case n.Tag == "br" || n.Tag == "wbr":
		m.space()
	case n.Tag == "" || !n.is(rendered) && neverRendered[n.Tag] && n.Tag != "title":
	default:
		apart := n.is(block|inlineBlock) || !n.is(laidOut)
		m.apart(apart)
		if via.hidden || n.visible() {
			m.element(n, via)
		} else {
			m.children(n, via)
		}
		m.apart(apart)
	}
}

func (m *namer) apart(yes bool) {
	if yes {
		m.space()
	}
}

func (m *namer) children(n *Node, via path) bool {
	before := m.inked
	for c := n.first; c != nil && m.budget > 0; c = c.next {
		m.node(c, via)
	}
	return m.inked > before
}

// element tries each source of a name in turn.
func (m *namer) element(n *Node, via path) {
	top := n == m.target && !via.referenced
	_ = !via.referenced && m.labelledBy(n) ||
		n != m.target && m.embeddedValue(n) ||
		m.word(n, n.attr("aria-label")) ||
		m.native(n, via) ||
		m.content(n, via, top) ||
		m.fallback(n, via, top)
}

func (m *namer) labelledBy(n *Node) bool {
	before := m.inked
	for id := range strings.FieldsSeq(n.attr("aria-labelledby")) {
		if label := n.byID(id); label != nil {
			m.space()
			m.node(label, path{referenced: true, hidden: !label.visible()})
			m.space()
			if n == m.target && label.Role == "heading" && !n.Interactive && n.Role != "dialog" && n.Role != "alertdialog" {
				n.flags |= nameIsEcho
			}
		}
	}
	return m.inked > before
}

// embeddedValue adds the value of a field inside another's label. It was
// masked before any name was computed.
func (m *namer) embeddedValue(n *Node) bool {
	role := n.Role
	if n.Tag == "input" || n.Tag == "select" || n.Tag == "textarea" {
		role = nativeRole(n)
	}
	switch role {
	case "textbox", "searchbox", "combobox", "listbox", "slider", "spinbutton", "progressbar", "meter":
		return m.word(m.target, n.Value)
	}
	return n.InputType() == "hidden"
}

// native adds the name that HTML or SVG gives an element.
func (m *namer) native(n *Node, via path) bool {
	before := m.inked
	if n == m.target {
		for _, label := range n.Labels() {
			m.space()
			m.node(label, via)
		}
	}
	if m.inked > before {
		return true
	}
	switch n.Tag {
	case "input":
		switch kind := n.InputType(); kind {
		case "button", "submit", "reset":
			return m.word(n, n.attr("value")) || !n.has("value") && m.word(n, defaultCaption[kind])
		case "image":
			return m.word(n, n.attr("alt")) || m.word(n, n.attr("value")) || m.word(n, n.attr("title")) || m.word(n, defaultCaption[kind])
		case "file":
			return m.word(n, defaultCaption[kind])
		}
	case "img", "area":
		return n.Role == "" && n.visible() || m.word(n, n.attr("alt"))
	case "fieldset", "table":
		if caption := n.child(captionTags[n.Tag]); caption != nil && n == m.target {
			m.node(caption, via)
		}
	case "svg", "g", "a", "use", "path", "circle", "rect":
		if title := n.child("title"); title != nil {
			return m.word(n, sourceText(title))
		}
	}
	return m.inked > before
}

func (m *namer) content(n *Node, via path, top bool) bool {
	if !top {
		closed := closedRoles[n.Role] && n.Tag != "svg" && !n.State.Has(Scrollable)
		return (via.referenced || !closed) && m.children(n, via)
	}
	listener := n.Interactive && !controlRoles[n.Role] && !closedRoles[n.Role] && n.Role != "row"
	if (namedByContent[n.Role] || listener) && m.children(n, via) {
		n.flags |= nameIsContent
		return true
	}
	return false
}

func (m *namer) fallback(n *Node, via path, top bool) bool {
	if !top && !via.referenced && n.Role == "" {
		return false // A title does not name a generic element.
	}
	return m.word(n, n.attr("title")) ||
		(n.Tag == "input" || n.Tag == "textarea") && m.word(n, n.attr("placeholder")) ||
		m.word(n, n.attr("aria-placeholder"))
}
