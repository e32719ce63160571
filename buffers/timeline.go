package buffers

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/cdp-node/cdp-node/events"
)

// A step keeps this many of each sort of effect, and counts the rest.
const (
	maxNotable = 8
	maxRoutine = 5
)

// Step is a call and what followed it.
type Step struct {
	// Seq is where it began. Call is its latest event, or nil for what came before the first call of a read.
	Seq     uint64
	Call    *events.Event
	Effects []*events.Event
	// Omitted counts the effects that there was no room for, and Assets the scripts, images and the like that loaded.
	Omitted, Assets int

	tookTurn                 bool
	notable, routine, person int
}

// Timeline is a page of a lane's steps, oldest first.
type Timeline struct {
	Steps         []*Step
	NextCursor    uint64
	More, Earlier bool
	Dropped       uint64
}

// TimelineQuery asks for a lane's steps. The lane may have closed.
type TimelineQuery struct {
	Lane string
	// MirrorOf, if set, reads the mirror of that node.
	MirrorOf string
	// Cursor starts the read after that event. Nil asks for the newest steps.
	Cursor *uint64
	Limit  int
	// Shows picks the tools that are listed, and Acts, of those that take the lane's turn, the ones that later events are put down to.
	Shows, Acts func(tool string) bool
}

type timelineReading struct {
	TimelineQuery
	Timeline
	log    *Log
	after  uint64
	tabs   map[string]bool
	byID   map[string]*Step
	acting []*Step
	shown  map[[2]string]*events.Event // The requests among the effects, by tab and id.
}

