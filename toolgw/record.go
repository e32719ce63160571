package toolgw

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// SyncLog waits until a reader would get what has been recorded.
func (g *Gateway) SyncLog(ctx context.Context, args wire.SyncArgs) (*wire.Synced, error) {
	if err := g.Log.SyncFor(ctx, events.Filter{Lane: args.OfLane, TargetID: args.OfTab}); err != nil {
		return nil, err
	}
	return &wire.Synced{Unstored: g.Log.Unstored()}, nil
}

// AuditRecord looks for what is missing from the node's stores. It reads events for up to about limit.
// A loss cannot be mended, so it is a warning, and does not make the node unhealthy.
func (g *Gateway) AuditRecord(ctx context.Context, limit time.Duration) *wire.Audit {
	report := &wire.Audit{}
	var lines []string
	warn := func(format string, args ...any) {
		lines = append(lines, "[warn] record: "+fmt.Sprintf(format, args...))
	}
	if tables := g.State.Damaged(); len(tables) > 0 {
		warn("damaged records were passed over in the saved state: %s", strings.Join(tables, ", "))
	}
	audit, err := g.Log.Audit(ctx, limit)
	if err != nil {
		warn("it could not be checked: %v", err)
		report.Doctor = strings.Join(lines, "\n")
		return report
	}
	report.Gaps = audit.Gaps.Totals()
	for _, gap := range report.Gaps {
		if gap.Cause == events.CauseRetention {
			lines = append(lines, fmt.Sprintf("[ok  ] record: retention has removed %d events of %s", gap.Missed, gap.Node))
		} else {
			warn("%s", gap)
		}
	}
	if audit.Gaps.Has(events.CauseDamage) {
		lines = append(lines, "       fix: check the disk; the other events can still be read and exported")
	}
	if audit.Partial {
		lines = append(lines, fmt.Sprintf("[ok  ] record: only its oldest events were read, for %v; an export checks all that it reads", limit))
	} else if len(lines) == 0 {
		lines = append(lines, "[ok  ] record: whole")
	}
	report.Doctor = strings.Join(lines, "\n")
	return report
}
