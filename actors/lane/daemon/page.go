package daemon

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/mafredri/cdp/rpcc"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

var (
	internalURL  = regexp.MustCompile(`^(chrome://|chrome-untrusted://|devtools://|chrome-extension://|about:)`)
	errNoSession = &cdpconn.Error{ResponseError: rpcc.ResponseError{Code: -32001, Message: "Session with given id not found."}}
)

// Tab returns the lane's tab, with its events going to the daemon's clients.
func (d *Daemon) Tab(ctx context.Context, intent lane.Intent) (*target.Tab, error) {
	tab, _, err := d.current(ctx, intent)
	return tab, err
}

// current returns the lane's tab, and the session that commands for it go to.
// Only a tab that a client closed itself is replaced unasked, and by a blank one.
func (d *Daemon) current(ctx context.Context, intent lane.Intent) (tab *target.Tab, sessionID string, err error) {
	d.mu.Lock()
	chosen, closedOwn := d.chosen, d.closedOwn
	d.mu.Unlock()
	if closedOwn != "" && closedOwn == d.lane.Record().Current {
		intent = lane.Visit
	}
	if tab, err = d.lane.Tab(ctx, "", intent); err != nil {
		return nil, "", err
	}
	if err = d.tap(ctx); err != nil {
		return nil, "", err
	}
	sessionID = tab.Session().ID
	if chosen.targetID == tab.ID && d.events.has(chosen.sessionID) {
		sessionID = chosen.sessionID
	}
	d.events.follow(tab, sessionID)
	return tab, sessionID, nil
}

func (d *Daemon) tap(ctx context.Context) error {
	conn, err := d.browser.Conn(ctx)
	if err == nil && d.ctx.Err() == nil {
		d.events.tap(conn)
	}
	return err
}

// followCurrent keeps up with a tab that a tool has chosen. It opens none.
func (d *Daemon) followCurrent(ctx context.Context) {
	if d.browser.Recorded(d.lane.Record().Current) != nil {
		_, _, _ = d.current(ctx, lane.Script) // A tab that has just gone has no events to follow.
	}
}

type page struct {
	ID    string `json:"targetId"`
	URL   string `json:"url"`
	Title string `json:"title"`
}

func (d *Daemon) describe(ctx context.Context) (p page, sessionID string, err error) {
	tab, sessionID, err := d.current(ctx, lane.Script)
	if gone := fault.From(err); fault.Is(err, fault.TabClosed) {
		return p, "", fault.New(gone.Code, "cdp_disconnected: %s", gone.Message).Next("%s", gone.Hint)
	} else if err != nil {
		return p, "", err
	}
	var info struct{ TargetInfo page }
	err = tab.Session().Sibling("").Call(ctx, "Target.getTargetInfo", cdpconn.Args{"targetId": tab.ID}, &info)
	return info.TargetInfo, sessionID, err
}

// Dialog describes the dialog that a tab shows as Chrome announced it, or is nil.
func Dialog(tab *target.Tab) map[string]string {
	if tab == nil {
		return nil
	}
	status := tab.Status()
	dialog := status.Dialog
	if dialog == nil {
		return nil
	}
	return map[string]string{"type": dialog.Type, "message": dialog.Message, "url": status.URL, "defaultPrompt": dialog.DefaultPrompt}
}

// choose makes a tab the lane's current one, to be reached through the client's session if it has one.
func (d *Daemon) choose(ctx context.Context, targetID, sessionID string) (string, error) {
	if targetID == "" {
		return "", fault.New(fault.InvalidArgument, "set_session needs a target_id").Next("take one from Target.getTargets")
	}
	tab, err := d.lane.Select(ctx, targetID)
	if err != nil {
		return "", err
	}
	d.mu.Lock()
	before := d.chosen.sessionID
	d.chosen = choice{targetID, sessionID}
	d.mu.Unlock()
	if d.events.has(before) && before != sessionID {
		tab.Session().Sibling(before).Send("Network.disable", nil)
	}
	if d.events.has(sessionID) {
		// A tab that shows a dialog would not answer; later commands keep their order all the same.
		for _, domain := range []string{"Page", "DOM", "Runtime", "Network"} {
			tab.Session().Sibling(sessionID).Send(domain+".enable", nil)
		}
	}
	_, sessionID, err = d.current(ctx, lane.Script)
	return sessionID, err
}

