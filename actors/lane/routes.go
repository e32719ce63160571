package lane

import (
	"context"
	"crypto/cipher"
	"log/slog"
	"slices"
	"strconv"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/route"
	"github.com/cdp-node/cdp-node/internal/seal"
)

const (
	// Rules have a table of their own, since they are large and a Record is written often.
	routeTable = "routes"
	keyFile    = "state.key"

	maxRoutes = 200
	// maxRouteBytes bounds a lane's rules as JSON, in which a body takes a third more than its size.
	maxRouteBytes = 5600 << 10
)

// AddRoute gives a prepared rule its id, and puts it in force. The caller must have the lane's turn.
func (l *Lane) AddRoute(ctx context.Context, rule *route.Rule) error {
	record := l.Record()
	rule.ID = "r" + strconv.Itoa(record.RoutesMade+1)
	return l.setRoutes(ctx, append(slices.Clip(record.Routes), rule), record.RoutesMade+1)
}

// RemoveRoutes ends the rules that which picks, and counts them. The caller must have the lane's turn.
func (l *Lane) RemoveRoutes(ctx context.Context, which func(*route.Rule) bool) (int, error) {
	record := l.Record()
	kept := slices.DeleteFunc(slices.Clone(record.Routes), which)
	return len(record.Routes) - len(kept), l.setRoutes(ctx, kept, record.RoutesMade)
}

func (l *Lane) setRoutes(ctx context.Context, rules route.Rules, made int) error {
	plain, _ := jsonx.Marshal(rules)
	if len(rules) > maxRoutes || len(plain) > maxRouteBytes {
		return fault.New(fault.TooLarge, "a lane may have %d rules, with 4 MiB of bodies in all", maxRoutes).Next("remove some with chrome_route")
	}
	key, err := l.registry.key()
	if err != nil {
		return err
	}
	sealed := key.Seal(nil, nil, plain, []byte(l.Name))
	return l.reconfigure(ctx, func(r *Record) {
		r.Routes, r.RoutesMade = rules, made
		l.registry.config.State.Put(routeTable, l.Name, sealed, 0)
	})
}

func (r *Registry) key() (cipher.AEAD, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return seal.Open(r.config.Settings.Get().InHome(keyFile))
}

// restoreRoutes completes a record that was read from the log.
func (r *Registry) restoreRoutes(ctx context.Context, record *Record) {
	if record.RoutesMade == 0 {
		return
	}
	var err error
	if record.Routes, err = r.readRoutes(ctx, record.Name); err != nil {
		slog.Warn("a lane's request rules could not be read, and are no longer in force", "lane", record.Name, "error", err)
	}
}

func (r *Registry) readRoutes(ctx context.Context, name string) (rules route.Rules, err error) {
	var sealed []byte
	if found, err := r.config.State.Get(ctx, routeTable, name, &sealed); !found || err != nil {
		return nil, err
	}
	key, err := r.key()
	if err != nil {
		return nil, err
	}
	plain, err := key.Open(nil, nil, sealed, []byte(name))
	if err != nil {
		return nil, err
	}
	if err := jsonx.Unmarshal(plain, &rules); err != nil {
		return nil, err
	}
	for _, rule := range rules {
		if err := rule.Prepare(); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func (l *Lane) forgetRoutes() {
	if l.Record().RoutesMade > 0 {
		l.registry.config.State.Delete(routeTable, l.Name)
	}
}
