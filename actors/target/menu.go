package target

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/fault"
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
	return g.Type == "up" || g.Type == "key" && (g.Key == " " || g.Key == "Enter" || g.Key == "F4" || g.Key == "ArrowDown" || g.Key == "ArrowUp")
}

// openMenu returns the options of the tab's open list, if it has one, and the session that it is in.
func (t *Tab) openMenu(ctx context.Context) ([]Option, *session) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	for _, in := range t.sessions() {
		var reply struct{ Result struct{ Value []Option } }
		if in.hasDocuments() && t.call(ctx, in.Session, whileHeld, "Runtime.evaluate", quietly("("+menuSource+")()"), &reply) == nil && len(reply.Result.Value) > 0 {
			return reply.Result.Value, in
		}
	}
	return nil, nil
}

// choose closes the open list, and sets it to an option.
func (t *Tab) choose(ctx context.Context, index int) error {
	_, in := t.openMenu(ctx)
	if in == nil {
		return fault.New(fault.Conflict, "the page has closed that list").Next("open it again")
	}
	escape, _ := keys.Named("Escape", 0)
	if err := t.deliver(ctx, whileHeld, keyCommands(escape.Events())); err != nil {
		return err
	}
	return t.call(ctx, in.Session, whileHeld, "Runtime.evaluate", quietly(fmt.Sprintf("(%s)(%d)", menuSource, index)), nil)
}

func quietly(expression string) *runtime.EvaluateArgs {
	return runtime.NewEvaluateArgs(expression).SetReturnByValue(true).SetSilent(true).SetDisableBreaks(true)
}
