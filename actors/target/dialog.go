package target

import (
	"context"

	"github.com/mafredri/cdp/protocol/page"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

func (s *state) dialogOpening(from *session, event *events.Dialog) {
	event.Message = events.MaskAndCut(event.Message, events.MaxText)
	event.DefaultPrompt = events.Cut(event.DefaultPrompt, events.MaxText)
	// A caller who asks to navigate has decided to leave.
	if event.Type == "beforeunload" && s.action != nil && s.action.leaving != nil {
		event.Accepted = new(true)
		from.Send("Page.handleJavaScriptDialog", page.NewHandleJavaScriptDialogArgs(true))
	}
	s.publish(events.KindPage, events.TypeDialog, &events.Page{Dialog: event})
	if shown := *event; event.Accepted == nil {
		shown.Message = s.tab.env.Log.Secrets.Text(shown.Message)
		s.updateStatus(func(status *Status) { status.Dialog = &shown })
	}
}

func (s *state) dialogClosed(_ *session, event *struct{ Result bool }) {
	if open := s.tab.Status().Dialog; open != nil {
		if open.Type == "beforeunload" && !event.Result {
			s.page.requested, s.page.started = false, false
		}
		s.updateStatus(func(status *Status) { status.Dialog = nil })
		s.publish(events.KindPage, events.TypeDialogClosed, &events.Page{Dialog: &events.Dialog{Type: open.Type, Accepted: &event.Result}})
	}
}

// AnswerDialog accepts or dismisses the open dialog. text is a prompt's answer; nil keeps its default.
func (t *Tab) AnswerDialog(ctx context.Context, accept bool, text *string) (*events.Dialog, *Effects, error) {
	dialog := t.Status().Dialog
	if dialog == nil {
		return nil, nil, fault.New(fault.NotFound, "no dialog is open in this tab").Next("carry on with the page")
	}
	args := page.NewHandleJavaScriptDialogArgs(accept).SetPromptText(dialog.DefaultPrompt)
	if text != nil {
		args.SetPromptText(*text)
	}
	effects, err := t.act(ctx, whileDialog|whilePaused, func(a *action) error {
		if err := t.call(ctx, t.main, whileDialog|whilePaused, "Page.handleJavaScriptDialog", args, nil); err != nil {
			return err
		}
		_ = t.until(ctx, whileDialog|whilePaused, func(*state) bool { return t.Status().Dialog != dialog })
		return t.settle(ctx, a, nil)
	})
	return dialog, effects, err
}
