package target

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// This file has the operations that only scripts use.

// InsertText puts text at the caret in one piece, as a paste does.
func (t *Tab) InsertText(ctx context.Context, text string) (*Effects, error) {
	return t.act(ctx, 0, func(a *action) error {
		el, err := t.focusedElement(ctx)
		if err != nil {
			return err
		}
		defer el.release()
		var field fieldState
		if err := t.invoke(ctx, el.document, &field, "beforeTyping", el, false); err != nil {
			if p, ok := errors.AsType[*problem](err); ok {
				p.subject = Locator{}.String()
			}
			return err
		}
		t.protect(field, text)
		if err := t.dispatch(ctx, 0, insertText(text)); err != nil {
			return err
		}
		return t.settle(ctx, a, nil)
	})
}

// WaitURLChange waits until the tab's URL is not from, and gives the new one.
// It holds no lock, and sits out what a person may cause meanwhile, such as a dialog.
func (t *Tab) WaitURLChange(ctx context.Context, from string) (url string, err error) {
	err = t.until(ctx, whileDialog|whilePaused|whileCrashed, func(s *state) bool {
		url = t.Status().URL
		return url != from && s.page.domReady
	})
	return url, err
}

// crossSiteFrames lists the frames that are targets of their own.
func (t *Tab) crossSiteFrames() (frames []*document) {
	_ = t.actor.Ask(func(s *state) {
		for _, d := range s.page.documents {
			if parent := s.page.documents[d.parentID]; parent != nil && parent.session != d.session {
				frames = append(frames, &document{frameID: d.frameID, session: d.session, order: d.order, url: d.url})
			}
		}
	})
	slices.SortFunc(frames, func(a, b *document) int { return a.order - b.order })
	return frames
}

// FrameTarget gives the id of the first cross-site frame that has part in its URL, or "".
func (t *Tab) FrameTarget(part string) string {
	for _, d := range t.crossSiteFrames() {
		if strings.Contains(d.url, part) {
			return d.frameID
		}
	}
	return ""
}

// ErrNoFrame says that a tab has no cross-site frame with an id.
var ErrNoFrame = fault.New(fault.NotFound, "the tab has no such frame").Next("take its id from iframe_target")

// EvaluateInTarget is Evaluate in one of the tab's cross-site frames.
func (t *Tab) EvaluateInTarget(ctx context.Context, frameID, expression string) (*Value, error) {
	for _, d := range t.crossSiteFrames() {
		if d.frameID == frameID {
			value, _, err := t.evaluateIn(ctx, d.session.Session, expression, true)
			return value, err
		}
	}
	return nil, ErrNoFrame
}
