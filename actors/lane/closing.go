package lane

import (
	"context"
	"errors"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/internal/fault"
)

const (
	leftoverTable    = "leftover"
	leftoverLifetime = 7 * 24 * time.Hour
)

// Close ends a lane and its calls, and closes the tabs that it opened, except
// those that a person was shown or that another lane uses. It returns the closed ones.
func (r *Registry) Close(ctx context.Context, name string) ([]string, error) {
	l := r.Find(name)
	if l == nil || !r.remove(l, "closed", func(*state) bool { return true }) {
		return nil, fault.New(fault.NotFound, "there is no lane %q", name).Next("browser_lane list names them")
	}
	return r.closeTabs(ctx, l.Record())
}

// Expire closes the lanes that have had no call for the lane-idle setting, and the tabs that earlier ones left.
func (r *Registry) Expire(ctx context.Context) {
	r.closeLeftovers(ctx)
	limit := time.Duration(r.config.Settings.Get().LaneIdle)
	for _, l := range r.All() {
		if r.remove(l, "idle", func(s *state) bool { return len(s.turns) == 0 && time.Since(s.used) > limit }) {
			_, _ = r.closeTabs(ctx, l.Record()) // A tab that will not close stays open.
		}
	}
}

// remove holds the table throughout, so that a new lane of the same name is stored after this one's deletion.
func (r *Registry) remove(l *Lane, reason string, due func(*state) bool) (removed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = l.actor.Ask(func(s *state) {
		if removed = !s.closed && due(s); removed {
			s.shut(reason)
		}
	})
	if removed {
		if reason == "idle" && l.Record().Isolated {
			r.expired[l.Name] = true
			r.config.State.Put(expiredTable, l.Name, l.Name, expiredLifetime)
		} else if r.expired[l.Name] {
			delete(r.expired, l.Name)
			r.config.State.Delete(expiredTable, l.Name)
		}
		delete(r.lanes, l.Name)
		l.actor.Stop()
	}
	return removed
}

func leftoverKey(record *Record) string {
	return record.Name + " " + record.Used.UTC().Format(time.RFC3339Nano)
}

func (r *Registry) closeLeftovers(ctx context.Context) {
	if r.Browser.Status().Phase != browser.Connected {
		return
	}
	r.mu.Lock()
	records := r.leftovers
	r.leftovers = nil
	r.mu.Unlock()
	for _, record := range records {
		r.config.State.Delete(leftoverTable, leftoverKey(record))
		_, _ = r.closeTabs(ctx, record)
	}
}

// closeTabs leaves for later those in an attached Chrome that is out of reach.
func (r *Registry) closeTabs(ctx context.Context, record *Record) ([]string, error) {
	defer r.config.State.Flush(ctx)
	reachable := r.Browser.Status().Phase == browser.Connected
	closed, err := r.closeKnownTabs(ctx, record)
	if reachable = reachable && r.Browser.Status().Phase == browser.Connected && !fault.Is(err, fault.NotConnected, fault.Timeout); reachable || len(record.Tabs) == 0 || r.config.Settings.Get().Launches() {
		return closed, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.leftovers = append(r.leftovers, record)
	r.config.State.Put(leftoverTable, leftoverKey(record), record, leftoverLifetime)
	return closed, nil
}

func (r *Registry) closeKnownTabs(ctx context.Context, record *Record) (closed []string, err error) {
	kept := false
	for _, listed := range r.Browser.Known() {
		tie := record.Tabs[listed.ID]
		if holder, _ := r.holder(listed.ID); tie.Opened && !tie.Shown && holder == nil {
			if closeErr := r.Browser.CloseTab(ctx, listed.ID); !fault.Is(closeErr, fault.NotFound) {
				closed, err = append(closed, listed.ID), errors.Join(err, closeErr)
			}
		} else {
			kept = kept || listed.IsPage() && listed.ContextID == record.ContextID
			if _, tied := record.Tabs[listed.ID]; tied && listed.Tab != nil && r.Owner(listed.ID) == "" {
				_ = listed.Tab.Disown(ctx, holder == nil)
				r.Browser.GuideWorkers()
			}
		}
	}
	if record.Isolated && record.ContextID != "" && !kept && r.Browser.Status().Phase == browser.Connected {
		_ = r.Browser.CloseContext(ctx, record.ContextID) // It is gone already if Chrome has restarted.
	}
	return closed, err
}
