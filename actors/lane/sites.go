package lane

import "slices"

// maxSites bounds Record.Sites. The oldest go first.
const maxSites = 500

// NoteSites adds to the lane's Sites, ahead of its next call. It does not wait.
func (l *Lane) NoteSites(sites ...string) {
	l.actor.Tell(func(s *state) {
		known := slices.Clip(l.Record().Sites)
		for _, site := range sites {
			if site != "" && !slices.Contains(known, site) {
				known = append(known, site)
			}
		}
		if len(known) > len(l.Record().Sites) {
			s.change(func(r *Record) { r.Sites = known[max(0, len(known)-maxSites):] })
		}
	})
}

// Sites is Record.Sites, with all that has been noted.
func (l *Lane) Sites() (sites []string) {
	_ = l.actor.Ask(func(*state) { sites = slices.Clone(l.Record().Sites) })
	return sites
}

func (r *Registry) visited(lane, origin string) {
	if l := r.Find(lane); l != nil {
		l.NoteSites(origin)
	}
}
