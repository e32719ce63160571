package lane

import (
	"context"
	"sync"
)

// tenantContext is the cookies that one farm client's lanes share on a node. It is a stored format.
type tenantContext struct {
	Instance  string `json:"instance"`
	ContextID string `json:"contextId"`
}

const tenantTable = "tenant"

// tenants keeps two first lanes of one client from each making a context.
type tenants struct{ sync.Mutex }

// ownContext reports whether the lane keeps clear of the profile's cookies and tabs.
func (r *Record) ownContext() bool { return r.Isolated || r.Tenant != "" }

// newContext gives the browser context for a lane that has none yet in this run of Chrome.
func (l *Lane) newContext(ctx context.Context) (string, error) {
	r, record := l.registry, l.Record()
	if record.Isolated {
		return r.Browser.NewContext(ctx)
	}
	r.tenants.Lock()
	defer r.tenants.Unlock()
	var shared tenantContext
	_, err := r.config.State.Get(ctx, tenantTable, record.Tenant, &shared)
	if err != nil || shared.ContextID != "" && shared.Instance == record.Instance {
		return shared.ContextID, err
	}
	if shared.ContextID, err = r.Browser.NewContext(ctx); err == nil {
		r.config.State.Put(tenantTable, record.Tenant, tenantContext{record.Instance, shared.ContextID}, 0)
		r.config.State.Flush(ctx)
	}
	return shared.ContextID, err
}
