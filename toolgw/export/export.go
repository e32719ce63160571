// Package export writes recorded history as a HAR file, as JSON lines or as a
// script. It reads only the event stream, so it needs no browser, and works for
// tabs and lanes that have closed.
package export

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Export is one request for history.
type Export struct {
	Conn    *nats.Conn
	Version string // Of the program, for the file to name its creator.
	events.Filter
	After events.Cursor // Nil is the beginning.
	OnGap func(events.Gap)
}

// Write writes the export in a format: har, jsonl or script. It writes nothing if the request is refused.
func (e Export) Write(ctx context.Context, format string, to io.Writer) error {
	if format == "script" && e.TargetID == "" {
		e.Lane = cmp.Or(e.Lane, lane.Default)
	}
	write := map[string]func(context.Context, *bufio.Writer) error{"har": e.har, "jsonl": e.jsonl, "script": e.script}[format]
	if write == nil {
		return fault.New(fault.InvalidArgument, "there is no format %.100q", format).Next("the formats are har, jsonl and script")
	}
	if format != "jsonl" && len(e.Kinds) > 0 {
		return fault.New(fault.InvalidArgument, "%s takes no kind", format).Next("pick by lane or target, or export jsonl")
	}
	if err := e.Check(); err != nil {
		return err
	}
	if err := e.checkRecorded(ctx); err != nil {
		return err
	}
	out := bufio.NewWriterSize(to, 64<<10)
	if err := write(ctx, out); err != nil {
		return err
	}
	return out.Flush()
}

// checkRecorded keeps a misspelt lane or tab from giving an empty file.
func (e Export) checkRecorded(ctx context.Context) error {
	e.After = nil
	found := e.Lane == "" && e.TargetID == ""
	// The first kinds are rare, and so quick to search. Retention may have left only others.
	for _, kinds := range [][]events.Kind{{events.KindTarget}, {events.KindLane}, nil} {
		if found {
			break
		}
		if err := e.each(ctx, kinds, func(*events.Entry) bool { found = true; return false }); err != nil {
			return err
		}
	}
	if !found {
		return fault.New(fault.NotFound, "nothing is recorded for %.200q", cmp.Or(e.TargetID, e.Lane)).
			Next("cdp-node tail --no-follow --kind lane,target lists the recorded lanes and tabs")
	}
	return nil
}

// each visits the stored events of some kinds while visit returns true.
func (e Export) each(ctx context.Context, kinds []events.Kind, visit func(*events.Entry) bool) error {
	e.Kinds = kinds
	feed, err := events.Follow(ctx, e.Conn, events.Options{Filter: e.Filter, After: e.After, NoFollow: true})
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

func (e Export) jsonl(ctx context.Context, out *bufio.Writer) error {
	feed, err := events.Follow(ctx, e.Conn, events.Options{Filter: e.Filter, After: e.After, NoFollow: true, OnGap: e.OnGap})
	if err != nil {
		return err
	}
	for entry, err := range feed.All(ctx) {
		if err == nil {
			_, err = out.Write(append(feed.AppendJSON(out.AvailableBuffer(), entry), '\n'))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
