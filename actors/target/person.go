package target

import (
	"cmp"
	"context"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// privacyLinger is how long after a person's last key a page may still be
// reporting it. An agent's next action ends the privacy sooner.
const privacyLinger = 3 * time.Second

// ErrHeld refuses an agent's call on a tab that a person holds.
var ErrHeld = fault.New(fault.Held, "a person has taken over this tab").
	Next("wait for them to hand it back, with chrome_wait and human; then look at the page again")

// Hold is a person's possession of a tab, which package takeover owns.
// While it lasts no other operation works on the tab, and its events are recorded without their text.
type Hold interface {
	// Owner names the panel that has the hold.
	Owner() string
	// Extend adds a target, such as a popup, to the hold. It does not block.
	Extend(*Tab)
}

// Help is an agent's request for a person.
type Help struct {
	Lane    string `json:"lane" mask:"-"`
	Message string `json:"message,omitempty"`
	Awaited bool   `json:"awaited,omitempty"` // A call waits for the answer.

	// These belong to the loop.
	answered bool
	refusal  error
}

// Barred returns ErrHeld while a person holds the tab.
func (t *Tab) Barred() error {
	if t.Status().Hold != nil {
		return ErrHeld
	}
	return nil
}

// Private reports whether what the page says now may tell of what a person typed.
func (s *Status) Private() bool {
	return s.Hold != nil || !s.privateUntil.IsZero() && time.Now().Before(s.privateUntil)
}

func (s *state) endPrivacy() {
	if !s.tab.Status().privateUntil.IsZero() {
		s.updateStatus(func(status *Status) { status.privateUntil = time.Time{} })
	}
}

// Person is where a tab passes between an agent and a person: holds, and requests for help.
type Person struct{ tab *Tab }

// Person gives the handle on the tab's holds and requests for help.
func (t *Tab) Person() Person { return Person{t} }

// BeginHold puts the tab under a hold, unless it has one. It does not block.
func (p Person) BeginHold(hold Hold) {
	p.tab.actor.Tell(func(s *state) {
		if p.tab.Status().Hold == nil {
			s.updateStatus(func(status *Status) { status.Hold = hold })
			s.publish(events.KindPage, events.TypeTakenOver, &events.Page{})
		}
	})
}

// Hold gives the hold that is in force after all earlier calls of BeginHold, or nil.
func (p Person) Hold(ctx context.Context) (hold Hold, err error) {
	err = p.tab.ask(ctx, func(*state) { hold = p.tab.Status().Hold })
	return hold, err
}

// EndHold ends a hold, if it is the tab's. Only a person's own handing back answers a request for help.
func (p Person) EndHold(ctx context.Context, hold Hold, lastKey time.Time, handedBack bool) error {
	return p.tab.ask(ctx, func(s *state) {
		if p.tab.Status().Hold != hold {
			return
		}
		s.updateStatus(func(status *Status) {
			status.Hold = nil
			status.privateUntil = lastKey.Add(privacyLinger)
		})
		if !handedBack {
			s.publish(events.KindPage, events.TypeHoldLapsed, &events.Page{})
			return
		}
		s.publish(events.KindPage, events.TypeHandedBack, &events.Page{})
		s.endHelp(nil)
	})
}

// AwaitRelease waits until no person holds the tab.
func (p Person) AwaitRelease(ctx context.Context) error {
	return p.tab.AwaitStatus(ctx, WhileAnything, func(status *Status) bool { return status.Hold == nil })
}

// Invite asks a person to look at the tab. The request stands until they answer it. It does not block.
func (p Person) Invite(lane string) {
	p.tab.actor.Tell(func(s *state) {
		if p.tab.Status().Help == nil {
			s.beginHelp(&Help{Lane: lane})
		}
	})
}

// AwaitHelp asks for a person, and returns nil only once they have said that they are done.
func (p Person) AwaitHelp(ctx context.Context, lane, message string) error {
	t := p.tab
	help := &Help{Lane: lane, Message: message, Awaited: true}
	t.actor.Tell(func(s *state) {
		other := t.Status().Help
		if other == nil || !other.Awaited {
			s.beginHelp(help)
			return
		}
		help.answered = true
		help.refusal = fault.New(fault.Busy, "lane %q is already waiting for a person in this tab", other.Lane).
			Next("ask again once that is over")
	})
	err := t.until(ctx, WhileAnything, func(*state) bool { return help.answered })
	if err == nil {
		return help.refusal
	}
	ended := t.actor.Ask(func(s *state) {
		if t.Status().Help == help {
			s.endHelp(err)
		}
	})
	if ended != nil {
		return cmp.Or(t.Status().Gone, ended)
	}
	return err
}

// AnswerHelp ends the tab's request, if it has one: as done, or else as declined.
func (p Person) AnswerHelp(ctx context.Context, done bool) error {
	var refusal error
	if !done {
		refusal = fault.New(fault.Rejected, "the person declined").Next("ask them what they want instead; do not assume that it was done")
	}
	return p.tab.ask(ctx, func(s *state) { s.endHelp(refusal) })
}

func (s *state) beginHelp(help *Help) {
	s.updateStatus(func(status *Status) { status.Help = help })
	s.publish(events.KindPage, events.TypeHelpRequested, &events.Page{})
}

func (s *state) endHelp(refusal error) {
	help := s.tab.Status().Help
	if help == nil {
		return
	}
	help.answered = true
	help.refusal = refusal
	s.updateStatus(func(status *Status) { status.Help = nil })
	s.publish(events.KindPage, events.TypeHelpEnded, &events.Page{})
}
