package target

import (
	"context"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Help is an agent's request for a person.
type Help struct {
	Lane    string `json:"lane"`
	Message string `json:"message,omitempty"`
	Awaited bool   `json:"awaited,omitempty"` // A call waits for the answer.

	answered bool // The loop's own, as is refusal.
	refusal  error
}

// Offer asks a person to look at the tab. The request stands until they answer it.
func (t *Tab) Offer(lane string) {
	t.actor.Tell(func(s *state) {
		if t.Status().Help == nil {
			s.beginHelp(&Help{Lane: lane})
		}
	})
}

// AwaitHelp asks for a person, and returns nil only once they have said that they are done.
func (t *Tab) AwaitHelp(ctx context.Context, lane, message string) error {
	help := &Help{Lane: lane, Message: message, Awaited: true}
	t.actor.Tell(func(s *state) {
		if other := t.Status().Help; other != nil && other.Awaited {
			help.answered, help.refusal = true, fault.New(fault.Busy, "lane %q is already waiting for a person in this tab", other.Lane).Next("ask again once that is over")
		} else {
			s.beginHelp(help)
		}
	})
	if err := t.until(ctx, whileAnything, func(*state) bool { return help.answered }); err != nil {
		_ = t.actor.Ask(func(s *state) {
			if t.Status().Help == help {
				s.endHelp(err)
			}
		})
		return err
	}
	return help.refusal
}

// AnswerHelp ends the tab's request, if it has one: as done, or else as declined.
func (t *Tab) AnswerHelp(done bool) {
	var refusal error
	if !done {
		refusal = fault.New(fault.Rejected, "the person declined").Next("ask them what they want instead; do not assume that it was done")
	}
	_ = t.actor.Ask(func(s *state) { s.endHelp(refusal) })
}

func (s *state) beginHelp(help *Help) {
	s.updateStatus(func(status *Status) { status.Help = help })
	s.publish(events.KindPage, events.TypeHelpRequested, &events.Page{})
}

func (s *state) endHelp(refusal error) {
	if help := s.tab.Status().Help; help != nil {
		help.answered, help.refusal = true, refusal
		s.updateStatus(func(status *Status) { status.Help = nil })
		s.publish(events.KindPage, events.TypeHelpEnded, &events.Page{})
	}
}
