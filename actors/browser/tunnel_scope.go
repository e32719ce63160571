package browser

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Commands that a tunnel treats specially, on any of its sessions.
var (
	// These work on the context that they name, or else on the profile's.
	inContext = []string{
		"Target.createTarget", "Browser.cancelDownload", "Browser.grantPermissions", "Browser.resetPermissions", "Browser.setPermission",
		"Storage.getCookies", "Storage.setCookies", "Storage.clearCookies",
	}
	// These, and those above, are all that the browser's own session takes.
	onBrowser = []string{
		"Browser.getVersion", "Browser.getWindowForTarget", "Browser.getWindowBounds", "Browser.setWindowBounds",
		"Browser.setDownloadBehavior", "SystemInfo.getInfo", "IO.read", "IO.close",
		"Target.setAutoAttach", "Target.setDiscoverTargets", "Target.getTargets", "Target.getTargetInfo", "Target.getBrowserContexts",
		"Target.attachToTarget", "Target.attachToBrowserTarget", "Target.detachFromTarget", "Target.closeTarget", "Target.activateTarget",
	}
)

// sees reports whether a target is the tunnel's, and remembers that.
func (t *Tunnel) sees(info gjson.Result) bool {
	id := info.Get("targetId").Str
	if info.Get("browserContextId").Str == t.contextID || info.Get("type").Str == "browser" {
		t.addTarget(id)
	}
	return t.hasTarget(id)
}

func (t *Tunnel) addTarget(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.targets[id] = true
}

func (t *Tunnel) hasTarget(id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.targets[id]
}

func (t *Tunnel) removeTarget(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.targets, id)
}

func (t *Tunnel) addSession(id string, session tunnelSession) {
	t.root.Sibling(id).Handle(t.receive)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sessions[id] = session
}

// sessionType is the type of a session's target, or empty if the session is not the tunnel's.
func (t *Tunnel) sessionType(id string) string {
	if id == "" {
		return "browser"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sessions[id].targetType
}

// overhear takes what the tunnel needs from the node's own events. It runs on the connection's reader.
func (t *Tunnel) overhear(event cdpconn.Event) {
	if event.Session != "" {
		return
	}
	switch event.Method {
	case "Target.targetDestroyed":
		if id := gjson.GetBytes(event.Params, "targetId").Str; t.hasTarget(id) {
			// The client's own events about the target may still be on their way. They come before any later reply.
			t.root.SendThen("Browser.getVersion", nil, func(jsonx.Raw, error) { t.removeTarget(id) })
		}
	case "Browser.downloadWillBegin":
		// A tab that opened only to download closes at once, so the client must hear of this in order with that.
		var began downloadEvent
		if jsonx.Unmarshal(event.Params, &began) == nil && t.hasTarget(began.FrameID) {
			t.downloadBegan(began)
		}
	}
}

// receive takes the events of the tunnel's sessions. It runs on the connection's reader.
func (t *Tunnel) receive(event cdpconn.Event) {
	if strings.HasPrefix(event.Method, "Target.") && !t.track(event) {
		return
	}
	if event.Session == t.root.ID {
		event.Session = ""
	}
	t.forward(tunnelMessage{Session: event.Session, Method: event.Method, Params: event.Params})
	if event.Method == "Target.detachedFromTarget" {
		t.endSession(gjson.GetBytes(event.Params, "sessionId").Str)
	}
}

// track keeps the tunnel's tables up to date with an event of the Target domain, and reports whether the client may see it.
func (t *Tunnel) track(event cdpconn.Event) bool {
	params := gjson.ParseBytes(event.Params)
	info := params.Get("targetInfo")
	targetID := params.Get("targetId").Str
	sessionID := params.Get("sessionId").Str
	switch {
	case event.Method == "Target.attachedToTarget":
		if t.sees(info) {
			t.addSession(sessionID, tunnelSession{targetType: info.Get("type").Str, parent: event.Session})
			return true
		}
		// It is another context's, and must not be left waiting.
		t.root.Sibling(sessionID).Send("Runtime.runIfWaitingForDebugger", nil)
		t.root.Sibling(event.Session).Send("Target.detachFromTarget", cdpconn.Args{"sessionId": sessionID})
		return false
	case event.Method == "Target.detachedFromTarget":
		return sessionID != "" && t.sessionType(sessionID) != ""
	case event.Method == "Target.targetDestroyed":
		known := t.hasTarget(targetID)
		t.removeTarget(targetID)
		return known
	case info.Exists():
		return t.sees(info)
	}
	return t.hasTarget(targetID)
}

// check refuses a command that would reach beyond the tunnel's context, or a tab that a person holds.
func (t *Tunnel) check(command tunnelMessage) error {
	method := command.Method
	named := gjson.GetBytes(command.Params, "targetId").Str
	sessionType := t.sessionType(command.Session)
	browserWide := sessionType == "browser" || strings.HasPrefix(method, "Target.") || strings.HasPrefix(method, "Browser.")
	switch {
	case sessionType == "":
		return errors.New("Session with given id not found.") //nolint:revive,staticcheck // Chrome's words, which clients match.
	case named != "" && !t.hasTarget(named):
		return errors.New("No target with given id found") //nolint:staticcheck // Likewise.
	case intrudes(method) && t.link.contextTabs.held(t.contextID) != nil:
		return target.ErrHeld
	case browserWide && !slices.Contains(inContext, method) && !slices.Contains(onBrowser, method):
		return errors.New(method + " is not offered: this connection has one lane's browser context, which is its default one")
	}
	return nil
}

// confine gives a command's parameters, with the tunnel's context where Chrome would take the profile's.
func (t *Tunnel) confine(command tunnelMessage) cdpconn.Args {
	var given map[string]jsonx.Raw
	_ = jsonx.Unmarshal(command.Params, &given) // Chrome says which parameters are missing.
	params := cdpconn.Args{}
	for name, value := range given {
		params[name] = value
	}
	if slices.Contains(inContext, command.Method) {
		params["browserContextId"] = t.contextID
	}
	return params
}

// filter hides other contexts in the result that a session gave, and notes what the command made.
func (t *Tunnel) filter(from cdpconn.Session, method string, result jsonx.Raw) jsonx.Raw {
	if result == nil {
		return nil
	}
	switch method {
	case "Target.getBrowserContexts":
		result, _ = jsonx.Marshal(cdpconn.Args{"browserContextIds": []string{}, "defaultBrowserContextId": t.contextID})
	case "Target.attachToBrowserTarget": // Chrome announces this one only to its own root.
		t.addSession(gjson.GetBytes(result, "sessionId").Str, tunnelSession{targetType: "browser", parent: from.ID})
	case "Target.createTarget":
		t.addTarget(gjson.GetBytes(result, "targetId").Str)
	case "Target.getTargets":
		infos := []jsonx.Raw{}
		for _, info := range gjson.GetBytes(result, "targetInfos").Array() {
			if t.sees(info) {
				infos = append(infos, jsonx.Raw(info.Raw))
			}
		}
		result, _ = jsonx.Marshal(cdpconn.Args{"targetInfos": infos})
	}
	return result
}
