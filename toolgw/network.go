package toolgw

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
)

const (
	// maxInlineBody is the most of a body that a result holds. A larger or binary one goes to a file.
	maxInlineBody = 24 << 10
	// modelFramesShown is how many WebSocket frames a model gets.
	modelFramesShown = 30
)

type networkArgs struct {
	URL          string `json:"url,omitempty"`
	ResourceType string `json:"resourceType,omitempty"`
	MinStatus    int    `json:"minStatus,omitempty"`
	Failed       bool   `json:"failed,omitempty"`
	RequestID    string `json:"requestId,omitempty"`
	paging
	place
}

// matches lets a request that failed with no status pass any minStatus: it is worse than all.
func (a *networkArgs) matches(r *events.Request) bool {
	return containsFold(r.URL, strings.ToLower(a.URL)) && (a.ResourceType == "" || strings.EqualFold(r.ResourceType, a.ResourceType)) &&
		(r.Status >= a.MinStatus || r.Status == 0 && r.ErrorText != "") && (!a.Failed || r.Failed())
}

type requestEntry struct {
	Seq uint64 `json:"seq"`
	events.Request
	RedirectCount int    `json:"redirectCount"`
	TargetID      string `json:"targetId"`
}

func entryOf(event *events.Event, whole bool) requestEntry {
	r := *event.Data.(*events.Request)
	entry := requestEntry{Seq: event.Seq, RedirectCount: len(r.Redirects), TargetID: event.TargetID}
	if r.InFlight = 0; !whole {
		r.RequestHeaders, r.ResponseHeaders, r.Redirects, r.Timing, r.Protocol, r.HasPostData = nil, nil, nil, nil, "", false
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

func (r *requestsResult) forModel() (any, string) {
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
	found, end, err := c.readLog(ctx, events.KindNetwork, args.paging,
		func(event *events.Event) bool { return args.matches(event.Data.(*events.Request)) },
		func(event *events.Event) int { entry := entryOf(event, false); return len(entry.line()) + 1 })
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
	PostDataPath  string               `json:"postDataPath,omitempty"`
	PostDataError string               `json:"postDataError,omitempty"`
	Frames        []target.SocketFrame `json:"frames,omitempty"`
	Body          *string              `json:"body,omitempty"`
	BodySize      int                  `json:"bodySize,omitempty"`
	// BodyPath is a file with the whole body, unmasked, if Body is cut or absent.
	BodyPath  string `json:"bodyPath,omitempty"`
	BodyError string `json:"bodyError,omitempty"`
}

func readRequest(ctx context.Context, c *Call, id string) (*requestResult, error) {
	if err := c.loggedTab(ctx); err != nil {
		return nil, err
	}
	found, err := c.gateway.Log.Read(ctx, buffers.Query{MirrorOf: c.mirrorOf, TargetID: c.targetID, Kind: events.KindNetwork, Limit: 1, First: true,
		Match: func(event *events.Event) bool { return event.Data.(*events.Request).RequestID == id }})
	if len(found.Events) == 0 {
		return nil, cmp.Or(err, error(fault.New(fault.NotFound, "this tab has no request %.100q", id).Next("list its requests with chrome_network, and give the same targetId")))
	}
	result := &requestResult{Request: entryOf(found.Events[0], true)}
	switch request := &result.Request; {
	case c.tab == nil:
		result.BodyError = "no longer held: the tab is closed, or out of reach"
	case request.ResourceType == "WebSocket":
		if result.Frames = c.tab.SocketFrames(id); c.ForModel {
			result.Frames = result.Frames[max(0, len(result.Frames)-modelFramesShown):]
		}
	default:
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		if request.HasPostData {
			sent, err := c.tab.RequestBody(ctx, id)
			result.PostData, result.PostDataPath, result.PostDataError = c.presentBody(sent, err, maxInlineBody/2)
		}
		if request.Status == 0 {
			result.BodyError = "there is none: no response has come"
			break
		}
		body, err := c.tab.ResponseBody(ctx, id)
		result.BodySize = len(body)
		result.Body, result.BodyPath, result.BodyError = c.presentBody(body, err, maxInlineBody)
	}
	return result, nil
}

// presentBody gives a body as masked text up to limit, and as a file if that is not all of it.
func (c *Call) presentBody(body []byte, err error, limit int) (text *string, path, failure string) {
	if err == nil && utf8.Valid(body) {
		text = new(c.maskBody(string(body), limit))
	}
	if err == nil && (text == nil || len(body) > limit) {
		path, err = files.Write(c.settings, "body-*", body)
	}
	if err != nil {
		failure = err.Error()
	}
	return text, path, failure
}

func (c *Call) maskBody(body string, limit int) string {
	return c.gateway.Log.Secrets.Text(events.MaskAndCut(body, limit))
}
