package browser

import (
	"maps"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// While a person holds a tab of a tunnel's context, the client hears nothing that the pages say.

// structural are the events without which a client loses track of tabs, frames and requests under way.
// They pass during a hold, with only the site of each URL. Any other event is dropped.
var structural = []string{
	"Target.attachedToTarget", "Target.detachedFromTarget", "Target.targetCreated", "Target.targetDestroyed",
	"Target.targetInfoChanged", "Target.targetCrashed", "Inspector.detached", "Inspector.targetCrashed",
	"Page.frameAttached", "Page.frameDetached", "Page.frameNavigated", "Page.navigatedWithinDocument", "Page.frameStartedLoading",
	"Page.frameStoppedLoading", "Page.lifecycleEvent", "Page.domContentEventFired", "Page.loadEventFired",
	"Runtime.executionContextCreated", "Runtime.executionContextDestroyed", "Runtime.executionContextsCleared",
	"Network.loadingFinished", "Network.loadingFailed", "Browser.downloadWillBegin", "Browser.downloadProgress",
}

// contextTabs knows the recorded tabs of each browser context. Unlike the loop, it can be asked on the connection's reader.
type contextTabs struct {
	mu   sync.Mutex
	tabs map[*target.Tab]string
}

func (c *contextTabs) add(tab *target.Tab, contextID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tabs == nil {
		c.tabs = map[*target.Tab]string{}
	}
	maps.DeleteFunc(c.tabs, func(old *target.Tab, _ string) bool { return old.Status().Gone != nil })
	c.tabs[tab] = contextID
}

// held gives a tab of the context that a person holds, or nil.
func (c *contextTabs) held(contextID string) *target.Tab {
	c.mu.Lock()
	defer c.mu.Unlock()
	for tab, id := range c.tabs {
		if status := tab.Status(); id == contextID && status.Hold != nil && status.Gone == nil {
			return tab
		}
	}
	return nil
}

// forward gives an event to the client, as far as a hold allows.
func (t *Tunnel) forward(event tunnelMessage) {
	t.forwarding.Lock()
	defer t.forwarding.Unlock()
	held := t.link.contextTabs.held(t.contextID)
	switch {
	case held == nil:
		t.sendCorrections()
		t.deliver(event, false)
	case slices.Contains(structural, event.Method):
		t.noteCorrection(event, held)
		event.Params = withoutAddresses(event.Params)
		t.deliver(event, false)
	default:
		t.answerForClient(event)
	}
}

// answerForClient lets the page go on where it would wait for an answer to an event that the client does not get.
func (t *Tunnel) answerForClient(event tunnelMessage) {
	session := t.root.Sibling(event.Session)
	request := cdpconn.Args{"requestId": gjson.GetBytes(event.Params, "requestId").Str}
	switch event.Method {
	case "Fetch.requestPaused":
		session.Send("Fetch.continueRequest", request)
	case "Fetch.authRequired":
		request["authChallengeResponse"] = cdpconn.Args{"response": "Default"}
		session.Send("Fetch.continueWithAuth", request)
	case "Debugger.paused":
		session.Send("Debugger.resume", nil)
	}
}

// withoutAddresses cuts the URLs in a structural event down to their sites, and takes out the titles.
func withoutAddresses(params jsonx.Raw) jsonx.Raw {
	var members map[string]jsonx.Raw
	if jsonx.Unmarshal(params, &members) != nil {
		return jsonx.Raw("{}")
	}
	for name, value := range members {
		switch name {
		case "frame", "targetInfo":
			members[name] = withoutAddresses(value)
		case "url", "unreachableUrl":
			page := events.Withhold(events.KindPage, &events.Page{URL: gjson.ParseBytes(value).Str}).(*events.Page)
			members[name], _ = jsonx.Marshal(page.URL)
		case "title", "urlFragment":
			members[name] = jsonx.Raw(`""`)
		}
	}
	encoded, _ := jsonx.Marshal(members)
	return encoded
}

// noteCorrection keeps the event that will tell the client, after the hold, where a frame or a target has ended up.
func (t *Tunnel) noteCorrection(event tunnelMessage, held *target.Tab) {
	params := gjson.ParseBytes(event.Params)
	awaited := len(t.corrections) > 0
	moved := func(frameID, url string) {
		encoded, _ := jsonx.Marshal(cdpconn.Args{"frameId": frameID, "url": url, "navigationType": "other"})
		t.corrections[correctionKey{event.Session, frameID, true}] = encoded
	}
	switch event.Method {
	case "Page.frameNavigated":
		moved(params.Get("frame.id").Str, params.Get("frame.url").Str+params.Get("frame.urlFragment").Str)
	case "Page.navigatedWithinDocument":
		moved(params.Get("frameId").Str, params.Get("url").Str)
	case "Target.targetInfoChanged":
		t.corrections[correctionKey{event.Session, params.Get("targetInfo.targetId").Str, false}] = event.Params
	case "Page.frameDetached":
		delete(t.corrections, correctionKey{event.Session, params.Get("frameId").Str, true})
	}
	if !awaited && len(t.corrections) > 0 && t.ctx.Err() == nil {
		t.waiting.Go(func() { t.correctAfter(held) })
	}
}

type correctionKey struct {
	session, id string
	ofFrame     bool // Or else of a target.
}

// correctAfter sends the corrections once the hold is over, for a client that only waits.
func (t *Tunnel) correctAfter(held *target.Tab) {
	for ; held != nil; held = t.link.contextTabs.held(t.contextID) {
		if held.Person().AwaitRelease(t.ctx) != nil && held.Status().Gone == nil {
			return
		}
	}
	t.forwarding.Lock()
	defer t.forwarding.Unlock()
	t.sendCorrections()
}

func (t *Tunnel) sendCorrections() {
	for key, params := range t.corrections {
		method, exists := "Page.navigatedWithinDocument", t.sessionType(key.session) != ""
		if !key.ofFrame {
			method = "Target.targetInfoChanged"
			exists = exists && t.hasTarget(key.id)
		}
		if exists { // A form may have put the person's password in the URL.
			masked := t.link.browser.config.Env.Log.Secrets.Value(params).(jsonx.Raw)
			t.deliver(tunnelMessage{Session: key.session, Method: method, Params: masked}, false)
		}
	}
	clear(t.corrections)
}
