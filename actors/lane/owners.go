package lane

import (
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
)

// holder finds the lane that owns a tab, or failing that one that has borrowed it.
func (r *Registry) holder(targetID string) (*Lane, OwnedTab) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.holderLocked(targetID)
}

func (r *Registry) holderLocked(targetID string) (*Lane, OwnedTab) {
	var borrower *Lane
	var borrowed OwnedTab
	for _, l := range r.lanes {
		tab, has := l.Record().Tabs[targetID]
		if has && !tab.Borrowed {
			return l, tab
		}
		if has && (borrower == nil || l.Name < borrower.Name) {
			borrower, borrowed = l, tab
		}
	}
	return borrower, borrowed
}

// Owner names the lane that a tab belongs to, if any.
func (r *Registry) Owner(targetID string) string {
	if l, tab := r.holder(targetID); l != nil && !tab.Borrowed {
		return l.Name
	}
	return ""
}

// claim reserves a tab for a lane, and reports false if it is another's or the lane has closed.
// After a true, the lane must call releaseClaim once its record has the tab.
func (r *Registry) claim(targetID string, l *Lane) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if claimant := r.claims[targetID]; claimant != nil && claimant != l || r.lanes[l.Name] != l {
		return false
	}
	if holder, tab := r.holderLocked(targetID); holder != nil && holder != l && !tab.Borrowed {
		return false
	}
	r.claims[targetID] = l
	return true
}

func (r *Registry) releaseClaim(targetID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.claims, targetID)
}

// Claim implements browser.Owners. A popup joins its opener's lane, and any tab in an isolated lane's context that lane.
func (r *Registry) Claim(info target.Info) (target.Setup, bool) {
	if l, _ := r.holder(info.ID); l != nil {
		return l.Record().setup(info.ID), true
	}
	if !info.IsPage() {
		return target.Setup{}, false
	}
	l, opener := r.holder(info.OpenerID)
	if l == nil {
		l = r.ownerOfContext(info.ContextID)
		opener = OwnedTab{Opened: true}
	}
	if l == nil || !r.claim(info.ID, l) {
		return target.Setup{}, false
	}
	l.actor.Tell(func(s *state) {
		defer r.releaseClaim(info.ID)
		// What a person opens from a tab that is theirs is theirs too.
		s.addTab(info.ID, OwnedTab{Opened: opener.Opened, Shown: opener.Shown})
		if opener.FileRoots != nil {
			s.commit(change{Type: events.TypeFileRoots, TargetID: info.ID, Private: private{FileRoots: opener.FileRoots}})
		}
	})
	setup := l.Record().setup(info.ID)
	if opener.FileRoots != nil {
		setup.FileRoots = joinRoots(setup.FileRoots, opener.FileRoots)
	}
	return setup, true
}

// ownerOfContext finds the isolated lane that has a browser context.
func (r *Registry) ownerOfContext(contextID string) *Lane {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.lanes {
		if record := l.Record(); record.Isolated && record.ContextID != "" && record.ContextID == contextID {
			return l
		}
	}
	return nil
}

// Closed implements browser.Owners.
func (r *Registry) Closed(targetID string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.lanes {
		if _, has := l.Record().Tabs[targetID]; has || r.claims[targetID] == l {
			l.actor.Tell(func(s *state) { s.removeTab(targetID) })
		}
	}
}

// Connected implements browser.Owners.
func (r *Registry) Connected(exists func(targetID string) bool) {
	for _, l := range r.All() {
		for targetID := range l.Record().Tabs {
			if !exists(targetID) {
				l.actor.Tell(func(s *state) { s.removeTab(targetID) })
			}
		}
	}
}

// addTab gives the lane a tab. Of one that it has already, only Borrowed may change.
func (s *state) addTab(targetID string, tab OwnedTab) {
	if known, has := s.lane.Record().Tabs[targetID]; has {
		if known.Borrowed == tab.Borrowed {
			return
		}
		tab.Opened, tab.Shown = known.Opened, known.Shown
	}
	s.commit(change{
		Type:     events.TypeTabAdded,
		TargetID: targetID,
		Lane:     events.Lane{Opened: tab.Opened, Borrowed: tab.Borrowed, Shown: tab.Shown},
	})
}

func (s *state) removeTab(targetID string) {
	if _, has := s.lane.Record().Tabs[targetID]; has {
		s.commit(change{Type: events.TypeTabRemoved, TargetID: targetID})
	}
}
