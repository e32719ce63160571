package tools

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_network", Group: groupDiagnostics, Position: 2, Timeout: wire.SetupTime,
		Traits: toolgw.Traits{ReadOnly: true, ReadsLog: toolgw.TabLog},
		Description: "List a tab's requests, kept across navigation: the newest, or those after cursor (0 for all). " +
			"With requestId: headers, timing, redirects, WebSocket frames and body.",
	}, readNetwork)

	Register(control(wire.ControlBody, toolgw.OnTab), previewBody)
}

const (
	// maxInlineBody is the most of a body that a result holds. A larger or binary one goes to a file.
	maxInlineBody = 24 << 10
	// modelFramesShown is how many WebSocket frames a model gets.
	modelFramesShown = 30
	// bodyLimit bounds the fetching of a request's bodies from Chrome.
	bodyLimit = 20 * time.Second
)

type networkArgs struct {
	URL          string `json:"url,omitempty"`
	ResourceType string `json:"resourceType,omitempty"`
	MinStatus    int    `json:"minStatus,omitempty"`
	Failed       bool   `json:"failed,omitempty"`
	RequestID    string `json:"requestId,omitempty"`
	paging
	wire.Place
}

// matches lets a request that failed with no status pass any minStatus: it is worse than all.
func (a *networkArgs) matches(r *events.Request) bool {
	switch {
	case !containsFold(r.URL, strings.ToLower(a.URL)):
		return false
	case a.ResourceType != "" && !strings.EqualFold(r.ResourceType, a.ResourceType):
		return false
	case a.Failed && !r.Failed():
		return false
	}
	return r.Status >= a.MinStatus || r.Status == 0 && r.ErrorText != ""
}

type requestEntry struct {
	Seq uint64 `json:"seq"`
	events.Request
	RedirectCount int    `json:"redirectCount"`
	TargetID      string `json:"targetId" mask:"-"`
}

func entryOf(event *events.Event, whole bool) requestEntry {
	r := *event.Data.(*events.Request)
	entry := requestEntry{Seq: event.Seq, RedirectCount: len(r.Redirects), TargetID: event.TargetID}
	r.InFlight = 0
	if !whole {
		r.RequestHeaders = nil
		r.ResponseHeaders = nil
		r.Redirects = nil
		r.Timing = nil
		r.Protocol = ""
		r.HasPostData = false
	}
	entry.Request = r
	return entry
}

// line is "requestId GET url 200 Fetch 12B 3ms".
func (e *requestEntry) line() string {
	parts := []string{e.RequestID, oneLine(e.Method), oneLine(events.Cut(e.URL, 500))}
	add := func(when bool, part string) {
		if when {
			parts = append(parts, part)
		}
	}
	add(e.Status != 0, strconv.Itoa(e.Status))
	add(e.ErrorText != "", oneLine(e.ErrorText))
	add(e.Pending, "pending")
	add(e.ResourceType != "", e.ResourceType)
	add(e.Size != 0, strconv.FormatInt(e.Size, 10)+"B")
	add(!e.Pending, strconv.Itoa(int(e.DurationMs+0.5))+"ms")
	add(e.FromCache, "cached")
	add(e.Mocked, "mocked")
	add(e.Rules != nil, "rule "+strings.Join(e.Rules, ","))
	add(e.RedirectCount > 0, fmt.Sprintf("after %d redirects", e.RedirectCount))
	add(e.Source != "", "["+e.Source+"]")
	return strings.Join(parts, " ")
}

type requestsResult struct {
	Requests []requestEntry `json:"requests"`
	pageEnd
}

func (r *requestsResult) ForModel() (any, string) {
	lines := make([]string, len(r.Requests))
	for i := range r.Requests {
		lines[i] = r.Requests[i].line()
	}
	return struct {
		Count int `json:"count"`
		pageEnd
	}{len(lines), r.pageEnd}, strings.Join(lines, "\n")
}

func readNetwork(ctx context.Context, c *Call, args *networkArgs) (any, error) {
	if args.RequestID != "" {
		return readRequest(ctx, c, args.RequestID)
	}
	matches := func(event *events.Event) bool { return args.matches(event.Data.(*events.Request)) }
	weight := func(event *events.Event) int {
		entry := entryOf(event, false)
		return len(entry.line()) + 1
	}
	found, end, err := c.readLog(ctx, events.KindNetwork, args.paging, matches, weight)
	if err != nil {
		return nil, err
	}
	result := &requestsResult{Requests: make([]requestEntry, len(found)), pageEnd: end}
	for i, event := range found {
		result.Requests[i] = entryOf(event, false)
	}
	return result, nil
}

