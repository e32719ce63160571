package toolgw

import (
	"context"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// The control requests of the panel. None is journaled.
const (
	ControlWatch    = "watch"    // WatchArgs gives an Overview, and renews that panel's holds and its live view.
	ControlUnwatch  = "unwatch"  // WatchArgs ends the live view.
	ControlSave     = "save"     // Saves the settings.Given that the panel may set.
	ControlSecret   = "secret"   // SecretArgs.
	ControlLaunch   = "launch"   // Starts a Chrome of the node's own.
	ControlRecord   = "record"   // TabArgs starts recording a tab of a person's Chrome.
	ControlTake     = "take"     // TabArgs takes a tab over.
	ControlInput    = "input"    // TabArgs performs Gestures, and gives the menu that is then open.
	ControlHandBack = "handback" // TabArgs ends a hold, and answers the request for help.
	ControlBody     = "body"     // TabArgs gives the Body of RequestID.
	ControlTimeline = "timeline" // TimelineArgs gives what chrome_timeline does.
)

const (
	// WatchEvery is how often a panel must be heard from.
	WatchEvery = 2 * time.Second
	// lease is how long holds and live views outlast their panel.
	lease      = 4 * WatchEvery
	inputLimit = 5 * time.Second
	maxCasts   = 32
)

// LiveSubject is where a live view's pictures go, as plain messages that nothing stores. node may be "*".
func LiveSubject(node, view string) string { return "cdp.live." + node + "." + view }

// WatchArgs says that a panel is there, and what it is looking at.
type WatchArgs struct {
	Panel string `json:"panel"`
	// View names a live view of the tab Live. It is one token of a subject.
	View string `json:"view,omitempty"`
	Live string `json:"live,omitempty"`
}

// TabArgs is what a person does with a tab.
type TabArgs struct {
	Panel     string           `json:"panel"`
	TargetID  string           `json:"targetId"`
	Gestures  []target.Gesture `json:"gestures,omitempty"`
	Decline   bool             `json:"decline,omitempty"`
	RequestID string           `json:"requestId,omitempty"`
}

// TimelineArgs asks for a lane's newest calls. In a farm, TargetID tells its node, even once the lane has closed.
type TimelineArgs struct {
	Lane     string `json:"lane"`
	TargetID string `json:"targetId"`
	Limit    int    `json:"limit"`
}

// people keeps what panels have on lease. Its zero value is ready.
type people struct {
	saving sync.Mutex

	mu    sync.Mutex
	holds map[*target.Hold]*time.Timer
	casts map[string]*cast
}

type cast struct {
	tab   *target.Tab
	stop  func()
	lapse *time.Timer
}

type controlFunc func(*Gateway, context.Context, []byte) (any, error)

func taking[Args any](run func(*Gateway, context.Context, *Args) (any, error)) controlFunc {
	return func(g *Gateway, ctx context.Context, data []byte) (any, error) {
		args := new(Args)
		if jsonx.Unmarshal(data, args) != nil { // The decoder's message would quote what a person typed.
			return nil, invalid("the arguments have the wrong form", "see docs/panel.md")
		}
		out, err := run(g, ctx, args)
		if out == nil {
			out = struct{}{}
		}
		return out, err
	}
}

var panelControls = map[string]controlFunc{
	ControlWatch: taking((*Gateway).watch), ControlUnwatch: taking((*Gateway).unwatch),
	ControlSave: taking((*Gateway).save), ControlSecret: taking((*Gateway).saveSecret), ControlLaunch: taking((*Gateway).launch),
	ControlRecord: taking((*Gateway).record), ControlBody: taking((*Gateway).body), ControlTimeline: taking((*Gateway).timeline),
	ControlTake: taking((*Gateway).take), ControlInput: taking((*Gateway).perform), ControlHandBack: taking((*Gateway).handBack),
}

func (g *Gateway) watch(ctx context.Context, args *WatchArgs) (any, error) {
	p := &g.people
	tab := g.Lanes.Browser.Recorded(args.Live)
	p.mu.Lock()
	for hold, lapse := range p.holds {
		if hold.Owner() == args.Panel {
			lapse.Reset(lease)
		}
	}
	running := p.casts[args.View]
	if running != nil {
		running.lapse.Reset(lease)
	}
	room := len(p.casts) < maxCasts
	p.mu.Unlock()
	if tab != nil && events.IsToken(args.View) && (running == nil && room || running != nil && running.tab != tab) {
		g.startCast(ctx, args.View, tab)
	}
	return g.overview(ctx), nil
}

// startCast may fail, as on a crashed tab; the next watch tries again.
func (g *Gateway) startCast(ctx context.Context, view string, tab *target.Tab) {
	ctx, cancel := context.WithTimeout(ctx, WatchEvery)
	defer cancel()
	subject := LiveSubject(g.Log.Node(), view)
	stop, err := tab.Cast(ctx, func(picture *target.Picture) {
		data, _ := jsonx.Marshal(picture)
		_ = g.Conn.Publish(subject, data)
	})
	if err == nil {
		g.people.setCast(view, &cast{tab, stop, time.AfterFunc(lease, func() { g.people.setCast(view, nil) })})
	}
}

// setCast ends a view's cast, and puts next, if any, in its place.
func (p *people) setCast(view string, next *cast) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.casts[view]; old != nil {
		old.lapse.Stop()
		old.stop()
		delete(p.casts, view)
	}
	if p.casts == nil {
		p.casts = map[string]*cast{}
	}
	if next != nil {
		p.casts[view] = next
	}
}

