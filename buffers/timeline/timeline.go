// Package timeline reads a lane's calls from the log, each with what followed it.
package timeline

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
)

// room is how many effects of each weight a step keeps. It counts the rest.
var room = map[events.Weight]int{events.Ordinary: 5, events.Notable: 8, events.ByPerson: 8}

// epochShift is where a cursor on a hub says which of a worker's epochs it is in, from 1. Without that it is in the present one.
const epochShift = 40

// Step is a call and what followed it.
type Step struct {
	// Seq is where it began. Call is its latest event, or nil for what came before the first call of a read.
	Seq     uint64
	Call    *events.Event
	Effects []*events.Event
	// Omitted counts the effects that there was no room for, and Assets the scripts, images and the like that loaded.
	Omitted, Assets int

	listed map[events.Weight]int
}

// Page is a page of a lane's steps, oldest first.
type Page struct {
	Steps         []*Step
	NextCursor    uint64
	More, Earlier bool
	// Missing tells of the events that the page lacks.
	Missing events.Gaps
}

// Query asks for a lane's steps. The lane may have closed.
type Query struct {
	Lane string
	// MirrorOf, if set, reads the hub's copy of that node's events.
	MirrorOf string
	// Cursor starts the read after that event. Nil asks for the newest steps.
	Cursor *uint64
	Limit  int
	// Shows picks the tools that are listed.
	Shows func(tool string) bool
}

// Read answers a query. Reads that follow each other's cursors give each
// effect once; a call that was under way comes again when it has ended.
func Read(ctx context.Context, l *buffers.Log, q Query) (Page, error) {
	if err := l.SyncFor(ctx, events.Filter{Lane: q.Lane}); err != nil {
		return Page{}, err
	}
	epochs, err := l.StoresOf(ctx, cmp.Or(q.MirrorOf, l.Node()))
	if err != nil {
		return Page{}, err
	}
	if q.Cursor == nil {
		return newestSteps(ctx, l, q, epochs)
	}
	return stepsAfter(ctx, l, q, epochs)
}

// newestSteps fills a page from the present epoch, and then from earlier ones.
func newestSteps(ctx context.Context, l *buffers.Log, q Query, epochs []events.Store) (Page, error) {
	page, err := readEpoch(ctx, l, q, epochs, len(epochs)-1)
	for i := len(epochs) - 2; i >= 0 && err == nil && !page.Earlier; i-- {
		rest := q
		rest.Limit = max(q.Limit-len(page.Steps), 1)
		var earlier Page
		earlier, err = readEpoch(ctx, l, rest, epochs, i)
		if len(page.Steps) >= q.Limit {
			page.Earlier = len(earlier.Steps) > 0
			continue
		}
		page.Steps = append(earlier.Steps, page.Steps...)
		page.Earlier = earlier.Earlier
		page.addMissing(earlier)
	}
	return page, err
}

// stepsAfter fills a page from the cursor's epoch, and then from later ones.
func stepsAfter(ctx context.Context, l *buffers.Log, q Query, epochs []events.Store) (Page, error) {
	i, seq := int(*q.Cursor>>epochShift)-1, *q.Cursor&(1<<epochShift-1)
	if *q.Cursor == 0 {
		i = 0
	} else if i < 0 {
		i = len(epochs) - 1
	}
	if i >= len(epochs) || seq > epochs[i].LastSeq {
		return Page{}, buffers.ErrPastTheEnd(*q.Cursor, epochs[len(epochs)-1].LastSeq)
	}
	q.Cursor = &seq
	page, err := readEpoch(ctx, l, q, epochs, i)
	for i++; i < len(epochs) && err == nil && !page.More; i++ {
		rest := q
		rest.Cursor, rest.Limit = new(uint64(0)), max(q.Limit-len(page.Steps), 0)
		var later Page
		later, err = readEpoch(ctx, l, rest, epochs, i)
		page.Steps = append(page.Steps, later.Steps...)
		page.More, page.NextCursor = later.More, later.NextCursor
		page.addMissing(later)
	}
	return page, err
}

func (t *Page) addMissing(other Page) {
	for _, gap := range other.Missing.Totals() {
		t.Missing.Add(gap)
	}
}

// readEpoch answers a query from one store. Where a node has several, the cursors that it gives name the one that they are in.
func readEpoch(ctx context.Context, l *buffers.Log, q Query, epochs []events.Store, i int) (Page, error) {
	r := &reading{Query: q, log: l, store: epochs[i], shown: map[requestKey]*events.Event{}}
	if err := r.read(ctx); err != nil {
		return Page{}, err
	}
	if len(epochs) > 1 {
		epoch := uint64(i+1) << epochShift
		r.NextCursor += epoch
		for _, step := range r.Steps {
			step.Seq += epoch
		}
	}
	return r.Page, nil
}

type requestKey struct{ targetID, requestID string }

type reading struct {
	Query
	Page
	log   *buffers.Log
	store events.Store

	after  uint64 // The page is the events in (after, NextCursor].
	byID   map[string]*Step
	acting []*Step
	shown  map[requestKey]*events.Event // The requests among the effects.
}

