package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/buffers/timeline"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_timeline", Group: groupDiagnostics, Position: 3, Timeout: wire.SetupTime,
		Traits: toolgw.Traits{ReadOnly: true, ReadsLog: toolgw.LaneLog},
		Description: "Recall what a lane did in Chrome: its tool calls, each with the navigations, requests and errors that followed. " +
			"Gives the newest, or those after cursor (0 for all).",
	}, readTimeline)

	// The panel's look is no tool call, or it would fill the journal that it shows.
	Register(control(wire.ControlTimeline, toolgw.OnTab), func(ctx context.Context, c *Call, args *wire.TimelineArgs) (*timelineResult, error) {
		return readTimeline(ctx, c, &timelineArgs{Limit: &args.Limit})
	})
}

const (
	defaultSteps = 20
	// timelineText is how much of each URL, message or set of arguments a line keeps.
	timelineText = 200
)

type timelineArgs struct {
	Cursor *uint64 `json:"cursor,omitempty"`
	Limit  *int    `json:"limit,omitempty"`
	InLane
}

// timelineStep is a call. It has no tool if it only holds what came before the first.
type timelineStep struct {
	Seq      uint64    `json:"seq"`
	Time     time.Time `json:"time,omitzero"`
	CallID   string    `json:"callId,omitempty" mask:"-"`
	TargetID string    `json:"targetId,omitempty" mask:"-"`
	*events.Call
	Followed []timelineEffect `json:"followed,omitempty"`
	Omitted  int              `json:"omitted,omitempty"`
	Assets   int              `json:"assets,omitempty"`
}

type timelineEffect struct {
	Seq       uint64      `json:"seq"`
	Time      time.Time   `json:"time"`
	Kind      events.Kind `json:"kind"`
	Type      string      `json:"type" mask:"-"`
	Text      string      `json:"text"`
	Failed    bool        `json:"failed,omitempty"`
	RequestID string      `json:"requestId,omitempty" mask:"-"`
	TargetID  string      `json:"targetId,omitempty" mask:"-"` // If it is not the call's.
}

type timelineResult struct {
	Events []timelineStep `json:"events"`
	pageEnd
}

func readTimeline(ctx context.Context, c *Call, args *timelineArgs) (*timelineResult, error) {
	lanes := c.Gateway.Lanes
	if l := lanes.Find(c.Place.Lane); l != nil {
		if tab := lanes.Browser.Recorded(l.Record().Current); tab != nil {
			tab.Sync(ctx)
		}
	}
	found, err := timeline.Read(ctx, c.Gateway.Log, timeline.Query{
		Lane:     c.Place.Lane,
		MirrorOf: c.MirrorOf,
		Cursor:   args.Cursor,
		Limit:    clampLimit(args.Limit, defaultSteps),
		Shows:    func(tool string) bool { return c.traitsOf(tool).ReadsLog != toolgw.LaneLog },
	})
	if err != nil {
		return nil, err
	}
	for _, gap := range c.Gateway.Log.Unstored() {
		found.Missing.Add(gap)
	}
	end := pageEnd{NextCursor: found.NextCursor, More: found.More, Earlier: found.Earlier}
	end.Dropped, end.Note = found.Missing.Missed(), found.Missing.String()
	result := &timelineResult{Events: make([]timelineStep, len(found.Steps)), pageEnd: end}
	for i, step := range found.Steps {
		result.Events[i] = stepOf(step)
	}
	if len(found.Steps) == 0 && valueOr(args.Cursor, 0) == 0 {
		result.Warning = fmt.Sprintf("no call is recorded for the lane %.200q", c.LaneName())
	}
	if c.MirrorOf != "" && result.Warning == "" {
		result.Warning = "this is the hub's copy, as far as it had come"
	}
	if c.Request.ForModel {
		result.fit(args.Cursor == nil)
	}
	return result, nil
}

