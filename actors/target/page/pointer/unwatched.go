package pointer

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target/page"
)

// ClickUnwatched clicks an element and leaves it to the caller to judge by what follows.
// It is for a control that opens something on the press, which may then take the release.
func ClickUnwatched(ctx context.Context, el *page.Element, press Press) error {
	at, err := aim(ctx, el, aimOptions{Enabled: true, Itself: true})
	if err != nil {
		return err
	}
	return press.send(ctx, el.Document.Tab, at.Point)
}