// Timeline answers a query. Reads that follow each other's cursors give each
// effect once; a call that was under way comes again when it has ended.
func (l *Log) Timeline(ctx context.Context, q TimelineQuery) (Timeline, error) {
	if err := l.Sync(ctx); err != nil {
		return Timeline{}, err
	}
	r := &timelineReading{TimelineQuery: q, log: l, shown: map[[2]string]*events.Event{}}
	err := r.calls(ctx)
	if err == nil {
		err = r.findTabs(ctx)
	}
	lead := &Step{Seq: r.after}
	r.acting = slices.Insert(r.acting, 0, lead)
	for tab := range r.tabs {
		if err == nil && tab != "" {
			err = r.each(ctx, events.Filter{TargetID: tab, Kinds: []events.Kind{events.KindConsole, events.KindNetwork, events.KindPage, events.KindTarget}}, r.after, r.effect)
		}
	}
	if len(lead.Effects) > 0 && !r.Earlier {
		r.Steps = slices.Insert(r.Steps, 0, lead)
	}
	for _, step := range r.Steps {
		slices.SortFunc(step.Effects, func(a, b *events.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	}
	return r.Timeline, err
}

// findTabs adds the lane's tabs that no call of the page names, since they may still speak.
// A tab that the lane opens is attached before it is the lane's, so only a lane event names both.
func (r *timelineReading) findTabs(ctx context.Context) error {
	for _, kind := range []events.Kind{events.KindLane, events.KindTarget} { // A filter of two kinds would read the whole store.
		err := r.each(ctx, events.Filter{Kinds: []events.Kind{kind}}, 0, func(event *events.Event) {
			if event.Type == events.TypeClosed && event.Seq <= r.after {
				delete(r.tabs, event.TargetID)
			} else {
				r.tabs[event.TargetID] = true
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// each visits the lane's events in (after, NextCursor].
func (r *timelineReading) each(ctx context.Context, filter events.Filter, after uint64, visit func(*events.Event)) error {
	filter.Lane, filter.Node = r.Lane, cmp.Or(r.MirrorOf, r.log.node)
	feed, err := events.Follow(ctx, r.log.js.Conn(), events.Options{Filter: filter, After: events.Cursor{{Seq: after}}, NoFollow: true})
	if err != nil {
		return err
	}
	for entry, err := range feed.All(ctx) {
		if err != nil || entry.Seq > r.NextCursor {
			return err
		}
		visit(&entry.Event)
	}
	return nil
}

// calls finds the page's steps, and so its bounds. The stream reads only forwards, so the newest are found by widening a window back.
func (r *timelineReading) calls(ctx context.Context) error {
	stores, err := events.Stores(ctx, r.log.js)
	if err != nil {
		return err
	}
	store := stores[max(0, slices.IndexFunc(stores, func(s events.Store) bool { return s.Node == r.MirrorOf }))]
	for window := uint64(64 * r.Limit); ; window *= 8 {
		r.after = *cmp.Or(r.Cursor, new(store.LastSeq-min(window, store.LastSeq)))
		r.Timeline, r.byID = Timeline{NextCursor: store.LastSeq}, map[string]*Step{}
		if err := r.each(ctx, events.Filter{Kinds: []events.Kind{events.KindCall}}, r.after, r.call); err != nil {
			return err
		}
		if r.Cursor != nil || r.Earlier || r.after == 0 {
			break
		}
	}
	if r.Earlier {
		r.after = r.Steps[0].Seq - 1
	} else if r.Cursor != nil && r.after > 0 && store.FirstSeq > r.after {
		r.Dropped = store.FirstSeq - r.after - 1
	}
	r.tabs = map[string]bool{}
	for _, step := range r.Steps {
		if r.tabs[step.Call.TargetID] = true; step.tookTurn && r.Acts(step.Call.Data.(*events.Call).Tool) {
			r.acting = append(r.acting, step)
		}
	}
	return nil
}

func (r *timelineReading) call(event *events.Event) {
	switch step := r.byID[event.CallID]; {
	case step != nil:
		step.Call = event
	case !r.Shows(event.Data.(*events.Call).Tool):
	case len(r.Steps) == r.Limit && r.Cursor != nil:
		r.More, r.NextCursor = true, event.Seq-1
	default:
		if len(r.Steps) == r.Limit {
			// A long call that began before the page is shown where it ended.
			delete(r.byID, r.Steps[0].Call.CallID)
			r.Steps, r.Earlier = r.Steps[1:], true
		}
		step = &Step{Seq: event.Seq, Call: event, tookTurn: event.Type == events.TypeStarted}
		r.Steps, r.byID[event.CallID] = append(r.Steps, step), step
	}
}

// effect puts an event down to the call that it names, or else to the last that acted before it.
func (r *timelineReading) effect(event *events.Event) {
	step := cmp.Or(r.byID[event.CallID], r.acting[sort.Search(len(r.acting), func(i int) bool { return r.acting[i].Seq >= event.Seq })-1])
	switch data := event.Data.(type) {
	case *events.Console:
		if data.Level == "error" && data.Source != "network" { // The request itself says that.
			step.add(event, &step.notable, maxNotable)
		}
	case *events.Page:
		if events.IsOfPerson(event.Type) { // A page's noise must not hide that someone stepped in.
			step.add(event, &step.person, maxNotable)
		} else if event.Type != events.TypeLoad && event.Type != events.TypeDialogClosed && event.Type != events.TypeResume && data.URL != "about:blank" {
			step.add(event, &step.notable, maxNotable)
		}
	case *events.Target:
		if event.Type == events.TypeClosed || event.Type == events.TypeGap || data.OpenerID != "" {
			step.add(event, &step.notable, maxNotable)
		}
	case *events.Request:
		r.request(step, event, data)
	}
}

// request shows a request once, as its latest event.
func (r *timelineReading) request(step *Step, event *events.Event, data *events.Request) {
	key := [2]string{event.TargetID, data.RequestID}
	switch shown := r.shown[key]; {
	case shown != nil:
		shown.Type, shown.Data = event.Type, data
	case event.Type == events.TypeResponse && data.Failed(), event.Type == events.TypeFailed && data.Status < 400:
		r.shown[key] = step.add(event, &step.notable, maxNotable)
	case event.Type != events.TypeRequest || len(data.Redirects) > 0:
	case slices.Contains([]string{"Document", "XHR", "Fetch", "WebSocket", "EventSource"}, data.ResourceType):
		r.shown[key] = step.add(event, &step.routine, maxRoutine)
	default:
		step.Assets++
	}
	if !data.Pending {
		delete(r.shown, key)
	}
}

// add returns the event, or nil if there is no room for it.
func (s *Step) add(event *events.Event, count *int, limit int) *events.Event {
	if *count == limit {
		s.Omitted++
		return nil
	}
	*count++
	s.Effects = append(s.Effects, event)
	return event
}
