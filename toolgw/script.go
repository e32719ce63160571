package toolgw

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/actors/lane/daemon"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/script"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	minScriptTime = 5 * time.Second
	// maxStreamChars is how much a result keeps of stdout, and of stderr.
	maxStreamChars = 400_000
)

// scripts is what a gateway needs to run programs in lanes.
type scripts struct {
	runner  script.Runner
	daemons daemon.Pool
	// begin is Gateway.Begin. Were a tool to name that, the catalog would depend on itself.
	begin func(context.Context, Request) func() Result
}

func (s *scripts) close() {
	s.daemons.Close()
	s.runner.Close()
}

type scriptArgs struct {
	Code      string `json:"code" private:""`
	TimeoutMs int    `json:"timeoutMs,omitempty" doc:"Default 120000"`
	Lane      string `json:"lane,omitempty"`
}

func (a *scriptArgs) where() place { return place{Lane: a.Lane} }

func (a *scriptArgs) limit(s *settings.Settings) time.Duration {
	return max(minScriptTime, milliseconds(min(cmp.Or(a.TimeoutMs, s.TimeoutMs), int(maxWork.Milliseconds()))))
}

func (a *scriptArgs) timeout(s *settings.Settings) time.Duration { return a.limit(s) + setupTime }

// ScriptResult is what browser_run gives, also beside a failure.
type ScriptResult struct {
	OK bool `json:"ok"`
	// ExitCode is null if the program did not start, or was stopped.
	ExitCode *int   `json:"exitCode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

func runScript(ctx context.Context, c *Call, args *scriptArgs) (*ScriptResult, error) {
	job := &script.Job{Code: strings.TrimPrefix(args.Code, "\ufeff")}
	command, err := script.FindCommand(c.settings)
	if err == nil && command.Source != script.BuiltIn {
		job.Stdin, err = c.gateway.scripts.runner.ForCommand(ctx, c.settings, job.Code)
		job.Code, job.Argv = "", []string{command.Path}
	}
	if err != nil {
		return &ScriptResult{}, err
	}
	return c.runJob(ctx, job, args.limit(c.settings))
}

// runJob runs a script or a program in the call's turn, with the lane's socket.
func (c *Call) runJob(ctx context.Context, job *script.Job, limit time.Duration) (*ScriptResult, error) {
	g := c.gateway
	d, err := g.scripts.daemons.For(c.settings, c.lane, g.Lanes.Browser)
	if err == nil {
		err = c.prepareJob(ctx, job, d)
	}
	if err != nil {
		return &ScriptResult{}, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	bounded, cancel := context.WithTimeoutCause(running, limit,
		fault.New(fault.Timeout, "the script was stopped after %v", limit).Next("stdout has what it printed; do less in one call, or raise timeoutMs"))
	defer cancel()
	stdout, stderr := script.NewOutput(maxStreamChars), script.NewOutput(maxStreamChars)
	hideOut := g.Log.Secrets.Writer(io.MultiWriter(stdout, &streamer{ctx, c, "stdout", stop}))
	hideErr := g.Log.Secrets.Writer(io.MultiWriter(stderr, &streamer{ctx, c, "stderr", stop}))
	job.Stdout, job.Stderr = hideOut, hideErr

	unmark := func() {}
	if tab := g.Lanes.Browser.Recorded(c.lane.Record().Current); tab != nil {
		unmark = tab.Attribute(c.ID)
	}
	end := d.Begin(bounded, c.ownTurn(), c.scriptCaller(d))
	exitCode, err := g.scripts.runner.Run(bounded, c.settings, job)
	end()
	unmark()
	_, _ = hideOut.Close(), hideErr.Close()

	if tab := g.Lanes.Browser.Recorded(c.lane.Record().Current); tab != nil {
		// On the call's own deadline or cancellation, the gateway does this.
		if c.use(tab); err != nil && ctx.Err() == nil {
			_ = tab.Unstick()
		}
	}
	result := c.scriptResult(stdout, stderr)
	if err != nil {
		return result, err
	}
	if exitCode < 0 {
		exitCode = 128 - exitCode // As a shell reports a signal.
	}
	if result.ExitCode, result.OK = &exitCode, exitCode == 0; !result.OK {
		err = scriptFailure(exitCode, result.Stderr)
	}
	return result, err
}

// ownTurn is the turn that the call runs in: its own, or that of the script that made it.
func (c *Call) ownTurn() string {
	if c.turn == nil {
		return c.Turn
	}
	return c.ID
}

func (c *Call) prepareJob(ctx context.Context, job *script.Job, d *daemon.Daemon) error {
	env := d.Env()
	env["CDP_NODE_LANE"], env["CDP_NODE_TURN"] = c.lane.Name, c.ownTurn()
	maps.Copy(env, job.Env)
	if job.Env = env; job.Argv != nil {
		external, err := script.ExternalEnv(c.settings)
		if maps.Copy(env, external); err != nil {
			return err
		}
		// A harness that has to wait for its first answer starts a daemon of its own.
		if _, err := c.gateway.Lanes.Browser.Conn(ctx); err != nil {
			return err
		}
	}
	if info, err := os.Stat(c.WorkDir); err == nil && info.IsDir() {
		job.Dir = c.WorkDir
		return nil
	}
	job.Dir = c.settings.InHome(files.Output)
	return os.MkdirAll(job.Dir, 0o700)
}

// scriptResult shares a model's allowance between the streams. A traceback gets its part however much was printed.
func (c *Call) scriptResult(stdout, stderr *script.Output) *ScriptResult {
	if !c.ForModel {
		return &ScriptResult{Stdout: stdout.String(), Stderr: stderr.String()}
	}
	const allowance = ModelChars - 2000 // Leaves room for a failure, and the rest of the result.
	for room := allowance; ; {
		errRoom := min(stderr.Len(), max(room/4, room-stdout.Len()))
		result := &ScriptResult{Stdout: stdout.Cut(room - errRoom), Stderr: stderr.Cut(errRoom)}
		encoded, _ := jsonx.Marshal(result)
		size := utf8.RuneCount(encoded)
		if size <= allowance {
			return result
		}
		room = room*allowance/size - 100
	}
}

// streamer sends output to the caller's inbox, a piece at a time, as fast as the caller takes it.
type streamer struct {
	ctx    context.Context
	call   *Call
	stream string
	stop   func(error)
}

func (s *streamer) Write(text []byte) (int, error) {
	if s.call.Output != nil {
		s.call.Output(s.stream, text)
	} else if inbox := s.call.outputInbox; strings.HasPrefix(inbox, "_INBOX") && !s.call.gateway.sendOutput(s.ctx, inbox, s.stream, text) {
		s.stop(context.Canceled) // As a broken pipe would.
	}
	return len(text), nil
}

// scriptHints are tried in order against the end of stderr.
var scriptHints = []struct {
	match *regexp.Regexp
	hint  string
}{
	{regexp.MustCompile(`(?m)^cannot load .*\.env\r?$`), ".env in the agent workspace does not load, which fails every script; save it as UTF-8"},
	{regexp.MustCompile(`(?m)^cannot load .*agent_helpers\.py\r?$|agent_helpers\.py", line \d+(, in <module>|\n)`), "agent_helpers.py in the agent workspace does not load, which fails every script; correct it, and save it as UTF-8"},
	{regexp.MustCompile(`(?m)^NameError`), "there is no such name: variables end with each call, and the functions are js (not evaluate), goto_url, page_brief, ax_click, fill_field, tool and the others of the prompt"},
	{regexp.MustCompile(`(?m)^(Syntax|Indentation|Tab)Error`), "the code is not valid Python, and none of it ran; JavaScript goes inside js(\"…\")"},
	{regexp.MustCompile(`(?m)^ModuleNotFoundError`), "that package is not installed for the Python that browser_status names"},
	{regexp.MustCompile(`(?m)^browser-harness: `), "the external harness could not use the lane; call browser_status, or unset the command setting"},
	{regexp.MustCompile(`(?m)^Traceback`), "stderr has the traceback, with the script's own line numbers; what ran before that line stands"},
}

func scriptFailure(exitCode int, stderr string) error {
	failure := fault.New(fault.Exception, "the script exited with code %d", exitCode)
	if last := script.LastLine(stderr, ""); last != "" {
		failure.Message += ": " + events.Cut(last, 500)
	}
	for _, row := range scriptHints {
		if row.match.MatchString(stderr) {
			return failure.Next("%s", row.hint)
		}
	}
	return failure.Next("see stdout and stderr; what it had done stands")
}
