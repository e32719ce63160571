package harness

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
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/script"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	minScriptTime = 5 * time.Second
	// maxStreamChars is how much a result keeps of stdout, and of stderr.
	maxStreamChars = 400_000
)

const scriptPrompt = `
browser_run runs Python in the same tab, for loops and many steps in one call. Variables end with each call; the tab and its logins stay. ` +
	`Print what you need. Failures raise. Pre-imported:
goto_url(url), new_tab(url), wait_for_load(), wait_for_element(selector, timeout=10, visible=False), wait_for_network_idle(), wait(seconds)
page_brief(), page_info(), ax_list(limit=100), form_fields(), js(expression) (await works), capture_screenshot(path=None, full=False), http_get(url)
ax_click(role=None, text=None, index=0), fill_field(name_or_label, value), fill_input(selector, text), click_at_xy(x, y), type_text(text), ` +
	`press_key(key, modifiers=0), scroll(x, y, dy), upload_file(selector, path)
list_tabs(), current_tab(), switch_tab(target), close_tab(), iframe_target(url_part), cdp(method, **params), drain_events(), ` +
	`tool(name, **args) for any other tool
To hand over: show_tab(), then wait_url_change(timeout=300) with a timeoutMs above that.`

func (h *Host) runTool() *toolgw.Tool {
	return tools.Define(&h.set, toolgw.Tool{
		Name: "browser_run", Group: tools.GroupHarness, Position: 1, Timeout: 2 * time.Minute, Traits: tools.ActsInTurn,
		Description: "Run Python in your browser tab; print what you need. Pre-imported: goto_url, wait_for_load, page_brief, js, " +
			"ax_click(role, text), form_fields, fill_field(label, value), show_tab, wait_url_change, cdp, tool(name, **args). " +
			"Variables end with the call; the tab stays.",
	}, h.runScript)
}

type scriptArgs struct {
	Code      string `json:"code" private:""`
	TimeoutMs int    `json:"timeoutMs,omitempty" doc:"Default 120000"`
	tools.InLane
}

func (a *scriptArgs) limit(s *settings.Settings) time.Duration {
	askedMs := min(int64(cmp.Or(a.TimeoutMs, s.TimeoutMs)), wire.MaxWork.Milliseconds())
	return max(minScriptTime, time.Duration(askedMs)*time.Millisecond)
}

func (a *scriptArgs) Timeout(s *settings.Settings) time.Duration { return a.limit(s) + wire.SetupTime }

