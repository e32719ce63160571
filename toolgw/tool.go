// Package toolgw is the gateway. It admits calls from NATS, checks them against
// their tools' schemas, runs each in its lane's turn, and journals it.
//
// It has no handler of its own: toolgw/tools and toolgw/harness define the tools.
// A tool's schema, checks, journal entry, route in a farm and docs all derive from its definition.
package toolgw

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// Tool is an entry of the catalog.
type Tool struct {
	Name string
	// Group is switched on and off by the groups setting. An internal tool with none is always on.
	Group string
	// Position orders the tools of a group. Those with none come last, by name.
	Position int
	// Description is for a model, and must make sense with no other text.
	Description string
	// Timeout bounds the work, and separately the wait for the lane's turn. The default is wire.ControlLimit.
	Timeout time.Duration
	Traits
	// Available, if set, hides the tool from models while it reports false.
	Available func(*settings.Settings) bool

	schema  func() *Schema
	newArgs func() any
	run     func(context.Context, *Call, any) (any, error)
}

// Traits are what the gateway, the log, the fronts and a farm know of a tool. None of them goes by its name.
type Traits struct {
	// Acts says that a call changes the page or waits for it. What follows it is put down to it,
	// and an exported script repeats it.
	Acts bool
	// Queues says that a call waits for its lane's turn.
	Queues bool
	// ReadOnly says that a call changes nothing in the browser, so that a client need not ask before making it.
	ReadOnly bool
	// ReadsLog says that a copy of the log can answer the call.
	ReadsLog LogScope

	// OpensLane says that the call starts afresh, so a lane whose worker is lost may be opened on another.
	OpensLane  bool
	ClosesLane bool
	ListsLanes bool
	// SelectsTab says that the call makes the tab that it names its lane's current one.
	SelectsTab bool

	// Internal tools are the controls that fronts use. They are never listed, journaled or counted.
	Internal bool
	// Scope says which node of a farm runs a call.
	Scope Scope
	// ForObservers lets a farm's observer call the tool.
	ForObservers bool
	// Unmasked says that nothing in the result comes from a page, so that there is no secret to hide in it.
	Unmasked bool
}

// LogScope is the part of the log that a tool reads.
type LogScope int

const (
	// NoLog is for a tool that needs the browser.
	NoLog LogScope = iota
	// TabLog is the events of one tab.
	TabLog
	// LaneLog is the events of a lane, which may have closed.
	LaneLog
)

// Scope says which node of a farm runs a call.
type Scope int

const (
	// OnLane is the node that has the call's lane. A lane that has none yet is placed.
	OnLane Scope = iota
	// OnTab is the node that has the call's tab. No lane is placed.
	OnTab
	// OnCaller is the node that the call was made on, even if that only relays.
	OnCaller
	// OnHub is the hub, which answers for the whole farm.
	OnHub
	// OnHubForOperator is the hub, which refuses the call of a client.
	OnHubForOperator
)

// A tool's arguments may have these methods.
type (
	// Checker refuses what the schema cannot, before the call waits or connects.
	Checker interface{ CheckArgs() error }
	// Timer replaces the tool's Timeout, unless it gives zero.
	Timer interface {
		Timeout(*settings.Settings) time.Duration
	}
	// Placer names a lane and a tab. Embedding wire.Place gives it.
	Placer interface{ Where() wire.Place }
	// Refiner adjusts the tool's traits to what this call asks for.
	Refiner interface{ Refine(*Traits) }
	// LaneOpener says what kind of lane the call asks for.
	LaneOpener interface{ LaneOptions() LaneOptions }
)

// LaneOptions decide which worker of a farm gets a new lane, and how it is opened there.
type LaneOptions struct {
	Isolated bool
	Labels   []string
}

// A tool's result may have these methods.
type (
	// Lister splits a result, for a model, into a summary and lines of plain text.
	Lister interface {
		ForModel() (summary any, text string)
	}
	// Pictured has an image, which a model gets as such and others as base64 in data.
	Pictured interface {
		Image() (data []byte, mimeType string)
	}
)

// Define completes a tool with its handler. The fields of In are its parameters (see Schema).
// Out is a pointer to a struct, or a map. It may be nil, and may come along with an error.
func Define[In, Out any](tool Tool, run func(context.Context, *Call, *In) (Out, error)) *Tool {
	if tool.Timeout == 0 {
		tool.Timeout = wire.ControlLimit
	}
	tool.schema = sync.OnceValue(func() *Schema { return schemaOf(reflect.TypeFor[In]()) })
	tool.newArgs = func() any { return new(In) }
	tool.run = func(ctx context.Context, call *Call, args any) (any, error) {
		out, err := run(ctx, call, args.(*In))
		if value := reflect.ValueOf(out); !value.IsValid() || value.IsNil() {
			return nil, err
		}
		return out, err
	}
	return &tool
}

// Schema describes the tool's parameters.
func (t *Tool) Schema() *Schema { return t.schema() }
