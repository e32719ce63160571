package toolgw

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// Parsed is what a request asks for, which is all that a farm needs to route it.
type Parsed struct {
	Tool *Tool
	// Traits are the tool's, as this call's arguments refine them.
	Traits
	// Place has the lane by its stored name, also where the arguments name none.
	Place       wire.Place
	LaneOptions LaneOptions

	args  any
	plain map[string]any // The arguments as JSON values. Nil if they were refused, or the tool is internal.
}

// Parse checks a request against a tool. With an error, it still gives what the journal can keep of the request.
func (t *Tool) Parse(s *settings.Settings, request wire.Request) (Parsed, error) {
	parsed := Parsed{Tool: t, Traits: t.Traits, Place: placeOf(request, wire.Place{})}
	if t.Group != "" && !s.Groups.Callable(t.Group) {
		return parsed, fault.New(fault.Blocked, "%s is in the group %s, which is switched off", t.Name, t.Group).
			Next("ask the user to change the groups setting")
	}
	args, plain, err := t.decode(request.Args)
	if err != nil {
		named, _ := plain["lane"].(string)
		parsed.Place = placeOf(request, wire.Place{Lane: named})
		return parsed, err
	}
	parsed.args = args
	parsed.plain = plain
	if placer, ok := args.(Placer); ok {
		parsed.Place = placeOf(request, placer.Where())
	}
	if refiner, ok := args.(Refiner); ok {
		refiner.Refine(&parsed.Traits)
	}
	if opener, ok := args.(LaneOpener); ok {
		parsed.LaneOptions = opener.LaneOptions()
	}
	return parsed, nil
}

// placeOf completes the place that a request's arguments name.
func placeOf(request wire.Request, named wire.Place) wire.Place {
	asked := cmp.Or(named.Lane, request.Lane, lane.Default)
	named.Lane = cmp.Or(request.Relay.Lane, wire.StoredLane(request.Relay.Tenant, asked))
	return named
}

// decode checks arguments, and returns them both typed and as plain JSON values.
func (t *Tool) decode(data []byte) (args any, plain map[string]any, err error) {
	if len(data) > wire.MaxArguments {
		return nil, nil, wire.ErrTooLarge
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}")
	}
	args = t.newArgs()
	if t.Internal {
		err = decodeControl(data, args)
	} else {
		plain, err = t.decodeBySchema(data, args)
	}
	if checker, ok := args.(Checker); ok && err == nil {
		err = checker.CheckArgs()
	}
	return args, plain, err
}

func decodeControl(data []byte, args any) error {
	if _, takesNone := args.(*struct{}); takesNone {
		return nil
	}
	if jsonx.Unmarshal(data, args) != nil { // The decoder's message would quote what a person typed.
		return Invalid("the arguments have the wrong form", "send one JSON object; see docs/calling.md")
	}
	return nil
}

func (t *Tool) decodeBySchema(data []byte, args any) (plain map[string]any, err error) {
	if jsonx.Unmarshal(data, &plain) != nil {
		return nil, Invalid("the arguments are not a JSON object", t.usage())
	}
	if err := t.Schema().validate("", plain); err != nil {
		return plain, Invalid(err.Error(), t.usage())
	}
	if err := jsonx.Unmarshal(data, args); err != nil {
		return plain, Invalid(err.Error(), t.usage())
	}
	return plain, nil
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

// Invalid refuses arguments that fit the schema but not each other.
func Invalid(problem, hint string) error {
	return fault.New(fault.InvalidArgument, "%s", problem).Next("%s", hint)
}

// MoveFile gives the path to pass on in place of one in a call's arguments. written tells a file that the tool writes.
type MoveFile func(path string, written bool) (string, error)

// WithFilesMoved gives the call's arguments, with each path replaced by what move makes of it. It is nil for a tool that takes no file.
func (p Parsed) WithFilesMoved(move MoveFile) ([]byte, error) {
	if p.Internal || !p.Tool.Schema().hasFiles() {
		return nil, nil
	}
	moved, err := p.Tool.Schema().moveFiles(p.plain, "", move)
	if err != nil {
		return nil, err
	}
	return jsonx.Marshal(moved)
}

func (s *Schema) hasFiles() bool {
	if s == nil {
		return false
	}
	return s.file != "" || s.Items.hasFiles() || slices.ContainsFunc(s.Properties, func(p Property) bool { return p.hasFiles() })
}

// moveFiles gives a copy of a valid value with its paths moved. direction, if set, replaces the schema's own.
func (s *Schema) moveFiles(value any, direction string, move MoveFile) (any, error) {
	direction = cmp.Or(direction, s.file)
	if direction == "" && !s.hasFiles() {
		return value, nil
	}
	switch value := value.(type) {
	case string:
		if value != "" {
			return move(value, direction == "out")
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			moved, err := s.Items.moveFiles(item, direction, move)
			if err != nil {
				return nil, err
			}
			items[i] = moved
		}
		return items, nil
	case map[string]any:
		return s.moveMembers(value, move)
	}
	return value, nil
}

func (s *Schema) moveMembers(members map[string]any, move MoveFile) (map[string]any, error) {
	result := map[string]any{}
	for _, p := range s.Properties {
		member, given := members[p.Name]
		if !given {
			continue
		}
		direction := ""
		if p.readBy != "" && members["action"] == p.readBy {
			direction = "in"
		}
		moved, err := p.moveFiles(member, direction, move)
		if err != nil {
			return nil, err
		}
		result[p.Name] = moved
	}
	return result, nil
}
