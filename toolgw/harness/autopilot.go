package harness

import (
	"context"
	"regexp"
	"strconv"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/script"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const autopilotPrompt = `
browser_autopilot hands a goal and a start URL to another agent, in a tab of its own with your logins. ` +
	`It sends page text to outside services, and its "done" is only a claim: check it.`

func (h *Host) autopilotTool() *toolgw.Tool {
	return tools.Define(&h.set, toolgw.Tool{
		Name: "browser_autopilot", Group: tools.GroupHarness, Position: 3, Timeout: wire.MaxWork, Traits: tools.ActsInTurn,
		Available:   hasAutopilotKey,
		Description: "Have another agent pursue a goal from a URL. It sends page text to outside services; verify its claim of done.",
	}, h.runAutopilot)
}

func hasAutopilotKey(s *settings.Settings) bool {
	key, _ := s.AutopilotKeys()
	return key != ""
}

// autopilotCommand gives the program to run, or says what to set.
func autopilotCommand(s *settings.Settings) ([]string, error) {
	if !hasAutopilotKey(s) {
		return nil, fault.New(fault.NotFound, "no TypeSafe key is set").
			Next("ask the user to save typesafe-key in the settings, or to set TYPESAFE_API_KEY; browser_run needs no key")
	}
	return script.FindAutopilot(s)
}

type autopilotArgs struct {
	URL  string `json:"url"`
	Goal string `json:"goal" private:""`
	tools.InLane
}

func (*autopilotArgs) Timeout(*settings.Settings) time.Duration { return wire.MaxWork + wire.SetupTime }

type autopilotResult struct {
	*ScriptResult
	Status  string `json:"status,omitempty"`
	Actions int    `json:"actions,omitempty"`
	URL     string `json:"url,omitempty"`
}

var (
	statusLine = regexp.MustCompile(`(?m)^ *\d+ ms +(\d+) actions +(\w+)`)
	wholeURL   = regexp.MustCompile(`^[a-z][a-z-]*:\S+$`)
)

func (h *Host) runAutopilot(ctx context.Context, c *tools.Call, args *autopilotArgs) (*autopilotResult, error) {
	result := &autopilotResult{ScriptResult: &ScriptResult{}}
	argv, err := autopilotCommand(c.Settings)
	if err != nil {
		return result, err
	}
	if err := c.CheckURL(args.URL); err != nil {
		return result, err
	}
	// The autopilot closes its own tab. Were that Chrome's last, the session cookies of its login would go with it.
	if _, err := c.Lane.Tab(ctx, "", lane.Visit); err != nil {
		return result, err
	}
	typesafe, textModel := c.Settings.AutopilotKeys()
	job := &script.Job{Argv: append(argv, "--url", args.URL, "--goal", args.Goal), Env: map[string]string{"TYPESAFE_API_KEY": typesafe}}
	if textModel != "" {
		job.Env["TEXT_MODEL_API_KEY"] = textModel
	}
	result.ScriptResult, err = h.runJob(ctx, c, job, wire.MaxWork)
	result.readStdout()
	err = autopilotFailure(err, result.Status, textModel != "")
	result.OK = err == nil
	return result, err
}

func (r *autopilotResult) readStdout() {
	if lines := statusLine.FindAllStringSubmatch(r.Stdout, -1); lines != nil {
		last := lines[len(lines)-1]
		r.Actions, _ = strconv.Atoi(last[1])
		r.Status = last[2]
	}
	if last := script.LastLine(r.Stdout, ""); wholeURL.MatchString(last) {
		r.URL = last
	}
}

// autopilotFailure is nil only if the program says that it is done. It exits with 0 whether it got there or gave up.
func autopilotFailure(err error, status string, canType bool) error {
	switch {
	case fault.Is(err, fault.Timeout):
		return fault.From(err).Next("give it a smaller goal, or do the steps with browser_run")
	case fault.Is(err, fault.Exception) && !canType:
		return fault.From(err).Next("see stderr; to type, it needs text-model-key or TEXT_MODEL_API_KEY, and neither is set")
	case fault.Is(err, fault.Exception):
		return fault.From(err).Next("see stderr; check the keys and autopilot-command")
	case err != nil:
		return err
	case status == "":
		return fault.New(fault.OutcomeUnknown, "the autopilot printed no status line").
			Next("check that autopilot-command is jev's examples/run.py, or prints as it does")
	case status != "done":
		return fault.New(fault.Blocked, "the autopilot stopped with the status %s", status).
			Next("open its final url, and go on with browser_run or hand over to the person")
	}
	return nil
}
