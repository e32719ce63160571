package toolgw

import (
	"context"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

type sampleField struct {
	Value string   `json:"value,omitempty" private:""`
	Files []string `json:"files,omitempty" file:"in"`
}

type sampleArgs struct {
	Action   string        `json:"action" enum:"save|load" doc:"What to do"`
	Count    int           `json:"count,omitempty" range:"1..3"`
	Password string        `json:"password,omitempty" private:"always"`
	Path     string        `json:"path,omitempty" file:"out" readBy:"load"`
	Fields   []sampleField `json:"fields,omitempty"`
	wire.Place
}

func (a *sampleArgs) Refine(traits *Traits) { traits.OpensLane = a.Action == "load" }

var sample = Define(Tool{Name: "sample"}, func(context.Context, *Call, *sampleArgs) (*struct{}, error) { return nil, nil })

func parseSample(t *testing.T, request wire.Request) Parsed {
	t.Helper()
	parsed, err := sample.Parse(&settings.Settings{}, request)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func wantJSON(t *testing.T, got any, want string) {
	t.Helper()
	if encoded, err := jsonx.Marshal(got); err != nil || string(encoded) != want {
		t.Errorf("got  %s (%v)\nwant %s", encoded, err, want)
	}
}

func TestSchemaFollowsTheStruct(t *testing.T) {
	wantJSON(t, sample.Schema(), `{"type":"object","properties":{`+
		`"action":{"type":"string","description":"What to do","enum":["save","load"]},"count":{"type":"integer"},`+
		`"password":{"type":"string"},"path":{"type":"string"},"fields":{"type":"array","items":{"type":"object","properties":`+
		`{"value":{"type":"string"},"files":{"type":"array","items":{"type":"string"}}}}},`+
		`"lane":{"type":"string"},"targetId":{"type":"string"}},"required":["action"]}`)
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for args, says := range map[string]string{
		``:                              "action is required",
		`[]`:                            "not a JSON object",
		`{"action":null}`:               "action is required",
		`{"action":"open"}`:             `action must be one of save, load, not "open"`,
		`{"action":"save","count":4}`:   "count must be from 1 to 3",
		`{"action":"save","count":1.5}`: "count must be of type integer, not number",
		`{"action":"save","colour":1}`:  `there is no argument "colour"`,
		`{"action":"save","fields":[{"files":[1]}]}`: "fields[0].files[0] must be of type string, not integer",
	} {
		_, err := sample.Parse(&settings.Settings{}, wire.Request{Args: []byte(args)})
		failure := fault.From(err)
		if !fault.Is(err, fault.InvalidArgument) || !strings.Contains(failure.Message, says) || !strings.Contains(failure.Hint, "action (required), count") {
			t.Errorf("%s gave %+v, want %q", args, failure, says)
		}
	}
}

func TestPlaceAndTraitsFollowTheCall(t *testing.T) {
	named := []byte(`{"action":"load","lane":"named"}`)
	unnamed := []byte(`{"action":"save"}`)
	for want, request := range map[string]wire.Request{
		"default":     {Args: unnamed},
		"own":         {Args: unnamed, Lane: "own"},
		"named":       {Args: named, Lane: "own"},
		"ada/named":   {Args: named, Relay: wire.Relay{Tenant: "ada"}},
		"ada/guest@w": {Args: named, Relay: wire.Relay{Tenant: "ada", Lane: "ada/guest@w"}},
	} {
		parsed := parseSample(t, request)
		if parsed.Place.Lane != want || parsed.OpensLane != (len(request.Args) == len(named)) {
			t.Errorf("want the lane %s, got %+v with %+v", want, parsed.Place, parsed.Traits)
		}
	}
}

func TestJournalKeepsOnlyTheLengthOfWhatIsPrivate(t *testing.T) {
	parsed := parseSample(t, wire.Request{Args: []byte(`{"action":"save","password":"hunter2","fields":[{"value":"名前"}]}`)})
	wantJSON(t, parsed.Journaled(false), `{"action":"save","fields":[{"value":{"length":2}}],"password":{"length":7}}`)
	wantJSON(t, parsed.Journaled(true), `{"action":"save","fields":[{"value":"名前"}],"password":{"length":7}}`)
}

func TestFilesInArgumentsAreFoundByTheirTags(t *testing.T) {
	move := func(path string, written bool) (string, error) {
		if written {
			return "out:" + path, nil
		}
		return "in:" + path, nil
	}
	for args, want := range map[string]string{
		`{"action":"save","path":"a","fields":[{"value":"b","files":["c"]}]}`: `{"action":"save","fields":[{"files":["in:c"],"value":"b"}],"path":"out:a"}`,
		`{"action":"load","path":"a"}`:                                        `{"action":"load","path":"in:a"}`,
	} {
		moved, err := parseSample(t, wire.Request{Args: []byte(args)}).WithFilesMoved(move)
		if err != nil || string(moved) != want {
			t.Errorf("%s became %s (%v)", args, moved, err)
		}
	}
}
