package events

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Filter picks events. An empty field takes all.
type Filter struct {
	Kinds    []Kind
	Lane     string // A farm's client gets only its own lanes, which it may name LANE or CLIENT/LANE.
	TargetID string // NoTarget picks the events that belong to no tab.
	Node     string

	lanePrefix string
}

// ParseKinds splits lists such as "console,network". Filter.Check judges the names.
func ParseKinds(lists ...string) (kinds []Kind) {
	for _, list := range lists {
		for name := range strings.SplitSeq(list, ",") {
			name = strings.TrimSpace(name)
			if name != "" {
				kinds = append(kinds, Kind(strings.ToLower(name)))
			}
		}
	}
	return kinds
}

// Check names what is wrong with a filter.
func (f Filter) Check() error {
	for _, kind := range f.Kinds {
		if !slices.Contains(Kinds(), kind) {
			return fault.New(fault.InvalidArgument, "there is no kind %.100q", kind).Next("the kinds are %s", Kinds())
		}
	}
	if f.TargetID != "" && !IsToken(f.TargetID) {
		return fault.New(fault.InvalidArgument, "target %.100q is not a tab's id", f.TargetID).
			Next("take one from chrome_list_targets, or leave it out for all tabs")
	}
	if f.Node != "" && !IsToken(f.Node) {
		return fault.New(fault.InvalidArgument, "node %.100q is not a node's name", f.Node).
			Next("take one from cdp-node status, or leave it out for all nodes")
	}
	return nil
}

// Match reports whether an event passes the filter.
func (f Filter) Match(event *Event) bool {
	return f.takes(event.Kind) && f.takesLaneOf(event) && (f.Node == "" || f.Node == event.Node) &&
		(f.TargetID == "" || f.TargetID == cmp.Or(event.TargetID, NoTarget))
}

func (f Filter) takesLaneOf(event *Event) bool {
	own, isOwn := strings.CutPrefix(event.Lane, f.lanePrefix)
	if f.Lane == "" {
		return isOwn || event.Kind == KindNode
	}
	return isOwn && (f.Lane == own || f.Lane == event.Lane)
}

func (f Filter) takes(kind Kind) bool { return len(f.Kinds) == 0 || slices.Contains(f.Kinds, kind) }

// Subject is the narrowest NATS subject that covers the filter. It cannot tell lanes apart, or pick several kinds.
func (f Filter) Subject() string {
	kind := Kind("*")
	if len(f.Kinds) == 1 {
		kind = f.Kinds[0]
	}
	return Subject(cmp.Or(f.Node, "*"), cmp.Or(f.TargetID, "*"), kind)
}
