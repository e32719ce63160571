package browser

import (
	"context"
	"errors"
	"time"

	"github.com/mafredri/cdp/protocol/page"
	cdptarget "github.com/mafredri/cdp/protocol/target"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

const (
	// closeAgainAfter is longer than the half second that Chrome gives a page's unload handlers.
	closeAgainAfter = 750 * time.Millisecond
	// objectionLimit is how long a page gets to ask to stay. One that hangs does not ask.
	objectionLimit = 3 * time.Second
)

var errAsksToStay = errors.New("the page asks to stay")

// CloseTab closes a tab, whatever it shows, and waits until it is gone.
func (b *Browser) CloseTab(ctx context.Context, id string) error {
	if tab := b.Recorded(id); tab != nil && tab.Barred() != nil {
		return target.ErrHeld
	}
	// Chrome forgets a close that meets a navigation as it commits, though it reports success.
	for first := true; ; first = false {
		err := b.call(ctx, "Target.closeTarget", cdptarget.NewCloseTargetArgs(cdptarget.ID(id)), nil)
		if first && fault.Is(err, fault.InvalidArgument) {
			return ErrNoTarget(id)
		}
		if first && err != nil {
			return err
		}
		err = b.awaitGone(ctx, id, closeAgainAfter)
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return err
		}
	}
}

func (b *Browser) awaitGone(ctx context.Context, id string, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return b.actor.Until(ctx, func(s *state) bool { return s.link == nil || s.link.entries[id] == nil })
}

// CloseIfWilling closes a tab as a person would, and reports whether it is gone. It leaves the
// page as it is if that asks to stay, as one with unsaved work does, or if a person holds the tab.
func (b *Browser) CloseIfWilling(ctx context.Context, id string) (bool, error) {
	tab, err := b.Tab(ctx, id)
	if fault.Is(err, fault.NotFound) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if dialog := tab.Status().Dialog; tab.Barred() != nil || dialog != nil && dialog.Type == "beforeunload" {
		return false, nil
	}
	conn, err := b.Conn(ctx)
	if err != nil {
		return false, err
	}
	closing, object := context.WithCancelCause(ctx)
	defer object(nil)
	untap := conn.Tap(func(event cdpconn.Event) {
		opensDialog := event.Session == tab.Session().ID && event.Method == "Page.javascriptDialogOpening"
		if opensDialog && gjson.GetBytes(event.Params, "type").Str == "beforeunload" {
			object(errAsksToStay)
		}
	})
	defer untap()

	// Unlike Target.closeTarget, this runs the page's beforeunload handlers.
	tab.Session().Send("Page.close", nil)
	err = b.awaitGone(closing, id, objectionLimit)
	if errors.Is(err, errAsksToStay) {
		err = tab.Session().Call(ctx, "Page.handleJavaScriptDialog", page.NewHandleJavaScriptDialogArgs(false), nil)
		if fault.Is(err, fault.Protocol) { // A person has answered already.
			return false, nil
		}
		return false, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = b.CloseTab(ctx, id)
	}
	if err != nil && !fault.Is(err, fault.NotFound) {
		return false, err
	}
	return true, nil
}
