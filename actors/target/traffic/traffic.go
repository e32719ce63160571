// Package traffic is the part of a tab's state that follows its requests and sockets, from Chrome's Network events.
//
// A Table belongs to the tab's loop. It covers all the tab's sessions, since a frame's request starts in its parent's.
package traffic

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	// maxOpen bounds the requests that are followed. A body that the page never reads never ends.
	maxOpen = 5000
	// maxWire bounds the responses that are kept as they came over the wire.
	maxWire = 64
	// wireLimit is how long after a CORS failure the response that caused it may still be reported.
	wireLimit = 250 * time.Millisecond
)

// Config is what a Table needs of its tab.
type Config struct {
	// Opened is told of a new request, before it is first published.
	Opened func(*Request)
	// Publish is told of each change of a request.
	Publish func(r *Request, eventType string)
	// After runs a function on the loop, after a delay.
	After func(time.Duration, func())
	// ShowURL makes a URL fit to store or show.
	ShowURL func(string) string
}

// Table is a tab's requests that have not ended.
type Table struct {
	config  Config
	open    map[string]*Request
	early   map[string]Mark // Of requests that were intercepted before they were announced.
	wire    []jsonx.Raw     // The latest responses. They come in no order with a request's other events.
	hidden  []*Request      // Failed by CORS, and waiting for their response there.
	frames  []SocketFrame
	changed time.Time
	latest  *Request
}

// New makes an empty table.
func New(config Config) *Table {
	return &Table{config: config, open: map[string]*Request{}, early: map[string]Mark{}}
}

// Sender is the session that reported an event.
type Sender struct {
	SessionID string
	Source    string // As in events.Request.
}

// Open yields the requests that have not ended, in no order.
func (t *Table) Open() iter.Seq[*Request] { return maps.Values(t.open) }

// Any reports whether one of them passes a test.
func (t *Table) Any(test func(*Request) bool) bool {
	for _, r := range t.open {
		if test(r) {
			return true
		}
	}
	return false
}

// InFlight counts them.
func (t *Table) InFlight() int { return len(t.open) }

// Changed is when a request last started, was answered or ended.
func (t *Table) Changed() time.Time { return t.changed }

// Latest is the request that changed then, or nil.
func (t *Table) Latest() *Request { return t.latest }

func (t *Table) publish(r *Request, eventType string) {
	t.changed = time.Now()
	t.latest = r
	t.config.Publish(r, eventType)
}

// WillBeSent takes Network.requestWillBeSent, which starts a request or follows a redirect.
func (t *Table) WillBeSent(from Sender, event *Event) *Request {
	r := t.open[event.RequestID]
	switch {
	case r == nil:
		r = t.start(from, event)
	case event.Redirect != nil:
		r.Redirects = append(slices.Clip(r.Redirects), events.Hop{Method: r.Method, URL: r.URL, Status: event.Redirect.Status})
	}
	r.URL = t.config.ShowURL(event.Request.URL)
	r.Method = event.Request.Method
	r.HasPostData = event.Request.HasPostData
	if mark, intercepted := t.early[r.RequestID]; intercepted {
		delete(t.early, r.RequestID)
		r.mark(mark)
	}
	r.RequestHeaders = r.maskHeaders(event.Request.Headers)
	t.publish(r, events.TypeRequest)
	return r
}

func (t *Table) start(from Sender, event *Event) *Request {
	if len(t.open) >= maxOpen {
		t.End("", func(r *Request) bool { return r.Answered() && r.ResourceType != "WebSocket" })
	}
	r := &Request{SessionID: from.SessionID, FrameID: event.FrameID, LoaderID: event.LoaderID, Seen: time.Now(), start: event.Timestamp}
	r.Request = events.Request{
		RequestID:    event.RequestID,
		ResourceType: event.Type,
		Source:       from.Source,
		Pending:      true,
		StartedAt:    time.Now().UTC(),
	}
	if event.WallTime > 0 {
		r.StartedAt = time.UnixMicro(int64(event.WallTime * 1e6)).UTC()
	}
	t.open[r.RequestID] = r
	t.config.Opened(r)
	return r
}

// Mark notes that rules acted on a request, which Chrome may not have announced yet.
func (t *Table) Mark(requestID string, mark Mark) {
	if r := t.open[requestID]; r != nil {
		r.mark(mark)
		return
	}
	if len(t.early) >= maxOpen { // Some requests are never announced.
		clear(t.early)
	}
	t.early[requestID] = mark
}

