// Package snapshot reads and checks the replies of DOMSnapshot.captureSnapshot.
package snapshot

import (
	"errors"
	"fmt"

	"github.com/mafredri/cdp/protocol/domsnapshot"
)

// The columns of Document.Styles.
const (
	Display = iota
	Visibility
	Cursor
	Overflow
	ContentVisibility
	Overlay
	Opacity
	Position
	PointerEvents
	WhiteSpace
	TextDecoration
	VerticalAlign
	Content
	StyleCount
)

// Args are the params to send. Each style adds about a fiftieth to an outline's
// time; DOM rects would double it.
var Args = domsnapshot.NewCaptureSnapshotArgs([]string{
	Display:           "display",
	Visibility:        "visibility",
	Cursor:            "cursor",
	Overflow:          "overflow-y",
	ContentVisibility: "content-visibility",
	Overlay:           "overlay", // The only sure sign that an open dialog is modal.
	Opacity:           "opacity",
	Position:          "position",
	PointerEvents:     "pointer-events",
	WhiteSpace:        "white-space-collapse",
	TextDecoration:    "text-decoration-line",
	VerticalAlign:     "vertical-align",
	Content:           "content", // For its alternative text.
}).SetIncludePaintOrder(true)

// Snapshot is what an outline uses of one reply.
type Snapshot struct {
	Documents []*Document
	Strings   []string
}

// Document is one frame. Text is given as indexes of Snapshot.Strings, with -1 for the empty string.
type Document struct {
	URL, Title, Frame int32
	ScrollX, ScrollY  float64
	Width, Height     float64 // Of all that can be scrolled to.

	// One entry per node. A parent comes before its children.
	Parent, Kind, Name, Value, BackendID []int32
	Attributes                           Table[int32]

	Shadow, TextValue, InputValue, Checked, Selected, Content, Pseudo, Clickable Sparse

	// One entry per layout object.
	LayoutNode, LayoutText, PaintOrder []int32
	Styles                             Table[int32]
	Bounds                             Table[float32]
}

// Sparse is a property that few nodes have. A boolean one has no values.
type Sparse struct{ Index, Value []int32 }

// Parse reads a reply to Args. Every node index in the result is in range, and no node is its own ancestor.
func Parse(reply []byte) (*Snapshot, error) {
	s := &scanner{data: reply}
	snap := &Snapshot{}
	s.object(func(key string) {
		switch key {
		case "documents":
			for ok := s.open('[', ']'); ok; ok = s.more(']') {
				snap.Documents = append(snap.Documents, readDocument(s))
			}
		case "strings":
			for ok := s.open('[', ']'); ok; ok = s.more(']') {
				snap.Strings = append(snap.Strings, s.string())
			}
		default:
			s.skip()
		}
	})
	if s.peek() != 0 {
		s.fail("the end")
	}
	if s.err != nil {
		return nil, s.err
	}
	if len(snap.Documents) == 0 || len(snap.Strings) == 0 {
		return nil, errors.New("it has no document")
	}
	for i, d := range snap.Documents {
		if err := d.check(); err != nil {
			return nil, fmt.Errorf("document %d: %w", i, err)
		}
	}
	return snap, nil
}

func readDocument(s *scanner) *Document {
	d := &Document{URL: -1, Title: -1, Frame: -1}
	s.object(func(key string) {
		switch key {
		case "documentURL":
			d.URL = int32(s.number())
		case "title":
			d.Title = int32(s.number())
		case "frameId":
			d.Frame = int32(s.number())
		case "scrollOffsetX":
			d.ScrollX = s.number()
		case "scrollOffsetY":
			d.ScrollY = s.number()
		case "contentWidth":
			d.Width = s.number()
		case "contentHeight":
			d.Height = s.number()
		case "nodes":
			d.readNodes(s)
		case "layout":
			d.readLayout(s)
		default:
			s.skip()
		}
	})
	return d
}

func (d *Document) readNodes(s *scanner) {
	dense := map[string]*[]int32{
		"parentIndex": &d.Parent, "nodeType": &d.Kind, "nodeName": &d.Name, "nodeValue": &d.Value, "backendNodeId": &d.BackendID,
	}
	rare := map[string]*Sparse{
		"shadowRootType": &d.Shadow, "textValue": &d.TextValue, "inputValue": &d.InputValue, "inputChecked": &d.Checked,
		"optionSelected": &d.Selected, "contentDocumentIndex": &d.Content, "pseudoType": &d.Pseudo, "isClickable": &d.Clickable,
	}
	s.object(func(key string) {
		switch {
		case dense[key] != nil:
			*dense[key] = s.ints(len(d.Parent))
		case rare[key] != nil:
			rare[key].read(s)
		case key == "attributes":
			d.Attributes.read(s, len(d.Parent), 1)
		default:
			s.skip()
		}
	})
}

func (d *Document) readLayout(s *scanner) {
	s.object(func(key string) {
		switch key {
		case "nodeIndex":
			d.LayoutNode = s.ints(len(d.Parent))
		case "text":
			d.LayoutText = s.ints(len(d.LayoutNode))
		case "paintOrders":
			d.PaintOrder = s.ints(len(d.LayoutNode))
		case "styles":
			d.Styles.read(s, len(d.LayoutNode), StyleCount)
		case "bounds":
			d.Bounds.read(s, len(d.LayoutNode), 4)
		default:
			s.skip()
		}
	})
}

func (p *Sparse) read(s *scanner) {
	s.object(func(key string) {
		switch key {
		case "index":
			p.Index = s.ints(0)
		case "value":
			p.Value = s.ints(len(p.Index))
		default:
			s.skip()
		}
	})
}

// check makes it safe to follow any node index, and rules out cycles.
func (d *Document) check() error {
	nodes := len(d.Parent)
	boxes := len(d.LayoutNode)
	if nodes == 0 || !allEqual(nodes, len(d.Kind), len(d.Name), len(d.Value), len(d.BackendID), len(d.Attributes.ends)) {
		return errors.New("its node tables are empty or differ in length")
	}
	if !allEqual(boxes, len(d.LayoutText), len(d.PaintOrder), len(d.Styles.ends), len(d.Bounds.ends)) {
		return errors.New("its layout tables differ in length")
	}
	for i, parent := range d.Parent {
		if int(parent) >= i || parent < 0 && i > 0 {
			return fmt.Errorf("node %d does not follow its parent", i)
		}
	}
	for i := range boxes {
		styles := len(d.Styles.Row(i))
		if len(d.Bounds.Row(i)) != 4 || styles != 0 && styles != StyleCount {
			return fmt.Errorf("layout object %d lacks the bounds and styles of Args", i)
		}
	}
	indexes := [][]int32{d.LayoutNode, d.Checked.Index, d.Selected.Index, d.Clickable.Index}
	for _, p := range []Sparse{d.Shadow, d.TextValue, d.InputValue, d.Content, d.Pseudo} {
		if len(p.Index) != len(p.Value) {
			return errors.New("a property's indexes and values differ in length")
		}
		indexes = append(indexes, p.Index)
	}
	for _, list := range indexes {
		for _, i := range list {
			if i < 0 || int(i) >= nodes {
				return fmt.Errorf("there is no node %d", i)
			}
		}
	}
	return nil
}

func allEqual(want int, got ...int) bool {
	for _, n := range got {
		if n != want {
			return false
		}
	}
	return true
}
