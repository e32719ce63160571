package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// AwaitIdle waits until every request has its answer, and none has started or ended for quiet.
func (n Network) AwaitIdle(ctx context.Context, quiet time.Duration) error {
	t := n.tab
	quietSince := time.Now()
	for {
		var changed time.Time
		err := t.until(ctx, 0, func(s *state) bool {
			changed = s.traffic.Changed()
			return !s.traffic.Any(isUnanswered)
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

func isUnanswered(r *traffic.Request) bool { return !r.Answered() }

// WhyBusy says what keeps the network from being idle: the oldest requests with no answer, or else the latest one.
func (n Network) WhyBusy(ctx context.Context) (reason string, err error) {
	const named = 3
	describe := func(r *traffic.Request) string { return r.Method + " " + events.Cut(r.URL, 200) }
	err = n.tab.ask(ctx, func(s *state) {
		waiting := slices.DeleteFunc(slices.Collect(s.traffic.Open()), (*traffic.Request).Answered)
		slices.SortFunc(waiting, func(a, b *traffic.Request) int { return a.StartedAt.Compare(b.StartedAt) })
		var names []string
		for _, r := range waiting[:min(len(waiting), named)] {
			names = append(names, describe(r))
		}
		if len(waiting) > named {
			names = append(names, fmt.Sprintf("and %d more", len(waiting)-named))
		}
		if len(names) > 0 {
			reason = "no answer has come to " + strings.Join(names, ", ")
		} else if latest := s.traffic.Latest(); latest != nil {
			reason = "the latest request was " + describe(latest)
		}
	})
	return reason, err
}

// AwaitLoads waits for the requests that have started since a time and that a page draws from. It reports whether there were any.
func (n Network) AwaitLoads(ctx context.Context, since time.Time) (waited bool, err error) {
	isLoading := func(r *traffic.Request) bool {
		if r.Seen.Before(since) {
			return false
		}
		switch r.ResourceType {
		case "Image", "Font", "Stylesheet", "Document":
			return true
		case "Fetch", "XHR", "Script":
			return !r.Answered()
		}
		return false
	}
	err = n.tab.until(ctx, 0, func(s *state) bool {
		loading := s.traffic.Any(isLoading)
		waited = waited || loading
		return !loading
	})
	return waited, err
}

// releaseIfShared ends the request for a worker's script, if the worker is a shared one. Chrome announces
// that request to the page, under the worker's target id, and tells the page nothing more of it.
func (s *state) releaseIfShared(from *session, r *traffic.Request) {
	if !from.HasDocuments() || r.LoaderID != "" || r.ResourceType != "Script" {
		return
	}
	from.SendThen("Target.getTargetInfo", cdpconn.Args{"targetId": r.RequestID}, func(result jsonx.Raw, _ error) {
		if gjson.GetBytes(result, "targetInfo.type").Str != "worker" { // One whose script failed is gone already.
			s.tab.actor.Tell(func(s *state) { s.traffic.HandOver(r) })
		}
	})
}
