package daemon

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/mafredri/cdp/rpcc"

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
	if sessionID = tab.Session().ID; chosen.targetID == tab.ID && d.feed.has(chosen.sessionID) {
		sessionID = chosen.sessionID
	}
	d.feed.follow(tab, sessionID)
	return tab, sessionID, nil
}

func (d *Daemon) tap(ctx context.Context) error {
	conn, err := d.browser.Conn(ctx)
	if err == nil && d.ctx.Err() == nil {
		d.feed.tap(conn)
	}
	return err
}

// followCurrent keeps up with a tab that a tool has chosen. It opens none.
func (d *Daemon) followCurrent(ctx context.Context) {
	if d.browser.Recorded(d.lane.Record().Current) != nil {
		_, _, _ = d.current(ctx, lane.Script)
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
	if status := tab.Status(); status.Dialog != nil {
		return map[string]string{"type": status.Dialog.Type, "message": status.Dialog.Message, "url": status.URL, "defaultPrompt": status.Dialog.DefaultPrompt}
	}
	return nil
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
	if d.feed.has(before) && before != sessionID {
		tab.Session().Sibling(before).Send("Network.disable", nil)
	}
	if d.feed.has(sessionID) {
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
	var result any
	session, err := r.SessionID, d.tap(ctx)
	switch {
	case err != nil:
	case strings.HasPrefix(r.Method, "Target."):
		result, err = d.targetCommand(ctx, r.Method, r.Params)
	case session == "":
		intent := lane.Script
		if r.Method == "Page.navigate" {
			intent = lane.Visit
		}
		if _, session, err = d.current(ctx, intent); err != nil {
			break
		}
		fallthrough
	default:
		if result, err = d.browser.Raw(ctx, session, r.Method, r.Params); errors.Is(err, cdpconn.ErrDetached) && r.SessionID != "" {
			err = errNoSession
		}
	}
	// Scripts tidy up with these, and expect no complaint.
	if errors.Is(err, target.ErrProtected) && (strings.HasSuffix(r.Method, ".disable") || r.Method == "Target.detachFromTarget") {
		result, err = struct{}{}, nil
	}
	return reply{"result": result}, err
}

// targetCommand keeps the lane's books for the commands that open, show and close tabs.
func (d *Daemon) targetCommand(ctx context.Context, method string, params jsonx.Raw) (any, error) {
	var ids struct {
		TargetID  string `json:"targetId"`
		SessionID string `json:"sessionId"`
		URL       string `json:"url"`
	}
	switch _ = jsonx.Unmarshal(params, &ids); method {
	case "Target.createTarget":
		id, err := d.lane.Create(ctx, func(ctx context.Context, contextID string) (string, error) {
			result, err := d.browser.Raw(ctx, "", method, inLane(params, contextID))
			_ = jsonx.Unmarshal(result, &ids)
			return ids.TargetID, err
		})
		if tab := d.browser.Recorded(id); tab != nil && (ids.URL == "" || ids.URL == "about:blank") {
			tab.AwaitRenderer(ctx)
		}
		return reply{"targetId": id}, err
	case "Target.closeTarget":
		if ids.TargetID == d.lane.Record().Current {
			d.mu.Lock()
			d.closedOwn = ids.TargetID
			d.mu.Unlock()
		}
		return reply{"success": true}, d.browser.CloseTab(ctx, ids.TargetID)
	case "Target.activateTarget":
		if tab := d.browser.Recorded(ids.TargetID); tab != nil {
			return struct{}{}, d.lane.Show(ctx, tab)
		}
	}
	result, err := d.browser.Raw(ctx, "", method, params)
	if err == nil && strings.HasPrefix(method, "Target.attachTo") && jsonx.Unmarshal(result, &ids) == nil {
		d.feed.adopt(ids.SessionID)
	}
	return result, err
}

// inLane gives a new tab the lane's cookies and, if it is to be in the
// background, a window: without one it would be hidden, and draw nothing.
func inLane(params jsonx.Raw, contextID string) jsonx.Raw {
	args := cdpconn.Args{}
	_ = jsonx.Unmarshal(params, &args)
	if contextID != "" {
		args["browserContextId"] = cmp.Or(args["browserContextId"], any(contextID))
	}
	if args["background"] == true && args["newWindow"] == nil && args["hidden"] != true {
		args["newWindow"] = true
	}
	params, _ = jsonx.Marshal(args)
	return params
}
