package target

import (
	"context"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/outline"
)

// maxRefs bounds the refs of one tab. Past it all turn stale and the count starts again.
const maxRefs = 500_000

// View is the page at one moment, with all its frames.
type View struct {
	*outline.Page
	Unread    []string // The URLs of frames that did not answer.
	tab       *Tab
	documents map[string]*document
}

// Capture reads the page. It works while the page is paused.
func (t *Tab) Capture(ctx context.Context) (*View, error) {
	for {
		view, err := t.capture(ctx)
		if !fault.Is(err, fault.StaleRef) || ctx.Err() != nil {
			return view, err
		}
	}
}

func (t *Tab) capture(ctx context.Context) (*View, error) {
	documents, err := t.documents(ctx)
	if err == nil {
		err = t.Status().blocker(whilePaused)
	}
	if err != nil {
		return nil, err
	}
	view := &View{tab: t, documents: map[string]*document{}}
	var tops []*document // The outermost document of each session.
	var replies []*cdpconn.Pending
	asked := map[*session]bool{}
	for _, d := range documents {
		if view.documents[d.frameID] = d; !asked[d.session] {
			asked[d.session] = true
			tops, replies = append(tops, d), append(replies, d.session.Send("DOMSnapshot.captureSnapshot", outline.CaptureArgs))
		}
	}
	sizes := t.main.Send("Page.getLayoutMetrics", nil)

	var reply jsonx.Raw
	var metrics layoutMetrics
	if err := t.await(ctx, replies[0], whilePaused, &reply); err != nil {
		return nil, err
	}
	_ = t.await(ctx, sizes, whilePaused, &metrics)
	captures := []outline.Capture{{Session: t.main.ID, Reply: reply, Scale: metrics.pixelRatio()}}

	frames, cancel := context.WithTimeout(ctx, 3*frameLimit)
	defer cancel()
	for i := 1; i < len(tops); i++ {
		err := t.await(frames, replies[i], whilePaused, &reply)
		owner, ownerErr := t.frameOwner(ctx, tops[i])
		if err != nil || ownerErr != nil {
			view.Unread = append(view.Unread, cleanURL(tops[i].url))
			continue
		}
		captures = append(captures, outline.Capture{Session: tops[i].session.ID, Reply: reply, Owner: outline.Key{Session: owner.document.session.ID, Node: owner.node}})
	}
	// Node ids mean nothing across a navigation, so only the documents that saw this one out count.
	err = t.actor.Ask(func(s *state) {
		for id, d := range view.documents {
			if s.page.documents[id] != d {
				delete(view.documents, id)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if view.documents[t.ID] == nil {
		return nil, errMovedOn
	}
	view.Page, err = outline.Build(captures)
	return view, err
}

// refOf gives a node its ref, which no other node ever gets; 0 if its document is gone.
func (v *View) refOf(s *state, n *outline.Node) int {
	d := v.documents[n.Key.Frame]
	if d == nil || s.page.documents[d.frameID] != d {
		return 0
	}
	if d.refs[n.Key.Node] == 0 {
		ref := v.tab.env.NextRef()
		d.refs[n.Key.Node], s.refs[ref] = ref, nodeRef{d, n.Key.Node}
	}
	return d.refs[n.Key.Node]
}

// Ref returns the number of a node's ref.
func (v *View) Ref(n *outline.Node) (ref int) {
	_ = v.tab.actor.Ask(func(s *state) { ref = v.refOf(s, n) })
	return ref
}

// Outline is a page as lines of text.
type Outline struct {
	URL, Title string
	Lines      []string
	Unread     []string
}

// Outline renders the page, or the subtree of an element if one is named.
func (t *Tab) Outline(ctx context.Context, of Locator, options outline.Options) (*Outline, error) {
	var view *View
	var root *outline.Node
	var err error
	if of.IsZero() {
		if view, err = t.Capture(ctx); err == nil {
			root = view.Root
		}
	} else {
		err = t.withElement(ctx, of, nil, func(el *element) error {
			node, err := t.backendNode(ctx, el)
			if err != nil {
				return err
			}
			if view, err = t.Capture(ctx); err != nil {
				return err
			}
			if root = view.Lookup(el.session.ID, node.ID); root != nil {
				return nil
			}
			if err := t.invoke(ctx, el.document, nil, "corners", el); err != nil {
				return err // It says whether the element is gone or hidden.
			}
			return &problem{Kind: "not_visible", Detail: "it is hidden from the outline"}
		})
	}
	if err != nil {
		return nil, err
	}
	result := &Outline{URL: t.ShownURL(), Title: t.env.Log.Secrets.Text(view.Title), Unread: view.Unread}
	err = t.actor.Ask(func(s *state) {
		if len(s.refs) > maxRefs {
			clear(s.refs)
			for _, d := range s.page.documents {
				clear(d.refs)
			}
		}
		result.Lines = outline.Render(root, options, func(n *outline.Node) int { return view.refOf(s, n) })
	})
	return result, err
}
