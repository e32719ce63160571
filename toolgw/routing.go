package toolgw

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/micro"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// Backend is what stands behind a node's subjects: its own Gateway, or its part in a farm.
type Backend interface {
	// Begin admits a call without blocking. The returned function runs it, and must be called.
	Begin(context.Context, Request) func() Result
	Control(ctx context.Context, name string, data []byte) Result
}

// The control requests of a farm's hub. Their arguments are farm.MemberArgs.
const (
	ControlInvite = "invite"
	ControlRevoke = "revoke"
	ControlDrain  = "drain"
)

// Route is what a farm must know of a call, to find its node.
type Route struct {
	Lane, TargetID string
	Isolated       bool
	Labels         []string
	Opens          bool // It starts afresh, so a lane that is lost may be opened elsewhere.
	Selects        bool // It makes TargetID the lane's tab.
	Closes, Lists  bool // The lane; all lanes.
	ReadsLog       bool // A copy of the log can answer it.
	ReadsLane      bool // It needs no tab for that, and the lane may have closed.
}

// RouteOf checks a call as the gateway would, and says where it belongs.
func RouteOf(s *settings.Settings, request Request) (Route, error) {
	c := &Call{Request: request, settings: s}
	if err := c.parse(); err != nil {
		return Route{}, err
	}
	route := Route{Lane: c.place.Lane, TargetID: c.place.TargetID}
	switch args := c.args.(type) {
	case *navigateArgs:
		route.Opens = args.URL != ""
	case *tabArgs:
		route.Opens, route.Selects = args.Action == "new", args.Action == "select"
	case *laneArgs:
		route.Isolated, route.Labels = args.Isolated, args.Labels
		route.Opens, route.Closes, route.Lists = args.Action == "open", args.Action == "close", args.Action == "list"
	case *consoleArgs, *networkArgs:
		route.ReadsLog = true
	case *timelineArgs:
		route.ReadsLog, route.ReadsLane = true, true
	}
	return route, nil
}

// WithoutLane takes the lane out of valid arguments, so that the request's counts.
func WithoutLane(args []byte) []byte {
	var members map[string]jsonx.Raw
	if !gjson.GetBytes(args, "lane").Exists() || jsonx.Unmarshal(args, &members) != nil {
		return args
	}
	delete(members, "lane")
	args, _ = jsonx.Marshal(members)
	return args
}

// RewriteFiles gives valid arguments with each path replaced by what move makes of it; an empty one is left out.
func RewriteFiles(request Request, move func(path string, written bool) (string, error)) ([]byte, error) {
	tool, err := request.lookup()
	if err != nil || !tool.Schema().hasFiles() {
		return request.Args, err
	}
	var args any
	if jsonx.Unmarshal(request.Args, &args) != nil {
		return request.Args, nil //nolint:nilerr // There are none.
	}
	if args, err = tool.Schema().moveFiles(args, "", move); err != nil {
		return nil, err
	}
	return jsonx.Marshal(args)
}

func (s *Schema) hasFiles() bool {
	return s != nil && (s.file != "" || s.Items.hasFiles() || slices.ContainsFunc(s.Properties, func(p Property) bool { return p.hasFiles() }))
}

func (s *Schema) moveFiles(value any, file string, move func(string, bool) (string, error)) (moved any, err error) {
	if file == "" && !s.hasFiles() {
		return value, nil
	}
	switch file = cmp.Or(file, s.file); v := value.(type) {
	case string:
		if v != "" {
			return move(v, file == "out")
		}
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = s.Items.moveFiles(v[i], file, move)
		}
	case map[string]any:
		for _, p := range s.Properties {
			direction := ""
			if p.readBy != "" && v["action"] == p.readBy {
				direction = "in"
			}
			if member, given := v[p.Name]; given && err == nil {
				v[p.Name], err = p.moveFiles(member, direction, move)
			}
		}
	}
	return value, err
}

// ReadMirror answers a read of a tab's log from the hub's mirror of its node.
func (g *Gateway) ReadMirror(ctx context.Context, node, targetID string, request Request) Result {
	c := &Call{Request: request, gateway: g, settings: g.Settings.Get(), mirrorOf: node, targetID: targetID}
	if err := c.parse(); err != nil {
		return Failure(err)
	}
	return c.render(c.tool.run(ctx, c, c.args))
}

// beginInFarm lets a farm's backend be cancelled, and send output, as the gateway's own calls are and do.
func (g *Gateway) beginInFarm(ctx context.Context, request Request) func() Result {
	ctx, cancel := context.WithCancelCause(ctx)
	untrack := g.track(request.ID, cancel)
	if inbox := request.outputInbox; strings.HasPrefix(inbox, "_INBOX") {
		request.outputInbox, request.Output = "", func(stream string, text []byte) {
			ctx, stop := context.WithTimeout(ctx, maxWork)
			defer stop()
			if !g.sendOutput(ctx, inbox, stream, text) {
				cancel(context.Canceled)
			}
		}
	}
	run := g.farm.Begin(ctx, request)
	return func() Result {
		defer cancel(nil)
		defer untrack()
		return run()
	}
}

// forged reports whether a request may be an answer that a farm's member has
// steered here: permissions do not cover reply subjects. An answer has no inbox.
func (g *Gateway) forged(request micro.Request) bool {
	return g.farm != nil && !strings.HasPrefix(request.Reply(), "_INBOX")
}
