package browser

import (
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target"
)

// A service worker or shared worker has no lane. It follows the rules and the
// emulation of a lane for as long as no one else's tab may be using it.

// RefreshWorkers brings the workers up to date with their tabs' setups, and lists them.
func (b *Browser) RefreshWorkers() []*target.Tab { return fromLink(b, (*link).refreshWorkers) }

func (l *link) refreshWorkers() (workers []*target.Tab) {
	sharing := map[*entry]bool{}
	for _, e := range l.entries {
		if e.tab == nil || !strings.HasSuffix(e.Type, "_worker") {
			continue
		}
		setup, shared := l.setupOfWorker(e.Info)
		e.tab.ConfigureWorker(setup)
		workers = append(workers, e.tab)
		for _, page := range shared {
			sharing[page] = sharing[page] || e.Type == "service_worker"
		}
	}
	for _, e := range l.entries {
		if e.tab != nil && e.sharesWorker != sharing[e] {
			e.sharesWorker = sharing[e]
			e.tab.ShareWorker(e.sharesWorker)
		}
	}
	return workers
}

// setupOfWorker gives what a worker follows or, if several lanes use it, their tabs.
func (l *link) setupOfWorker(worker target.Info) (setup target.Setup, shared []*entry) {
	var ofContext, ofSite []*entry
	for _, e := range l.entries {
		if !e.IsPage() || e.ContextID != worker.ContextID {
			continue
		}
		ofContext = append(ofContext, e)
		if origin(e.URL) == origin(worker.URL) {
			ofSite = append(ofSite, e)
		}
	}
	users := ofSite
	if len(users) == 0 { // It serves a frame, or a page that is on its way.
		users = ofContext
	}
	if len(users) == 0 {
		return setup, nil
	}
	claim := func(e *entry) target.Setup {
		claimed, _ := l.browser.config.Owners.Claim(e.Info)
		return claimed
	}
	first := claim(users[0])
	if slices.ContainsFunc(users[1:], func(e *entry) bool { return claim(e).Lane != first.Lane }) {
		return setup, ofSite
	}
	return target.Setup{Emulation: first.Emulation, Routes: first.Routes}, nil
}

// closed passes on what a tab that is gone had set for others.
func (l *link) closed(gone *entry) {
	l.refreshWorkers()
	for _, e := range l.entries {
		if e.tab != nil && e.IsPage() && gone.IsPage() {
			e.tab.Reassert()
		}
	}
}
