package target

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// ErrProtected refuses a raw command that would stop the recording or lift a guard.
var ErrProtected = fault.New(fault.Blocked, "the node needs this session as it is, to record and guard the tab").
	Next("attach a session of your own with Target.attachToTarget (flatten: true) and give its sessionId")

// browserSideMethods are those of the Page domain that the page's own process has no part in.
var browserSideMethods = []string{
	"Page.handleJavaScriptDialog", "Page.navigate", "Page.reload", "Page.close", "Page.bringToFront", "Page.getNavigationHistory",
}

// Raw sends any command to one of the tab's sessions; an empty id means its own.
// A command that a dialog, a stop or a crash holds up returns with that failure.
func (t *Tab) Raw(ctx context.Context, sessionID, method string, params jsonx.Raw) (result jsonx.Raw, err error) {
	switch method {
	case "Runtime.disable", "Log.disable", "Network.disable", "Page.disable", "Inspector.disable",
		"Target.setAutoAttach", "Target.autoAttachRelated":
		return nil, ErrProtected
	case "Fetch.enable", "Fetch.disable":
		var intercepting bool
		if err := t.ask(ctx, func(s *state) { intercepting = s.interceptPattern() != "" }); err != nil {
			return nil, err
		}
		if intercepting {
			return nil, ErrProtected
		}
	case "Page.setInterceptFileChooserDialog": // The end of an action must not undo it.
		t.actor.Tell(func(s *state) { s.prompts.rawCatches = gjson.GetBytes(params, "enabled").Bool() })
	case "Debugger.disable": // The loop has to know, since Chrome does not announce the end of the stops.
		var wasOn bool
		err := t.ask(ctx, func(s *state) {
			wasOn = s.debugger.Enabled()
			if wasOn {
				s.disableDebugger()
			}
		})
		if err != nil || wasOn {
			return jsonx.Raw("{}"), err
		}
	}
	to := t.main
	if sessionID != "" {
		to = to.Sibling(sessionID)
	}
	err = t.Call(ctx, to, toleratedBy(method, params), method, params, &result)
	return result, err
}

// toleratedBy says in which states Chrome still answers a command.
func toleratedBy(method string, params jsonx.Raw) Tolerance {
	domain, _, _ := strings.Cut(method, ".")
	switch {
	case domain == "Browser" || domain == "Target" || domain == "Storage":
		return WhileStuck
	case strings.Contains(method, "Cookie") || slices.Contains(browserSideMethods, method):
		return WhileStuck
	case domain == "Input" || gjson.GetBytes(params, "awaitPromise").Bool():
		return 0
	}
	return WhilePaused
}
