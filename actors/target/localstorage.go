package target

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/route"
	"github.com/cdp-node/cdp-node/internal/webstate"
)

// LocalStorage reaches the local storage of any origin in a tab's browser context.
//
// Chrome gives it only to a page of that origin. Where the tab is not one, a hidden
// page stands in: its request is answered here, so no server and no script has a part.
type LocalStorage struct {
	tab    *Tab
	hidden cdpconn.Session
	close  func()
}

// LocalStorage must be closed after use.
func (t *Tab) LocalStorage() *LocalStorage { return &LocalStorage{tab: t, close: func() {}} }

// Close ends the hidden page, if there was a need for one.
func (s *LocalStorage) Close() { s.close() }

// Origins lists the origins of the tab's page and its frames.
func (t *Tab) Origins() (origins []string) {
	origins = append(origins, Origin(t.Status().URL))
	_ = t.actor.Ask(func(s *state) {
		for _, d := range s.page.documents {
			origins = append(origins, Origin(d.url))
		}
	})
	return slices.DeleteFunc(origins, func(origin string) bool { return origin == "" })
}

func (s *LocalStorage) openHidden(ctx context.Context) error {
	root := s.tab.main.Sibling("")
	var created struct {
		ID string `json:"targetId"`
	}
	// Its answer is awaited even by a cancelled call, or the page would be nobody's.
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), rendererLimit)
	defer cancel()
	err := root.Call(creating, "Target.createTarget", cdpconn.Args{"url": "about:blank", "hidden": true, "background": true, "browserContextId": s.tab.ContextID}, &created)
	if err != nil {
		return err
	}
	s.close = func() { root.Send("Target.closeTarget", created) }
	own, _, err := aside(ctx, s.tab.main, created.ID)
	if err != nil {
		return err
	}
	own.Handle(func(event cdpconn.Event) {
		if event.Method == "Fetch.requestPaused" {
			carryOut(own, gjson.GetBytes(event.Params, "requestId").Str, route.Verdict{Status: http.StatusOK, Body: []byte("<html>"), Headers: http.Header{"Content-Type": {"text/html"}}})
		}
	})
	own.Send("Network.enable", nil)
	own.Send("Network.setBypassServiceWorker", cdpconn.Args{"bypass": true})
	if err = cmp.Or(own.Call(ctx, "Fetch.enable", nil, nil), own.Call(ctx, "Runtime.evaluate", probe(), nil)); err == nil {
		s.hidden = own
	}
	return err
}

// Area is the local storage of one origin. It can be used until the next is opened.
type Area struct {
	Items []webstate.Item // As they were when it was opened.

	origin string
	call   func(ctx context.Context, method string, params, reply any) error
}

// Open reads an origin's storage. It fails with fault.Rejected if Chrome gives that origin none.
func (s *LocalStorage) Open(ctx context.Context, origin string) (_ *Area, err error) {
	area := &Area{origin: origin}
	// The tab's own process has the newest writes of its page, and is to see ours at once.
	if Origin(s.tab.Status().URL) == origin {
		area.call = func(ctx context.Context, method string, params, reply any) error {
			return s.tab.call(ctx, s.tab.main, whilePaused, method, params, reply)
		}
		if area.Items, err = area.read(ctx); !fault.Is(err, fault.Protocol, fault.Crashed) {
			return area, err
		}
	}
	if s.hidden.ID == "" {
		if err := s.openHidden(ctx); err != nil {
			return nil, err
		}
	}
	area.call = s.hidden.Call
	if err := s.hidden.Call(ctx, "Page.navigate", cdpconn.Args{"url": origin + "/"}, nil); err != nil {
		return nil, err
	}
	area.Items, err = area.read(ctx)
	if fault.Is(err, fault.Protocol) {
		return nil, fault.New(fault.Rejected, "Chrome keeps no local storage for %s", origin).Next("the site may allow only https, or Chrome may block its port or its data")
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
		method, args := "setDOMStorageItem", cdpconn.Args{"key": item.Name, "value": item.Value}
		if item.Value == nil {
			method, args = "removeDOMStorageItem", cdpconn.Args{"key": item.Name}
		}
		if err := a.send(ctx, method, args, nil); err != nil {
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
			return fault.New(fault.TooLarge, "the local storage of %s did not keep %.100q: it is full, or the page changed it at once", a.origin, item.Name).
				Next("clear some of it, or store less; or leave the site first")
		}
	}
	return nil
}

// Undo gives what to write, after items were written, to have the area as it was.
func (a *Area) Undo(items []webstate.Item) (undo []webstate.Item) {
	touched := map[string]bool{}
	for _, item := range items {
		touched[item.Name], undo = true, append(undo, webstate.Item{Name: item.Name})
	}
	return append(undo, slices.DeleteFunc(slices.Clone(a.Items), func(item webstate.Item) bool { return !touched[item.Name] })...)
}
