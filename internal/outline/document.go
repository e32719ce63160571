package outline

import "strings"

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
	raw      *rawDocument
	strings  []string
	nodes    []Node
	ids      map[scopedID]*Node
	labels   map[*Node][]*Node // By control.
	controls map[*Node]*Node   // By label.
	options  map[*Node][]Option
	frames   map[*Node]*document // By the element that holds the frame.
	placed   bool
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
func newDocument(session string, raw *rawDocument, strs, tags []string) *document {
	d := &document{raw: raw, strings: strs, nodes: make([]Node, len(raw.parent)), frames: map[*Node]*document{}}
	frame := d.str(raw.frame)
	for i := range d.nodes {
		n := &d.nodes[i]
		n.Key, n.doc = Key{session, frame, int(raw.backendID[i])}, d
		if i == 0 {
			continue
		}
		n.Parent = &d.nodes[raw.parent[i]]
		switch name := raw.name[i]; {
		case raw.kind[i] == textNode || raw.kind[i] == cdataNode:
			n.flags, n.text = isText, d.str(raw.value[i])
		case raw.kind[i] == elementNode && d.str(name) != "":
			if tags[name] == "" {
				tags[name] = strings.ToLower(strs[name])
			}
			n.Tag, n.attrs = tags[name], raw.attributes.row(i)
		}
	}
	d.loadProperties()
	d.loadLayout()
	d.link()
	return d
}

func (d *document) loadProperties() {
	raw := d.raw
	mark := func(p sparse, f flag) {
		for _, i := range p.index {
			d.nodes[i].flags |= f
		}
	}
	mark(raw.checked, picked)
	mark(raw.selected, picked)
	mark(raw.clickable, listens)
	mark(raw.pseudo, isPseudo)
	for j, i := range raw.shadow.index {
		if d.str(raw.shadow.value[j]) == "closed" {
			d.nodes[i].flags |= shadowClosed
		} else {
			d.nodes[i].flags |= shadowOpen
		}
	}
	for _, p := range []sparse{raw.inputValue, raw.textValue} {
		for j, i := range p.index {
			d.nodes[i].Value = d.str(p.value[j])
		}
	}
}

func (d *document) loadLayout() {
	raw := d.raw
	known := map[[styleCount]int32]flag{}
	for j, i := range raw.layoutNode {
		n, text := &d.nodes[i], d.str(raw.layoutText[j])
		switch {
		case n.is(isPseudo):
			n.text += withoutIcons(text)
		case n.is(isText) && !strings.HasSuffix(n.text, text):
			n.text = text // As transformed. A mere suffix is what ::first-letter left.
		}
		if n.is(laidOut) {
			continue
		}
		b := raw.bounds.row(j)
		n.Box = Rect{float64(b[0]), float64(b[1]), float64(b[2]), float64(b[3])}
		n.flags |= laidOut
		row := raw.styles.row(j)
		if len(row) == 0 {
			continue
		}
		styles := [styleCount]int32(row)
		f, ok := known[styles]
		if !ok {
			f = d.styleFlags(styles)
			known[styles] = f
		}
		if n.is(isText) {
			f &= invisible // Text is given the styles of its parent.
		}
		n.flags |= f
	}
}

func (d *document) styleFlags(styles [styleCount]int32) (f flag) {
	switch display := d.str(styles[styleDisplay]); {
	case display == "inline" || display == "contents" || strings.HasPrefix(display, "ruby"):
	case strings.Contains(display, "inline") || display == "math":
		f |= inlineBlock
	default:
		f |= block
	}
	if d.str(styles[styleVisibility]) != "visible" {
		f |= invisible
	}
	if d.str(styles[styleCursor]) == "pointer" {
		f |= pointer
	}
	switch d.str(styles[styleOverflow]) {
	case "auto", "scroll":
		f |= overflows | clips
	case "hidden", "clip":
		f |= clips
	}
	switch visibility := d.str(styles[styleContentVisibility]); {
	case f&(block|inlineBlock) == 0: // It has no effect on an inline box.
	case visibility == "hidden":
		f |= skipsContent
	case visibility == "auto":
		f |= defersContent
	}
	if d.str(styles[styleOverlay]) == "auto" {
		f |= topLayer
	}
	return f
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
		holder := d.raw.parent[i]
		if depth := places[holder].depth; depth > maxDepth || depth == maxDepth && !d.nodes[i].is(isText) {
			holder = places[holder].holder
		}
		places[i].depth, places[i].holder = places[holder].depth+1, holder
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
	d.markConcealed()
	d.indexIDs()
	d.pairLabels()
	for i := 1; i < len(d.nodes); i++ {
		if n := &d.nodes[i]; n.Tag != "" && !n.is(isPseudo) {
			n.inherit()
			n.Role = roleOf(n)
			n.Interactive = controlRoles[n.Role]
			n.readValue()
			n.readStates()
		}
	}
	d.markScrollable()
	d.markClickable()
	var names namer
	for i := 1; i < len(d.nodes); i++ {
		switch n := &d.nodes[i]; {
		case !n.visible():
			n.Role, n.Interactive = "", false
			if n.Tag != "input" && n.Tag != "select" && n.Tag != "textarea" {
				n.Value = ""
			}
		case n.is(isText) || n.is(isPseudo) && n.text != "":
			n.Role, n.Name = RoleText, n.text
		case n.Role != "":
			names.name(n)
		}
	}
}
