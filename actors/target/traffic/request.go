package traffic

import (
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/mask"
)

// Request is a request as far as it has got.
type Request struct {
	events.Request
	SessionID         string // The session that last reported it.
	FrameID, LoaderID string
	CallID            string    // The call under way when it started.
	Seen              time.Time // When the node learned of it. StartedAt is on Chrome's clock.

	privateHeaders []string // Those that a rule gave.
	start          float64  // On Chrome's monotonic clock, in seconds.
}

// IsNavigation reports whether the request is for a frame's document.
func (r *Request) IsNavigation() bool { return r.RequestID == r.LoaderID }

// Answered reports whether the request has its headers or has ended.
func (r *Request) Answered() bool { return !r.Pending || r.Status != 0 }

// Event has the fields of the Network and Fetch events that are about one request.
type Event struct {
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

func (r *Request) takeResponse(got *response) {
	r.Status, r.StatusText = got.Status, got.StatusText
	r.MimeType = got.MimeType
	r.Protocol = got.Protocol
	r.FromCache = r.FromCache || got.DiskCache || got.PrefetchCache
	r.ResponseHeaders = r.maskHeaders(got.Headers)
	t := got.Timing
	if t == nil {
		return
	}
	r.Timing = &events.Timing{
		DNS:     span(t.DNSStart, t.DNSEnd),
		Connect: span(t.ConnectStart, t.ConnectEnd),
		TLS:     span(t.SSLStart, t.SSLEnd),
		Send:    span(t.SendStart, t.SendEnd),
		Wait:    span(t.SendEnd, t.ReceiveHeadersEnd),
	}
	r.Timing.Blocked = span(r.Timing.DNS+r.Timing.Connect, t.SendStart)
}

// span is the milliseconds between two offsets, of which -1 means "did not happen".
func span(from, to float64) float64 {
	if from < 0 || to < from {
		return 0
	}
	return math.Round((to-from)*1000) / 1000
}

// measure sets the duration so far. now is on Chrome's clock.
func (r *Request) measure(now float64) {
	if r.start > 0 {
		r.DurationMs = span(r.start*1000, now*1000)
	} else { // A socket's start has no timestamp.
		r.DurationMs = float64(time.Since(r.StartedAt).Microseconds()) / 1000
	}
}

// Mark is what the log says of a request that rules acted on.
type Mark struct {
	RuleIDs        []string
	Mocked         bool
	PrivateHeaders []string // Those whose values a rule gave, in canonical case.
}

// mark adds to the marks of the request's earlier hops.
func (r *Request) mark(m Mark) {
	r.Rules = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Rules, m.RuleIDs))))
	r.Mocked = r.Mocked || m.Mocked
	r.privateHeaders = append(r.privateHeaders, m.PrivateHeaders...)
}

// maskHeaders hides secret headers, and the values that a rule gave.
func (r *Request) maskHeaders(headers map[string]string) map[string]string {
	masked := mask.Headers(headers)
	if len(r.privateHeaders) == 0 {
		return masked
	}
	for name := range masked {
		if slices.Contains(r.privateHeaders, http.CanonicalHeaderKey(name)) {
			masked[name] = mask.Masked
		}
	}
	return masked
}
