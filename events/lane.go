package events

// Lane is a change to a lane.
type Lane struct {
	Isolated bool   `json:"isolated,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

func summarizeLane(s *summary, eventType string, l *Lane) { s.add(eventType, l.Reason) }
