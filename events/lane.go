package events

import "strings"

// The types of lane event, beside TypeOpened, TypeTab and TypeClosed. Together they tell of every change to a lane.
const (
	TypeUsed         = "used"        // It had a call. This comes at most once a minute.
	TypeMoved        = "moved"       // A call left its current tab at another URL.
	TypeInstance     = "instance"    // It works in another run of Chrome, where it has no tab or context yet.
	TypeContext      = "context"     // It got a browser context.
	TypeTabAdded     = "tab_added"   // It got a tab, or owns one that it had borrowed.
	TypeTabRemoved   = "tab_removed" // One of its tabs closed, or was given up.
	TypeTabShown     = "tab_shown"   // One of its tabs was shown to a person.
	TypeBreakpoints  = "breakpoints" // One of its tabs has other breakpoints.
	TypeEmulation    = "emulation"
	TypeRuleAdded    = "rule_added"
	TypeRulesRemoved = "rules_removed"
	TypeSites        = "sites"      // It went to new sites, or set their cookies or storage.
	TypeFileRoots    = "file_roots" // It, or one of its tabs, may load files from other folders.
	TypeEvicted      = "evicted"    // It gave up its tabs to make room for another lane.
	TypeNotified     = "notified"   // A call was told of that.
)

// Lane is a change to a lane. The envelope names the lane, and the tab that the change is about.
type Lane struct {
	Isolated bool   `json:"isolated,omitempty"`
	Reason   string `json:"reason,omitempty" mask:"-"` // Why it closed: closed or idle.
	// Number orders the changes to all of a node's lanes.
	Number    uint64 `json:"number,omitempty"`
	Tenant    string `json:"tenant,omitempty" mask:"-"` // The farm client that opened it.
	Instance  string `json:"instance,omitempty" mask:"-"`
	ContextID string `json:"contextId,omitempty" mask:"-"`

	Opened   bool `json:"opened,omitempty"`   // The lane, or one of its pages, opened the tab.
	Borrowed bool `json:"borrowed,omitempty"` // The tab is not the lane's own.
	Shown    bool `json:"shown,omitempty"`    // A person may be using the tab.

	Rules []string `json:"rules,omitempty" mask:"-"` // The ids of the rules that were added or removed.

	// Sealed is the part of the change that may hold a secret: URLs, rules, conditions, paths, emulation.
	// It is encrypted with a key in the node's home, and only that node reads it.
	Sealed string `json:"sealed,omitempty" mask:"-"`
	// Omitted says that this part did not fit in an event. The lane's snapshot has it.
	Omitted bool `json:"omitted,omitempty"`
}

func summarizeLane(s *summary, eventType string, l *Lane) {
	s.add(eventType, l.Reason, strings.Join(l.Rules, ","))
}
