package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file has what the tools that read the log share.

const (
	defaultLimit = 50
	maxLimit     = 1000
)

// paging is the arguments of a read of the log.
type paging struct {
	Cursor      *uint64 `json:"cursor,omitempty"`
	Limit       *int    `json:"limit,omitempty"`
	CurrentPage bool    `json:"currentPage,omitempty"`
}

// pageEnd says where a read ended, and what it left out.
type pageEnd struct {
	NextCursor uint64 `json:"nextCursor"`
	More       bool   `json:"more"`
	Earlier    bool   `json:"earlier,omitempty"`
	Dropped    uint64 `json:"dropped,omitempty"`
	// Note says why events are missing from the part that was read.
	Note string `json:"note,omitempty"`
	// RecordingSince tells an empty answer from one that proves nothing.
	RecordingSince *time.Time `json:"recordingSince,omitempty"`
	Warning        string     `json:"warning,omitempty"`
}

// loggedTab names the tab whose log a call means, which may be closed or out of
// reach. If it is live, all that it has reported is first put in the log.
func (c *Call) loggedTab(ctx context.Context) error {
	if c.MirrorOf != "" {
		return nil
	}
	l, err := c.OpenLane()
	if err != nil {
		return err
	}
	id := cmp.Or(c.Place.TargetID, l.Record().Current)
	if tab := c.Browser().Recorded(id); tab != nil {
		c.Use(tab)
		tab.Sync(ctx)
		return nil
	}
	var recorded buffers.Result
	if events.IsToken(id) {
		recorded, _ = c.Gateway.Log.Read(ctx, buffers.Query{TargetID: id, Kind: events.KindTarget, Limit: 1})
	}
	// History needs no browser, so none is launched for it.
	if len(recorded.Events) > 0 && (c.Settings.Launches() || recorded.Events[0].Type == events.TypeClosed) {
		c.TargetID = id
		return nil
	}
	tab, err := c.Page(ctx, lane.Use)
	switch {
	case tab != nil:
		tab.Sync(ctx)
	case len(recorded.Events) > 0 || fault.Is(err, fault.TabClosed):
		c.TargetID = id
	case fault.Is(err, fault.NotFound) && events.IsToken(id):
		return c.withLosses(ctx, id, fault.From(err))
	default:
		return err
	}
	return nil
}

// withLosses adds to the refusal of an unknown tab the losses that may have taken all its events.
func (c *Call) withLosses(ctx context.Context, targetID string, refusal *fault.Error) error {
	var losses events.Gaps
	if err := c.Gateway.Log.LossesOf(ctx, buffers.Query{TargetID: targetID}, losses.Add); err != nil || losses.String() == "" {
		return refusal
	}
	return fault.New(refusal.Code, "%s, but %s", refusal.Message, &losses).Next("%s", refusal.Hint)
}

// clampLimit gives the number of entries that a read asks for, within bounds.
func clampLimit(given *int, fallback int) int { return min(max(valueOr(given, fallback), 1), maxLimit) }

// readLog answers a cursor read. For a model, the page ends where the weights, in characters, pass its budget.
func (c *Call) readLog(
	ctx context.Context, kind events.Kind, p paging, match func(*events.Event) bool, weight func(*events.Event) int,
) ([]*events.Event, pageEnd, error) {
	if err := c.loggedTab(ctx); err != nil {
		return nil, pageEnd{}, err
	}
	query := buffers.Query{
		MirrorOf:    c.MirrorOf,
		TargetID:    c.TargetID,
		Kind:        kind,
		Cursor:      p.Cursor,
		CurrentPage: p.CurrentPage,
		Match:       match,
		Limit:       clampLimit(p.Limit, defaultLimit),
	}
	if c.Request.ForModel {
		room := wire.ModelChars
		query.Fits = func(event *events.Event) bool {
			room -= weight(event)
			return room >= 0
		}
	}
	log := c.Gateway.Log
	found, err := log.Read(ctx, query)
	if err != nil {
		return nil, pageEnd{}, err
	}
	end := pageEnd{NextCursor: found.NextCursor, More: found.More, Earlier: found.Earlier, Dropped: found.Dropped}
	from := valueOr(p.Cursor, 0)
	if end.Earlier {
		from = found.Events[0].Seq
	}
	failure := log.Failure() // Asked first: once an outage has ended, its gap is in the log.
	c.describeRecording(ctx, from, &end)
	// A tab that has been recorded without a break shows its losses itself.
	if c.Tab == nil || end.Warning != "" {
		shown := slices.Clone(found.Missing.Totals())
		query.Cursor = &from
		err := log.LossesOf(ctx, query, func(gap events.Gap) {
			if !slices.ContainsFunc(shown, func(known events.Gap) bool { return known.Cause == gap.Cause }) {
				found.Missing.Add(gap)
			}
		})
		if err != nil {
			return nil, pageEnd{}, err
		}
	}
	end.Note = found.Missing.String()
	if failure != "" {
		end.Warning = "new events are not being stored: " + failure
	}
	if c.MirrorOf != "" {
		end.Warning = "the tab's node is lost, or its store is; this is what had reached the hub"
	}
	return found.Events, end, nil
}

// describeRecording says when a tab's record began, and warns of a hole in the part that was read, after from.
func (c *Call) describeRecording(ctx context.Context, from uint64, end *pageEnd) {
	read := func(targetID string, kind events.Kind, cursor *uint64) []*events.Event {
		query := buffers.Query{MirrorOf: c.MirrorOf, TargetID: targetID, Kind: kind, Cursor: cursor, Limit: maxLimit}
		found, _ := c.Gateway.Log.Read(ctx, query)
		return found.Events
	}
	changes := read(c.TargetID, events.KindTarget, nil)
	if len(changes) > 0 && from == 0 {
		end.RecordingSince = new(changes[0].Time.Truncate(time.Millisecond))
	}
	last := &events.Event{}
	within := func(event *events.Event) bool { return event.Seq > from && (event.Seq < end.NextCursor || !end.More) }
	for i, change := range changes {
		last = change
		switch {
		case i == 0:
			from = max(from, change.Seq)
		case within(change) && change.Type == events.TypeGap:
			end.Warning = "the page outran the recording, and some events are missing"
		case within(change) && change.Type == events.TypeAttached:
			end.Warning = "the node was away from the tab until " + change.Time.Format(time.RFC3339) + ", and events from then may be missing"
		}
	}
	ended := last.Type == events.TypeClosed || last.Type == events.TypeDetached
	if c.Tab == nil && !ended && !end.More {
		end.Warning = "the recording broke off, and its last events may be missing"
	}
	for _, event := range read("", events.KindNode, &from) {
		if event.Type == events.TypeGap && within(event) && (!ended || event.Seq < last.Seq) {
			end.Warning = "the store failed until " + event.Time.Format(time.RFC3339) + ", and events from then are missing"
		}
	}
}

func containsFold(text, lowerPart string) bool {
	return lowerPart == "" || strings.Contains(strings.ToLower(text), lowerPart)
}

// oneLine keeps page text from starting a line of its own, or carrying control characters.
func oneLine(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }) {
		return strconv.Quote(text)
	}
	return text
}