// ServedFromCache takes Network.requestServedFromCache.
func (t *Table) ServedFromCache(event *Event) {
	if r := t.open[event.RequestID]; r != nil {
		r.FromCache = true
	}
}

// ResponseReceived takes the headers of a response, or of a socket's handshake.
func (t *Table) ResponseReceived(from Sender, event *Event) {
	r := t.open[event.RequestID]
	if r == nil {
		return
	}
	r.SessionID = from.SessionID
	r.ResourceType = cmp.Or(event.Type, r.ResourceType)
	r.takeResponse(&event.Response)
	r.measure(event.Timestamp)
	t.publish(r, events.TypeResponse)
}

// WireResponse takes Network.responseReceivedExtraInfo, which is decoded only if it is needed.
func (t *Table) WireResponse(params jsonx.Raw) {
	kept := t.wire[max(0, len(t.wire)-maxWire+1):]
	t.wire = append(kept, params)
	for _, r := range slices.Clone(t.hidden) {
		if t.revealResponse(r) {
			t.close(r)
		}
	}
}

// Ended takes the event with which a request finishes or fails, or a socket closes. It gives the request, if it was known.
func (t *Table) Ended(event *Event) *Request {
	r := t.open[event.RequestID]
	if r == nil {
		return nil
	}
	r.Size = int64(event.Size)
	r.measure(event.Timestamp)
	switch reason := cmp.Or(event.CORS.Error, event.BlockedReason); {
	case event.Canceled && r.Status != 0: // No failure: the page wanted no body, or there was none.
	case event.Canceled:
		r.ErrorText = "canceled: " + event.ErrorText
	case reason != "":
		r.ErrorText = cmp.Or(event.ErrorText, "blocked") + " (" + reason + ")"
	case event.ErrorText != "":
		r.ErrorText = event.ErrorText
	}
	if r.Status == 0 && hidesResponse(event.CORS.Error) && !t.revealResponse(r) {
		t.awaitHidden(r)
	} else {
		t.close(r)
	}
	return r
}

// hidesResponse tells the CORS errors that judge a response from those for which no request was sent.
func hidesResponse(corsError string) bool {
	unsent := strings.Contains(corsError, "Preflight") || corsError == "DisallowedByMode" || corsError == "CorsDisabledScheme"
	return corsError != "" && !unsent
}

// awaitHidden keeps a failed request open for a moment, since Chrome may report its response only after the failure.
func (t *Table) awaitHidden(r *Request) {
	t.hidden = append(t.hidden, r)
	t.config.After(wireLimit, func() {
		if r.Pending {
			t.close(r)
		}
	})
}

// revealResponse records the answer that CORS kept from the page. Its status is often the real fault.
func (t *Table) revealResponse(r *Request) (found bool) {
	for _, params := range slices.Backward(t.wire) {
		var got struct {
			Status  int               `json:"statusCode"`
			Headers map[string]string `json:"headers"`
		}
		if gjson.GetBytes(params, "requestId").Str == r.RequestID && jsonx.Unmarshal(params, &got) == nil {
			r.Status = got.Status
			r.ResponseHeaders = r.maskHeaders(got.Headers)
			t.publish(r, events.TypeResponse)
			return true
		}
	}
	return false
}

func (t *Table) close(r *Request) {
	delete(t.open, r.RequestID)
	t.hidden = slices.DeleteFunc(t.hidden, func(other *Request) bool { return other == r })
	r.Pending = false
	if r.ErrorText != "" {
		t.publish(r, events.TypeFailed)
	} else {
		t.publish(r, events.TypeFinished)
	}
}

// HandOver ends a request that goes on in another target, with no failure.
func (t *Table) HandOver(r *Request) {
	if t.open[r.RequestID] == r {
		t.close(r)
	}
}

// End ends the requests of which Chrome will say no more. Those without an answer fail for the reason.
func (t *Table) End(reason string, which func(*Request) bool) {
	var ended []*Request
	for _, r := range t.open {
		if which(r) {
			ended = append(ended, r)
		}
	}
	slices.SortFunc(ended, func(a, b *Request) int { return a.StartedAt.Compare(b.StartedAt) })
	for _, r := range ended {
		if r.Status == 0 && !slices.Contains(t.hidden, r) {
			r.ErrorText = "canceled: " + reason
		}
		t.close(r)
	}
}
