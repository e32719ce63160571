package lane

import (
	"context"
	"slices"
	"strconv"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/route"
)

const (
	maxRoutes = 200
	// maxRouteBytes bounds a lane's rules as JSON, in which a body takes a third more than its size.
	maxRouteBytes = 5600 << 10
)

// AddRoute gives a prepared rule its id, and puts it in force. The caller must have the lane's turn.
func (l *Lane) AddRoute(ctx context.Context, rule *route.Rule) error {
	if err := l.registry.journal.keyErr; err != nil {
		return fault.New(fault.Internal, "a rule cannot be stored without the key: %v", err).
			Next("mend or delete %s in the node's home, and restart the node", keyFile)
	}
	record := l.Record()
	rule.ID = "r" + strconv.Itoa(record.RoutesMade+1)
	rules := append(slices.Clip(record.Routes), rule)
	encoded, err := jsonx.Marshal(rules)
	if err != nil {
		return err
	}
	if len(rules) > maxRoutes || len(encoded) > maxRouteBytes {
		return fault.New(fault.TooLarge, "a lane may have %d rules, with 4 MiB of bodies in all", maxRoutes).Next("remove some with chrome_route")
	}
	return l.reconfigure(ctx, change{Type: events.TypeRuleAdded, Lane: events.Lane{Rules: []string{rule.ID}}, Private: private{Rule: rule}})
}

// RemoveRoutes ends the rules that which picks, and counts them. The caller must have the lane's turn.
func (l *Lane) RemoveRoutes(ctx context.Context, which func(*route.Rule) bool) (int, error) {
	var ids []string
	for _, rule := range l.Record().Routes {
		if which(rule) {
			ids = append(ids, rule.ID)
		}
	}
	if len(ids) == 0 {
		return 0, nil
	}
	return len(ids), l.reconfigure(ctx, change{Type: events.TypeRulesRemoved, Lane: events.Lane{Rules: ids}})
}
