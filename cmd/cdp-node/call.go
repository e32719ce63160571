package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/harness"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// A script's calls through the command line carry its lane and its turn in these.
const (
	laneVariable = "CDP_NODE_LANE"
	turnVariable = "CDP_NODE_TURN"
)

type callCommand struct {
	Tool string   `arg:"" help:"The tool; cdp-node tools lists them."`
	Args []string `arg:"" optional:"" help:"One JSON object, or key=value pairs, or - to read JSON from stdin."`
	Lane string   `help:"The lane, where the arguments name none."`
}

func (c *callCommand) Run(in *invocation) error {
	tool, err := harness.New().Catalog.Lookup(c.Tool)
	if err != nil {
		return printResult(wire.Failure(err).Reply())
	}
	args, err := c.arguments(tool.Schema())
	if err != nil {
		printJSON(wire.Failure(err).Reply().JSON)
		return exitCode(exitUsage)
	}
	client, err := in.remote.Client(in.ctx)
	if err != nil {
		return printResult(wire.Failure(err).Reply())
	}
	return printResult(client.Call(in.ctx, request(c.Tool, args, c.Lane)))
}

// request is a call from this process.
func request(tool string, args []byte, lane string) wire.Request {
	workDir, _ := os.Getwd()
	return wire.Request{
		Tool:    tool,
		Args:    args,
		Caller:  "cli",
		WorkDir: workDir,
		Lane:    cmp.Or(lane, os.Getenv(laneVariable)),
		Turn:    os.Getenv(turnVariable),
	}
}

// arguments reads the command line as JSON. A value is text where the schema
// wants text, so text=007 stays "007"; elsewhere it is JSON.
func (c *callCommand) arguments(schema *toolgw.Schema) ([]byte, error) {
	const hint = `give one JSON object, such as '{"url": "https://example.com"}', or key=value pairs`
	if len(c.Args) == 1 && (c.Args[0] == "-" || strings.HasPrefix(strings.TrimSpace(c.Args[0]), "{")) {
		data := []byte(c.Args[0])
		if c.Args[0] == "-" {
			data, _ = io.ReadAll(io.LimitReader(os.Stdin, wire.MaxArguments+1))
			data = bytes.TrimPrefix(data, []byte("\ufeff"))
		}
		if err := json.Unmarshal(data, new(json.RawMessage)); err != nil && len(data) <= wire.MaxArguments {
			return nil, fault.New(fault.InvalidArgument, "the arguments are not JSON: %v", err).Next(hint)
		}
		return data, nil
	}
	args := map[string]any{}
	for _, pair := range c.Args {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || args[key] != nil {
			return nil, fault.New(fault.InvalidArgument, "%q is not a key=value pair with a new key", pair).Next(hint)
		}
		args[key] = value
		property := schema.Property(key)
		wantsText := property != nil && property.Type == "string"
		if !wantsText && json.Valid([]byte(value)) {
			args[key] = json.RawMessage(value)
		}
	}
	return json.Marshal(args)
}

func printResult(result wire.Reply) error {
	printJSON(result.JSON)
	if result.Code != "" {
		return exitCode(exitFailure)
	}
	return nil
}
