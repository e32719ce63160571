package browser

import (
	"net/url"
	"strings"

	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// table is what the browser's loop knows of one connection's targets.
type table struct {
	entries   map[string]*entry
	found     int
	swept     bool                 // Chrome has attached to all the targets that it had at first.
	downloads map[string]*download // Those under way, by Chrome's id.
	contexts  map[string]bool      // Those whose downloads the node directs, beside the profile's.
}

type entry struct {
	target.Info
	order        int
	tab          *target.Tab // Nil unless it is recorded.
	attaching    bool
	sharesWorker bool // Its site's service worker serves several lanes.
}

func newTable() table {
	return table{entries: map[string]*entry{}, downloads: map[string]*download{}, contexts: map[string]bool{}}
}

// browserEvent has the fields of the events that the browser's own session sends.
type browserEvent struct {
	target.Attachment
	TargetID string `json:"targetId"`
	downloadEvent
}

// receive runs on the connection's reader.
func (l *link) receive(raw cdpconn.Event) {
	if raw.Session != "" {
		return // Of a session that a raw command attached.
	}
	// Here, so that it comes before the page's actor lets the worker's script through.
	if raw.Method == "Target.attachedToTarget" {
		var event target.Attachment
		if jsonx.Unmarshal(raw.Params, &event) == nil && event.Held && event.Info.Type == "shared_worker" {
			target.PrimeSharedWorker(l.conn.Session(event.SessionID))
		}
	}
	l.browser.actor.Tell(func(s *state) {
		var event browserEvent
		if s.link != l || jsonx.Unmarshal(raw.Params, &event) != nil {
			return
		}
		switch raw.Method {
		case "Target.targetCreated":
			l.note(event.Info)
		case "Target.targetInfoChanged":
			if e := l.entries[event.Info.ID]; e != nil {
				e.Info = event.Info
				l.refreshWorkers()
			}
		case "Target.attachedToTarget":
			l.attached(event.Attachment)
		case "Target.detachedFromTarget":
			if e := l.entries[event.TargetID]; e != nil && e.tab != nil && e.tab.Session().ID == event.SessionID {
				l.destroyed(e.ID)
			}
		case "Target.targetDestroyed":
			l.destroyed(event.TargetID)
		case "Browser.downloadWillBegin":
			l.downloadBegan(event.downloadEvent)
		case "Browser.downloadProgress":
			l.downloadProgressed(event.downloadEvent)
		}
	})
}

func (l *link) note(info target.Info) *entry {
	if l.entries[info.ID] == nil {
		l.found++
		l.entries[info.ID] = &entry{order: l.found}
	}
	l.entries[info.ID].Info = info
	return l.entries[info.ID]
}

// attached decides about a session that Chrome attached on its own.
func (l *link) attached(event target.Attachment) {
	if l.swept && !event.Held {
		return // It was asked for, here or by a raw command.
	}
	e := l.note(event.Info)
	if event.Held && e.IsPage() && e.OpenerID == "" && e.URL == "" { // A tab that the node opens has a URL from the start.
		e.OpenerID = l.requesterOfTab(e.ContextID)
	}
	setup, claimed := l.browser.config.Owners.Claim(e.Info)
	if e.tab == nil && !e.attaching && (claimed || l.wanted(e.Info)) {
		l.record(e, event.SessionID, setup, event.Held)
		return
	}
	l.conn.Session(event.SessionID).Send("Runtime.runIfWaitingForDebugger", nil)
	l.root.Send("Target.detachFromTarget", cdptarget.NewDetachFromTargetArgs().SetSessionID(cdptarget.SessionID(event.SessionID)))
}

// requesterOfTab finds the tab that has just had a link opened in a new one, if there is any.
func (l *link) requesterOfTab(contextID string) string {
	for _, e := range l.entries {
		if e.tab != nil && e.ContextID == contextID && e.tab.Frames().TakeTabRequest() {
			return e.ID
		}
	}
	return ""
}

// wanted reports whether to record a target that no lane has.
func (l *link) wanted(info target.Info) bool {
	if info.IsPage() {
		opener := l.entries[info.OpenerID]
		return l.launches && !strings.HasPrefix(info.URL, "devtools:") || opener != nil && opener.tab != nil
	}
	for _, e := range l.entries {
		if e.tab != nil && e.IsPage() && serves(info, e.tab) {
			return true
		}
	}
	return l.launches && !strings.HasPrefix(info.URL, "chrome")
}

// serves reports whether a service worker or shared worker is of a tab's site.
func serves(worker target.Info, tab *target.Tab) bool {
	return strings.HasSuffix(worker.Type, "_worker") && worker.ContextID == tab.ContextID && origin(worker.URL) == origin(tab.Status().URL)
}

func origin(address string) string {
	parsed, err := url.Parse(strings.TrimPrefix(address, "blob:"))
	if err != nil {
		return address
	}
	return parsed.Scheme + "://" + parsed.Host
}

func (l *link) record(e *entry, sessionID string, setup target.Setup, held bool) {
	if !e.IsPage() && setup.Lane == "" {
		setup, _ = l.setupOfWorker(e.Info)
	}
	env := l.browser.config.Env
	if l.launches {
		env.Chrome = target.Chrome{Unattended: l.process.Headless, IgnoresAppLinks: l.process.IgnoresAppLinks}
	}
	tab := target.Attach(env, l.conn.Session(sessionID), e.Info, setup, held)
	e.tab = tab
	l.contextTabs.add(tab, e.ContextID)
	l.refreshWorkers()
	l.background.Go(func() { <-tab.Done() })
	if opener := l.entries[e.OpenerID]; held && opener != nil && opener.tab != nil {
		opener.tab.Opened(tab)
	}
}

// attach starts recording a target on demand.
func (l *link) attach(e *entry) {
	if e.tab != nil || e.attaching {
		return
	}
	e.attaching = true
	args := cdptarget.NewAttachToTargetArgs(cdptarget.ID(e.ID)).SetFlatten(true)
	l.root.SendThen("Target.attachToTarget", args, func(result jsonx.Raw, _ error) {
		l.browser.actor.Tell(func(s *state) {
			var reply cdptarget.AttachToTargetReply
			e.attaching = false
			if jsonx.Unmarshal(result, &reply) == nil && s.link == l && l.entries[e.ID] == e {
				setup, _ := l.browser.config.Owners.Claim(e.Info)
				l.record(e, string(reply.SessionID), setup, false)
			}
		})
	})
}

func (l *link) destroyed(id string) {
	e := l.entries[id]
	if e == nil {
		return
	}
	delete(l.entries, id)
	if e.Type == "browser" {
		l.clientLeft()
		return
	}
	if e.tab != nil {
		e.tab.End(true)
		l.closed(e)
	}
	// When the whole browser closes, the lanes keep their tabs' ids, to say so later.
	if l.ctx.Err() == nil {
		l.browser.config.Owners.Closed(id)
	}
}

func (l *link) endTabs() {
	for _, e := range l.entries {
		if e.tab != nil {
			e.tab.End(l.launches)
		}
	}
	clear(l.entries)
}
