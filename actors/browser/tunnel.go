package browser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	cdptarget "github.com/mafredri/cdp/protocol/target"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// maxTunnelBacklog bounds the messages that wait for a tunnel's client. Past it the tunnel ends.
const maxTunnelBacklog = 256 << 20

// Commands that a tunnel treats specially, on any of its sessions.
var (
	// These work on the context that they name, or else on the profile's.
	inContext = []string{
		"Target.createTarget", "Browser.setDownloadBehavior", "Browser.cancelDownload", "Browser.grantPermissions", "Browser.resetPermissions",
		"Browser.setPermission", "Storage.getCookies", "Storage.setCookies", "Storage.clearCookies",
	}
	// These, and those above, are all that the browser's own session takes.
	onBrowser = []string{
		"Browser.getVersion", "Browser.getWindowForTarget", "Browser.getWindowBounds", "Browser.setWindowBounds", "SystemInfo.getInfo", "IO.read", "IO.close",
		"Target.setAutoAttach", "Target.setDiscoverTargets", "Target.getTargets", "Target.getTargetInfo", "Target.getBrowserContexts",
		"Target.attachToTarget", "Target.attachToBrowserTarget", "Target.detachFromTarget", "Target.closeTarget", "Target.activateTarget",
	}
)

// Tunnel is a DevTools connection that sees one browser context as if it were
// the whole browser. It has sessions of its own, so it cannot disturb the recording.
type Tunnel struct {
	browser   *Browser
	root      cdpconn.Session
	contextID string
	lost      <-chan struct{}
	wake      chan struct{}

	mu       sync.Mutex
	sessions map[string]string // The type of each one's target.
	targets  map[string]bool
	backlog  []byte // Messages, each followed by a line end.
	ended    bool
}

// OpenTunnel starts a tunnel into a context. The caller must Close it.
func (b *Browser) OpenTunnel(ctx context.Context, contextID string) (*Tunnel, error) {
	var attached cdptarget.AttachToBrowserTargetReply
	l, err := b.connected(ctx)
	if err == nil {
		err = l.root.Call(ctx, "Target.attachToBrowserTarget", nil, &attached)
	}
	if err != nil {
		return nil, err
	}
	t := &Tunnel{browser: b, root: l.conn.Session(string(attached.SessionID)), contextID: contextID, lost: l.conn.Done(), wake: make(chan struct{}, 1), sessions: map[string]string{}, targets: map[string]bool{}}
	t.root.Handle(t.receive)
	return t, nil
}

// Close detaches all of the tunnel's sessions. The tabs stay.
func (t *Tunnel) Close() {
	t.root.Sibling("").Send("Target.detachFromTarget", cdpconn.Args{"sessionId": t.root.ID})
	t.mu.Lock()
	sessions := t.sessions
	t.sessions, t.ended = map[string]string{}, true
	t.mu.Unlock()
	for id := range sessions {
		t.root.Sibling(id).End()
	}
}

