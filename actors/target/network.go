package target

import (
	"cmp"
	"encoding/base64"
	"maps"
	"math"
	"net/http"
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
	// The bounds of a tab's in-memory tail of WebSocket payloads.
	maxSocketFrames = 500
	maxSocketText   = 4 << 10
	// maxWire bounds the responses that are kept as they came over the wire.
	maxWire = 64
)

type networkState struct {
	open     map[string]*request // One table for all sessions: a frame's request starts in its parent's.
	document *request            // The main frame's latest.
	early    map[string]mark     // Of requests that were held before they were announced.
	changed  time.Time
	frames   []SocketFrame
	wire     []jsonx.Raw // The latest responses. They come in no order with a request's other events.
}

type request struct {
	events.Request
	session           *session
	frameID, loaderID string
	callID            string
	private           []string // The headers that a rule gave.
	start             float64  // On Chrome's monotonic clock, in seconds.
}

func (r *request) isNavigation() bool { return r.RequestID == r.loaderID }

// answered reports whether the request has its headers or has ended.
func (r *request) answered() bool { return !r.Pending || r.Status != 0 }

type response struct {
	Status        int               `json:"status"`
	StatusText    string            `json:"statusText"`
	Headers       map[string]string `json:"headers"`
	MimeType      string            `json:"mimeType"`
	Protocol      string            `json:"protocol"`
	DiskCache     bool              `json:"fromDiskCache"`
	PrefetchCache bool              `json:"fromPrefetchCache"`
	Timing        *struct {
		DNSStart, DNSEnd, ConnectStart, ConnectEnd, SSLStart, SSLEnd, SendStart, SendEnd, ReceiveHeadersEnd float64
	} `json:"timing"`
}

// networkEvent has the fields of the Network events that are about one request.
type networkEvent struct {
	RequestID string  `json:"requestId"`
	LoaderID  string  `json:"loaderId"`
	FrameID   string  `json:"frameId"`
	Type      string  `json:"type"`
	URL       string  `json:"url"`
	Timestamp float64 `json:"timestamp"`
	WallTime  float64 `json:"wallTime"`
	Request   struct {
		URL         string            `json:"url"`
		Method      string            `json:"method"`
		Headers     map[string]string `json:"headers"`
		HasPostData bool              `json:"hasPostData"`
	} `json:"request"`
	NetworkID     string    `json:"networkId"` // Only in Fetch events, as is ResourceType.
	ResourceType  string    `json:"resourceType"`
	Redirect      *response `json:"redirectResponse"`
	Response      response  `json:"response"`
	Size          float64   `json:"encodedDataLength"`
	ErrorText     string    `json:"errorText"`
	ErrorMessage  string    `json:"errorMessage"`
	Canceled      bool      `json:"canceled"`
	BlockedReason string    `json:"blockedReason"`
	CORS          struct {
		Error string `json:"corsError"`
	} `json:"corsErrorStatus"`
}

func (s *state) requestWillBeSent(from *session, event *networkEvent) {
	r := s.network.open[event.RequestID]
	if r == nil {
		r = s.openRequest(from, event)
	} else if event.Redirect != nil {
		r.Redirects = append(slices.Clip(r.Redirects), events.Hop{Method: r.Method, URL: r.URL, Status: event.Redirect.Status})
	}
	r.URL, r.Method, r.HasPostData = cleanURL(event.Request.URL), event.Request.Method, event.Request.HasPostData
	if m, held := s.network.early[r.RequestID]; held {
		delete(s.network.early, r.RequestID)
		r.mark(m)
	}
	if r.RequestHeaders = r.mask(event.Request.Headers); r == s.network.document {
		s.permitLocation(event.Request.URL)
		if visited := s.tab.env.Visited; visited != nil {
			visited(s.setup.Lane, Origin(event.Request.URL))
		}
	}
	s.publishRequest(r, events.TypeRequest)
}

func (s *state) openRequest(from *session, event *networkEvent) *request {
	if len(s.network.open) >= maxOpen {
		s.endRequests("", func(r *request) bool { return r.answered() && r.ResourceType != "WebSocket" })
	}
	r := &request{session: from, frameID: event.FrameID, loaderID: event.LoaderID, callID: s.callID, start: event.Timestamp}
	r.Request = events.Request{RequestID: event.RequestID, ResourceType: event.Type, Source: from.source(), Pending: true, StartedAt: time.Now().UTC()}
	if event.WallTime > 0 {
		r.StartedAt = time.UnixMicro(int64(event.WallTime * 1e6)).UTC()
	}
	s.network.open[r.RequestID] = r
	if r.isNavigation() && r.frameID == s.tab.ID {
		s.network.document = r
	}
	if s.action != nil {
		s.action.requests[r.RequestID] = r
	}
	return r
}

func (s *state) publishRequest(r *request, eventType string) {
	s.network.changed = time.Now()
	whole := r.Request
	whole.InFlight = len(s.network.open)
	s.append(events.Event{Kind: events.KindNetwork, Type: eventType, CallID: r.callID, Data: &whole})
}

func (s *state) servedFromCache(_ *session, event *networkEvent) {
	if r := s.network.open[event.RequestID]; r != nil {
		r.FromCache = true
	}
}