type requestResult struct {
	Request  requestEntry `json:"request"`
	PostData *string      `json:"postData,omitempty"`
	// PostDataPath and PostDataError are to PostData as BodyPath and BodyError are to Body.
	PostDataPath  string                `json:"postDataPath,omitempty" mask:"-"`
	PostDataError string                `json:"postDataError,omitempty"`
	Frames        []traffic.SocketFrame `json:"frames,omitempty"`
	Body          *string               `json:"body,omitempty"`
	BodySize      int                   `json:"bodySize,omitempty"`
	// BodyPath is a file with the whole body, masked too, if Body is cut or absent.
	BodyPath  string `json:"bodyPath,omitempty" mask:"-"`
	BodyError string `json:"bodyError,omitempty"`
}

// findRequest reads the latest state of one of the tab's requests from the log.
func (c *Call) findRequest(ctx context.Context, id string) (*events.Event, error) {
	found, err := c.Gateway.Log.Read(ctx, buffers.Query{
		MirrorOf: c.MirrorOf,
		TargetID: c.TargetID,
		Kind:     events.KindNetwork,
		Limit:    1,
		First:    true,
		Match:    func(event *events.Event) bool { return event.Data.(*events.Request).RequestID == id },
	})
	if err != nil {
		return nil, err
	}
	if len(found.Events) == 0 {
		return nil, fault.New(fault.NotFound, "this tab has no request %.100q", id).
			Next("list its requests with chrome_network, and give the same targetId")
	}
	return found.Events[0], nil
}

func readRequest(ctx context.Context, c *Call, id string) (*requestResult, error) {
	if err := c.loggedTab(ctx); err != nil {
		return nil, err
	}
	event, err := c.findRequest(ctx, id)
	if err != nil {
		return nil, err
	}
	result := &requestResult{Request: entryOf(event, true)}
	switch {
	case c.Tab == nil:
		result.BodyError = "no longer held: the tab is closed, or out of reach"
	case result.Request.ResourceType == "WebSocket":
		result.Frames, err = c.Tab.Network().SocketFrames(ctx, id)
		if err != nil {
			return nil, err
		}
		if c.Request.ForModel {
			result.Frames = result.Frames[max(0, len(result.Frames)-modelFramesShown):]
		}
	default:
		c.addBodies(ctx, result)
	}
	return result, nil
}

func (c *Call) addBodies(ctx context.Context, result *requestResult) {
	ctx, cancel := context.WithTimeout(ctx, bodyLimit)
	defer cancel()
	request := &result.Request
	secrets := &c.Gateway.Log.Secrets
	if request.HasPostData {
		sent, err := c.Tab.Network().RequestBody(ctx, request.RequestID)
		sent = mask.Content(secrets.SentBody(sent))
		result.PostData, result.PostDataPath, result.PostDataError = c.presentBody(sent, err, maxInlineBody/2)
	}
	if request.Status == 0 {
		result.BodyError = "there is none: no response has come"
		return
	}
	body, err := c.Tab.Network().ResponseBody(ctx, &request.Request)
	result.BodySize = len(body)
	body = secrets.Body(body)
	// Hiding by name would break saved code, where token = next() holds no credential.
	if request.ResourceType != "Script" && request.ResourceType != "Stylesheet" {
		body = mask.Content(body)
	}
	result.Body, result.BodyPath, result.BodyError = c.presentBody(body, err, maxInlineBody)
}

// presentBody gives a masked body as text up to limit, and as a file if that is not all of it.
func (c *Call) presentBody(body []byte, err error, limit int) (text *string, path, failure string) {
	if err == nil && utf8.Valid(body) {
		text = new(mask.TextUpTo(string(body), limit))
	}
	if err == nil && (text == nil || len(body) > limit) {
		path, err = c.writeOutput("body-*", body)
	}
	if err != nil {
		failure = err.Error()
	}
	return text, path, failure
}

type bodyArgs struct {
	wire.TabArgs
	RequestID string `json:"requestId"`
}

// bodyPreview is the start of a response's body, masked. One that is not text has only a size.
type bodyPreview struct {
	Text string `json:"text,omitempty"`
	Size int    `json:"size"`
}

// previewBody serves the panel.
func previewBody(ctx context.Context, c *Call, args *bodyArgs) (*bodyPreview, error) {
	tab, err := c.recordedTab()
	if err != nil {
		return nil, err
	}
	c.TargetID = tab.ID
	event, err := c.findRequest(ctx, args.RequestID)
	if err != nil {
		return nil, err
	}
	body, err := tab.Network().ResponseBody(ctx, event.Data.(*events.Request))
	if err != nil {
		return nil, err
	}
	preview := &bodyPreview{Size: len(body)}
	if utf8.Valid(body) {
		preview.Text = mask.TextUpTo(string(body), maxInlineBody)
	}
	return preview, nil
}