// traitsOf gives those of a tool that the journal names. A script's function has none.
func (c *Call) traitsOf(name string) toolgw.Traits {
	tool, err := c.Gateway.Catalog.Lookup(name)
	if err != nil {
		return toolgw.Traits{}
	}
	return tool.Traits
}

func stepOf(step *timeline.Step) timelineStep {
	out := timelineStep{Seq: step.Seq, Omitted: step.Omitted, Assets: step.Assets}
	if event := step.Call; event != nil {
		out.Call = event.Data.(*events.Call)
		out.CallID = event.CallID
		out.TargetID = event.TargetID
		out.Time = event.Time.Add(-time.Duration(out.DurationMs * float64(time.Millisecond))).Truncate(time.Millisecond)
		out.Outcome = cmp.Or(out.Outcome, "unfinished")
	}
	for _, event := range step.Effects {
		text, severity := event.Summary(timelineText)
		effect := timelineEffect{
			Seq:    event.Seq,
			Time:   event.Time.Truncate(time.Millisecond),
			Kind:   event.Kind,
			Type:   event.Type,
			Text:   text,
			Failed: severity == events.Failure,
		}
		if event.TargetID != out.TargetID {
			effect.TargetID = event.TargetID
		}
		if request, ok := event.Data.(*events.Request); ok {
			effect.RequestID = request.RequestID
			effect.Text = strings.TrimPrefix(effect.Text, event.Type+" ")
			if !request.Failed() && request.Status == 0 {
				effect.Text += " pending"
			}
		}
		out.Followed = append(out.Followed, effect)
	}
	return out
}

// fit keeps the steps that a model has room for: the newest, or the first.
func (r *timelineResult) fit(newest bool) {
	room := wire.ModelChars
	order := slices.All(r.Events)
	if newest {
		order = slices.Backward(r.Events)
	}
	for i, step := range order {
		room -= len(step.lines()) + 1
		if room >= 0 {
			continue
		}
		if newest {
			r.Events = r.Events[i+1:]
			r.Earlier = true
		} else {
			r.Events = r.Events[:i]
			r.More = true
			r.NextCursor = step.Seq - 1
		}
		return
	}
}

func (s *timelineStep) lines() string {
	var text strings.Builder
	if s.Call == nil {
		text.WriteString("before the next call:")
	} else {
		fmt.Fprintf(&text, "%d %s %s", s.Seq, s.Time.Format(time.TimeOnly), oneLine(s.Tool))
		if args := s.briefArgs(); args != "" {
			text.WriteString(" " + oneLine(events.Cut(args, timelineText)))
		}
		fmt.Fprintf(&text, " %s %.0fms", s.Outcome, s.DurationMs)
	}
	for _, effect := range s.Followed {
		text.WriteString("\n  " + effect.Text)
		if effect.RequestID != "" {
			text.WriteString(" #" + effect.RequestID)
		}
		if effect.TargetID != "" {
			text.WriteString(" in tab " + effect.TargetID)
		}
	}
	if s.Assets > 0 {
		fmt.Fprintf(&text, "\n  %d scripts, images and the like", s.Assets)
	}
	if s.Omitted > 0 {
		fmt.Fprintf(&text, "\n  and %d more; see chrome_console and chrome_network", s.Omitted)
	}
	return text.String()
}

// briefArgs follows each ref, which may be stale by now, with what it stood for.
func (s *timelineStep) briefArgs() string {
	var pairs []string
	for ref, element := range s.Elements {
		described, _ := jsonx.Marshal(ref + " " + cmp.Or(element.Label, element.Selector))
		pairs = append(pairs, `"`+ref+`"`, string(described))
	}
	return strings.NewReplacer(pairs...).Replace(string(s.Args))
}

func (r *timelineResult) ForModel() (any, string) {
	lines := make([]string, len(r.Events))
	for i := range r.Events {
		lines[i] = r.Events[i].lines()
	}
	return struct {
		Count int `json:"count"`
		pageEnd
	}{len(lines), r.pageEnd}, strings.Join(lines, "\n")
}
