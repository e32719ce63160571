package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// server is a running node, with a Chrome that it launches.
type server struct {
	node.Address
	home, workDir string
	env           []string
	client        *wire.Client
	stop          func()
}

// startServer takes its settings as variables, which each of its clients then shares.
func startServer(settings ...string) *server {
	s := &server{home: scratch(), workDir: scratch()}
	s.env = append(settings, "CDP_NODE_HOME="+s.home, "CDP_NODE_HEADLESS=true", "CDP_NODE_BIN="+binary)
	s.start()
	return s
}

func (s *server) start() {
	s.stop = atEnd(func() {
		s.client.Conn.Close()
		s.cli("stop")
	})
	s.cli("call", "browser_lane", "action=list")
	var err error
	s.client, s.Address, err = node.Dial(s.home)
	check(err)
}

func (s *server) command(argv ...string) *exec.Cmd { return command(s.workDir, s.env, argv...) }

func (s *server) cli(args ...string) string {
	output, err := s.command(append([]string{binary}, args...)...).Output()
	ensure(err == nil, "cdp-node %s: %v: %s", args[0], err, output)
	return strings.TrimSpace(string(output))
}

// call makes a call over NATS, which must succeed.
func (s *server) call(tool string, args object) gjson.Result {
	ctx, cancel := context.WithTimeout(context.Background(), callLimit)
	defer cancel()
	result := s.client.Call(ctx, wire.Request{Tool: tool, Args: must(json.Marshal(args))})
	ensure(result.Code == "", "%s: %.300s", tool, result.JSON)
	return gjson.ParseBytes(result.JSON)
}

func (s *server) visit(url string) { s.call("chrome_navigate", object{"url": url, "waitMs": 100_000}) }

func (s *server) evaluate(expression string) gjson.Result {
	return s.call("chrome_evaluate", object{"expression": expression, "timeoutMs": 100_000}).Get("value")
}

// chatter has the default lane's page log lines, in bursts that it has read before the next.
func (s *server) chatter(lines, padding int) {
	burst := min(50_000, 20_000_000/(padding+1))
	for from := 0; from < lines; from += burst {
		const script = `for (let i = %d; i < %d; i++) console.log("line " + i + "." + "x".repeat(%d))`
		s.evaluate(fmt.Sprintf(script, from, min(lines, from+burst), padding))
		s.call("chrome_console", object{"limit": 1})
	}
}
