package tools

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/outline/render"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_snapshot", Group: groupInteraction, Position: 1, Timeout: wire.SetupTime, Traits: ReadsInTurn,
		Description: "Outline the page, frames included: roles, names, values, and refs such as e12 to act on. " +
			"find keeps matching parts; diff gives only changes since your last outline.",
	}, snapshot)
}

const defaultOutlineChars = 20_000

type snapshotArgs struct {
	Ref         string `json:"ref,omitempty" doc:"Only this subtree"`
	Selector    string `json:"selector,omitempty"`
	Find        string `json:"find,omitempty"`
	Interactive bool   `json:"interactive,omitempty"`
	Diff        bool   `json:"diff,omitempty"`
	MaxChars    *int   `json:"maxChars,omitempty" range:"0..1000000000" doc:"Default 20000; 0 is all"`
	Cursor      uint64 `json:"cursor,omitempty"`
	wire.Place
}

func (a *snapshotArgs) root() page.Locator { return page.Locator{Ref: a.Ref, Selector: a.Selector} }

func (a *snapshotArgs) CheckArgs() error { return checkOptional(a.root()) }

type snapshotSummary struct {
	URL        string `json:"url"`
	Title      string `json:"title"`
	NextCursor uint64 `json:"nextCursor,omitempty"`
	LinesLeft  int    `json:"linesLeft,omitempty"`
	// UnreadFrames did not answer, and so are missing from the outline.
	UnreadFrames []string `json:"unreadFrames,omitempty"`
	Note         string   `json:"note,omitempty"`
	Hint         string   `json:"hint,omitempty"`
}

type snapshotResult struct {
	snapshotSummary
	Snapshot string `json:"snapshot"`
}

func (r *snapshotResult) ForModel() (any, string) { return &r.snapshotSummary, r.Snapshot }

func snapshot(ctx context.Context, c *Call, args *snapshotArgs) (*snapshotResult, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	result := &snapshotResult{}
	var paged lane.Paged
	if args.Cursor == 0 {
		paged, err = c.takeOutline(ctx, tab, args, &result.snapshotSummary)
	} else {
		paged, err = c.Lane.Paged(ctx)
	}
	if err != nil {
		return nil, err
	}
	if args.Cursor > 0 && (paged.TargetID != tab.ID || args.Cursor >= uint64(len(paged.Lines))) {
		return nil, toolgw.Invalid("the cursor is not of this lane's last outline of this tab", "take a new snapshot, without a cursor")
	}
	lines := paged.Lines[args.Cursor:]
	count := linesThatFit(lines, valueOr(args.MaxChars, defaultOutlineChars))
	result.URL = paged.URL
	result.Title = paged.Title
	result.Snapshot = strings.Join(lines[:count], "\n")
	result.LinesLeft = len(lines) - count
	if result.LinesLeft > 0 {
		result.NextCursor = args.Cursor + uint64(count)
		result.Hint = "pass nextCursor as cursor for the rest, or narrow it with find, interactive or ref"
	}
	return result, nil
}

// linesThatFit counts the first lines that make a text of up to maxChars: at least one, and all if maxChars is 0.
func linesThatFit(lines []string, maxChars int) int {
	if maxChars == 0 {
		return len(lines)
	}
	chars := -1 // The last line has no line end.
	for i, line := range lines {
		chars += utf8.RuneCountInString(line) + 1
		if chars > maxChars && i > 0 {
			return i
		}
	}
	return len(lines)
}

func (c *Call) takeOutline(ctx context.Context, tab *target.Tab, args *snapshotArgs, summary *snapshotSummary) (lane.Paged, error) {
	options := render.Options{Find: args.Find, Interactive: args.Interactive}
	taken, err := page.Outline(ctx, tab, args.root(), options)
	if err != nil {
		return lane.Paged{}, err
	}
	paged := lane.Paged{TargetID: tab.ID, URL: taken.URL, Title: events.Cut(taken.Title, 300), Lines: taken.Lines}
	previous, had, err := c.Lane.SwapOutline(ctx, tab.ID, fmt.Sprint(args.root(), options), taken.Lines)
	if err != nil {
		return lane.Paged{}, err
	}
	summary.UnreadFrames = taken.Unread
	summary.Note = strings.Join(taken.Notes, ". ")
	switch {
	case args.Diff && !had:
		summary.Hint = "there is no earlier outline with these options to compare with, so this is all of it"
	case args.Diff:
		paged.Lines = render.Diff(previous, taken.Lines)
		if len(paged.Lines) == 0 {
			summary.Hint = "nothing changed"
		}
	case len(paged.Lines) == 0:
		summary.Hint = "nothing visible matches"
	}
	c.Lane.SetPaged(paged)
	return paged, nil
}
