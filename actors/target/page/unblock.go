package page

import (
	"context"

	cdppage "github.com/mafredri/cdp/protocol/page"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// AnswerDialog accepts or dismisses the open dialog. text is a prompt's answer; nil keeps its default.
func AnswerDialog(ctx context.Context, tab *target.Tab, accept bool, text *string) (*events.Dialog, *target.Effects, error) {
	dialog := tab.Status().Dialog
	if dialog == nil {
		return nil, nil, fault.New(fault.NotFound, "no dialog is open in this tab").Next("carry on with the page")
	}
	args := cdppage.NewHandleJavaScriptDialogArgs(accept).SetPromptText(dialog.DefaultPrompt)
	if text != nil {
		args.SetPromptText(*text)
	}
	const tolerated = target.WhileDialog | target.WhilePaused
	effects, err := tab.Act(ctx, tolerated, func(a *target.Action) error {
		if err := tab.Call(ctx, tab.Session(), tolerated, "Page.handleJavaScriptDialog", args, nil); err != nil {
			return err
		}
		err := tab.AwaitStatus(ctx, tolerated, func(status *target.Status) bool { return status.Dialog != dialog })
		if err != nil && tab.Status().Gone == nil { // The answer may close the tab, which is an effect.
			return err
		}
		return Settle(ctx, a)
	})
	return dialog, effects, err
}

// Resume lets a paused page run, and waits for what it then does. It also calls off a pause that has not happened yet.
func Resume(ctx context.Context, tab *target.Tab) (*target.Effects, error) {
	if cancelled, err := tab.Debugger().CancelPause(ctx); cancelled || err != nil {
		return nil, err
	}
	return tab.Act(ctx, target.WhilePaused, func(a *target.Action) error {
		if err := tab.Debugger().Continue(ctx); err != nil {
			return err
		}
		return Settle(ctx, a)
	})
}