func (s *state) responseReceived(from *session, event *networkEvent) {
	r := s.network.open[event.RequestID]
	if r == nil {
		return
	}
	got := &event.Response
	r.session, r.ResourceType = from, cmp.Or(event.Type, r.ResourceType)
	r.Status, r.StatusText, r.MimeType, r.Protocol = got.Status, got.StatusText, got.MimeType, got.Protocol
	r.FromCache = r.FromCache || got.DiskCache || got.PrefetchCache
	r.ResponseHeaders = r.mask(got.Headers)
	r.clock(event.Timestamp)
	if t := got.Timing; t != nil {
		r.Timing = &events.Timing{
			DNS: span(t.DNSStart, t.DNSEnd), Connect: span(t.ConnectStart, t.ConnectEnd), TLS: span(t.SSLStart, t.SSLEnd),
			Send: span(t.SendStart, t.SendEnd), Wait: span(t.SendEnd, t.ReceiveHeadersEnd),
		}
		r.Timing.Blocked = span(r.Timing.DNS+r.Timing.Connect, t.SendStart)
	}
	s.publishRequest(r, events.TypeResponse)
}

// span is the milliseconds between two offsets, of which -1 means "did not happen".
func span(from, to float64) float64 {
	if from < 0 || to < from {
		return 0
	}
	return math.Round((to-from)*1000) / 1000
}

func (r *request) clock(now float64) {
	if r.start > 0 {
		r.DurationMs = span(r.start*1000, now*1000)
	} else {
		r.DurationMs = float64(time.Since(r.StartedAt).Microseconds()) / 1000
	}
}

func (s *state) loadingEnded(_ *session, event *networkEvent) {
	r := s.network.open[event.RequestID]
	if r == nil {
		return
	}
	r.Size = int64(event.Size)
	r.clock(event.Timestamp)
	switch reason := cmp.Or(event.CORS.Error, event.BlockedReason); {
	case event.Canceled && r.Status != 0: // Answered; the page wanted no body, or there was none.
		if a := s.action; a != nil && a.requests[r.RequestID] != nil && r.isNavigation() && r.Status != http.StatusNoContent {
			a.expectedDownloads++ // Chrome announces it a little later.
		}
	case event.Canceled:
		r.ErrorText = "canceled: " + event.ErrorText
	case reason != "":
		r.ErrorText = cmp.Or(event.ErrorText, "blocked") + " (" + reason + ")"
	case event.ErrorText != "":
		r.ErrorText = event.ErrorText
	}
	if event.CORS.Error != "" && r.Status == 0 {
		s.revealResponse(r)
	}
	s.closeRequest(r)
}

func (s *state) wireResponse(_ *session, params jsonx.Raw) {
	s.network.wire = append(s.network.wire[max(0, len(s.network.wire)-maxWire+1):], params)
}

// revealResponse records the answer that CORS kept from the page. Its status is often the real fault.
func (s *state) revealResponse(r *request) {
	for _, params := range slices.Backward(s.network.wire) {
		var got struct {
			Status  int               `json:"statusCode"`
			Headers map[string]string `json:"headers"`
		}
		if gjson.GetBytes(params, "requestId").Str == r.RequestID && jsonx.Unmarshal(params, &got) == nil {
			r.Status, r.ResponseHeaders = got.Status, r.mask(got.Headers)
			s.publishRequest(r, events.TypeResponse)
			return
		}
	}
}

func (s *state) closeRequest(r *request) {
	delete(s.network.open, r.RequestID)
	if r.Pending = false; r.ErrorText != "" {
		s.publishRequest(r, events.TypeFailed)
	} else {
		s.publishRequest(r, events.TypeFinished)
	}
}

// endRequests ends those requests of which Chrome will say no more.
func (s *state) endRequests(reason string, which func(*request) bool) {
	var ended []*request
	for r := range maps.Values(s.network.open) {
		if which(r) {
			ended = append(ended, r)
		}
	}
	slices.SortFunc(ended, func(a, b *request) int { return a.StartedAt.Compare(b.StartedAt) })
	for _, r := range ended {
		if r.Status == 0 {
			r.ErrorText = "canceled: " + reason
		}
		s.closeRequest(r)
	}
}

func (s *state) socketCreated(from *session, event *networkEvent) {
	event.Type, event.Request.URL, event.Request.Method = "WebSocket", event.URL, "GET"
	if from.hasDocuments() {
		event.LoaderID = s.page.loaderID
	}
	s.requestWillBeSent(from, event)
}

func (s *state) socketFailed(_ *session, event *networkEvent) {
	if r := s.network.open[event.RequestID]; r != nil {
		r.ErrorText = events.MaskText(event.ErrorMessage)
	}
}

// SocketFrame is a WebSocket message, with its payload.
type SocketFrame struct {
	Time      time.Time `json:"time"`
	Direction string    `json:"direction"`
	events.WebSocket
}

type socketFrameEvent struct {
	RequestID string `json:"requestId"`
	Frame     struct {
		Opcode  int    `json:"opcode"`
		Payload string `json:"payloadData"`
	} `json:"response"`
}

func socketFrame(direction string) func(*state, *session, *socketFrameEvent) {
	return func(s *state, _ *session, event *socketFrameEvent) {
		payload := event.Frame.Payload
		frame := events.WebSocket{RequestID: event.RequestID, Size: len(payload), Binary: event.Frame.Opcode != 1}
		if frame.Binary {
			frame.Size = base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(payload, "=")))
		}
		if frame.Payload = events.MaskAndCut(payload, maxSocketText); s.tab.Veiled() {
			frame.Payload = withheld
		}
		kept := s.network.frames[max(0, len(s.network.frames)-maxSocketFrames+1):]
		s.network.frames = append(kept, SocketFrame{time.Now().UTC(), direction, frame})
		if !s.tab.env.Settings.Get().RecordInputs {
			frame.Payload = ""
		}
		s.publish(events.KindWebSocket, direction, &frame)
	}
}

// SocketFrames returns the latest frames of one socket that are still in memory.
func (t *Tab) SocketFrames(requestID string) (frames []SocketFrame) {
	_ = t.actor.Ask(func(s *state) {
		frames = slices.DeleteFunc(slices.Clone(s.network.frames), func(frame SocketFrame) bool { return frame.RequestID != requestID })
	})
	return frames
}
