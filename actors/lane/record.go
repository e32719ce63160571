package lane

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/route"
)

// maxSites bounds Record.Sites. The oldest go first.
const maxSites = 500

// Record is all of a lane that outlasts the node. It is the stored format of a
// snapshot. A published Record never changes.
type Record struct {
	Name string `json:"name"`
	// Number is that of the last change that the record includes.
	Number   uint64    `json:"number,omitempty"`
	Isolated bool      `json:"isolated,omitempty"`
	Tenant   string    `json:"tenant,omitempty"` // The farm client whose cookies it shares.
	Used     time.Time `json:"used"`
	// Instance is the run of Chrome that ContextID and Tabs belong to.
	Instance  string              `json:"instance,omitempty"`
	ContextID string              `json:"contextId,omitempty"`
	Tabs      map[string]OwnedTab `json:"tabs,omitempty"`
	Current   string              `json:"current,omitempty"` // Kept after that tab closes, to say so.
	LastURL   string              `json:"lastUrl,omitempty"`
	// FileRoots is not nil once the lane has opened a file: URL.
	FileRoots []string `json:"fileRoots"`

	Emulation  emulation.Options `json:"emulation,omitzero"`
	Routes     route.Rules       `json:"-"` // They hold secrets, and are stored sealed.
	RoutesMade int               `json:"routesMade,omitempty"`
	// Sites are the origins that its tabs went to or whose storage it set, and the domains of the cookies that it set.
	Sites []string `json:"sites,omitempty"`

	// Evicted says that Current is a tab which the lane gave up to make room for another lane.
	Evicted bool `json:"evicted,omitempty"`
	// UntoldURL is where the lane was when it gave up tabs, until a call has been told of that.
	UntoldURL string `json:"untoldUrl,omitempty"`
}

// OwnedTab is what a lane knows of a tab that it owns or has borrowed.
type OwnedTab struct {
	Opened      bool                `json:"opened,omitempty"`   // By the lane or one of its pages.
	Borrowed    bool                `json:"borrowed,omitempty"` // It is not the lane's own.
	Shown       bool                `json:"shown,omitempty"`    // To a person, who may be using it.
	Breakpoints []target.Breakpoint `json:"breakpoints,omitempty"`
	// FileRoots is not nil once a lane that does not own the tab has opened a file: URL in it.
	FileRoots []string `json:"fileRoots,omitzero"`
}

// disposable reports whether only the lane has had to do with the tab, so that its page is the lane's to discard.
func (t OwnedTab) disposable() bool { return t.Opened && !t.Shown && !t.Borrowed }

// ownContext reports whether the lane keeps clear of the profile's cookies and tabs.
func (r *Record) ownContext() bool { return r.Isolated || r.Tenant != "" }

// whereabouts is the last URL of the current tab.
func (r *Record) whereabouts() string { return cmp.Or(r.LastURL, "about:blank") }

// owns reports whether a tab is the lane's own.
func (r *Record) owns(targetID string) bool {
	tab, has := r.Tabs[targetID]
	return has && !tab.Borrowed
}

// setup is what the lane wants of one tab. A borrowed tab gets neither its rules nor its emulation.
func (r *Record) setup(targetID string) target.Setup {
	tab := r.Tabs[targetID]
	if tab.Borrowed {
		return target.Setup{Breakpoints: tab.Breakpoints, FileRoots: tab.FileRoots}
	}
	setup := target.Setup{Lane: r.Name, Breakpoints: tab.Breakpoints, FileRoots: r.FileRoots, Emulation: r.Emulation, Routes: r.Routes}
	if tab.FileRoots != nil {
		setup.FileRoots = joinRoots(r.FileRoots, tab.FileRoots)
	}
	return setup
}

// joinRoots never gives nil, which would mean that any file may load.
func joinRoots(a, b []string) []string {
	roots := append([]string{}, a...)
	roots = append(roots, b...)
	slices.Sort(roots)
	return slices.Compact(roots)
}

// apply gives the record that a change makes of before, which it leaves as it is. Nil is a lane that is not open.
// It serves both a running lane and a replay, so it reads nothing but its arguments.
func apply(before *Record, c change) *Record {
	if c.Type == events.TypeOpened {
		return &Record{Name: c.LaneName, Number: c.Number, Isolated: c.Isolated, Tenant: c.Tenant, Used: c.Time}
	}
	if before == nil || c.Type == events.TypeClosed {
		return nil
	}
	r := *before
	r.Number = c.Number
	switch c.Type {
	case events.TypeUsed:
		r.Used = c.Time
	case events.TypeMoved:
		r.Used = c.Time
		r.LastURL = c.Private.URL
	case events.TypeInstance:
		r.Instance = c.Instance
		r.ContextID = ""
		r.Tabs = nil
	case events.TypeContext:
		r.ContextID = c.ContextID
	case events.TypeTab:
		r.Current = c.TargetID
		r.LastURL = ""
		r.Evicted = false
	case events.TypeTabAdded:
		r.editTab(c.TargetID, func(tab *OwnedTab) { tab.Opened, tab.Borrowed, tab.Shown = c.Opened, c.Borrowed, c.Shown })
		r.Evicted = r.Evicted && c.TargetID != r.Current
	case events.TypeTabRemoved:
		r.Tabs = maps.Clone(r.Tabs)
		delete(r.Tabs, c.TargetID)
	case events.TypeTabShown:
		r.editTab(c.TargetID, func(tab *OwnedTab) { tab.Shown = true })
	case events.TypeBreakpoints:
		r.editTab(c.TargetID, func(tab *OwnedTab) { tab.Breakpoints = c.Private.Breakpoints })
	case events.TypeFileRoots:
		r.addFileRoots(c.TargetID, c.Private.FileRoots)
	case events.TypeEmulation:
		r.Emulation = c.Private.Emulation
	case events.TypeRuleAdded:
		// The rules of a snapshot are saved just before it, and so may have this one already.
		r.Routes = append(withoutRules(r.Routes, c.Rules), c.Private.Rule)
		r.RoutesMade++
	case events.TypeRulesRemoved:
		r.Routes = withoutRules(r.Routes, c.Rules)
	case events.TypeSites:
		sites := slices.Concat(r.Sites, c.Private.Sites)
		r.Sites = sites[max(0, len(sites)-maxSites):]
	case events.TypeEvicted:
		_, keepsCurrent := r.Tabs[r.Current]
		r.Evicted = r.Current != "" && !keepsCurrent
		r.UntoldURL = r.whereabouts()
	case events.TypeNotified:
		r.UntoldURL = ""
	}
	return &r
}

// editTab is for apply's own copy of a record, whose map is still shared with the published one.
func (r *Record) editTab(targetID string, edit func(*OwnedTab)) {
	tabs := make(map[string]OwnedTab, len(r.Tabs)+1)
	maps.Copy(tabs, r.Tabs)
	tab := tabs[targetID]
	edit(&tab)
	tabs[targetID] = tab
	r.Tabs = tabs
}

// addFileRoots adds to the roots of one tab, or of the whole lane if targetID is empty.
func (r *Record) addFileRoots(targetID string, roots []string) {
	if targetID == "" {
		r.FileRoots = joinRoots(r.FileRoots, roots)
		return
	}
	r.editTab(targetID, func(tab *OwnedTab) { tab.FileRoots = joinRoots(tab.FileRoots, roots) })
}

func withoutRules(rules route.Rules, ids []string) route.Rules {
	return slices.DeleteFunc(slices.Clone(rules), func(rule *route.Rule) bool { return slices.Contains(ids, rule.ID) })
}