// ScriptResult is what browser_run gives, also beside a failure.
type ScriptResult struct {
	OK bool `json:"ok"`
	// ExitCode is null if the program did not start, or was stopped.
	ExitCode *int   `json:"exitCode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

func (h *Host) runScript(ctx context.Context, c *tools.Call, args *scriptArgs) (*ScriptResult, error) {
	code := strings.TrimPrefix(args.Code, "\ufeff")
	command, err := script.FindCommand(c.Settings)
	if err != nil {
		return &ScriptResult{}, err
	}
	job := &script.Job{Code: code}
	if command.Source != script.BuiltIn {
		stdin, err := h.runner.ForCommand(ctx, c.Settings, code)
		if err != nil {
			return &ScriptResult{}, err
		}
		job = &script.Job{Argv: []string{command.Path}, Stdin: stdin}
	}
	return h.runJob(ctx, c, job, args.limit(c.Settings))
}

// runJob runs a script or a program in the call's turn, with the lane's socket.
func (h *Host) runJob(ctx context.Context, c *tools.Call, job *script.Job, limit time.Duration) (*ScriptResult, error) {
	socket, err := h.daemons.For(c.Settings, c.Lane, c.Browser())
	if err != nil {
		return &ScriptResult{}, err
	}
	if err := prepareJob(ctx, c, job, socket); err != nil {
		return &ScriptResult{}, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timeUp := fault.New(fault.Timeout, "the script was stopped after %v", limit).
		Next("stdout has what it printed; do less in one call, or raise timeoutMs")
	running, cancel := context.WithTimeoutCause(running, limit, timeUp)
	defer cancel()

	stdout := script.NewOutput(maxStreamChars)
	stderr := script.NewOutput(maxStreamChars)
	maskedOut := c.Gateway.Log.Secrets.Writer(io.MultiWriter(stdout, c.Writer(ctx, "stdout", stop)))
	maskedErr := c.Gateway.Log.Secrets.Writer(io.MultiWriter(stderr, c.Writer(ctx, "stderr", stop)))
	job.Stdout = maskedOut
	job.Stderr = maskedErr
	exitCode, err := h.runServed(running, c, job, socket)
	_ = maskedOut.Close() // What they write to never fails.
	_ = maskedErr.Close()

	if tab := currentTab(c); tab != nil {
		c.Use(tab)
		// If it is the call itself that was stopped, package tools sees to the page.
		if err != nil && ctx.Err() == nil {
			_ = tab.Unstick() // The script's own failure says more.
		}
	}
	result := scriptResult(c, stdout, stderr)
	if err != nil {
		return result, err
	}
	if exitCode < 0 {
		exitCode = 128 - exitCode // As a shell reports a signal.
	}
	result.ExitCode = &exitCode
	result.OK = exitCode == 0
	if !result.OK {
		return result, scriptFailure(exitCode, result.Stderr)
	}
	return result, nil
}

// runServed runs a job while the lane's socket takes its calls.
func (h *Host) runServed(ctx context.Context, c *tools.Call, job *script.Job, socket *daemon.Daemon) (exitCode int, err error) {
	if tab := currentTab(c); tab != nil {
		defer tab.Attribute(c.Request.ID)()
	}
	defer socket.Begin(ctx, c.TurnID(), h.scriptCaller(c, socket))()
	return h.runner.Run(ctx, c.Settings, job)
}

// currentTab is the lane's, if it has one that is being recorded.
func currentTab(c *tools.Call) *target.Tab { return c.Browser().Recorded(c.Lane.Record().Current) }

func prepareJob(ctx context.Context, c *tools.Call, job *script.Job, socket *daemon.Daemon) error {
	env := socket.Env()
	env["CDP_NODE_LANE"] = c.Lane.Name
	env["CDP_NODE_TURN"] = c.TurnID()
	maps.Copy(env, job.Env)
	job.Env = env
	if job.Argv != nil {
		external, err := script.ExternalEnv(c.Settings)
		if err != nil {
			return err
		}
		maps.Copy(env, external)
		// A harness that has to wait for its first answer starts a daemon of its own.
		if _, err := c.Browser().Conn(ctx); err != nil {
			return err
		}
	}
	if info, err := os.Stat(c.Request.WorkDir); err == nil && info.IsDir() {
		job.Dir = c.Request.WorkDir
		return nil
	}
	job.Dir = c.Settings.InHome(files.Output)
	return os.MkdirAll(job.Dir, 0o700)
}

// scriptResult shares a model's allowance between the streams. A traceback gets its part however much was printed.
func scriptResult(c *tools.Call, stdout, stderr *script.Output) *ScriptResult {
	if !c.Request.ForModel {
		return &ScriptResult{Stdout: stdout.String(), Stderr: stderr.String()}
	}
	const allowance = wire.ModelChars - 2000 // Leaves room for a failure, and the rest of the result.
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

// scriptHints are tried in order against the end of stderr.
var scriptHints = []struct {
	match *regexp.Regexp
	hint  string
}{
	{regexp.MustCompile(`(?m)^cannot load .*\.env\r?$`),
		".env in the agent workspace does not load, which fails every script; correct it, and save it as UTF-8"},
	{regexp.MustCompile(`(?m)^cannot load .*agent_helpers\.py\r?$|agent_helpers\.py", line \d+(, in <module>|\n)`),
		"agent_helpers.py in the agent workspace does not load, which fails every script; correct it, and save it as UTF-8"},
	{regexp.MustCompile(`(?m)^NameError`),
		"there is no such name: variables end with each call, and the functions are js (not evaluate), " +
			"goto_url, page_brief, ax_click, fill_field, tool and the others of the prompt"},
	{regexp.MustCompile(`(?m)^(Syntax|Indentation|Tab)Error`),
		"the code is not valid Python, and none of it ran; JavaScript goes inside js(\"…\")"},
	{regexp.MustCompile(`(?m)^ModuleNotFoundError`),
		"that package is not installed for the Python that browser_status names"},
	{regexp.MustCompile(`(?m)^browser-harness: `),
		"the external harness could not use the lane; call browser_status, or unset the command setting"},
	{regexp.MustCompile(`(?m)^Traceback`),
		"stderr has the traceback, with the script's own line numbers; what ran before that line stands"},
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
