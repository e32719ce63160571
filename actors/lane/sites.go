package lane

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/events"
)

// NoteSites adds to the lane's Sites, ahead of its next call. It does not wait.
func (l *Lane) NoteSites(sites ...string) {
	l.actor.Tell(func(s *state) {
		var added []string
		for _, site := range sites {
			if site != "" && !slices.Contains(l.Record().Sites, site) && !slices.Contains(added, site) {
				added = append(added, site)
			}
		}
		if len(added) > 0 {
			s.commit(change{Type: events.TypeSites, Private: private{Sites: added}})
		}
	})
}

// Sites is Record.Sites, with all that has been noted.
func (l *Lane) Sites(ctx context.Context) ([]string, error) {
	var sites []string
	err := l.ask(ctx, func(*state) { sites = slices.Clone(l.Record().Sites) })
	return sites, err
}

func (r *Registry) visited(lane, origin string) {
	if l := r.Find(lane); l != nil {
		l.NoteSites(origin)
	}
}
