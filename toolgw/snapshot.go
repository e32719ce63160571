package toolgw

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/outline"
)

const defaultOutlineChars = 20_000

type snapshotArgs struct {
	Ref         string `json:"ref,omitempty" doc:"Only this subtree"`
	Selector    string `json:"selector,omitempty"`
	Find        string `json:"find,omitempty"`
	Interactive bool   `json:"interactive,omitempty"`
	Diff        bool   `json:"diff,omitempty"`
	MaxChars    *int   `json:"maxChars,omitempty" range:"0..1000000000" doc:"Default 20000; 0 is all"`
	Cursor      uint64 `json:"cursor,omitempty"`
	place
}

func (a *snapshotArgs) root() target.Locator { return target.Locator{Ref: a.Ref, Selector: a.Selector} }

func (a *snapshotArgs) check() error { return checkOptional(a.root()) }

type snapshotSummary struct {
	URL        string `json:"url"`
	Title      string `json:"title"`
	NextCursor uint64 `json:"nextCursor,omitempty"`
	LinesLeft  int    `json:"linesLeft,omitempty"`
	// UnreadFrames did not answer, and so are missing from the outline.
	UnreadFrames []string `json:"unreadFrames,omitempty"`
	Hint         string   `json:"hint,omitempty"`
}

type snapshotResult struct {
	snapshotSummary
	Snapshot string `json:"snapshot"`
}

func (r *snapshotResult) forModel() (any, string) { return &r.snapshotSummary, r.Snapshot }

func snapshot(ctx context.Context, c *Call, args *snapshotArgs) (*snapshotResult, error) {
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	result := &snapshotResult{}
	paged := c.lane.Paged()
	if args.Cursor == 0 {
		if paged, err = c.takeOutline(ctx, tab, args, &result.snapshotSummary); err != nil {
			return nil, err
		}
	} else if paged.TargetID != tab.ID || args.Cursor >= uint64(len(paged.Lines)) {
		return nil, invalid("the cursor is not of this lane's last outline of this tab", "take a new snapshot, without a cursor")
	}
	lines := paged.Lines[args.Cursor:]
	count := len(lines)
	if room := *cmp.Or(args.MaxChars, new(defaultOutlineChars)); room > 0 {
		for count = 0; count < len(lines); count++ {
			if room -= utf8.RuneCountInString(lines[count]) + 1; room < -1 && count > 0 {
				break
			}
		}
	}
	result.URL, result.Title, result.Snapshot = paged.URL, paged.Title, strings.Join(lines[:count], "\n")
	if result.LinesLeft = len(lines) - count; result.LinesLeft > 0 {
		result.NextCursor, result.Hint = args.Cursor+uint64(count), "pass nextCursor as cursor for the rest, or narrow it with find, interactive or ref"
	}
	return result, nil
}

func (c *Call) takeOutline(ctx context.Context, tab *target.Tab, args *snapshotArgs, summary *snapshotSummary) (lane.Paged, error) {
	options := outline.Options{Find: args.Find, Interactive: args.Interactive}
	taken, err := tab.Outline(ctx, args.root(), options)
	if err != nil {
		return lane.Paged{}, err
	}
	paged := lane.Paged{TargetID: tab.ID, URL: taken.URL, Title: events.Cut(taken.Title, 300), Lines: taken.Lines}
	previous, had := c.lane.SwapOutline(tab.ID, fmt.Sprint(args.root(), options), taken.Lines)
	switch summary.UnreadFrames = taken.Unread; {
	case args.Diff && !had:
		summary.Hint = "there is no earlier outline with these options to compare with, so this is all of it"
	case args.Diff:
		if paged.Lines = outline.Diff(previous, taken.Lines); len(paged.Lines) == 0 {
			summary.Hint = "nothing changed"
		}
	case len(paged.Lines) == 0:
		summary.Hint = "nothing visible matches"
	}
	c.lane.SetPaged(paged)
	return paged, nil
}
