package httpapi

import (
	"bytes"
	"net/http"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// followCatalog sends the catalog as one line of JSON, now and whenever it changes.
// A client that holds the stream keeps a background node from going idle, and sees it end.
func (a *API) followCatalog(w http.ResponseWriter, r *http.Request) {
	changed := make(chan struct{}, 1)
	subscription, err := a.client.Conn.Subscribe(wire.CatalogChanged, func(*nats.Msg) {
		select {
		case changed <- struct{}{}:
		default: // The read that is due covers this change too.
		}
	})
	if err != nil {
		Refuse(w, http.StatusServiceUnavailable, err)
		return
	}
	defer func() { _ = subscription.Unsubscribe() }()
	w.Header().Set("Content-Type", "application/x-ndjson")
	for sent := []byte(nil); ; {
		catalog := a.client.Control(r.Context(), wire.ControlCatalog, wire.CatalogArgs{})
		if catalog.Code != "" {
			return
		}
		if !bytes.Equal(catalog.JSON, sent) {
			sent = catalog.JSON
			_, _ = w.Write(append(sent, '\n'))
			_ = http.NewResponseController(w).Flush()
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
