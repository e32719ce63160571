package toolgw

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/lane/daemon"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/script"
)

// probeLimit bounds each check that runs a program.
const probeLimit = 10 * time.Second

// Health is what browser_status gives.
type Health struct {
	OK bool `json:"ok"`
	script.Command
	Version     string         `json:"version,omitempty"` // Of the command.
	Mode        string         `json:"mode"`
	BuName      string         `json:"buName"` // Of the caller's lane.
	CdpURL      string         `json:"cdpUrl,omitempty"`
	UserDataDir string         `json:"userDataDir,omitempty"`
	Browser     browser.Status `json:"browser"`
	Python      script.Python  `json:"python,omitzero"`
	Store       buffers.Health `json:"store"`
	Lanes       struct {
		Active []activeLane `json:"active"`
	} `json:"lanes"`
	Autopilot autopilotState `json:"autopilot"`
	// Doctor has a line for each check, and one for the fix of each that failed.
	Doctor       string   `json:"doctor"`
	FailedChecks []string `json:"failedChecks"`
	Hint         string   `json:"hint,omitempty"`
}

type activeLane struct {
	lane.Status
	Daemon string `json:"daemon"`
}

type autopilotState struct {
	Ready        bool `json:"ready"`
	TypesafeKey  bool `json:"typesafeKey"`
	TextModelKey bool `json:"textModelKey"`
	Command      bool `json:"command"`
}

// report adds a check. One that is optional does not make the node unhealthy.
func (h *Health) report(name, detail string, err error, optional bool) {
	failure := fault.From(err)
	switch {
	case failure == nil:
		h.Doctor += fmt.Sprintf("[ok  ] %s: %s\n", name, detail)
		return
	case optional:
		h.Doctor += fmt.Sprintf("[off ] %s (optional): %s\n", name, failure.Message)
	default:
		h.Doctor += fmt.Sprintf("[FAIL] %s: %s\n", name, failure.Message)
		h.FailedChecks, h.Hint = append(h.FailedChecks, name+": "+failure.Message), cmp.Or(h.Hint, failure.Hint)
	}
	h.Doctor += fmt.Sprintf("       fix: %s\n", failure.Hint)
}

type healthArgs struct{}

func checkHealth(ctx context.Context, c *Call, _ *healthArgs) (*Health, error) {
	g, s := c.gateway, c.settings
	connectErr := c.probeBrowser(ctx)
	node := g.Status(ctx)
	h := &Health{Mode: node.Mode, BuName: daemon.Name(s, c.place.Lane), CdpURL: events.MaskURL(node.Browser.Endpoint), Browser: node.Browser, Store: node.Store, FailedChecks: []string{}}
	if s.Launches() {
		if h.UserDataDir = s.Profile(); s.CdpPort != 0 {
			h.CdpURL = fmt.Sprint("http://127.0.0.1:", s.CdpPort)
		}
	}
	h.report("browser", fmt.Sprintf("%s, %s", node.Browser.BrowserVersion, node.Mode), connectErr, false)

	var err error
	h.Python, err = g.scripts.runner.Python(ctx, s)
	h.report("python", fmt.Sprintf("%s at %s", h.Python.Version, h.Python.Path), err, false)
	hasPython := err == nil
	if h.Command, err = script.FindCommand(s); h.Source == script.BuiltIn {
		h.Version = g.Version
	} else if err == nil && hasPython {
		h.Version, err = c.commandVersion(ctx, h.Path)
	}
	h.report("command", fmt.Sprintf("%s %s (source: %s)", h.Path, h.Version, h.Source), err, false)

	if err = nil; node.Store.Error != "" {
		err = fault.New(fault.Internal, "%s", node.Store.Error).Next("free some space on the disk of %s; tools work meanwhile, but events are lost", s.Home)
	}
	h.report("store", fmt.Sprintf("%d events, %s", node.Store.Events, humanize.IBytes(node.Store.Bytes)), err, false)

	h.Lanes.Active = []activeLane{}
	for _, status := range node.Lanes {
		h.Lanes.Active = append(h.Lanes.Active, activeLane{status, daemon.Name(s, status.Name)})
	}
	h.report("lanes", fmt.Sprintf("%d of at most %d", len(node.Lanes), s.MaxLanes), nil, false)

	_, err = autopilotCommand(s)
	typesafe, textModel := s.AutopilotKeys()
	h.Autopilot = autopilotState{Ready: err == nil, TypesafeKey: typesafe != "", TextModelKey: textModel != "", Command: s.AutopilotCommand != ""}
	h.report("autopilot", "ready", err, true)
	h.OK, h.Doctor = len(h.FailedChecks) == 0, strings.TrimSpace(h.Doctor)
	return h, nil
}

func (c *Call) probeBrowser(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, setupTime)
	defer cancel()
	_, err := c.gateway.Lanes.Browser.Targets(ctx)
	return err
}

func (c *Call) commandVersion(ctx context.Context, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	env, err := script.ExternalEnv(c.settings)
	if err != nil {
		return "", err
	}
	stdout, stderr := script.NewOutput(1000), script.NewOutput(1000)
	job := &script.Job{Argv: []string{path, "--version"}, Dir: string(c.settings.Home), Env: env, Stdout: stdout, Stderr: stderr}
	if exitCode, err := c.gateway.scripts.runner.Run(ctx, c.settings, job); err != nil || exitCode != 0 {
		return "", fault.New(fault.Exception, "%s --version failed: %s", path, script.LastLine(stderr.String(), "it gave no answer")).
			Next("install it again, or unset the command setting to use the built-in harness")
	}
	return script.LastLine(stdout.String(), ""), nil
}
