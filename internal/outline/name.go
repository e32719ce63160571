package outline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

const (
	maxName       = 2000 // Bytes of a name that are worked out.
	maxNameNodes  = 1000 // Nodes visited for one name, which keeps the whole linear.
	maxReferenced = 32   // Texts that are remembered, so as not to be repeated.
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
	target     *Node
	text       []byte
	inked      int     // Counts the pieces of text that were not blank.
	used       []*Node // Nodes that the name makes redundant.
	referenced []*Node // Text that aria-labelledby has led to, which is not read again as content.
	budget     int
	marks      bool // Write the marks of struck, raised and lowered text.
}

// path says how the walk reached a node.
type path struct {
	referenced bool // Through aria-labelledby, which is not followed twice.
	hidden     bool // Through a hidden label, all of which counts.
}

func (m *namer) start(target *Node) {
	*m = namer{target: target, text: m.text[:0], used: m.used[:0], budget: maxNameNodes}
}

func (m *namer) result() string { return words.Squeeze(string(m.text)) }

// name sets the node's Name.
func (m *namer) name(n *Node) {
	m.start(n)
	m.element(n, path{})
	n.Name = m.result()
	if n.Role == RoleClickable && !words.HasWord(n.Name) {
		n.Name = cmp.Or(words.Squeeze(n.attr("title")), words.Squeeze(n.attr("alt")), n.Name)
	}
	if n.Name == "" && !n.Interactive && (n.Role == "region" || n.Tag == "svg" && !n.IsPicture()) {
		n.Role = ""
	}
	var sources flag
	for _, u := range m.used {
		sources |= u.flags
	}
	if sources&isText != 0 {
		n.flags |= nameHasText
	}
	if sources&(struck|raised|lowered) != 0 {
		m.start(n)
		m.marks = true
		m.element(n, path{})
		n.doc.markedNames[n] = joinStruck(m.result())
	}
	if len(n.Name) > MaxShownName || m.budget <= 0 {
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
	if words.Blank(text) {
		if text != "" {
			m.space()
		}
		return false
	}
	if room := maxName - len(m.text); len(text) > room {
		text = words.Prefix(words.Squeeze(words.Prefix(text, 8*maxName)), max(room, 0))
		m.budget = 0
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
	if words.Blank(text) {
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
	m.budget--
	if m.budget < 0 || !via.referenced && (n == m.target || slices.Contains(m.referenced, n)) {
		return
	}
	switch {
	case n.is(isText) && words.Blank(n.text):
		m.write(n.text)
	case !via.hidden && (!n.shown() || m.isWithheld(n)):
	case n.is(isText | isPseudo):
		if (via.hidden || n.styledVisible()) && n.Tag != "::marker" && n.Tag != "::first-letter" {
			m.leaf(n, via)
		}
	case n.Tag == "br" || n.Tag == "wbr":
		m.space()
	case n.Tag == "" || !n.is(rendered) && neverRendered[n.Tag] && n.Tag != "title":
	default:
		apart := n.is(block|inlineBlock) || !n.is(laidOut)
		m.apart(apart)
		if via.hidden || n.styledVisible() {
			m.element(n, via)
		} else {
			m.children(n, via)
		}
		m.apart(apart)
	}
}

// isWithheld reports whether ARIA keeps a node out of the target's name. A
// target that is itself inside aria-hidden content is named as if it were not.
func (m *namer) isWithheld(n *Node) bool {
	return n.is(saysAriaHidden) || n.flags&^m.target.flags&(ariaHidden|inert) != 0
}

func (m *namer) leaf(n *Node, via path) {
	if n.is(unseen) && m.target.Role == RoleClickable && !m.target.is(pointer) && !via.referenced {
		return // A box that listens for a list that is still unfolding must not answer to the names of its items.
	}
	standsApart := n.is(block | inlineBlock | hasAltText)
	m.apart(standsApart)
	if m.marks {
		m.write(markedText(n))
	} else {
		m.write(n.text)
	}
	m.apart(standsApart)
	m.used = append(m.used, n)
	if via.referenced && len(m.referenced) < maxReferenced {
		m.referenced = append(m.referenced, n)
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
	if !via.referenced && m.labelledBy(n) {
		return
	}
	if n != m.target && m.embeddedValue(n) {
		return
	}
	if n.Tag != "slot" && m.word(n, n.attr("aria-label")) {
		return
	}
	if m.native(n, via) || m.content(n, via, top) {
		return
	}
	m.fallback(n, via, top)
}

func (m *namer) labelledBy(n *Node) bool {
	before := m.inked
	for _, label := range n.ariaLabels() {
		m.space()
		m.node(label, path{referenced: true, hidden: !label.styledVisible() || m.isWithheld(label)})
		m.space()
		if n == m.target && label.Role == "heading" && label.visible() && !n.Interactive && !isDialog(n) {
			n.flags |= nameIsEcho
		}
	}
	return m.inked > before
}

// ariaLabels returns the elements that aria-labelledby refers to.
func (n *Node) ariaLabels() []*Node {
	ids, ok := n.Attr("aria-labelledby")
	if !ok {
		return nil
	}
	labels := slices.Clip(n.doc.labelledBy[n])
	for id := range strings.FieldsSeq(ids) {
		if label := n.byID(id); label != nil {
			labels = append(labels, label)
		}
	}
	return labels
}

// embeddedValue adds the value of a field inside another's label. It was
// masked before any name was computed.
func (m *namer) embeddedValue(n *Node) bool {
	role := n.Role
	if isNativeField(n) {
		role = nativeRole(n)
	} else if role == "listbox" {
		return m.selectedOptions(n)
	} else if role == "combobox" && n.Value == "" {
		return m.children(n, path{})
	}
	switch role {
	case "textbox", "searchbox", "combobox", "listbox", "slider", "spinbutton", "progressbar", "meter":
		return m.word(m.target, n.Value)
	}
	return n.InputType() == "hidden"
}

// selectedOptions adds the names of what is chosen in an ARIA listbox.
func (m *namer) selectedOptions(list *Node) bool {
	before := m.inked
	for c := list.first; c != nil && m.budget > 0; c = c.next {
		m.budget--
		if c.Role != "option" {
			m.selectedOptions(c)
		} else if c.State.Has(Selected) {
			m.node(c, path{})
		}
	}
	return m.inked > before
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
		return n.Role == "" && n.styledVisible() || m.word(n, n.attr("alt"))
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
	listener := n.Interactive && !controlRoles[n.Role] && !closedRoles[n.Role] && n.Role != "row" && !n.IsCell()
	if (namedByContent[n.Role] || listener) && m.children(n, via) {
		n.flags |= nameIsContent
		return true
	}
	return false
}

func (m *namer) fallback(n *Node, via path, top bool) {
	if !top && !via.referenced && n.Role == "" {
		return // A title does not name a generic element.
	}
	if m.word(n, n.attr("title")) {
		return
	}
	if (n.Tag == "input" || n.Tag == "textarea") && m.word(n, n.attr("placeholder")) {
		return
	}
	m.word(n, n.attr("aria-placeholder"))
}
