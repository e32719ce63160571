package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	// maxHeldBack bounds the requests that wait, for the sake of order, behind one that has not ended.
	maxHeldBack = 5000
	// maxFrames bounds the WebSocket frames in one file.
	maxFrames = 200_000
)

type harPage struct {
	StartedDateTime time.Time `json:"startedDateTime"`
	ID              string    `json:"id"`
	Title           string    `json:"title"`
	PageTimings     struct {
		OnLoad float64 `json:"onLoad"`
	} `json:"pageTimings"`

	seq      uint64
	loaderID string
}

type requestKey struct{ targetID, requestID string }

// exchange is a request as its events have told it so far.
type exchange struct {
	*events.Request
	key       requestKey
	lane      string
	pageID    string
	headersMs float64 // From its start to its headers.
	frames    []harFrame
	framesCut int
}

// archive gathers what the entries refer to. Entries themselves are written as they end, so a full store fits in memory.
type archive struct {
	out     *bufio.Writer
	pages   []*harPage
	ofTab   map[string][]*harPage
	sockets map[requestKey]*exchange
	frames  int
	open    map[requestKey]*exchange
	waiting []*exchange // In the order in which they began.
	comma   string
	err     error
}

func (j *job) har(ctx context.Context) error {
	a := &archive{
		out:     j.out,
		pages:   []*harPage{},
		ofTab:   map[string][]*harPage{},
		sockets: map[requestKey]*exchange{},
		open:    map[requestKey]*exchange{},
	}
	if err := j.each(ctx, []events.Kind{events.KindPage}, a.page); err != nil {
		return err
	}
	if err := j.each(ctx, []events.Kind{events.KindWebSocket}, a.frame); err != nil {
		return err
	}
	pages, _ := jsonx.Marshal(a.pages)
	fmt.Fprintf(j.out, `{"log":{"version":"1.2","creator":{"name":"cdp-node","version":%q},`, j.Version)
	fmt.Fprintf(j.out, "\n\"pages\":%s,\n\"entries\":[", pages)
	if err := j.each(ctx, []events.Kind{events.KindNetwork}, a.request); err != nil {
		return err
	}
	for _, x := range a.waiting {
		a.write(x)
	}
	// The comment comes last, since only then is it known what is missing.
	comment := "Credentials are masked, and bodies are not recorded."
	if missing := j.missing.String(); missing != "" {
		comment = "This file is incomplete: " + missing + ". " + comment
	}
	quoted, _ := jsonx.Marshal(comment)
	_, err := fmt.Fprintf(j.out, "\n],\n\"comment\":%s}}\n", quoted)
	return err
}

func (a *archive) page(entry *events.Entry) bool {
	data := entry.Data.(*events.Page)
	pages := a.ofTab[entry.TargetID]
	switch {
	case entry.Type == events.TypeNavigation && data.URL != "about:blank":
		page := &harPage{
			StartedDateTime: *cmp.Or(data.StartedAt, &entry.Time),
			ID:              fmt.Sprint("page_", len(a.pages)+1),
			Title:           data.URL,
			seq:             entry.Seq,
			loaderID:        data.LoaderID,
		}
		page.PageTimings.OnLoad = unknown
		a.pages = append(a.pages, page)
		a.ofTab[entry.TargetID] = append(pages, page)
	case entry.Type == events.TypeLoad && len(pages) > 0 && pages[len(pages)-1].PageTimings.OnLoad == unknown:
		page := pages[len(pages)-1]
		page.PageTimings.OnLoad = max(0, float64(entry.Time.Sub(page.StartedDateTime).Microseconds())/1000)
	}
	return true
}

func (a *archive) frame(entry *events.Entry) bool {
	data := entry.Data.(*events.WebSocket)
	key := requestKey{entry.TargetID, data.RequestID}
	socket := cmp.Or(a.sockets[key], &exchange{})
	a.sockets[key] = socket
	if a.frames == maxFrames {
		socket.framesCut++
		return true
	}
	a.frames++
	socket.frames = append(socket.frames, frameOf(entry, data))
	return true
}

// pageOf finds the document that a request loaded, or else the one that was there when it began.
func (a *archive) pageOf(entry *events.Entry, requestID string) string {
	for _, page := range slices.Backward(a.ofTab[entry.TargetID]) {
		if page.loaderID == requestID || page.seq < entry.Seq {
			return page.ID
		}
	}
	return ""
}

func (a *archive) request(entry *events.Entry) bool {
	data := entry.Data.(*events.Request)
	key := requestKey{entry.TargetID, data.RequestID}
	x := a.open[key]
	if x == nil {
		x = cmp.Or(a.sockets[key], &exchange{})
		delete(a.sockets, key)
		x.key = key
		x.lane = entry.Lane
		x.pageID = a.pageOf(entry, data.RequestID)
		a.open[key] = x
		a.waiting = append(a.waiting, x)
	}
	x.Request = data
	if entry.Type == events.TypeResponse {
		x.headersMs = data.DurationMs
	}
	if !x.Pending {
		delete(a.open, key)
	}
	for len(a.waiting) > 0 && (!a.waiting[0].Pending || len(a.waiting)-len(a.open) > maxHeldBack) {
		first := a.waiting[0]
		a.waiting = a.waiting[1:]
		if first.Pending {
			a.waiting = append(a.waiting, first)
		} else {
			a.write(first)
		}
	}
	return a.err == nil
}

func (a *archive) write(x *exchange) {
	for _, entry := range x.entries() {
		line, _ := jsonx.Append(append(a.out.AvailableBuffer(), a.comma+"\n"...), entry)
		_, a.err = a.out.Write(line)
		a.comma = ","
	}
}
