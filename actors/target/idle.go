package target

import (
	"context"
	"errors"
	"time"
)

// AwaitIdle waits until every request has its answer, and none has started or ended for quiet.
func (n Network) AwaitIdle(ctx context.Context, quiet time.Duration) error {
	t := n.tab
	quietSince := time.Now()
	for {
		var changed time.Time
		err := t.until(ctx, 0, func(s *state) bool {
			changed = s.traffic.Changed()
			return s.allAnswered()
		})
		if err != nil {
			return err
		}
		if changed.After(quietSince) {
			quietSince = changed
		}
		disturbed := t.within(ctx, time.Until(quietSince.Add(quiet)), func(s *state) bool { return !s.traffic.Changed().Equal(changed) })
		if !disturbed {
			return errors.Join(ctx.Err(), t.Status().Blocker(0))
		}
	}
}

func (s *state) allAnswered() bool {
	for r := range s.traffic.Open() {
		if !r.Answered() {
			return false
		}
	}
	return true
}
