// Package toolgw is the tool catalog, the gateway that serves it on NATS,
// and the client through which every front calls.
//
// A tool is defined once, in the file of its group. Its schema, its checks, its
// journal entry and its docs all derive from that definition.
package toolgw

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// Tool is an entry of the catalog.
type Tool struct {
	Name, Group string
	// Description is for a model, and must make sense with no other text.
	Description string
	// Timeout bounds the work, and separately the wait for the lane's turn.
	Timeout time.Duration
	// Observes lets the tool's calls skip the lane's queue.
	Observes bool
	// Passive tools start no script in the page, so cancelling one stops none.
	Passive bool
	// Internal tools serve a front. They are never listed or journaled.
	Internal bool
	// Available, if set, hides the tool from models while it reports false.
	Available func(*settings.Settings) bool

	schema  func() *Schema
	newArgs func() any
	run     func(context.Context, *Call, any) (any, error)
}

// Arguments may have these methods.
type (
	// checker refuses what the schema cannot, before the call waits or connects.
	checker interface{ check() error }
	// timer replaces the tool's Timeout, unless it gives zero.
	timer interface {
		timeout(*settings.Settings) time.Duration
	}
	// placer names a lane and a tab. Embedding place gives it.
	placer interface{ where() place }
)

// Results may have these methods.
type (
	// lister splits a result, for a model, into a summary and lines of plain text.
	lister interface {
		forModel() (summary any, text string)
	}
	// pictured has an image, which a model gets as such and others as base64 in data.
	pictured interface {
		image() (data []byte, mimeType string)
	}
)

// place is the arguments of every tool that works on a page.
type place struct {
	Lane     string `json:"lane,omitempty"`
	TargetID string `json:"targetId,omitempty"`
}

func (p place) where() place { return p }

// define completes a tool with its handler. The fields of In are its
// parameters (see Schema). Out is a pointer or a map, and may come along with an error.
func define[In, Out any](tool Tool, run func(context.Context, *Call, *In) (Out, error)) *Tool {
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

// decode checks arguments, and returns them both typed and as plain JSON values.
func (t *Tool) decode(data []byte) (args any, plain map[string]any, err error) {
	if len(data) > MaxArguments {
		return nil, nil, errTooLarge()
	}
	if strings.TrimSpace(string(data)) == "" {
		data = []byte("{}")
	}
	if err := jsonx.Unmarshal(data, &plain); err != nil {
		return nil, nil, fault.New(fault.InvalidArgument, "the arguments are not a JSON object").Next("%s", t.usage())
	}
	args = t.newArgs()
	if err = t.Schema().validate("", plain); err == nil {
		err = jsonx.Unmarshal(data, args)
	}
	if err != nil {
		return nil, plain, fault.New(fault.InvalidArgument, "%v", err).Next("%s", t.usage())
	}
	if c, ok := args.(checker); ok {
		err = c.check()
	}
	return args, plain, err
}

func (t *Tool) usage() string {
	var parts []string
	for _, p := range t.Schema().Properties {
		if slices.Contains(t.Schema().Required, p.Name) {
			parts = append(parts, p.Name+" (required)")
		} else {
			parts = append(parts, p.Name)
		}
	}
	return t.Name + " takes {" + strings.Join(parts, ", ") + "}"
}

func errTooLarge() error {
	return fault.New(fault.TooLarge, "the arguments are over the limit of 4 MiB").Next("send less at a time, or use a file")
}

// invalid refuses arguments that fit the schema but not each other.
func invalid(problem, hint string) error {
	return fault.New(fault.InvalidArgument, "%s", problem).Next("%s", hint)
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(c bool) bool { return !c }))
}

func milliseconds(n int) time.Duration { return time.Duration(n) * time.Millisecond }
