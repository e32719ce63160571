package target

import (
	"context"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// ErrProtected refuses a raw command that would stop the recording or lift a guard.
var ErrProtected = fault.New(fault.Blocked, "the node needs this session as it is, to record and guard the tab").
	Next("attach a session of your own with Target.attachToTarget (flatten: true) and give its sessionId")

var (
	recordingMethods = []string{"Runtime.disable", "Log.disable", "Network.disable", "Page.disable", "Inspector.disable", "Target.setAutoAttach", "Target.autoAttachRelated"}
	guardingMethods  = []string{"Fetch.enable", "Fetch.disable"}
)

// Owns reports whether a session is one that the tab records through.
func (t *Tab) Owns(sessionID string) bool {
	return slices.ContainsFunc(t.sessions(), func(s *session) bool { return s.ID == sessionID })
}

// Raw sends any command to one of the tab's sessions; an empty id means its own.
// A command that a dialog, a stop or a crash holds up returns with that failure.
func (t *Tab) Raw(ctx context.Context, sessionID, method string, params jsonx.Raw) (result jsonx.Raw, err error) {
	var guarded, debugging bool
	if slices.Contains(guardingMethods, method) || method == "Debugger.disable" {
		_ = t.actor.Ask(func(s *state) { guarded, debugging = s.interceptPattern() != "", s.debugger.enabled })
	}
	if slices.Contains(recordingMethods, method) || guarded && method != "Debugger.disable" {
		return nil, ErrProtected
	}
	if method == "Debugger.disable" && debugging {
		return jsonx.Raw("{}"), t.actor.Ask(func(s *state) {
			s.switchDebugger(false)
			for _, stop := range slices.Clone(s.debugger.stops) {
				s.resumed(stop.session, nil)
			}
		})
	}
	to := t.main
	if sessionID != "" {
		to = to.Sibling(sessionID)
	}
	err = t.call(ctx, to, toleratedBy(method, params), method, params, &result)
	return result, err
}

// toleratedBy says in which states Chrome still answers a command.
func toleratedBy(method string, params jsonx.Raw) obstacle {
	domain, _, _ := strings.Cut(method, ".")
	var args struct {
		AwaitPromise bool `json:"awaitPromise"`
	}
	switch _ = jsonx.Unmarshal(params, &args); {
	case domain == "Browser" || domain == "Target" || domain == "Storage" || strings.Contains(method, "Cookie") ||
		slices.Contains([]string{"Page.handleJavaScriptDialog", "Page.navigate", "Page.reload", "Page.close", "Page.bringToFront", "Page.getNavigationHistory"}, method):
		return whileDialog | whilePaused | whileCrashed
	case domain == "Input" || args.AwaitPromise:
		return 0
	}
	return whilePaused
}
