package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane/daemon"
	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/script"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func (h *Host) statusTool() *toolgw.Tool {
	return tools.Define(&h.set, toolgw.Tool{
		Name: "browser_status", Group: tools.GroupHarness, Position: 2, Timeout: 2 * wire.SetupTime, Traits: tools.ReadsAtOnce,
		Description: "Check the browser, Python and lanes, with a fix for what fails.",
	}, h.checkHealth)
}

// healthControl serves cdp-node doctor, which works with the group switched off.
func (h *Host) healthControl() *toolgw.Tool {
	return tools.Define(&h.set, toolgw.Tool{Name: wire.ControlHealth, Traits: toolgw.Traits{Internal: true}}, h.checkHealth)
}

const (
	// probeLimit bounds each check that runs a program.
	probeLimit = 10 * time.Second
	// auditLimit is how long browser_status reads the record.
	auditLimit = 200 * time.Millisecond
)

// Health is what browser_status gives.
type Health struct {
	OK bool `json:"ok"`
	script.Command
	Version     string         `json:"version,omitempty"` // Of the command.
	Mode        string         `json:"mode" mask:"-"`
	BuName      string         `json:"buName" mask:"-"` // Of the caller's lane.
	CdpURL      string         `json:"cdpUrl,omitempty"`
	UserDataDir string         `json:"userDataDir,omitempty" mask:"-"`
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
	toolgw.LaneStatus
	Daemon string `json:"daemon" mask:"-"`
}

type autopilotState struct {
	Ready        bool `json:"ready"`
	TypesafeKey  bool `json:"typesafeKey"`
	TextModelKey bool `json:"textModelKey"`
	Command      bool `json:"command"`
}

// check adds the outcome of a check that the node needs to pass. detail is shown if it does.
func (h *Health) check(name, detail string, err error) {
	if err == nil {
		h.Doctor += fmt.Sprintf("[ok  ] %s: %s\n", name, detail)
		return
	}
	failure := fault.From(err)
	h.Doctor += fmt.Sprintf("[FAIL] %s: %s\n       fix: %s\n", name, failure.Message, failure.Hint)
	h.FailedChecks = append(h.FailedChecks, name+": "+failure.Message)
	h.Hint = cmp.Or(h.Hint, failure.Hint)
}

func (h *Host) checkHealth(ctx context.Context, c *tools.Call, _ *struct{}) (*Health, error) {
	s := c.Settings
	connectErr := probeBrowser(ctx, c)
	node := c.Gateway.Status(ctx)
	health := &Health{
		Mode:         node.Mode,
		BuName:       daemon.Name(s, c.Place.Lane),
		CdpURL:       mask.URL(node.Browser.Endpoint),
		Browser:      node.Browser,
		Store:        node.Store,
		FailedChecks: []string{},
	}
	if s.Launches() {
		health.UserDataDir = s.Profile()
	}
	if s.Launches() && s.CdpPort != 0 {
		health.CdpURL = fmt.Sprint("http://127.0.0.1:", s.CdpPort)
	}
	health.check("browser", fmt.Sprintf("%s, %s", node.Browser.BrowserVersion, node.Mode), connectErr)
	h.checkPython(ctx, c, health)
	health.checkStore(s)
	if !c.Internal { // cdp-node doctor asks for a longer look of its own.
		health.Doctor += c.Gateway.AuditRecord(ctx, auditLimit).Doctor + "\n"
	}
	health.listLanes(c, node.Lanes)
	health.checkAutopilot(s)
	health.OK = len(health.FailedChecks) == 0
	health.Doctor = strings.TrimSpace(health.Doctor)
	return health, nil
}

func probeBrowser(ctx context.Context, c *tools.Call) error {
	ctx, cancel := context.WithTimeout(ctx, wire.SetupTime)
	defer cancel()
	_, err := c.Browser().Targets(ctx)
	return err
}

// checkPython checks the interpreter, and the command that runs scripts.
func (h *Host) checkPython(ctx context.Context, c *tools.Call, health *Health) {
	python, pythonErr := h.runner.Python(ctx, c.Settings)
	health.Python = python
	health.check("python", fmt.Sprintf("%s at %s", python.Version, python.Path), pythonErr)

	command, err := script.FindCommand(c.Settings)
	health.Command = command
	if command.Source == script.BuiltIn {
		health.Version = c.Gateway.Version
	} else if err == nil && pythonErr == nil {
		health.Version, err = h.commandVersion(ctx, c.Settings, command.Path)
	}
	health.check("command", fmt.Sprintf("%s %s (source: %s)", command.Path, health.Version, command.Source), err)
}

func (h *Host) commandVersion(ctx context.Context, s *settings.Settings, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	env, err := script.ExternalEnv(s)
	if err != nil {
		return "", err
	}
	stdout := script.NewOutput(1000)
	stderr := script.NewOutput(1000)
	job := &script.Job{Argv: []string{path, "--version"}, Dir: string(s.Home), Env: env, Stdout: stdout, Stderr: stderr}
	if exitCode, err := h.runner.Run(ctx, s, job); err != nil || exitCode != 0 {
		return "", fault.New(fault.Exception, "%s --version failed: %s", path, script.LastLine(stderr.String(), "it gave no answer")).
			Next("install it again, or unset the command setting to use the built-in harness")
	}
	return script.LastLine(stdout.String(), ""), nil
}

func (h *Health) checkStore(s *settings.Settings) {
	var err error
	if h.Store.Error != "" {
		err = fault.New(fault.Internal, "%s", h.Store.Error).
			Next("free some space on the disk of %s; tools work meanwhile, but events are lost", s.Home)
	}
	h.check("store", fmt.Sprintf("%d events, %s", h.Store.Events, humanize.IBytes(h.Store.Bytes)), err)
}

func (h *Health) listLanes(c *tools.Call, all []toolgw.LaneStatus) {
	tenant := c.Request.Relay.Tenant
	h.Lanes.Active = []activeLane{}
	for _, status := range toolgw.LanesOf(tenant, all) {
		h.Lanes.Active = append(h.Lanes.Active, activeLane{status, daemon.Name(c.Settings, wire.StoredLane(tenant, status.Name))})
	}
	withTabs := len(c.Gateway.Lanes.Occupancy().Occupants)
	h.check("lanes", fmt.Sprintf("%d open; with tabs, %d of at most %d", len(all), withTabs, c.Settings.MaxLanes), nil)
}

// checkAutopilot never makes the node unhealthy, since the autopilot is optional.
func (h *Health) checkAutopilot(s *settings.Settings) {
	_, err := autopilotCommand(s)
	typesafe, textModel := s.AutopilotKeys()
	h.Autopilot = autopilotState{Ready: err == nil, TypesafeKey: typesafe != "", TextModelKey: textModel != "", Command: s.AutopilotCommand != ""}
	if failure := fault.From(err); failure != nil {
		h.Doctor += fmt.Sprintf("[off ] autopilot (optional): %s\n       fix: %s\n", failure.Message, failure.Hint)
	} else {
		h.check("autopilot", "ready", nil)
	}
}
