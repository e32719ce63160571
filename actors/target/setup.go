package target

import (
	"context"
	"errors"
	"strings"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/route"
)

// maxUnconfirmed bounds the setup commands whose answers are kept for AwaitSetup.
const maxUnconfirmed = 256

// Setup is what a lane wants of its tabs. It is in force before a new tab's first script.
type Setup struct {
	Lane        string
	Breakpoints []Breakpoint // Only Attach reads these.
	// FileRoots is not nil once the lane has opened a file: URL. Pages may then load only files under these.
	FileRoots []string
	Emulation emulation.Options
	Routes    route.Rules
}

// Configure puts a lane's setup in force, ahead of any later command.
func (t *Tab) Configure(ctx context.Context, setup Setup) error {
	return t.changeSetup(ctx, func(s *state) {
		s.unconfirmed = nil
		s.configure(setup)
	})
}

// Disown ends a lane's emulation and rules in a tab that outlives it. With endDebugging it also ends the breakpoints and any stop.
func (t *Tab) Disown(ctx context.Context, endDebugging bool) error {
	return t.changeSetup(ctx, func(s *state) {
		s.configure(Setup{FileRoots: s.setup.FileRoots})
		if endDebugging {
			s.debugger.RemoveBreakpoints("")
			s.disableDebugger()
		}
	})
}

// changeSetup succeeds on a tab that has ended, which needs no setup.
func (t *Tab) changeSetup(ctx context.Context, change func(*state)) error {
	if err := t.ask(ctx, change); err != nil && t.Status().Gone == nil {
		return err
	}
	return nil
}

// ConfigureWorker is Configure for a worker, which takes only a lane's emulation and rules. It does not block.
func (t *Tab) ConfigureWorker(lane Setup) {
	t.actor.Tell(func(s *state) {
		s.setup.Emulation = lane.Emulation
		s.setup.Routes = lane.Routes
		s.configure(s.setup)
	})
}

// ShareWorker says whether the site's service worker also serves other lanes.
// It then follows no rules, so a tab that has any goes around it. It does not block.
func (t *Tab) ShareWorker(shared bool) {
	t.actor.Tell(func(s *state) {
		s.sharesWorker = shared
		s.configure(s.setup)
	})
}

// Reassert claims the locale and the zone again. The tab may have had them from another
// in its process, such as its opener, which took them along as it closed. It does not block.
func (t *Tab) Reassert() {
	t.actor.Tell(func(s *state) {
		for _, to := range s.sessions {
			for _, command := range emulation.Changes(emulation.Options{}, to.emulated, to.Kind) {
				if command.PerProcess() {
					to.Send(command.Method, command.Params)
				}
			}
		}
	})
}

// AwaitSetup waits until Chrome has answered what the last Configure sent, and gives its refusal if there was one.
// A page that cannot answer now, such as one that shows a dialog, takes the commands before anything else when it can.
func AwaitSetup(ctx context.Context, tabs []*Tab) error {
	ctx, cancel := context.WithTimeout(ctx, WakeLimit)
	defer cancel()
	var refusal error
	for _, t := range tabs {
		var sent []*cdpconn.Pending
		err := t.ask(ctx, func(s *state) {
			sent = s.unconfirmed
			s.unconfirmed = nil
		})
		if err != nil {
			continue // It has closed, and needs no setup.
		}
		for _, pending := range sent {
			err := t.Await(ctx, pending, WhilePaused, nil)
			refused, ok := errors.AsType[*cdpconn.Error](err)
			// Tabs that share a process share its locale and zone, and one of them has set these.
			if ok && t.IsPage() && pending.Session() == t.main.ID && !strings.Contains(refused.Message, "already in effect") {
				refusal = fault.New(fault.InvalidArgument, "Chrome refused it (%v)", err).Next("give another value")
			}
		}
	}
	return refusal
}

func (s *state) configure(setup Setup) {
	s.setup = setup
	for _, to := range s.sessions {
		s.emulate(to)
		s.intercept(to)
	}
}

// apply sends a command of the setup.
func (s *state) apply(to *session, method string, params any) {
	kept := s.unconfirmed[max(0, len(s.unconfirmed)-maxUnconfirmed+1):]
	s.unconfirmed = append(kept, to.Send(method, params))
}

func (s *state) emulate(to *session) {
	for _, command := range emulation.Changes(to.emulated, s.setup.Emulation, to.Kind) {
		s.apply(to, command.Method, command.Params)
	}
	to.emulated = s.setup.Emulation
	if to.Kind == "page" {
		s.permitLocation(s.tab.Status().URL)
	}
}
