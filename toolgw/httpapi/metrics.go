package httpapi

import (
	"io"
	"net/http"

	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func (a *API) metrics(w http.ResponseWriter, r *http.Request) {
	var metrics wire.Metrics
	if err := a.client.Control(r.Context(), wire.ControlMetrics, nil).Decode(&metrics); err != nil {
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, metrics.Text)
}
