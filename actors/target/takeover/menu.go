package takeover

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/keys"
)

//go:embed menu.js
var menuSource string

// Option is an entry of a drop-down list. Chrome draws the open list in a window
// of its own, which no picture shows, so the panel has to draw it again.
type Option struct {
	Index    int    `json:"index"`
	Label    string `json:"label"`
	Selected bool   `json:"selected,omitempty"`
	Disabled bool   `json:"disabled,omitempty"`
}

// mayOpenMenu reports whether a gesture is one that opens a drop-down list.
func (g Gesture) mayOpenMenu() bool {
	return g.Type == "up" || g.Type == "key" && slices.Contains([]string{" ", "Enter", "F4", "ArrowDown", "ArrowUp"}, g.Key)
}

// openMenu returns the options of the tab's open list, if it has one, and the session that it is in.
func openMenu(ctx context.Context, tab *target.Tab) ([]Option, cdpconn.Session) {
	for in, options := range readEach[[]Option](ctx, tab, "("+menuSource+")()") {
		if len(options) > 0 {
			return options, in
		}
	}
	return nil, cdpconn.Session{}
}

// choose closes the open list, and sets it to an option.
func choose(ctx context.Context, tab *target.Tab, index int) error {
	options, in := openMenu(ctx, tab)
	if options == nil {
		return fault.New(fault.Conflict, "the page has closed that list").Next("open it again")
	}
	escape, _ := keys.Named("Escape", 0)
	if err := sendInput(ctx, tab, input.Keys(escape.Events())); err != nil {
		return err
	}
	return evaluate(ctx, tab, in, fmt.Sprintf("(%s)(%d)", menuSource, index), nil)
}
