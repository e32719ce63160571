package panel

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	// overviewPause is the least time between two overviews, so that a busy agent costs little.
	overviewPause = 50 * time.Millisecond
	// A timeline is read again no sooner than timelinePause, and spends at most one part in timelineShare reading.
	timelinePause = 200 * time.Millisecond
	timelineShare = 5
	// stallLimit is how long a page may read nothing before it counts as gone.
	stallLimit = 30 * time.Second
)

// stream is the one long response that a page has, since a browser allows a
// host only six. It is server-sent events: "state" has an overview, "picture" a
// frame of the tab named by live, "timeline" the newest steps of the lane of the
// tab named by timeline, "refusal" why there is no overview, and the rest is
// /v1/events for the tab named by events.
func (p *panel) stream(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	var parts sync.WaitGroup
	defer parts.Wait()
	defer cancel()
	w.Header().Set("Content-Type", "text/event-stream")
	out := &records{to: w, broken: cancel}
	query := r.URL.Query()
	watch := wire.WatchArgs{Panel: query.Get("panel"), View: rand.Text(), Live: query.Get("live")}

	timeline := wire.TimelineArgs{Place: wire.Place{Lane: query.Get("lane"), TargetID: query.Get("timeline")}}
	timeline.Limit, _ = strconv.Atoi(query.Get("steps"))

	// Each holds only the newest message.
	changes := make(chan []byte, 1)
	pictures := make(chan []byte, 1)
	laneEvents := make(chan []byte, 1)
	sources := map[string][]chan []byte{wire.CatalogChanged: {changes}, wire.LiveSubject("*", "*", watch.View): {pictures}}
	for _, kind := range []events.Kind{events.KindNode, events.KindLane, events.KindTarget, events.KindCall, events.KindPage} {
		sources[events.Subject("*", "*", kind)] = []chan []byte{changes, laneEvents}
	}
	if events.IsToken(timeline.TargetID) {
		sources[events.Subject("*", timeline.TargetID, "*")] = []chan []byte{laneEvents}
	}
	for subject, listeners := range sources {
		subscription, err := p.feeds.Subscribe(subject, func(message *nats.Msg) {
			for _, newest := range listeners {
				replace(newest, message.Data)
			}
		})
		if err != nil {
			return
		}
		defer func() { _ = subscription.Unsubscribe() }()
	}
	if p.feeds.FlushTimeout(stallLimit) != nil {
		return
	}
	parts.Go(func() {
		for {
			select {
			case picture := <-pictures:
				out.send("picture", picture)
			case <-ctx.Done():
				return
			}
		}
	})
	if tab := query.Get("events"); tab != "" {
		parts.Go(func() {
			defer cancel()
			p.borrow(&borrowed{records: out}, r.WithContext(ctx), "/v1/events",
				url.Values{"target": {tab}, "kind": {"console,network"}, "cursor": {cmp.Or(query.Get("cursor"), "0")}})
		})
	}
	if timeline.TargetID != "" {
		parts.Go(func() { p.reportTimeline(ctx, out, timeline, laneEvents) })
	}
	p.report(ctx, out, watch, changes)
}

// replace leaves only the newest message waiting, so a slow page skips pictures and never lags.
func replace(newest chan []byte, data []byte) {
	for {
		select {
		case newest <- data:
			return
		default:
		}
		select {
		case <-newest:
		default:
		}
	}
}

// report sends the overview whenever an event has changed it. The beat renews the
// page's leases, and catches what has no event, such as a script's change of title.
func (p *panel) report(ctx context.Context, out *records, watch wire.WatchArgs, changes <-chan []byte) {
	// A watch is always seen through, or its live view could start after the unwatch.
	whole := context.WithoutCancel(ctx)
	defer p.client.Control(whole, wire.ControlUnwatch, watch)
	var last []byte
	for ctx.Err() == nil {
		switch result := p.client.Control(whole, wire.ControlWatch, watch); {
		case result.Code != "":
			out.send("refusal", result.JSON)
			return
		case bytes.Equal(result.JSON, last):
			out.send("beat", nil)
		default:
			last = result.JSON
			out.send("state", last)
		}
		rested := time.After(overviewPause)
		select {
		case <-changes:
			<-rested
		case <-time.After(wire.WatchEvery):
		case <-ctx.Done():
		}
	}
}

// reportTimeline sends the timeline whenever an event has changed it.
func (p *panel) reportTimeline(ctx context.Context, out *records, args wire.TimelineArgs, laneEvents <-chan []byte) {
	var last []byte
	for {
		began := time.Now()
		result := p.client.Control(ctx, wire.ControlTimeline, args)
		if ctx.Err() == nil && !bytes.Equal(result.JSON, last) {
			last = result.JSON
			out.send("timeline", last)
		}
		select {
		case <-time.After(max(timelinePause, (timelineShare-1)*time.Since(began))):
		case <-ctx.Done():
		}
		select {
		case <-laneEvents:
		case <-ctx.Done():
			return
		}
	}
}

// records lets several goroutines write whole records to one response.
type records struct {
	mu     sync.Mutex
	to     http.ResponseWriter
	broken func()
}

func (r *records) write(data []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	control := http.NewResponseController(r.to)
	_ = control.SetWriteDeadline(time.Now().Add(stallLimit))
	_, err := r.to.Write(data)
	if err == nil {
		err = control.Flush()
	}
	if err != nil {
		r.broken()
	}
	_ = control.SetWriteDeadline(time.Time{}) // The connection may serve another request.
	return err
}

func (r *records) send(name string, data []byte) {
	_ = r.write(slices.Concat([]byte("event: "+name+"\ndata: "), data, []byte("\n\n")))
}

// borrowed is the response that /v1/events writes to. Each of its writes is whole records, or else a refusal.
type borrowed struct {
	*records
	refused bool
}

func (*borrowed) Header() http.Header      { return http.Header{} }
func (*borrowed) Flush()                   {}
func (b *borrowed) WriteHeader(status int) { b.refused = status != http.StatusOK }

func (b *borrowed) Write(data []byte) (int, error) {
	if b.refused {
		b.send("failure", data)
		return len(data), nil
	}
	return len(data), b.write(data)
}
