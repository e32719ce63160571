package events

// KindBeacon is a kind that only the tests have. Its row is all that the package needs to know of it.
const KindBeacon Kind = "beacon"

type Beacon struct {
	URL  string `json:"url"`
	Size int    `json:"size"`
}

func init() {
	kinds = append(kinds, row[Beacon]{
		kind:      KindBeacon,
		droppable: true,
		summarize: func(s *summary, _ string, b *Beacon) { s.add("beacon to", b.URL) },
		weigh:     func(string, *Beacon) Weight { return Notable },
	})
	traitsByKind = indexKinds(kinds)
}
