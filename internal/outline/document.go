package outline

import (
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/live"
	"github.com/cdp-node/cdp-node/internal/outline/snapshot"
	"github.com/cdp-node/cdp-node/internal/outline/words"
)

// maxDepth bounds recursion. Deeper elements become siblings, as in Chrome's HTML parser.
const maxDepth = 1024

const (
	elementNode = 1
	textNode    = 3
	cdataNode   = 4
)

// document is the DOM of one frame. Parents come before their children in
// nodes, so a forward loop inherits and a backward loop gathers.
type document struct {
	raw     *snapshot.Document
	strings []string
	nodes   []Node
	extent  Rect // All that scrolling may bring into view.
	placed  bool
	focused *Node
	modal   *Node // The dialog or menu that blocks the rest.

	secretFields map[int]bool // As in Capture.
	passwords    []Key

	ids         map[scopedID]*Node
	labels      map[*Node][]*Node // By control.
	controls    map[*Node]*Node   // By label.
	labelledBy  map[*Node][]*Node // As a script set ariaLabelledByElements.
	options     map[*Node][]Option
	markedNames map[*Node]string    // Names that have struck, raised or lowered parts, with their marks.
	frames      map[*Node]*document // By the element that holds the frame.
}

// str returns a string of the snapshot; Chrome writes an empty one as -1.
func (d *document) str(i int32) string {
	if i < 0 || int(i) >= len(d.strings) {
		return ""
	}
	return d.strings[i]
}

func (d *document) root() *Node { return &d.nodes[0] }

// newDocument loads the nodes. tags caches lower-case names by string index.
func newDocument(session string, raw *snapshot.Document, strs, tags []string) *document {
	d := &document{
		raw: raw, strings: slices.Clip(strs), nodes: make([]Node, len(raw.Parent)),
		labelledBy: map[*Node][]*Node{}, options: map[*Node][]Option{}, markedNames: map[*Node]string{}, frames: map[*Node]*document{},
	}
	frame := d.str(raw.Frame)
	for i := range d.nodes {
		n := &d.nodes[i]
		n.Key = Key{session, frame, int(raw.BackendID[i])}
		n.doc = d
		if i == 0 {
			continue
		}
		n.Parent = &d.nodes[raw.Parent[i]]
		switch name := raw.Name[i]; {
		case raw.Kind[i] == textNode || raw.Kind[i] == cdataNode:
			n.flags = isText
			n.text = d.str(raw.Value[i])
		case raw.Kind[i] == elementNode && d.str(name) != "":
			if tags[name] == "" {
				tags[name] = strings.ToLower(strs[name])
			}
			n.Tag = tags[name]
			n.attrs = raw.Attributes.Row(i)
		}
	}
	d.loadProperties()
	d.loadLayout()
	d.link()
	return d
}

func (d *document) loadProperties() {
	raw := d.raw
	mark := func(p snapshot.Sparse, f flag) {
		for _, i := range p.Index {
			d.nodes[i].flags |= f
		}
	}
	mark(raw.Checked, picked)
	mark(raw.Selected, picked)
	mark(raw.Clickable, listens)
	mark(raw.Pseudo, isPseudo)
	for j, i := range raw.Shadow.Index {
		if d.str(raw.Shadow.Value[j]) == "closed" {
			d.nodes[i].flags |= shadowClosed
		} else {
			d.nodes[i].flags |= shadowOpen
		}
	}
	for _, p := range []snapshot.Sparse{raw.InputValue, raw.TextValue} {
		for j, i := range p.Index {
			d.nodes[i].Value = d.str(p.Value[j])
		}
	}
}