// Next waits for messages for the client, each followed by a line end. It gives nil once the tunnel has ended.
func (t *Tunnel) Next(ctx context.Context) []byte {
	for {
		t.mu.Lock()
		messages, ended := t.backlog, t.ended
		t.backlog = nil
		t.mu.Unlock()
		if messages != nil || ended {
			return messages
		}
		select {
		case <-t.wake:
		case <-t.lost:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

type tunnelMessage struct {
	ID      *int64    `json:"id,omitempty"`
	Session string    `json:"sessionId,omitempty"`
	Method  string    `json:"method,omitempty"`
	Params  jsonx.Raw `json:"params,omitempty"`
	Result  jsonx.Raw `json:"result,omitempty"`
	Error   any       `json:"error,omitempty"`
}

func (t *Tunnel) deliver(message tunnelMessage, last bool) {
	data, _ := jsonx.Marshal(message)
	t.mu.Lock()
	if !t.ended {
		t.backlog = append(append(t.backlog, data...), '\n')
		t.ended = last || len(t.backlog) > maxTunnelBacklog
	}
	t.mu.Unlock()
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// sees reports whether a target is the tunnel's, and remembers that.
func (t *Tunnel) sees(info gjson.Result) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if info.Get("browserContextId").Str == t.contextID || info.Get("type").Str == "browser" {
		t.targets[info.Get("targetId").Str] = true
	}
	return t.targets[info.Get("targetId").Str]
}

func (t *Tunnel) hasTarget(id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.targets[id]
}

// sessionType is the type of a session's target, or empty if the session is not the tunnel's.
func (t *Tunnel) sessionType(id string) string {
	if id == "" {
		return "browser"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sessions[id]
}

// receive runs on the connection's reader.
func (t *Tunnel) receive(event cdpconn.Event) {
	if strings.HasPrefix(event.Method, "Target.") {
		params := gjson.ParseBytes(event.Params)
		info, session := params.Get("targetInfo"), t.root.Sibling(params.Get("sessionId").Str)
		mine := info.Exists() && t.sees(info) || !info.Exists() && t.hasTarget(params.Get("targetId").Str)
		switch attached := event.Method == "Target.attachedToTarget"; {
		case attached && mine:
			session.Handle(t.receive)
			t.mu.Lock()
			t.sessions[session.ID] = info.Get("type").Str
			t.mu.Unlock()
		case attached: // Another context's, which must not be left waiting.
			session.Send("Runtime.runIfWaitingForDebugger", nil)
			t.root.Sibling(event.Session).Send("Target.detachFromTarget", cdpconn.Args{"sessionId": session.ID})
			return
		case !mine:
			return
		}
	}
	if event.Session == t.root.ID {
		event.Session = ""
	}
	t.deliver(tunnelMessage{Session: event.Session, Method: event.Method, Params: event.Params}, false)
}

// Send takes one message from the client. Its answer comes through Next.
func (t *Tunnel) Send(data []byte) error {
	var command tunnelMessage
	if jsonx.Unmarshal(data, &command) != nil || command.ID == nil {
		return fault.New(fault.InvalidArgument, "that is not a DevTools command").Next("send JSON with an id and a method")
	}
	answer := func(result jsonx.Raw, err error) {
		reply := tunnelMessage{ID: command.ID, Session: command.Session, Result: result}
		if refusal, ok := errors.AsType[*cdpconn.Error](err); ok {
			reply.Error = refusal.ResponseError
		} else if err != nil {
			reply.Error = cdpconn.Args{"code": -32001, "message": err.Error()}
		}
		t.deliver(reply, command.Method == "Browser.close")
	}
	if command.Method == "Browser.close" { // It closes the connection, not the browser.
		answer(jsonx.Raw("{}"), nil)
		return nil
	}
	to, params, err := t.confine(command)
	if err != nil {
		answer(nil, err)
		return nil
	}
	to.SendThen(command.Method, params, func(result jsonx.Raw, err error) { answer(t.filter(command.Method, result), err) })
	return nil
}

// confine keeps a command within the tunnel's context.
func (t *Tunnel) confine(command tunnelMessage) (cdpconn.Session, map[string]any, error) {
	to, params := t.root, map[string]any{}
	var raw map[string]jsonx.Raw
	_ = jsonx.Unmarshal(command.Params, &raw)
	for name, value := range raw {
		params[name] = value
	}
	if command.Session != "" {
		to = t.root.Sibling(command.Session)
	}
	named, on := gjson.GetBytes(command.Params, "targetId").Str, t.sessionType(command.Session)
	switch browserWide := on == "browser" || strings.HasPrefix(command.Method, "Target.") || strings.HasPrefix(command.Method, "Browser."); {
	case on == "":
		return to, nil, errors.New("Session with given id not found.") //nolint:revive,staticcheck // Chrome's words, which clients match.
	case named != "" && !t.hasTarget(named):
		return to, nil, errors.New("No target with given id found") //nolint:staticcheck // Likewise.
	case intrudes(command.Method) && t.browser.holdsIn(t.contextID):
		return to, nil, target.ErrHeld
	case slices.Contains(inContext, command.Method):
		params["browserContextId"] = t.contextID
	case browserWide && !slices.Contains(onBrowser, command.Method):
		return to, nil, errors.New(command.Method + " is not offered: this connection has one lane's browser context, which is its default one")
	}
	return to, params, nil
}

// filter hides other contexts in a result.
func (t *Tunnel) filter(method string, result jsonx.Raw) jsonx.Raw {
	switch {
	case result == nil:
	case method == "Target.getBrowserContexts":
		result, _ = jsonx.Marshal(cdpconn.Args{"browserContextIds": []string{}, "defaultBrowserContextId": t.contextID})
	case method == "Target.attachToBrowserTarget": // Chrome announces this one only to its own root.
		session := t.root.Sibling(gjson.GetBytes(result, "sessionId").Str)
		session.Handle(t.receive)
		t.mu.Lock()
		t.sessions[session.ID] = "browser"
		t.mu.Unlock()
	case method == "Target.createTarget":
		t.mu.Lock()
		t.targets[gjson.GetBytes(result, "targetId").Str] = true
		t.mu.Unlock()
	case method == "Target.getTargets":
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
