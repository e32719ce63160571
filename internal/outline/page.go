package outline

import (
	"errors"
	"fmt"
	"sync"

	"github.com/cdp-node/cdp-node/internal/outline/live"
	"github.com/cdp-node/cdp-node/internal/outline/snapshot"
)

// CaptureArgs are the params to send with DOMSnapshot.captureSnapshot.
var CaptureArgs = snapshot.Args

// Capture is the snapshot of one CDP session.
type Capture struct {
	Session string
	Reply   []byte // The result of DOMSnapshot.captureSnapshot, sent with CaptureArgs.

	// Owner is the element that holds a cross-site frame; its Frame is not
	// needed. It is zero for the first capture, which is the main frame's.
	Owner Key

	// Scale is the number of snapshot pixels to a CSS pixel: the screen's pixel
	// ratio times the zoom, which a snapshot does not tell. In the reply to
	// Page.getLayoutMetrics it is visualViewport.clientWidth divided by
	// cssVisualViewport.clientWidth. Only the first capture's counts; zero means 1.
	Scale float64

	// Facts holds what a snapshot lacks, by frame id. A frame may have none.
	Facts map[string]*live.Facts

	// SecretFields has the backend ids of fields that hold a secret, though nothing in the page says so.
	SecretFields map[int]bool
}

// Page is a page with all its frames.
type Page struct {
	URL, Title string
	Root       *Node

	docs   []*document // Those of the main frame and of every frame with an owner.
	index  sync.Once
	byNode map[nodeID]*Node
}

type nodeID struct {
	session string
	node    int
}

// Build makes a page of its captures. A frame whose owner is not found, as
// when the page changed between two captures, is left out. It keeps no reference to a Reply.
func Build(captures []Capture) (*Page, error) {
	if len(captures) == 0 {
		return nil, errors.New("outline: no capture")
	}
	var main *document
	var all []*document
	remote := map[nodeID]*document{}
	for i, c := range captures {
		docs, err := load(c)
		if err != nil {
			return nil, fmt.Errorf("outline: reading the snapshot of session %q: %w", c.Session, err)
		}
		all = append(all, docs...)
		if i == 0 {
			main = docs[0]
		} else {
			remote[nodeID{c.Owner.Session, c.Owner.Node}] = docs[0]
		}
	}
	for _, d := range all {
		for i := 1; i < len(d.nodes) && len(remote) > 0; i++ {
			if n := &d.nodes[i]; n.Tag != "" {
				if content := remote[nodeID{n.Key.Session, n.Key.Node}]; content != nil {
					d.frames[n] = content
				}
			}
		}
	}
	p := &Page{URL: main.str(main.raw.URL), Title: main.str(main.raw.Title), Root: main.root()}
	view := viewport{scale: 1}
	if scale := captures[0].Scale; scale > 0 {
		view.scale = 1 / scale
	}
	p.place(main, view, 0)
	total := 0
	for _, d := range p.docs {
		total += len(d.nodes)
	}
	t := treeBuilder{children: make([]*Node, 0, total)}
	t.adopt(p.Root)
	return p, nil
}

func load(c Capture) ([]*document, error) {
	snap, err := snapshot.Parse(c.Reply)
	if err != nil {
		return nil, err
	}
	docs := make([]*document, len(snap.Documents))
	tags := make([]string, len(snap.Strings))
	for i, raw := range snap.Documents {
		docs[i] = newDocument(c.Session, raw, snap.Strings, tags)
		docs[i].secretFields = c.SecretFields
		docs[i].addFacts(c.Facts[docs[i].root().Key.Frame])
	}
	for _, d := range docs {
		for j, i := range d.raw.Content.Index {
			content := int(d.raw.Content.Value[j])
			if content <= 0 || content >= len(docs) {
				return nil, fmt.Errorf("a frame cannot hold document %d", content)
			}
			d.frames[&d.nodes[i]] = docs[content]
		}
	}
	return docs, nil
}

// treeBuilder fills in Children, from one allocation.
type treeBuilder struct {
	children []*Node
	order    int32
}

func (t *treeBuilder) adopt(n *Node) {
	t.order++
	n.order = t.order
	start := len(t.children)
	for c := n.first; c != nil; c = c.next {
		if c.shown() && c.Tag != "::first-letter" {
			t.children = append(t.children, c)
		}
	}
	if end := len(t.children); end > start {
		n.Children = t.children[start:end:end]
	}
	for _, c := range n.Children {
		t.adopt(c)
	}
	n.last = t.order
}

// Lookup returns a rendered element, whether or not it has a line; else nil.
// One that nobody can see has no role.
func (p *Page) Lookup(session string, backendNodeID int) *Node {
	p.index.Do(func() {
		p.byNode = map[nodeID]*Node{}
		for _, d := range p.docs {
			for i := 0; i < len(d.nodes) && d.root().is(rendered); i++ {
				if n := &d.nodes[i]; n.is(rendered) && !n.is(isText) {
					p.byNode[nodeID{n.Key.Session, n.Key.Node}] = n
				}
			}
		}
	})
	return p.byNode[nodeID{session, backendNodeID}]
}

// Controls returns the controls that can be acted on, in the order of the page.
func (p *Page) Controls() []*Node { return p.matching((*Node).Usable) }

func (p *Page) matching(test func(*Node) bool) []*Node {
	var found []*Node
	p.Root.Walk(func(n *Node) bool {
		if test(n) {
			found = append(found, n)
		}
		return true
	})
	return found
}

// Text returns the visible text of the page, a block to a line.
func (p *Page) Text() string { return p.Root.Text() }
