package lane

// maxOutlines bounds the ways of looking at a page that a lane keeps a last outline for.
const maxOutlines = 4

// outlines is what a lane was last shown of a page, to page through and to compare with.
type outlines struct {
	targetID string
	last     map[string][]string // By the options that they were taken with.
	paged    Paged
}

// Paged is an outline that is being read a page at a time.
type Paged struct {
	TargetID, URL, Title string
	Lines                []string
}

// SwapOutline keeps an outline, and returns the last one of that tab with the same options.
func (l *Lane) SwapOutline(targetID, options string, lines []string) (previous []string, had bool) {
	_ = l.actor.Ask(func(s *state) {
		o := &s.outlines
		if previous, had = o.last[options]; o.targetID != targetID || !had && len(o.last) == maxOutlines {
			o.targetID, o.last, previous, had = targetID, map[string][]string{}, nil, false
		}
		o.last[options] = lines
	})
	return previous, had
}

// SetPaged keeps the outline that cursors refer to, so that its pages fit together however the page changes.
func (l *Lane) SetPaged(paged Paged) { l.actor.Tell(func(s *state) { s.outlines.paged = paged }) }

// Paged returns what SetPaged kept.
func (l *Lane) Paged() (paged Paged) {
	_ = l.actor.Ask(func(s *state) { paged = s.outlines.paged })
	return paged
}