func (r *reading) read(ctx context.Context) error {
	if err := r.findCalls(ctx); err != nil {
		return err
	}
	tabs, err := r.findTabs(ctx)
	if err != nil {
		return err
	}
	lead := &Step{Seq: r.after}
	r.acting = []*Step{lead}
	for _, step := range r.Steps {
		if step.Call.Data.(*events.Call).Acting() {
			r.acting = append(r.acting, step)
		}
	}
	kinds := slices.DeleteFunc(events.Kinds(), func(kind events.Kind) bool { return !kind.InTimeline() })
	for tab := range tabs {
		span := events.Span{Filter: events.Filter{TargetID: tab, Kinds: kinds}, After: r.after, OnGap: r.Missing.Add}
		if err := r.each(ctx, span, r.takeEffect); err != nil {
			return err
		}
	}
	if len(lead.Effects) > 0 && !r.Earlier {
		r.Steps = slices.Insert(r.Steps, 0, lead)
	}
	for _, step := range r.Steps {
		slices.SortFunc(step.Effects, func(a, b *events.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	}
	return nil
}

// each visits the lane's events in a span, up to NextCursor.
func (r *reading) each(ctx context.Context, span events.Span, visit func(*events.Event)) error {
	span.Filter.Lane = r.Lane
	span.Store = r.store
	span.Store.LastSeq = r.NextCursor
	for entry, err := range events.Scan(ctx, r.log.JetStream(), span) {
		if err != nil || entry.Seq > r.NextCursor {
			return err
		}
		visit(&entry.Event)
	}
	return nil
}

// findCalls finds the page's steps, and so its bounds. The stream reads only forwards, so the newest are found by widening a window back.
func (r *reading) findCalls(ctx context.Context) error {
	last := r.store.LastSeq
	for window := uint64(64 * r.Limit); ; window *= 8 {
		r.after = last - min(window, last)
		if r.Cursor != nil {
			r.after = *r.Cursor
		}
		r.Page = Page{NextCursor: last}
		r.byID = map[string]*Step{}
		var gaps []events.Gap
		span := events.Span{Filter: events.Filter{Kinds: []events.Kind{events.KindCall}}, After: r.after}
		span.OnGap = func(gap events.Gap) { gaps = append(gaps, gap) }
		if err := r.each(ctx, span, r.takeCall); err != nil {
			return err
		}
		if r.Cursor == nil && !r.Earlier && r.after > 0 {
			continue
		}
		if r.Earlier {
			r.after = r.Steps[0].Seq - 1
		}
		for _, gap := range gaps {
			// Damage has no known place. Any other loss concerns only the page that it is in.
			if gap.Cause == events.CauseDamage || gap.After <= r.NextCursor && (!r.Earlier || gap.After >= r.after) {
				r.Missing.Add(gap)
			}
		}
		return nil
	}
}

func (r *reading) takeCall(event *events.Event) {
	switch step := r.byID[event.CallID]; {
	case step != nil:
		step.Call = event
	case !r.Shows(event.Data.(*events.Call).Tool):
	case len(r.Steps) == r.Limit && r.Cursor != nil:
		r.More = true
		r.NextCursor = event.Seq - 1
	default:
		if len(r.Steps) == r.Limit {
			// A long call that began before the page is shown where it ended.
			delete(r.byID, r.Steps[0].Call.CallID)
			r.Steps = r.Steps[1:]
			r.Earlier = true
		}
		step = &Step{Seq: event.Seq, Call: event}
		r.Steps = append(r.Steps, step)
		r.byID[event.CallID] = step
	}
}

// findTabs gives the tabs that the page's calls name, and the lane's other tabs, since those may still speak.
// A tab that the lane opens is attached before it is the lane's, so only a lane event names both.
func (r *reading) findTabs(ctx context.Context) (map[string]bool, error) {
	tabs := map[string]bool{}
	for _, step := range r.Steps {
		tabs[step.Call.TargetID] = true
	}
	for _, kind := range []events.Kind{events.KindLane, events.KindTarget} { // A filter of two kinds would read the whole store.
		err := r.each(ctx, events.Span{Filter: events.Filter{Kinds: []events.Kind{kind}}}, func(event *events.Event) {
			if event.Type == events.TypeClosed && event.Seq <= r.after {
				delete(tabs, event.TargetID)
			} else {
				tabs[event.TargetID] = true
			}
		})
		if err != nil {
			return nil, err
		}
	}
	delete(tabs, "")
	return tabs, nil
}

// causeOf gives the call during which an event began, or else the last that acted before it.
func (r *reading) causeOf(event *events.Event) *Step {
	if step := r.byID[event.CallID]; step != nil {
		return step
	}
	next := sort.Search(len(r.acting), func(i int) bool { return r.acting[i].Seq >= event.Seq })
	return r.acting[next-1]
}

// takeEffect lists an event by its weight. A request is listed once, as its latest event.
func (r *reading) takeEffect(event *events.Event) {
	request, isRequest := event.Data.(*events.Request)
	if !isRequest {
		r.causeOf(event).add(event)
		return
	}
	key := requestKey{event.TargetID, request.RequestID}
	if shown := r.shown[key]; shown != nil {
		shown.Type, shown.Data = event.Type, request
	} else if r.causeOf(event).add(event) {
		r.shown[key] = event
	}
	if !request.Pending {
		delete(r.shown, key)
	}
}

// add reports whether the event is listed.
func (s *Step) add(event *events.Event) bool {
	weight := event.Weight()
	switch {
	case weight == events.Unlisted:
		return false
	case weight == events.Asset:
		s.Assets++
		return false
	case s.listed[weight] == room[weight]:
		s.Omitted++
		return false
	}
	if s.listed == nil {
		s.listed = map[events.Weight]int{}
	}
	s.listed[weight]++
	s.Effects = append(s.Effects, event)
	return true
}
