// Package harness runs Python, and other programs, in a lane's turn: the tools browser_run,
// browser_autopilot and browser_status, and the node's side of a script's functions.
package harness

import (
	"slices"

	"github.com/cdp-node/cdp-node/actors/lane/daemon"
	"github.com/cdp-node/cdp-node/internal/script"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	_ "github.com/cdp-node/cdp-node/toolgw/tools/power" // It registers the opt-in tools.
)

// Host is the tools of one node, with what runs its scripts. It starts nothing until a call needs it.
type Host struct {
	// Catalog has all tools: those of package tools, and of this one.
	Catalog *toolgw.Catalog

	set       tools.Set
	functions map[string]function
	runner    script.Runner
	daemons   daemon.Pool
}

// New makes a host. One that has served calls must be closed, after its gateway.
func New() *Host {
	h := &Host{}
	own := []*toolgw.Tool{h.runTool(), h.statusTool(), h.healthControl(), h.autopilotTool()}
	h.Catalog = toolgw.NewCatalog(slices.Concat(h.set.Tools(), own), Prompt)
	h.functions = h.defineFunctions()
	return h
}

// Close ends the processes and sockets that scripts have used.
func (h *Host) Close() {
	h.daemons.Close()
	h.runner.Close()
}

// Prompt is the guidance for a model that goes with the tools that these settings list.
func Prompt(s *settings.Settings) string {
	switch {
	case !s.Groups.Listed(tools.GroupHarness):
		return tools.Prompt
	case hasAutopilotKey(s):
		return tools.Prompt + scriptPrompt + autopilotPrompt
	}
	return tools.Prompt + scriptPrompt
}
