package httpapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/export"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	keepAlive = 15 * time.Second
	// stallLimit is how long a reader may take nothing before it is cut off. It can resume.
	stallLimit = 5 * time.Minute
	flushBytes = 64 << 10
	maxFeeds   = 1000
)

// history serves what is in the event stream.
type history struct {
	client  *wire.Client
	conn    *nats.Conn
	hub     *events.Hub
	version string
}

// ServeEvents adds the routes that read the event stream. conn should carry no calls, which a long read would delay.
func (a *API) ServeEvents(conn *nats.Conn, version string) {
	h := &history{client: a.client, conn: conn, hub: events.NewHub(conn), version: version}
	a.Private.HandleFunc("GET /v1/events", h.events)
	a.Private.HandleFunc("GET /v1/export/{format}", h.export)
}

// open reads a request's filters, and waits until all that was recorded before it can be read.
// It also gives the losses that a feed cannot know of yet.
func (h *history) open(r *http.Request, noFollow bool) (events.Options, []events.Gap, error) {
	options, err := feedOptions(r, noFollow)
	if err != nil {
		return options, nil, err
	}
	unstored, err := h.client.Sync(r.Context(), options)
	return options, unstored, err
}

func feedOptions(r *http.Request, noFollow bool) (options events.Options, err error) {
	options.NoFollow = noFollow
	const hint = "the parameters are kind, lane, target, node, cursor and follow"
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return options, fault.New(fault.InvalidArgument, "the query cannot be read: %v", err).Next(hint)
	}
	for name, values := range query {
		switch value := values[0]; {
		case name == "kind":
			options.Kinds = events.ParseKinds(values...)
		case len(values) > 1:
			return options, fault.New(fault.InvalidArgument, "%.100q is given twice", name).Next("only kind may repeat")
		case name == "lane":
			options.Lane = value
		case name == "target", name == "targetId":
			options.TargetID = value
		case name == "node":
			options.Node = value
		case name == "follow" && (value == "true" || value == "1"), name == "cursor":
		case name == "follow" && (value == "false" || value == "0"), name == "no-follow" && (value == "" || value == "true" || value == "1"):
			options.NoFollow = true
		default:
			return options, fault.New(fault.InvalidArgument, "there is no filter %.100q", name+"="+value).Next(hint + ", which is true or false")
		}
	}
	// On a reconnect the URL still has the first cursor.
	options.After, err = events.ParseCursor(cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("cursor")))
	return options, err
}

func refuse(w http.ResponseWriter, err error) {
	statuses := map[fault.Code]int{
		fault.InvalidArgument: http.StatusBadRequest, fault.NotFound: http.StatusNotFound,
		fault.Conflict: http.StatusConflict, fault.Busy: http.StatusTooManyRequests,
	}
	Refuse(w, cmp.Or(statuses[fault.From(err).Code], http.StatusServiceUnavailable), err)
}

// patientWriter bounds each write, and notes that the answer has begun.
type patientWriter struct {
	http.ResponseWriter
	begun bool
}

func (w *patientWriter) Write(data []byte) (int, error) {
	control := http.NewResponseController(w.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(stallLimit))
	w.begun = true
	n, err := w.ResponseWriter.Write(data)
	return n, cmp.Or(err, control.Flush())
}

func (h *history) events(w http.ResponseWriter, r *http.Request) {
	options, unstored, err := h.open(r, false)
	if err == nil && h.hub.Feeds() >= maxFeeds {
		err = fault.New(fault.Busy, "the node has its limit of %d event streams", maxFeeds).Next("close one, or subscribe through NATS")
	}
	var notices []byte
	options.OnGap = func(gap events.Gap) {
		data, _ := jsonx.Marshal(gap)
		notices = appendNotice(notices, "gap", data)
	}
	for _, gap := range unstored {
		options.OnGap(gap)
	}
	var feed *events.Feed
	if err == nil {
		feed, err = h.hub.Follow(r.Context(), options)
	}
	if err != nil {
		refuse(w, err)
		return
	}
	defer feed.Close()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	out := &patientWriter{ResponseWriter: w}
	text := []byte("retry: 500\n")
	for err == nil || errors.Is(err, context.DeadlineExceeded) {
		// An id with no data shows that the stream is alive, and lets a reader that has had no event resume from here.
		text = append(feed.AppendCursor(append(text, "id: "...)), "\n\n"...)
		ctx, cancel := context.WithTimeout(r.Context(), keepAlive)
		for err = nil; err == nil; {
			if text, notices = append(text, notices...), nil; len(text) >= flushBytes || !feed.Buffered() {
				if _, err := out.Write(text); err != nil {
					cancel()
					return
				}
				text = text[:0]
			}
			var entry *events.Entry
			if entry, err = feed.Next(ctx); err == nil {
				text, notices = append(text, notices...), nil
				text = feed.AppendCursor(append(text, "id: "...))
				text = append(feed.AppendJSON(append(text, "\ndata: "...), entry), "\n\n"...)
			}
		}
		cancel()
	}
	if !errors.Is(err, io.EOF) {
		text = appendNotice(text, "failure", wire.Failure(err).Reply().JSON)
	}
	_, _ = out.Write(append(text, notices...))
}

// appendNotice writes about the stream itself. It has a name, so onmessage never takes it for an event.
func appendNotice(text []byte, name string, data []byte) []byte {
	return append(append(append(text, "event: "+name+"\ndata: "...), data...), "\n\n"...)
}

func (h *history) export(w http.ResponseWriter, r *http.Request) {
	options, unstored, err := h.open(r, true)
	out, format := &patientWriter{ResponseWriter: w}, r.PathValue("format")
	if err == nil {
		file := map[string]struct{ mimeType, extension string }{
			"har": {"application/json", "har"}, "jsonl": {"application/jsonl", "jsonl"}, "script": {"text/x-python; charset=utf-8", "py"},
		}[format]
		w.Header().Set("Content-Type", file.mimeType)
		w.Header().Set("Content-Disposition", `attachment; filename="cdp-node.`+file.extension+`"`)
		history := export.Export{Conn: h.conn, Version: h.version, Filter: options.Filter, After: options.After, Unstored: unstored}
		_, err = history.Write(r.Context(), format, out)
	}
	if err != nil && out.begun {
		panic(http.ErrAbortHandler) // A broken connection, so that half a file is not taken for a whole one.
	}
	if err != nil {
		w.Header().Del("Content-Disposition")
		refuse(w, err)
	}
}
