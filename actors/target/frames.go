package target

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	cdppage "github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/outline/live"
)

// maxRefs bounds the refs of one tab. Past it they all turn stale.
const maxRefs = 500_000

// ErrMovedOn means that a document went away under an operation.
var ErrMovedOn = fault.New(fault.StaleRef, "the element is no longer in the page").Next("take a new chrome_snapshot")

// Document is what a frame shows between two navigations. Its exported fields never change.
type Document struct {
	Tab               *Tab
	Session           *Session
	FrameID, ParentID string
	URL               string
	// World is kept here for package page, which makes it on first use.
	World atomic.Pointer[World]
	// Facts is kept here for package page, which reads them with each outline.
	Facts live.Reader
	// SecretFields is kept here for package page too. Its keys are the backend ids of fields whose values no outline shows.
	SecretFields sync.Map

	gone  chan struct{}
	order int         // Of its frame among the tab's.
	refs  map[int]int // Ref numbers by backend node id. It belongs to the loop.
}

// World is a document's isolated world, and the helper object in it.
type World struct {
	ContextID runtime.ExecutionContextID
	HelperID  runtime.RemoteObjectID
}

// IsMain reports whether the document is the tab's top one.
func (d *Document) IsMain() bool { return d.FrameID == d.Tab.ID }

// Gone is closed once the frame has left the document.
func (d *Document) Gone() <-chan struct{} { return d.gone }

// Node is a DOM node. Its id means nothing outside its document.
type Node struct {
	Document  *Document
	BackendID int
}

// Frames reads a tab's documents, how far they have loaded, and the refs of their nodes.
type Frames struct{ tab *Tab }

// Frames gives the handle on the tab's documents.
func (t *Tab) Frames() Frames { return Frames{t} }

// Main gives the top document, and waits for it if the tab has none yet.
func (f Frames) Main(ctx context.Context) (main *Document, err error) {
	t := f.tab
	if !t.IsPage() {
		return nil, fault.New(fault.InvalidArgument, "target %s is a %s, which has no page", t.ID, t.Type).Next("give the targetId of a page")
	}
	err = t.until(ctx, WhilePaused, func(s *state) bool {
		main = s.page.documents[t.ID]
		return main != nil
	})
	return main, err
}

// Present lists the documents that the tab has now, the top one first. A crashed tab has none.
func (f Frames) Present(ctx context.Context) (all []*Document, err error) {
	err = f.tab.ask(ctx, func(s *state) { all = slices.Collect(maps.Values(s.page.documents)) })
	slices.SortFunc(all, func(a, b *Document) int { return a.order - b.order })
	return all, err
}

// All is Present once there is a top document.
func (f Frames) All(ctx context.Context) ([]*Document, error) {
	if _, err := f.Main(ctx); err != nil {
		return nil, err
	}
	all, err := f.Present(ctx)
	if err == nil && len(all) == 0 {
		return nil, ErrMovedOn
	}
	return all, err
}

// ByID gives the document that a frame shows, or nil if the tab has no such frame.
func (f Frames) ByID(ctx context.Context, frameID string) (found *Document, err error) {
	err = f.tab.ask(ctx, func(s *state) { found = s.page.documents[frameID] })
	return found, err
}

// Has reports whether a frame id, or a target id, is the tab's or that of one of its frames. A tab that has ended has no frames.
func (f Frames) Has(id string) bool {
	if id == f.tab.ID {
		return true
	}
	found, err := f.ByID(context.Background(), id)
	return err == nil && found != nil
}

// Progress says how far the main frame has got.
func (f Frames) Progress(ctx context.Context) (progress Progress, err error) {
	err = f.tab.ask(ctx, func(s *state) { progress = s.page.Progress })
	return progress, err
}

// Await waits until a condition holds of the main frame's progress. holds runs on the loop, and must not block.
func (f Frames) Await(ctx context.Context, tolerated Tolerance, holds func(Progress) bool) error {
	return f.tab.until(ctx, tolerated, func(s *state) bool { return holds(s.page.Progress) })
}

// HistoryEntry names the entry that is offset steps from the present one, or gives nil if there is none.
func (f Frames) HistoryEntry(ctx context.Context, tolerated Tolerance, offset int) (*cdppage.NavigateToHistoryEntryArgs, error) {
	var history cdppage.GetNavigationHistoryReply
	if err := f.tab.Call(ctx, f.tab.main, tolerated, "Page.getNavigationHistory", nil, &history); err != nil {
		return nil, err
	}
	index := history.CurrentIndex + offset
	if index < 0 || index >= len(history.Entries) {
		return nil, nil
	}
	return cdppage.NewNavigateToHistoryEntryArgs(history.Entries[index].ID), nil
}

// NodeOfRef finds the node behind a ref. Its Document is nil if the ref is not of a present document.
func (f Frames) NodeOfRef(ctx context.Context, ref int) (node Node, err error) {
	err = f.tab.ask(ctx, func(s *state) { node = s.refs[ref] })
	return node, err
}

// AssignRefs runs use on the loop, where it must not block. refOf gives a node its
// ref, which no other node ever gets, or 0 if its document is gone.
func (f Frames) AssignRefs(ctx context.Context, use func(refOf func(Node) int)) error {
	return f.tab.ask(ctx, func(s *state) {
		if len(s.refs) > maxRefs {
			clear(s.refs)
			for _, d := range s.page.documents {
				clear(d.refs)
			}
		}
		use(s.refOf)
	})
}

func (s *state) refOf(node Node) int {
	d := node.Document
	if d == nil || s.page.documents[d.FrameID] != d {
		return 0
	}
	ref := d.refs[node.BackendID]
	if ref == 0 {
		ref = s.tab.Env.NextRef()
		d.refs[node.BackendID] = ref
		s.refs[ref] = node
	}
	return ref
}
