package target

import (
	"strings"
	"sync"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/emulation"
)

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

// add queues its command under the lock, so that Chrome gets the changes in the order of the counts.
func (g *Grants) add(key grant, n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.counts == nil {
		g.counts = map[grant]int{}
	}
	g.counts[key] += n
	setting := "granted"
	if g.counts[key] == 0 {
		delete(g.counts, key)
		setting = "prompt"
	}
	key.root.Send("Browser.setPermission", cdpconn.Args{
		"permission":       cdpconn.Args{"name": "geolocation"},
		"setting":          setting,
		"origin":           key.origin,
		"browserContextId": key.contextID,
	})
}

// permitLocation lets the site that the tab is at, or is going to, read the
// emulated location. Permitting all sites would give other tabs the real one.
func (s *state) permitLocation(address string) {
	if s.setup.Emulation.Location == (emulation.Location{}) {
		s.revokeLocation()
		return
	}
	key := grant{root: s.tab.main.Sibling(""), contextID: s.tab.ContextID, origin: Origin(address)}
	if strings.HasPrefix(address, "file:") {
		key.origin = "file://"
	}
	if key.origin != "" && !s.granted[key] {
		s.granted[key] = true
		s.tab.Env.Grants.add(key, 1)
	}
}

func (s *state) revokeLocation() {
	for key := range s.granted {
		s.tab.Env.Grants.add(key, -1)
	}
	clear(s.granted)
}
