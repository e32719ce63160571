package toolgw

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	timelineName = "chrome_timeline"
	defaultSteps = 20
	// timelineText is how much of each URL, message or set of arguments a line keeps.
	timelineText = 200
)

func timelineTool(group string) *Tool {
	return define(Tool{Name: timelineName, Group: group, Timeout: setupTime, Observes: true,
		Description: "Recall what a lane did in Chrome: its tool calls, each with the navigations, requests and errors that followed. Gives the newest, or those after cursor (0 for all)."}, readTimeline)
}

type timelineArgs struct {
	Cursor *uint64 `json:"cursor,omitempty"`
	Limit  *int    `json:"limit,omitempty"`
	Lane   string  `json:"lane,omitempty"`
}

func (a *timelineArgs) where() place { return place{Lane: a.Lane} }

// timelineStep is a call. It has no tool if it only holds what came before the first.
type timelineStep struct {
	Seq      uint64    `json:"seq"`
	Time     time.Time `json:"time,omitzero"`
	CallID   string    `json:"callId,omitempty"`
	TargetID string    `json:"targetId,omitempty"`
	*events.Call
	Followed []timelineEffect `json:"followed,omitempty"`
	Omitted  int              `json:"omitted,omitempty"`
	Assets   int              `json:"assets,omitempty"`
}

type timelineEffect struct {
	Seq       uint64      `json:"seq"`
	Time      time.Time   `json:"time"`
	Kind      events.Kind `json:"kind"`
	Type      string      `json:"type"`
	Text      string      `json:"text"`
	Failed    bool        `json:"failed,omitempty"`
	RequestID string      `json:"requestId,omitempty"`
	TargetID  string      `json:"targetId,omitempty"` // If it is not the call's.
}

type timelineResult struct {
	Events []timelineStep `json:"events"`
	pageEnd
}

func readTimeline(ctx context.Context, c *Call, args *timelineArgs) (*timelineResult, error) {
	lanes := c.gateway.Lanes
	if l := lanes.Find(c.place.Lane); l != nil {
		if tab := lanes.Browser.Recorded(l.Record().Current); tab != nil {
			tab.Sync(ctx)
		}
	}
	found, err := c.gateway.Log.Timeline(ctx, buffers.TimelineQuery{
		Lane: c.place.Lane, MirrorOf: c.mirrorOf, Cursor: args.Cursor, Limit: min(max(*cmp.Or(args.Limit, new(defaultSteps)), 1), maxLimit),
		Shows: func(tool string) bool { return tool != timelineName },
		Acts:  func(tool string) bool { return tool != "chrome_snapshot" },
	})
	if fault.Is(err, fault.Conflict) {
		err = invalid(err.Error(), "leave cursor out for the newest calls, or give 0 to start at the beginning")
	}
	if err != nil {
		return nil, err
	}
	result := &timelineResult{Events: make([]timelineStep, len(found.Steps)),
		pageEnd: pageEnd{NextCursor: found.NextCursor, More: found.More, Earlier: found.Earlier, Dropped: found.Dropped}}
	for i, step := range found.Steps {
		result.Events[i] = stepOf(step)
	}
	if len(found.Steps) == 0 && *cmp.Or(args.Cursor, new(uint64(0))) == 0 {
		result.Warning = fmt.Sprintf("no call is recorded for the lane %.200q", c.place.Lane)
	}
	if c.mirrorOf != "" && result.Warning == "" {
		result.Warning = "this is the hub's copy, as far as it had come"
	}
	if c.ForModel {
		result.fit(args.Cursor == nil)
	}
	return result, nil
}

func stepOf(step *buffers.Step) timelineStep {
	out := timelineStep{Seq: step.Seq, Omitted: step.Omitted, Assets: step.Assets}
	if event := step.Call; event != nil {
		out.Call, out.CallID, out.TargetID = event.Data.(*events.Call), event.CallID, event.TargetID
		out.Time = event.Time.Add(-time.Duration(out.DurationMs * float64(time.Millisecond))).Truncate(time.Millisecond)
		out.Outcome = cmp.Or(out.Outcome, "unfinished")
	}
	for _, event := range step.Effects {
		text, severity := event.Summary(timelineText)
		effect := timelineEffect{Seq: event.Seq, Time: event.Time.Truncate(time.Millisecond), Kind: event.Kind, Type: event.Type, Text: text, Failed: severity == events.Failure}
		if event.TargetID != out.TargetID {
			effect.TargetID = event.TargetID
		}
		if request, ok := event.Data.(*events.Request); ok {
			effect.RequestID, effect.Text = request.RequestID, strings.TrimPrefix(effect.Text, event.Type+" ")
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
	order, room := slices.All(r.Events), ModelChars
	if newest {
		order = slices.Backward(r.Events)
	}
	for i, step := range order {
		switch room -= len(step.lines()) + 1; {
		case room >= 0:
			continue
		case newest:
			r.Events, r.Earlier = r.Events[i+1:], true
		default:
			r.Events, r.More, r.NextCursor = r.Events[:i], true, step.Seq-1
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
		if text.WriteString("\n  " + effect.Text); effect.RequestID != "" {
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

func (r *timelineResult) forModel() (any, string) {
	lines := make([]string, len(r.Events))
	for i := range r.Events {
		lines[i] = r.Events[i].lines()
	}
	return struct {
		Count int `json:"count"`
		pageEnd
	}{len(lines), r.pageEnd}, strings.Join(lines, "\n")
}
