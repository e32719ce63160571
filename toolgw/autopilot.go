package toolgw

import (
	"context"
	"regexp"
	"strconv"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/script"
	"github.com/cdp-node/cdp-node/internal/settings"
)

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
	Lane string `json:"lane,omitempty"`
}

func (a *autopilotArgs) where() place { return place{Lane: a.Lane} }

func (*autopilotArgs) timeout(*settings.Settings) time.Duration { return maxWork + setupTime }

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

func runAutopilot(ctx context.Context, c *Call, args *autopilotArgs) (*autopilotResult, error) {
	result := &autopilotResult{ScriptResult: &ScriptResult{}}
	argv, err := autopilotCommand(c.settings)
	if err == nil {
		err = target.CheckURL(c.settings, c.files(), args.URL)
	}
	// The autopilot closes its own tab. Were that Chrome's last, the session cookies of its login would go with it.
	if err == nil {
		_, err = c.lane.Tab(ctx, "", lane.Visit)
	}
	if err != nil {
		return result, err
	}
	typesafe, textModel := c.settings.AutopilotKeys()
	job := &script.Job{Argv: append(argv, "--url", args.URL, "--goal", args.Goal), Env: map[string]string{"TYPESAFE_API_KEY": typesafe}}
	if textModel != "" {
		job.Env["TEXT_MODEL_API_KEY"] = textModel
	}
	result.ScriptResult, err = c.runJob(ctx, job, maxWork)
	if lines := statusLine.FindAllStringSubmatch(result.Stdout, -1); lines != nil {
		last := lines[len(lines)-1]
		result.Actions, _ = strconv.Atoi(last[1])
		result.Status = last[2]
	}
	if last := script.LastLine(result.Stdout, ""); wholeURL.MatchString(last) {
		result.URL = last
	}
	// The program exits with 0 whether it got there or gave up.
	switch result.OK = err == nil && result.Status == "done"; {
	case result.OK:
	case fault.Is(err, fault.Timeout):
		err = fault.From(err).Next("give it a smaller goal, or do the steps with browser_run")
	case fault.Is(err, fault.Exception) && textModel == "":
		err = fault.From(err).Next("see stderr; to type, it needs text-model-key or TEXT_MODEL_API_KEY, and neither is set")
	case fault.Is(err, fault.Exception):
		err = fault.From(err).Next("see stderr; check the keys and autopilot-command")
	case err != nil:
	case result.Status == "":
		err = fault.New(fault.OutcomeUnknown, "the autopilot printed no status line").Next("check that autopilot-command is jev's examples/run.py, or prints as it does")
	default:
		err = fault.New(fault.Blocked, "the autopilot stopped with the status %s", result.Status).Next("open its final url, and go on with browser_run or hand over to the person")
	}
	return result, err
}
