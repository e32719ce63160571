package lane

import (
	"context"

	"github.com/cdp-node/cdp-node/events"
)

const tenantTable = "tenant"

// tenantContext is the cookies that one farm client's lanes share on a node. It is a stored format.
type tenantContext struct {
	Instance  string `json:"instance"`
	ContextID string `json:"contextId"`
}

// ensureContext gives a browser context to a lane that needs one, and has none yet in this run of Chrome.
func (l *Lane) ensureContext(ctx context.Context) error {
	r, record := l.registry, l.Record()
	if !record.ownContext() || record.ContextID != "" {
		return nil
	}
	var contextID string
	var err error
	if record.Isolated {
		contextID, err = r.Browser.NewContext(ctx)
	} else {
		contextID, err = r.contextOfTenant(ctx, record.Tenant, record.Instance)
	}
	if err != nil {
		return err
	}
	err = l.ask(ctx, func(s *state) { s.commit(change{Type: events.TypeContext, Lane: events.Lane{ContextID: contextID}}) })
	if err != nil && record.Isolated {
		_ = r.Browser.CloseContext(ctx, contextID) // The lane closed meanwhile, which is what its caller must hear.
	}
	return err
}

// contextOfTenant finds or makes a farm client's context. Two first lanes of one client get the same.
func (r *Registry) contextOfTenant(ctx context.Context, tenant, instance string) (string, error) {
	contextID, err, _ := r.tenantContexts.Do(instance+" "+tenant, func() (any, error) {
		var stored tenantContext
		if _, err := r.config.State.Get(ctx, tenantTable, tenant, &stored); err != nil {
			return "", err
		}
		if stored.ContextID != "" && stored.Instance == instance {
			return stored.ContextID, nil
		}
		made, err := r.Browser.NewContext(ctx)
		if err != nil {
			return "", err
		}
		r.journal.state.Put(tenantTable, tenant, tenantContext{Instance: instance, ContextID: made}, 0)
		r.journal.flush(ctx)
		return made, nil
	})
	return contextID.(string), err
}
