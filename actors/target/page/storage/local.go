package storage

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	cdptarget "github.com/mafredri/cdp/protocol/target"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/route"
	"github.com/cdp-node/cdp-node/internal/webstate"
)

// Origins lists the origins of the tab's page and its frames.
func Origins(ctx context.Context, tab *target.Tab) ([]string, error) {
	documents, err := tab.Frames().Present(ctx)
	if err != nil {
		return nil, err
	}
	origins := []string{target.Origin(tab.Status().URL)}
	for _, d := range documents {
		origins = append(origins, target.Origin(d.URL))
	}
	return slices.DeleteFunc(origins, func(origin string) bool { return origin == "" }), nil
}

// Local reaches the local storage of any origin in a tab's browser context.
//
// Chrome gives it only to a page of that origin. Where the tab is not one, a hidden
// page stands in: its request is answered here, so no server and no script has a part.
type Local struct {
	tab      *target.Tab
	hiddenID string // The hidden page's target, once it exists.
	hidden   cdpconn.Session
}

// NewLocal makes a Local, which must be closed after use.
func NewLocal(tab *target.Tab) *Local { return &Local{tab: tab} }

// Close ends the hidden page, if there was a need for one.
func (l *Local) Close() {
	if l.hiddenID != "" {
		l.tab.Session().Sibling("").Send("Target.closeTarget", cdpconn.Args{"targetId": l.hiddenID})
	}
}

var emptyPage = route.Verdict{Status: http.StatusOK, Body: []byte("<html>"), Headers: http.Header{"Content-Type": {"text/html"}}}

func (l *Local) openHidden(ctx context.Context) error {
	root := l.tab.Session().Sibling("")
	// Even a cancelled call awaits this answer, or nobody would close the page.
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), target.RendererLimit)
	defer cancel()
	var created cdptarget.CreateTargetReply
	args := cdpconn.Args{"url": "about:blank", "hidden": true, "background": true, "browserContextId": l.tab.ContextID}
	if err := root.Call(creating, "Target.createTarget", args, &created); err != nil {
		return err
	}
	l.hiddenID = string(created.TargetID)
	own, _, err := root.Attach(ctx, l.hiddenID) // The session ends with the page.
	if err != nil {
		return err
	}
	own.Handle(func(event cdpconn.Event) {
		if event.Method == "Fetch.requestPaused" {
			emptyPage.CarryOut(own, gjson.GetBytes(event.Params, "requestId").Str)
		}
	})
	own.Send("Network.enable", nil)
	own.Send("Network.setBypassServiceWorker", cdpconn.Args{"bypass": true})
	if err := own.Call(ctx, "Fetch.enable", nil, nil); err != nil {
		return err
	}
	if err := own.Call(ctx, "Runtime.evaluate", target.Probe(), nil); err != nil { // As in Tab.AwaitRenderer.
		return err
	}
	l.hidden = own
	return nil
}

// Area is the local storage of one origin. It can be used until the next is opened.
type Area struct {
	Items []webstate.Item // As they were when it was opened.

	origin string
	call   func(ctx context.Context, method string, params, reply any) error
}

// Open reads an origin's storage. It fails with fault.Rejected if Chrome gives that origin none.
func (l *Local) Open(ctx context.Context, origin string) (_ *Area, err error) {
	area := &Area{origin: origin}
	// The tab's own process has the newest writes of its page, and is to see ours at once.
	if target.Origin(l.tab.Status().URL) == origin {
		area.call = func(ctx context.Context, method string, params, reply any) error {
			return l.tab.Call(ctx, l.tab.Session(), target.WhilePaused, method, params, reply)
		}
		area.Items, err = area.read(ctx)
		if !fault.Is(err, fault.Protocol, fault.Crashed) {
			return area, err
		}
	}
	if l.hidden.ID == "" {
		if err := l.openHidden(ctx); err != nil {
			return nil, err
		}
	}
	area.call = l.hidden.Call
	if err := l.hidden.Call(ctx, "Page.navigate", cdpconn.Args{"url": origin + "/"}, nil); err != nil {
		return nil, err
	}
	area.Items, err = area.read(ctx)
	if fault.Is(err, fault.Protocol) {
		return nil, fault.New(fault.Rejected, "Chrome keeps no local storage for %s", origin).
			Next("the site may allow only https, or Chrome may block its port or its data")
	}
	return area, err
}

func (a *Area) send(ctx context.Context, method string, args cdpconn.Args, reply any) error {
	args["storageId"] = cdpconn.Args{"storageKey": a.origin + "/", "isLocalStorage": true}
	return a.call(ctx, "DOMStorage."+method, args, reply)
}

func (a *Area) read(ctx context.Context) (items []webstate.Item, err error) {
	var reply struct{ Entries [][2]jsonx.Raw }
	err = a.send(ctx, "getDOMStorageItems", cdpconn.Args{}, &reply)
	for _, entry := range reply.Entries {
		items = append(items, webstate.Item{Name: gjson.ParseBytes(entry[0]).Str, Value: entry[1]})
	}
	slices.SortFunc(items, func(a, b webstate.Item) int { return cmp.Compare(a.Name, b.Name) })
	return items, err
}

// Write sets items in order, and removes those that have no value.
func (a *Area) Write(ctx context.Context, items []webstate.Item) error {
	for _, item := range items {
		if err := a.writeItem(ctx, item); err != nil {
			return err
		}
	}
	// Past the origin's quota, Chrome drops an item and reports success.
	present, err := a.read(ctx)
	if err != nil {
		return err
	}
	got, want := webstate.Values(present), webstate.Values(items)
	for _, item := range items {
		if value, has := got[item.Name]; item.Value != nil && (!has || value != want[item.Name]) {
			const message = "the local storage of %s did not keep %.100q: it is full, or the page changed it at once"
			return fault.New(fault.TooLarge, message, a.origin, item.Name).Next("clear some of it, or store less; or leave the site first")
		}
	}
	return nil
}

func (a *Area) writeItem(ctx context.Context, item webstate.Item) error {
	if item.Value == nil {
		return a.send(ctx, "removeDOMStorageItem", cdpconn.Args{"key": item.Name}, nil)
	}
	return a.send(ctx, "setDOMStorageItem", cdpconn.Args{"key": item.Name, "value": item.Value}, nil)
}

// Undo gives what to write, after items were written, to have the area as it was.
func (a *Area) Undo(items []webstate.Item) (undo []webstate.Item) {
	touched := map[string]bool{}
	for _, item := range items {
		touched[item.Name] = true
		undo = append(undo, webstate.Item{Name: item.Name})
	}
	for _, item := range a.Items {
		if touched[item.Name] {
			undo = append(undo, item)
		}
	}
	return undo
}