func (g *Gateway) unwatch(_ context.Context, args *WatchArgs) (any, error) {
	g.people.setCast(args.View, nil)
	return nil, nil
}

func (g *Gateway) record(ctx context.Context, args *TabArgs) (any, error) {
	_, err := g.Lanes.Browser.Tab(ctx, args.TargetID)
	return nil, err
}

func (g *Gateway) recorded(targetID string) (*target.Tab, error) {
	if tab := g.Lanes.Browser.Recorded(targetID); tab != nil {
		return tab, nil
	}
	return nil, browser.ErrNoTarget(events.Cut(targetID, 100)).Next("choose another tab")
}

func (g *Gateway) take(ctx context.Context, args *TabArgs) (any, error) {
	if !events.IsToken(args.Panel) {
		return nil, invalid("the panel has no name", "give panel, a word of your choice, here and with each watch")
	}
	tab, err := g.recorded(args.TargetID)
	if err != nil {
		return nil, err
	}
	hold, err := tab.TakeOver(args.Panel, g.learnEntered)
	if err != nil {
		return nil, err
	}
	p := &g.people
	p.mu.Lock()
	if p.holds == nil {
		p.holds = map[*target.Hold]*time.Timer{}
	}
	if p.holds[hold] == nil {
		p.holds[hold] = time.AfterFunc(lease, func() { p.endHold(g.ctx, hold, false) })
	}
	p.holds[hold].Reset(lease)
	p.mu.Unlock()
	return nil, g.Lanes.Keep(ctx, tab.ID)
}

// learnEntered keeps a password that a person entered out of the log and of results.
func (g *Gateway) learnEntered(value string, secret bool) {
	if secret {
		g.Log.Secrets.Learn(value)
	}
}

func (p *people) endHold(ctx context.Context, hold *target.Hold, handedBack bool) {
	p.mu.Lock()
	if lapse := p.holds[hold]; lapse != nil {
		lapse.Stop()
		delete(p.holds, hold)
	}
	p.mu.Unlock()
	hold.End(ctx, handedBack)
}

func (g *Gateway) perform(ctx context.Context, args *TabArgs) (any, error) {
	tab, err := g.recorded(args.TargetID)
	if err != nil {
		return nil, err
	}
	hold := tab.Status().Hold
	if hold == nil || hold.Owner() != args.Panel {
		return nil, target.ErrNotHeld
	}
	// The site's service workers see its requests, and so what is typed.
	for _, worker := range g.Lanes.Browser.Workers(tab) {
		hold.Extend(worker.Tab)
	}
	ctx, cancel := context.WithTimeout(ctx, inputLimit)
	defer cancel()
	menu, err := hold.Perform(ctx, tab, args.Gestures)
	if fault.Is(err, fault.Timeout) {
		err = fault.New(fault.Timeout, "the page is not taking input").Next("wait for it, or reload it")
	}
	return struct {
		Menu []target.Option `json:"menu,omitempty"`
	}{menu}, err
}

func (g *Gateway) handBack(ctx context.Context, args *TabArgs) (any, error) {
	tab, err := g.recorded(args.TargetID)
	if err != nil {
		return nil, err
	}
	hold := tab.Status().Hold
	if hold != nil && hold.Owner() != args.Panel {
		return nil, target.ErrNotHeld
	}
	if hold == nil || args.Decline {
		tab.AnswerHelp(!args.Decline)
	}
	if hold != nil {
		g.people.endHold(ctx, hold, true)
	}
	return nil, nil
}

// timeline is no tool call, or looking would fill the journal that it shows.
func (g *Gateway) timeline(ctx context.Context, args *TimelineArgs) (any, error) {
	found, err := readTimeline(ctx, &Call{gateway: g, place: place{Lane: args.Lane}}, &timelineArgs{Limit: &args.Limit})
	if err != nil {
		return nil, err
	}
	return g.Log.Secrets.Value(map[string]any{"events": found.Events, "earlier": found.Earlier}), nil
}

// Body is the start of a response's body, masked. One that is not text has only a size.
type Body struct {
	Text string `json:"text,omitempty"`
	Size int    `json:"size"`
}

func (g *Gateway) body(ctx context.Context, args *TabArgs) (any, error) {
	tab, err := g.recorded(args.TargetID)
	if err != nil {
		return nil, err
	}
	data, err := tab.ResponseBody(ctx, args.RequestID)
	body := &Body{Size: len(data)}
	if utf8.Valid(data) {
		body.Text = (&Call{gateway: g}).maskBody(string(data), maxInlineBody)
	}
	return body, err
}