func (d *document) loadLayout() {
	raw := d.raw
	known := map[styleRow]flag{}
	for j, i := range raw.LayoutNode {
		n := &d.nodes[i]
		text := d.str(raw.LayoutText[j])
		switch {
		case n.is(hasAltText):
		case n.is(isPseudo):
			n.text += words.WithoutIcons(text)
		case n.is(isText) && !strings.HasSuffix(n.text, text):
			n.text = text // As transformed. A mere suffix is what ::first-letter left.
		}
		if n.is(laidOut) {
			continue
		}
		b := raw.Bounds.Row(j)
		n.Box = Rect{float64(b[0]), float64(b[1]), float64(b[2]), float64(b[3])}
		n.paint = raw.PaintOrder[j]
		n.flags |= laidOut
		row := raw.Styles.Row(j)
		if len(row) == 0 {
			continue
		}
		styles := styleRow(row)
		f, ok := known[styles]
		if !ok {
			f = d.styleFlags(styles)
			known[styles] = f
		}
		if n.is(isText) {
			f &= inheritedStyles // Text is given all the styles of its parent.
		}
		n.flags |= f
		if n.is(isPseudo) {
			n.readAltText(d.str(styles[snapshot.Content]))
		}
	}
}

// addFacts adds what scripts have set. An attribute in the markup wins, as it comes first.
func (d *document) addFacts(facts *live.Facts) {
	if facts == nil {
		return
	}
	labels := map[int]*Node{}
	for _, ids := range facts.LabelledBy {
		for _, id := range ids {
			labels[id] = nil
		}
	}
	var labelled []*Node
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if n.Key.Node == facts.Focused {
			d.focused = n
		}
		for name, value := range facts.Attributes[n.Key.Node] {
			at := int32(len(d.strings))
			d.strings = append(d.strings, name, value)
			n.attrs = append(slices.Clip(n.attrs), at, at+1)
		}
		if _, wanted := labels[n.Key.Node]; wanted {
			labels[n.Key.Node] = n
		}
		if facts.LabelledBy[n.Key.Node] != nil {
			labelled = append(labelled, n)
		}
	}
	for _, n := range labelled {
		for _, id := range facts.LabelledBy[n.Key.Node] {
			if label := labels[id]; label != nil {
				d.labelledBy[n] = append(d.labelledBy[n], label)
			}
		}
	}
}

// link threads the flat tree through first and next.
func (d *document) link() {
	type place struct{ depth, holder, last, after int32 }
	places := make([]place, len(d.nodes))
	add := func(holder, i int32) {
		if last := places[holder].last; last == 0 {
			d.nodes[holder].first = &d.nodes[i]
		} else {
			d.nodes[last].next = &d.nodes[i]
		}
		places[holder].last = i
	}
	for i := int32(1); int(i) < len(d.nodes); i++ {
		holder := d.raw.Parent[i]
		if depth := places[holder].depth; depth > maxDepth || depth == maxDepth && !d.nodes[i].is(isText) {
			holder = places[holder].holder
		}
		places[i].depth = places[holder].depth + 1
		places[i].holder = holder
		if d.nodes[i].Tag == "::after" { // Chrome lists it before the children.
			places[holder].after = i
		} else {
			add(holder, i)
		}
	}
	for holder, p := range places {
		if p.after != 0 {
			add(int32(holder), p.after)
		}
	}
}

// interpret works out what each node is to a user.
func (d *document) interpret() {
	d.markRendered()
	d.indexIDs()
	d.pairLabels()
	d.markRoles()
	reach := d.measureReach()
	d.markUnseen(reach)
	d.markBlocked()
	d.markShiftedText()
	d.readValues()
	d.markClickable()
	d.markFocus()
	d.nameNodes()
}

func (d *document) markRoles() {
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		n.inherit()
		if n.Tag != "" && !n.is(isPseudo) {
			n.Role = roleOf(n)
			n.Interactive = controlRoles[n.Role]
			n.readStates()
		}
	}
}

// nameNodes sets names, and then takes the roles from what nobody can see, which still lends its text to names.
func (d *document) nameNodes() {
	var names namer
	for i := 1; i < len(d.nodes); i++ {
		switch n := &d.nodes[i]; {
		case !n.visible():
		case n.is(isText) || n.is(isPseudo) && n.text != "":
			n.Role = RoleText
			n.Name = n.text
		case n.Role != "":
			names.name(n)
		}
	}
	for i := 1; i < len(d.nodes); i++ {
		n := &d.nodes[i]
		if n.visible() {
			continue
		}
		n.Role = ""
		n.Interactive = false
		if !isNativeField(n) {
			n.Value = ""
		}
	}
}
