// Package export writes recorded history as a HAR file, as JSON lines or as a
// script. It reads only the event stream, so it needs no browser, and works for
// tabs and lanes that have closed. A file that lacks events says so, and why.
package export

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// defaultLane is the lane of a call that names none.
const defaultLane = "default"

// Export is one request for history.
type Export struct {
	Conn    *nats.Conn
	Version string // Of the program, for the file to name its creator.
	events.Filter
	After events.Cursor // Nil is the beginning.
	// Unstored is the losses that the store could not record, because it is failing now.
	Unstored []events.Gap
}

// job is an export under way.
type job struct {
	Export
	out     *bufio.Writer
	missing *events.Gaps
}

// Write writes the export in a format: har, jsonl or script. It writes nothing if the request is refused.
// It returns what the file lacks.
func (e Export) Write(ctx context.Context, format string, to io.Writer) (*events.Gaps, error) {
	j := &job{Export: e, out: bufio.NewWriterSize(to, 64<<10), missing: &events.Gaps{}}
	for _, gap := range e.Unstored {
		j.missing.Add(gap)
	}
	var write func(context.Context) error
	switch format {
	case "har":
		write = j.har
	case "jsonl":
		write = j.jsonl
	case "script":
		write = j.script
		if j.TargetID == "" {
			j.Lane = cmp.Or(j.Lane, defaultLane)
		}
	default:
		return nil, fault.New(fault.InvalidArgument, "there is no format %.100q", format).Next("the formats are har, jsonl and script")
	}
	if format != "jsonl" && len(e.Kinds) > 0 {
		return nil, fault.New(fault.InvalidArgument, "%s takes no kind", format).Next("pick by lane or target, or export jsonl")
	}
	if err := j.Check(); err != nil {
		return nil, err
	}
	if err := j.checkRecorded(ctx); err != nil {
		return nil, err
	}
	if err := write(ctx); err != nil {
		return nil, err
	}
	return j.missing, j.out.Flush()
}

// checkRecorded keeps a misspelt lane or tab from giving an empty file.
func (j *job) checkRecorded(ctx context.Context) error {
	if j.Lane == "" && j.TargetID == "" {
		return nil
	}
	search := &job{Export: j.Export}
	search.After = nil
	// The first kinds are rare, and so quick to search. Retention may have left only others.
	for _, kinds := range [][]events.Kind{{events.KindTarget}, {events.KindLane}, nil} {
		search.missing = &events.Gaps{}
		found := false
		err := search.each(ctx, kinds, func(*events.Entry) bool {
			found = true
			return false
		})
		if found || err != nil {
			return err
		}
	}
	return search.notFound("nothing is recorded").Next("cdp-node tail --no-follow --kind lane,target lists the recorded lanes and tabs")
}

// notFound names any loss too, since that may be the reason.
func (j *job) notFound(what string) *fault.Error {
	name := cmp.Or(j.TargetID, j.Lane)
	if missing := j.missing.String(); missing != "" {
		return fault.New(fault.NotFound, "%s for %.200q, but %s", what, name, missing)
	}
	return fault.New(fault.NotFound, "%s for %.200q", what, name)
}

func (j *job) follow(ctx context.Context, kinds []events.Kind) (*events.Feed, error) {
	options := events.Options{Filter: j.Filter, After: j.After, NoFollow: true, OnGap: j.missing.Add}
	options.Kinds = kinds
	return events.Follow(ctx, j.Conn, options)
}

// each visits the stored events of some kinds while visit returns true.
func (j *job) each(ctx context.Context, kinds []events.Kind, visit func(*events.Entry) bool) error {
	feed, err := j.follow(ctx, kinds)
	if err != nil {
		return err
	}
	for entry, err := range feed.All(ctx) {
		if err != nil || !visit(entry) {
			return err
		}
	}
	return nil
}

// gapLine tells of missing events at the end of a jsonl file. It has the form of a gap event, but no seq.
type gapLine struct {
	Cursor string      `json:"cursor"`
	V      int         `json:"v"`
	Time   time.Time   `json:"time"`
	Node   string      `json:"node"`
	Kind   events.Kind `json:"kind"`
	Type   string      `json:"type"`
	Data   events.Node `json:"data"`
	Note   string      `json:"note"`
}

func (j *job) jsonl(ctx context.Context) error {
	feed, err := j.follow(ctx, j.Kinds)
	if err != nil {
		return err
	}
	for entry, err := range feed.All(ctx) {
		if err != nil {
			return err
		}
		if err := j.writeLine(feed.AppendJSON(j.out.AvailableBuffer(), entry)); err != nil {
			return err
		}
	}
	for _, gap := range j.missing.Totals() {
		line, err := jsonx.Marshal(gapLine{
			Cursor: feed.Cursor().String(), V: events.Version, Time: time.Now().UTC(), Node: gap.Node,
			Kind: events.KindNode, Type: events.TypeGap, Data: events.Node{Dropped: int(gap.Missed), Cause: gap.Cause}, Note: gap.String(),
		})
		if err != nil {
			return err
		}
		if err := j.writeLine(line); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) writeLine(line []byte) error {
	_, err := j.out.Write(append(line, '\n'))
	return err
}
