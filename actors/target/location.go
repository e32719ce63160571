package target

import (
	"strings"

	"github.com/cdp-node/cdp-node/internal/emulation"
)

// permitLocation lets the site that the tab is at, or is going to, read the
// emulated location. Permitting all sites would give other tabs the real one.
func (s *state) permitLocation(address string) {
	if s.setup.Emulation.Location == (emulation.Location{}) {
		s.revokeLocation()
		return
	}
	key := emulation.Grant{Root: s.tab.main.Sibling(""), ContextID: s.tab.ContextID, Origin: Origin(address)}
	if strings.HasPrefix(address, "file:") {
		key.Origin = "file://"
	}
	if key.Origin != "" && !s.granted[key] {
		s.granted[key] = true
		s.tab.Env.Grants.Add(key, 1)
	}
}

func (s *state) revokeLocation() {
	for key := range s.granted {
		s.tab.Env.Grants.Add(key, -1)
	}
	clear(s.granted)
}
