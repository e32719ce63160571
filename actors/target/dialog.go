package target

import (
	cdppage "github.com/mafredri/cdp/protocol/page"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/mask"
)

func (s *state) dialogOpening(from *session, event *events.Dialog) {
	event.Message = mask.TextUpTo(event.Message, events.MaxText)
	event.DefaultPrompt = events.Cut(event.DefaultPrompt, events.MaxText)
	if event.Type == "beforeunload" && s.action != nil && s.action.discards {
		event.Accepted = new(true)
		from.Send("Page.handleJavaScriptDialog", cdppage.NewHandleJavaScriptDialogArgs(true))
	}
	s.publish(events.KindPage, events.TypeDialog, &events.Page{Dialog: event})
	if event.Accepted != nil {
		return
	}
	shown := *event
	shown.Message = s.tab.Env.Log.Secrets.Text(shown.Message)
	s.updateStatus(func(status *Status) { status.Dialog = &shown })
}

func (s *state) dialogClosed(_ *session, event *struct{ Result bool }) {
	open := s.tab.Status().Dialog
	if open == nil {
		return
	}
	if open.Type == "beforeunload" && !event.Result {
		s.page.endNavigation()
	}
	s.updateStatus(func(status *Status) { status.Dialog = nil })
	s.publish(events.KindPage, events.TypeDialogClosed, &events.Page{Dialog: &events.Dialog{Type: open.Type, Accepted: &event.Result}})
}
