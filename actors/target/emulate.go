package target

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/webstate"
)

// maxUnconfirmed bounds the setup commands whose answers are kept for AwaitSetup.
const maxUnconfirmed = 256

// apply sends a command of the setup.
func (s *state) apply(to *session, method string, params any) {
	s.unconfirmed = append(s.unconfirmed[max(0, len(s.unconfirmed)-maxUnconfirmed+1):], to.Send(method, params))
}

// AwaitSetup waits until Chrome has answered what the last Configure sent, and
// gives its refusal if there was one. A page that cannot answer now, such as
// one that shows a dialog, takes the commands before anything else when it can.
func AwaitSetup(ctx context.Context, tabs []*Tab) error {
	ctx, cancel := context.WithTimeout(ctx, wakeLimit)
	defer cancel()
	var refusal error
	for _, t := range tabs {
		var sent []*cdpconn.Pending
		_ = t.actor.Ask(func(s *state) { sent, s.unconfirmed = s.unconfirmed, nil })
		for _, pending := range sent {
			err := t.await(ctx, pending, whilePaused, nil)
			refused, ok := errors.AsType[*cdpconn.Error](err)
			// Tabs that share a process share its locale and zone, and one of them has set these.
			if ok && t.IsPage() && pending.Session() == t.main.ID && !strings.Contains(refused.Message, "already in effect") {
				refusal = fault.New(fault.InvalidArgument, "Chrome refused it (%v)", err).Next("give another value")
			}
		}
	}
	return refusal
}

func (s *state) emulate(to *session) {
	for _, command := range emulation.Changes(to.emulated, s.setup.Emulation, to.kind) {
		s.apply(to, command.Method, command.Params)
	}
	if to.emulated = s.setup.Emulation; to.kind == "page" {
		s.permitLocation(s.tab.Status().URL)
	}
}

// Reassert claims the locale and the zone again. The tab may have had them
// from another in its process, such as its opener, which took them along as it closed.
func (t *Tab) Reassert() {
	t.actor.Tell(func(s *state) {
		for _, to := range s.sessions {
			for _, command := range emulation.Changes(emulation.Options{}, to.emulated, to.kind) {
				if command.PerProcess() {
					to.Send(command.Method, command.Params)
				}
			}
		}
	})
}

// Grants counts the tabs for which a site may ask for the location. Chrome keeps
// that permission by site and not by tab. Its zero value is ready for use.
type Grants struct {
	mu     sync.Mutex
	counts map[grant]int
}

type grant struct {
	root              cdpconn.Session
	contextID, origin string
}

func (g *Grants) add(key grant, n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.counts == nil {
		g.counts = map[grant]int{}
	}
	setting := "granted"
	if g.counts[key] += n; g.counts[key] == 0 {
		delete(g.counts, key)
		setting = "prompt"
	}
	key.root.Send("Browser.setPermission", cdpconn.Args{"permission": cdpconn.Args{"name": "geolocation"}, "setting": setting, "origin": key.origin, "browserContextId": key.contextID})
}

// permitLocation lets the site that the tab is at, or is going to, read the
// emulated location. Permitting all sites would give other tabs the real one.
func (s *state) permitLocation(address string) {
	if s.setup.Emulation.Location == (emulation.Location{}) {
		s.revokeLocation()
		return
	}
	key := grant{s.tab.main.Sibling(""), s.tab.ContextID, Origin(address)}
	if strings.HasPrefix(address, "file:") {
		key.origin = "file://"
	}
	if key.origin != "" && !s.granted[key] {
		s.granted[key] = true
		s.tab.env.Grants.add(key, 1)
	}
}

func (s *state) revokeLocation() {
	for key := range s.granted {
		s.tab.env.Grants.add(key, -1)
	}
	clear(s.granted)
}

// Origin gives the origin of a web address, or "" for any other.
func Origin(address string) string { return webstate.OriginOf(address) }
