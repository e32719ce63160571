package target

import (
	cdppage "github.com/mafredri/cdp/protocol/page"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/mask"
)

func (s *state) dialogOpening(from *session, event *events.Dialog) {
	event.Message = mask.TextUpTo(event.Message, events.MaxText)
	event.DefaultPrompt = events.Cut(event.DefaultPrompt, events.MaxText)
	// The node's own navigation has its answer ready. Left open, the prompt would be one key away from losing a person's work.
	if a := s.action; event.Type == "beforeunload" && a != nil && a.leaving {
		event.Accepted = new(a.discards)
		from.Send("Page.handleJavaScriptDialog", cdppage.NewHandleJavaScriptDialogArgs(a.discards))
		if !a.discards {
			a.stayed = true
			s.page.endNavigation()
		}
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
