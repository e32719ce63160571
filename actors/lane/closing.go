package lane

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// The reasons of a closed event.
const (
	reasonClosed = "closed"
	reasonIdle   = "idle"
)

const (
	// An isolated lane that went idle opens isolated again for this long. Its
	// caller may not know that it closed, and must not get the profile's logins.
	expiredLifetime  = 30 * 24 * time.Hour
	expiredTable     = "expired"
	leftoverLifetime = 7 * 24 * time.Hour
	leftoverTable    = "leftover"
)

// ErrNoLane is the failure for a lane that is not open, by the name that its caller knows.
func ErrNoLane(name string) error {
	return fault.New(fault.NotFound, "there is no lane %q", name).Next("browser_lane list names them")
}

// Close ends a lane and its calls, and closes the tabs that it opened, except
// those that a person was shown or that another lane uses. It returns the closed ones.
func (l *Lane) Close(ctx context.Context) ([]string, error) {
	r := l.registry
	err := l.ask(ctx, func(s *state) { s.close(reasonClosed) })
	if fault.Is(err, fault.Canceled) {
		return nil, ErrNoLane(l.CallerName())
	} else if err != nil {
		return nil, err
	}
	defer r.journal.await(ctx)
	return r.closeTabs(ctx, l.Record())
}

// closeIdle closes the lanes that have had no call for the lane-idle setting, and those of which there are too many.
func (r *Registry) closeIdle(ctx context.Context) {
	limit := time.Duration(r.config.Settings.Get().LaneIdle)
	for _, l := range r.All() {
		r.closeIfIdle(ctx, l, limit)
	}
	for _, l := range r.surplus() {
		r.closeIfIdle(ctx, l, r.config.EvictAfter)
	}
}

func (r *Registry) closeIfIdle(ctx context.Context, l *Lane, limit time.Duration) {
	// Once time is up, a lane could close but its tabs could not.
	if l.idle() <= limit || ctx.Err() != nil {
		return
	}
	closed := false
	err := l.ask(ctx, func(s *state) {
		closed = l.idle() > limit // A call may have come meanwhile.
		if closed {
			s.close(reasonIdle)
		}
	})
	if err != nil || !closed {
		return
	}
	if _, err := r.closeTabs(ctx, l.Record()); err != nil {
		slog.Warn("a tab of an idle lane did not close", "lane", l.Name, "error", err)
	}
}

// close fails the lane's calls and ends its actor. The last record stays, to tell which tabs it had.
func (s *state) close(reason string) {
	l, r := s.lane, s.lane.registry
	s.closed = true
	for _, turn := range s.turns {
		turn.abortGuests(l.errClosed())
		turn.abort(l.errClosed())
	}
	closed := change{Type: events.TypeClosed, Lane: events.Lane{Reason: reason}}
	r.journal.stamp(&closed, l.Record())
	r.forget(l.Record(), reason)
	r.journal.append(closed)
	r.Browser.ForgetLane(l.Name)
	// The name is freed last, so that all of a new lane under it is stored after all of this one.
	r.mu.Lock()
	delete(r.lanes, l.Name)
	maps.DeleteFunc(r.claims, func(_ string, claimant *Lane) bool { return claimant == l })
	r.mu.Unlock()
	l.actor.Stop()
}

// forget deletes what is stored of a closed lane, but for the fact that an idle one was isolated.
func (r *Registry) forget(record *Record, reason string) {
	staysIsolated := reason == reasonIdle && record.Isolated
	r.mu.Lock()
	_, wasExpired := r.expired[record.Name]
	delete(r.expired, record.Name)
	if staysIsolated {
		r.expired[record.Name] = time.Now()
	}
	r.mu.Unlock()
	if staysIsolated {
		r.journal.state.Put(expiredTable, record.Name, record.Name, expiredLifetime)
	} else if wasExpired {
		r.journal.state.Delete(expiredTable, record.Name)
	}
	r.journal.forget(record)
}

func leftoverKey(record *Record) string {
	return record.Name + " " + record.Used.UTC().Format(time.RFC3339Nano)
}

func (r *Registry) connected() bool { return r.Browser.Status().Phase == browser.Connected }

func (r *Registry) closeLeftovers(ctx context.Context) {
	if !r.connected() {
		return
	}
	r.mu.Lock()
	records := r.leftovers
	r.leftovers = nil
	r.mu.Unlock()
	for _, record := range records {
		r.journal.state.Delete(leftoverTable, leftoverKey(record))
		if _, err := r.closeTabs(ctx, record); err != nil {
			slog.Warn("a tab of a closed lane did not close", "lane", record.Name, "error", err)
		}
	}
}

// closeTabs leaves for later those in an attached Chrome that is out of reach.
func (r *Registry) closeTabs(ctx context.Context, record *Record) ([]string, error) {
	wasConnected := r.connected()
	closed, err := r.closeKnownTabs(ctx, record)
	reached := wasConnected && r.connected() && !fault.Is(err, fault.NotConnected, fault.Timeout)
	if reached || len(record.Tabs) == 0 || r.config.Settings.Get().Launches() {
		return closed, err
	}
	r.journal.state.Put(leftoverTable, leftoverKey(record), record, leftoverLifetime)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.leftovers = append(r.leftovers, record)
	return closed, nil
}

func (r *Registry) closeKnownTabs(ctx context.Context, record *Record) ([]string, error) {
	var closed []string
	var failures error
	contextInUse := false
	for _, listed := range r.Browser.Known() {
		tab, has := record.Tabs[listed.ID]
		if tab.disposable() && !r.inAnyLane(listed.ID) {
			if err := r.Browser.CloseTab(ctx, listed.ID); !fault.Is(err, fault.NotFound) {
				closed = append(closed, listed.ID)
				failures = errors.Join(failures, err)
			}
			continue
		}
		if listed.IsPage() && listed.ContextID == record.ContextID {
			contextInUse = true
		}
		if has {
			failures = errors.Join(failures, r.disown(ctx, listed))
		}
	}
	if record.Isolated && record.ContextID != "" && !contextInUse && r.connected() {
		_ = r.Browser.CloseContext(ctx, record.ContextID) // It is gone already if Chrome has restarted.
	}
	return closed, failures
}

// inAnyLane reports whether an open lane owns or has borrowed a tab.
func (r *Registry) inAnyLane(targetID string) bool {
	holder, _ := r.holder(targetID)
	return holder != nil
}

// disown ends a lane's rules and emulation in a tab that stays open, unless another lane owns it.
// Its breakpoints stay while a lane has it borrowed.
func (r *Registry) disown(ctx context.Context, listed browser.Listed) error {
	if listed.Tab == nil || r.Owner(listed.ID) != "" {
		return nil
	}
	err := listed.Tab.Disown(ctx, !r.inAnyLane(listed.ID))
	if fault.Is(err, fault.TabClosed) {
		return nil
	}
	r.Browser.RefreshWorkers()
	return err
}
