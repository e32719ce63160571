package page

import (
	"context"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/input"
)

// settleLimit bounds all that an action waits for after its input. Only a slow navigation uses it up.
const settleLimit = 10 * time.Second

// Dispatch sends input events back to back, since each awaited one costs a frame. From index landed on, the
// page has seen the input: a dialog, a stop or the tab's closing is then its reaction, and not a failure.
func Dispatch(ctx context.Context, tab *target.Tab, landed int, commands []input.Command) error {
	if err := tab.Status().Blocker(0); err != nil {
		return err
	}
	if err := tab.Prompts().BeforeInput(ctx); err != nil {
		return err
	}
	sent := make([]*cdpconn.Pending, len(commands))
	for i, command := range commands {
		sent[i] = tab.Session().Send(command.Method, command.Params)
	}
	for i, pending := range sent {
		err := tab.Await(ctx, pending, 0, nil)
		if err == nil {
			continue
		}
		for _, rest := range sent[i:] {
			rest.Abandon()
		}
		if i >= landed && (target.Interrupted(err) || fault.Is(err, fault.TabClosed)) {
			return nil
		}
		return err
	}
	return nil
}

// RoundTrip returns once the page has run the tasks that were due, or cannot say.
// What only the page knows of the action under way is added to that action.
func RoundTrip(ctx context.Context, tab *target.Tab) {
	main, err := Main(ctx, tab)
	if err != nil {
		return
	}
	var reaction target.Reaction
	if main.Call(ctx, &reaction, "reaction") == nil {
		main.Report(reaction)
	}
}

// Settle waits for the work that an action has started: navigations, requests, popups and downloads.
// A dialog, a stop or the tab's closing ends the wait and is an effect, not a failure.
func Settle(ctx context.Context, a *target.Action) error {
	// Chrome can acknowledge an input before it announces what that caused, so the page is asked first.
	return SettleAfter(ctx, a, func(ctx context.Context) error {
		RoundTrip(ctx, a.Tab)
		return nil
	})
}

// SettleAfter is Settle for a caller that has a question of its own for the page, which then serves as the first round trip.
func SettleAfter(ctx context.Context, a *target.Action, ask func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	if err := ask(ctx); err != nil {
		return err
	}
	return a.AwaitWork(ctx, RoundTrip)
}
