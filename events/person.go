package events

import "slices"

// The types of page event that tell of a person. They have no data.
const (
	TypeHelpRequested = "help_requested" // An agent asked for a person, or showed them the tab.
	TypeHelpEnded     = "help_ended"     // That request was answered or withdrawn.
	TypeTakenOver     = "taken_over"     // A person holds the tab. Until that ends, its events are stored without the page's text.
	TypeHandedBack    = "handed_back"
	TypeHoldLapsed    = "hold_lapsed" // The panel that held the tab went away.
)

// IsOfPerson reports whether a type is one of those.
func IsOfPerson(eventType string) bool {
	return slices.Contains([]string{TypeHelpRequested, TypeHelpEnded, TypeTakenOver, TypeHandedBack, TypeHoldLapsed}, eventType)
}