// command passes a CDP request on.
func (d *Daemon) command(ctx context.Context, r *request) (any, error) {
	if len(r.Params) == 0 || string(r.Params) == "null" {
		r.Params = jsonx.Raw("{}")
	}
	if r.Method == "" || r.Params[0] != '{' {
		return nil, fault.New(fault.InvalidArgument, "a request needs a meta, or a method with an object of params").Next("see docs/python.md")
	}
	if err := d.tap(ctx); err != nil {
		return nil, err
	}
	send := d.sessionCommand
	if strings.HasPrefix(r.Method, "Target.") {
		send = d.targetCommand
	}
	result, err := send(ctx, r)
	// Scripts tidy up with these, and expect no complaint.
	if errors.Is(err, target.ErrProtected) && (strings.HasSuffix(r.Method, ".disable") || r.Method == "Target.detachFromTarget") {
		return reply{"result": struct{}{}}, nil
	}
	return reply{"result": result}, err
}

// sessionCommand sends a command to the session that it names, or else to the lane's tab.
func (d *Daemon) sessionCommand(ctx context.Context, r *request) (any, error) {
	if r.SessionID != "" {
		result, err := d.browser.Raw(ctx, d.lane.Name, r.SessionID, r.Method, r.Params)
		if errors.Is(err, cdpconn.ErrDetached) {
			return nil, errNoSession
		}
		return result, err
	}
	intent := lane.Script
	if r.Method == "Page.navigate" {
		intent = lane.Visit
	}
	_, session, err := d.current(ctx, intent)
	if err != nil {
		return nil, err
	}
	return d.browser.Raw(ctx, d.lane.Name, session, r.Method, r.Params)
}

// targetCommand keeps the lane up to date with the commands that open, show and close tabs.
func (d *Daemon) targetCommand(ctx context.Context, r *request) (any, error) {
	targetID := gjson.GetBytes(r.Params, "targetId").Str
	switch r.Method {
	case "Target.createTarget":
		return d.createTarget(ctx, r.Params)
	case "Target.closeTarget":
		if targetID == d.lane.Record().Current {
			d.mu.Lock()
			d.closedOwn = targetID
			d.mu.Unlock()
		}
		return reply{"success": true}, d.browser.CloseTab(ctx, targetID)
	case "Target.activateTarget":
		if tab := d.browser.Recorded(targetID); tab != nil {
			return struct{}{}, d.lane.Show(ctx, tab)
		}
	}
	result, err := d.browser.Raw(ctx, d.lane.Name, "", r.Method, r.Params)
	if err == nil && strings.HasPrefix(r.Method, "Target.attachTo") {
		d.events.adopt(gjson.GetBytes(result, "sessionId").Str)
	}
	return result, err
}

func (d *Daemon) createTarget(ctx context.Context, params jsonx.Raw) (any, error) {
	id, err := d.lane.Create(ctx, func(ctx context.Context, contextID string) (string, error) {
		result, err := d.browser.Raw(ctx, d.lane.Name, "", "Target.createTarget", inLane(params, contextID))
		return gjson.GetBytes(result, "targetId").Str, err
	})
	if err != nil {
		return nil, err
	}
	url := gjson.GetBytes(params, "url").Str
	if tab := d.browser.Recorded(id); tab != nil && (url == "" || url == "about:blank") {
		tab.AwaitRenderer(ctx)
	}
	return reply{"targetId": id}, nil
}

// inLane gives a new tab the lane's cookies and, if it is to be in the
// background, a window: without one it would be hidden, and draw nothing.
func inLane(params jsonx.Raw, contextID string) jsonx.Raw {
	args := cdpconn.Args{}
	_ = jsonx.Unmarshal(params, &args)
	if contextID != "" && args["browserContextId"] == nil {
		args["browserContextId"] = contextID
	}
	if args["background"] == true && args["newWindow"] == nil && args["hidden"] != true {
		args["newWindow"] = true
	}
	params, _ = jsonx.Marshal(args)
	return params
}
