package emulation

import (
	"sync"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
)

// Grants counts the tabs for which a site may ask for the location. Chrome keeps
// that permission by site and not by tab. Its zero value is ready for use.
type Grants struct {
	mu     sync.Mutex
	counts map[Grant]int
}

// Grant is the permission of one site, in one browser context.
type Grant struct {
	Root              cdpconn.Session
	ContextID, Origin string
}

// Add changes the count of a site by n. It queues its command under the lock, so that Chrome gets the changes in the order of the counts.
func (g *Grants) Add(key Grant, n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.counts == nil {
		g.counts = map[Grant]int{}
	}
	g.counts[key] += n
	setting := "granted"
	if g.counts[key] == 0 {
		delete(g.counts, key)
		setting = "prompt"
	}
	key.Root.Send("Browser.setPermission", cdpconn.Args{
		"permission":       cdpconn.Args{"name": "geolocation"},
		"setting":          setting,
		"origin":           key.Origin,
		"browserContextId": key.ContextID,
	})
}
