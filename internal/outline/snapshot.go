package outline

import (
	"errors"
	"fmt"

	"github.com/mafredri/cdp/protocol/domsnapshot"
)

// CaptureArgs are the params to send with DOMSnapshot.captureSnapshot. Each
// style costs Chrome a little time per node; DOM rects would double the whole.
var CaptureArgs = domsnapshot.NewCaptureSnapshotArgs([]string{
	styleDisplay:           "display",
	styleVisibility:        "visibility",
	styleCursor:            "cursor",
	styleOverflow:          "overflow-y",
	styleContentVisibility: "content-visibility",
	styleOverlay:           "overlay", // The only sure sign that an open dialog is modal.
})

const (
	styleDisplay = iota
	styleVisibility
	styleCursor
	styleOverflow
	styleContentVisibility
	styleOverlay
	styleCount
)

// snapshot is what is used of one reply. Text is given as indexes of strings.
type snapshot struct {
	documents []*rawDocument
	strings   []string
}

type rawDocument struct {
	url, title, frame int32
	scrollX, scrollY  float64

	// One entry per node.
	parent, kind, name, value, backendID []int32
	attributes                           table[int32]

	shadow, textValue, inputValue, checked, selected, content, pseudo, clickable sparse

	// One entry per layout object.
	layoutNode, layoutText []int32
	styles                 table[int32]
	bounds                 table[float32]
}

// sparse is a property that few nodes have. A boolean one has no values.
type sparse struct{ index, value []int32 }

func parseSnapshot(reply []byte) (*snapshot, error) {
	s, snap := &scanner{data: reply}, &snapshot{}
	s.object(func(key string) {
		switch key {
		case "documents":
			for ok := s.open('[', ']'); ok; ok = s.more(']') {
				snap.documents = append(snap.documents, readDocument(s))
			}
		case "strings":
			for ok := s.open('[', ']'); ok; ok = s.more(']') {
				snap.strings = append(snap.strings, s.string())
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
	if len(snap.documents) == 0 || len(snap.strings) == 0 {
		return nil, errors.New("it has no document")
	}
	for i, d := range snap.documents {
		if err := d.check(); err != nil {
			return nil, fmt.Errorf("document %d: %w", i, err)
		}
	}
	return snap, nil
}

func readDocument(s *scanner) *rawDocument {
	d := &rawDocument{url: -1, title: -1, frame: -1}
	s.object(func(key string) {
		switch key {
		case "documentURL":
			d.url = int32(s.number())
		case "title":
			d.title = int32(s.number())
		case "frameId":
			d.frame = int32(s.number())
		case "scrollOffsetX":
			d.scrollX = s.number()
		case "scrollOffsetY":
			d.scrollY = s.number()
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

func (d *rawDocument) readNodes(s *scanner) {
	dense := map[string]*[]int32{
		"parentIndex": &d.parent, "nodeType": &d.kind, "nodeName": &d.name, "nodeValue": &d.value, "backendNodeId": &d.backendID,
	}
	rare := map[string]*sparse{
		"shadowRootType": &d.shadow, "textValue": &d.textValue, "inputValue": &d.inputValue, "inputChecked": &d.checked,
		"optionSelected": &d.selected, "contentDocumentIndex": &d.content, "pseudoType": &d.pseudo, "isClickable": &d.clickable,
	}
	s.object(func(key string) {
		switch {
		case dense[key] != nil:
			*dense[key] = s.ints(len(d.parent))
		case rare[key] != nil:
			rare[key].read(s)
		case key == "attributes":
			d.attributes.read(s, len(d.parent), 1)
		default:
			s.skip()
		}
	})
}

func (d *rawDocument) readLayout(s *scanner) {
	s.object(func(key string) {
		switch key {
		case "nodeIndex":
			d.layoutNode = s.ints(len(d.parent))
		case "text":
			d.layoutText = s.ints(len(d.layoutNode))
		case "styles":
			d.styles.read(s, len(d.layoutNode), styleCount)
		case "bounds":
			d.bounds.read(s, len(d.layoutNode), 4)
		default:
			s.skip()
		}
	})
}

func (p *sparse) read(s *scanner) {
	s.object(func(key string) {
		switch key {
		case "index":
			p.index = s.ints(0)
		case "value":
			p.value = s.ints(len(p.index))
		default:
			s.skip()
		}
	})
}

// check makes it safe to follow any node index, and rules out cycles.
func (d *rawDocument) check() error {
	nodes, boxes := len(d.parent), len(d.layoutNode)
	if nodes == 0 || !allEqual(nodes, len(d.kind), len(d.name), len(d.value), len(d.backendID), len(d.attributes.ends)) {
		return errors.New("its node tables are empty or differ in length")
	}
	if !allEqual(boxes, len(d.layoutText), len(d.styles.ends), len(d.bounds.ends)) {
		return errors.New("its layout tables differ in length")
	}
	for i, parent := range d.parent {
		if int(parent) >= i || parent < 0 && i > 0 {
			return fmt.Errorf("node %d does not follow its parent", i)
		}
	}
	for i := range boxes {
		if styles := len(d.styles.row(i)); len(d.bounds.row(i)) != 4 || styles != 0 && styles != styleCount {
			return fmt.Errorf("layout object %d lacks the bounds and styles of CaptureArgs", i)
		}
	}
	indexes := [][]int32{d.layoutNode, d.checked.index, d.selected.index, d.clickable.index}
	for _, p := range []sparse{d.shadow, d.textValue, d.inputValue, d.content, d.pseudo} {
		if len(p.index) != len(p.value) {
			return errors.New("a property's indexes and values differ in length")
		}
		indexes = append(indexes, p.index)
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
