package toolgw

import (
	"context"
	"fmt"
	"strings"

	"github.com/VictoriaMetrics/metrics"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/events"
)

var latencyBounds = []float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60}

// measure counts a call that has ended. Names that are not in the catalog share a label, so that callers cannot add series.
func (c *Call) measure(outcome string) {
	name := "unknown"
	if c.Tool != nil {
		name = c.Tool.Name
	}
	set := c.Gateway.metrics
	set.GetOrCreateCounter(`cdp_node_calls_total{tool="` + name + `",outcome="` + outcome + `"}`).Inc()
	set.GetOrCreatePrometheusHistogramExt(`cdp_node_call_duration_seconds{tool="`+name+`"}`, latencyBounds).UpdateDuration(c.began)
}

func oneIf(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

// Metrics gives the node's metrics, in Prometheus's text format.
func (g *Gateway) Metrics(ctx context.Context) string {
	metrics.ExposeMetadata(true)
	_ = g.Log.Sync(ctx) // A failing store shows in store_failing.
	status := g.Status(ctx)
	now := metrics.NewSet()
	gauge := func(name string, value uint64) { now.NewGauge("cdp_node_"+name, nil).Set(float64(value)) }
	for _, kind := range events.Kinds() {
		now.NewCounter(fmt.Sprintf("cdp_node_events_total{kind=%q}", kind)).Set(status.Store.Stored[kind])
	}
	now.NewCounter("cdp_node_gaps_total").Set(status.Store.Gaps)
	now.NewCounter(`cdp_node_events_dropped_total{at="tab"}`).Set(status.Store.Outran)
	now.NewCounter(`cdp_node_events_dropped_total{at="store"}`).AddInt64(status.Store.Lost)
	waiting := 0
	for _, l := range status.Lanes {
		waiting += l.Waiting
	}
	gauge("lanes", uint64(len(status.Lanes)))
	gauge("calls_waiting", uint64(waiting))
	gauge("targets", uint64(status.Targets))
	gauge("browser_connected", oneIf(status.Browser.Phase == browser.Connected))
	gauge("store_bytes", status.Store.Bytes)
	gauge("store_events", status.Store.Events)
	gauge("store_failing", oneIf(status.Store.Error != ""))
	var text strings.Builder
	g.metrics.WritePrometheus(&text)
	now.WritePrometheus(&text)
	metrics.WriteProcessMetrics(&text)
	metrics.WriteFDMetrics(&text)
	return text.String()
}
