package export

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/events"
)

// unknown is HAR's word for a size or time that was not measured.
const unknown = -1

// The names that begin with _ are those of Chrome's own export, or ours.
type harEntry struct {
	PageRef         string      `json:"pageref,omitempty"`
	StartedDateTime time.Time   `json:"startedDateTime"`
	Time            float64     `json:"time"`
	Request         harRequest  `json:"request"`
	Response        harResponse `json:"response"`
	Cache           struct{}    `json:"cache"`
	Timings         harTimings  `json:"timings"`
	Comment         string      `json:"comment,omitempty"`
	ResourceType    string      `json:"_resourceType,omitempty"`
	FromCache       string      `json:"_fromCache,omitempty"`
	Frames          []harFrame  `json:"_webSocketMessages,omitempty"`
	RequestID       string      `json:"_requestId"`
	TargetID        string      `json:"_targetId"`
	Lane            string      `json:"_lane,omitempty"`
}

type harMessage struct {
	HTTPVersion string      `json:"httpVersion"`
	Cookies     [0]struct{} `json:"cookies"`
	Headers     []harPair   `json:"headers"`
	HeadersSize int         `json:"headersSize"`
	BodySize    int         `json:"bodySize"`
}

type harRequest struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	harMessage
	QueryString []harPair `json:"queryString"`
}

type harResponse struct {
	Status     int    `json:"status"`
	StatusText string `json:"statusText"`
	harMessage
	Content struct {
		Size     int64  `json:"size"`
		MimeType string `json:"mimeType"`
	} `json:"content"`
	RedirectURL  string `json:"redirectURL"`
	TransferSize int64  `json:"_transferSize"`
	Error        string `json:"_error,omitempty"`
}

type harPair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type harTimings struct {
	Blocked float64 `json:"blocked"`
	DNS     float64 `json:"dns"`
	Connect float64 `json:"connect"`
	SSL     float64 `json:"ssl"`
	Send    float64 `json:"send"`
	Wait    float64 `json:"wait"`
	Receive float64 `json:"receive"`
}

type harFrame struct {
	Type   string  `json:"type"`
	Time   float64 `json:"time"`
	Opcode int     `json:"opcode"`
	Data   string  `json:"data"`
	Size   int     `json:"_size"`
}

func frameOf(entry *events.Entry, data *events.WebSocket) harFrame {
	frame := harFrame{Type: "receive", Time: float64(entry.Time.UnixMicro()) / 1e6, Opcode: 1, Data: data.Payload, Size: data.Size}
	if entry.Type == events.TypeSent {
		frame.Type = "send"
	}
	if data.Binary {
		frame.Opcode = 2
	}
	return frame
}

// entries gives one for each redirect, of which little is recorded, and one for the request's end.
func (x *exchange) entries() []*harEntry {
	var entries []*harEntry
	for _, hop := range x.Redirects {
		redirect := &events.Request{Method: hop.Method, URL: hop.URL, Status: hop.Status, StatusText: http.StatusText(hop.Status)}
		entries = append(entries, x.entry(redirect))
	}
	last := x.entry(x.Request)
	last.Timings, last.Time = x.timings()
	last.Frames = x.frames
	switch {
	case x.framesCut > 0:
		last.Comment = fmt.Sprintf("%d later frames are left out; the jsonl export has them", x.framesCut)
	case x.Pending:
		last.Comment = "It had not ended."
	}
	entries = append(entries, last)
	for i := range x.Redirects {
		entries[i].Response.RedirectURL = entries[i+1].Request.URL
	}
	return entries
}

func httpVersion(protocol string) string {
	switch protocol {
	case "h2":
		return "HTTP/2.0"
	case "h3":
		return "HTTP/3.0"
	}
	return strings.ToUpper(protocol)
}

func (x *exchange) entry(r *events.Request) *harEntry {
	version := httpVersion(r.Protocol)
	entry := &harEntry{
		PageRef:         x.pageID,
		StartedDateTime: x.StartedAt,
		ResourceType:    strings.ToLower(x.ResourceType),
		RequestID:       x.key.requestID,
		TargetID:        x.key.targetID,
		Lane:            x.lane,
		Request: harRequest{
			Method: r.Method, URL: strictURL(r.URL), harMessage: message(version, r.RequestHeaders), QueryString: query(r.URL),
		},
		Response: harResponse{
			Status: r.Status, StatusText: r.StatusText, harMessage: message(version, r.ResponseHeaders), TransferSize: r.Size, Error: r.ErrorText,
		},
		Timings: harTimings{DNS: unknown, Connect: unknown, SSL: unknown},
	}
	entry.Response.Content.Size = r.Size
	entry.Response.Content.MimeType = cmp.Or(r.MimeType, "x-unknown")
	if !r.HasPostData {
		entry.Request.BodySize = 0
	}
	if r.FromCache {
		entry.FromCache = "disk"
		entry.Response.BodySize = 0
	}
	return entry
}

// timings gives phases that add up to the total. Time before the headers that Chrome does not explain counts as blocked.
func (x *exchange) timings() (harTimings, float64) {
	headersMs := cmp.Or(x.headersMs, x.DurationMs)
	t := cmp.Or(x.Timing, &events.Timing{Wait: headersMs})
	round := func(ms float64) float64 { return max(0, math.Round(ms*1000)/1000) }
	explained := t.DNS + t.Connect + t.Send + t.Wait
	phases := harTimings{
		Blocked: round(headersMs - explained),
		DNS:     cmp.Or(t.DNS, unknown),
		Connect: cmp.Or(t.Connect, unknown),
		SSL:     cmp.Or(t.TLS, unknown),
		Send:    t.Send,
		Wait:    t.Wait,
		Receive: round(x.DurationMs - headersMs),
	}
	return phases, round(phases.Blocked + explained + phases.Receive)
}

func message(version string, headers map[string]string) harMessage {
	m := harMessage{HTTPVersion: version, Headers: []harPair{}, HeadersSize: unknown, BodySize: unknown}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for value := range strings.SplitSeq(headers[name], "\n") { // How Chrome joins a repeated header.
			m.Headers = append(m.Headers, harPair{name, value})
		}
	}
	return m
}

func query(address string) []harPair {
	pairs := []harPair{}
	_, text, _ := strings.Cut(address, "?")
	unescape := func(text string) string {
		plain, _ := url.QueryUnescape(text)
		return cmp.Or(plain, text)
	}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		pairs = append(pairs, harPair{unescape(name), unescape(value)})
	}
	return pairs
}

// looseInURL matches what must stay (an IPv6 host, an escape), and then any one character that browsers allow but RFC 3986 does not.
var looseInURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\w+://\[[\da-fA-F:.]+\]|%[\da-fA-F]{2}|([^\w.~:/?@!$&'()*+,;=-])`)
})

func strictURL(address string) string {
	return looseInURL().ReplaceAllStringFunc(address, func(match string) string {
		if len([]rune(match)) > 1 {
			return match
		}
		return url.PathEscape(match)
	})
}
