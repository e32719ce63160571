package lane

import "context"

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
func (l *Lane) SwapOutline(ctx context.Context, targetID, options string, lines []string) (previous []string, had bool, err error) {
	err = l.ask(ctx, func(s *state) { previous, had = s.outlines.swap(targetID, options, lines) })
	return previous, had, err
}

func (o *outlines) swap(targetID, options string, lines []string) (previous []string, had bool) {
	_, known := o.last[options]
	if o.targetID != targetID || !known && len(o.last) == maxOutlines {
		o.targetID = targetID
		o.last = map[string][]string{}
	}
	previous, had = o.last[options]
	o.last[options] = lines
	return previous, had
}

// SetPaged keeps the outline that cursors refer to, so that its pages fit together however the page changes.
func (l *Lane) SetPaged(paged Paged) { l.actor.Tell(func(s *state) { s.outlines.paged = paged }) }

// Paged returns what SetPaged kept.
func (l *Lane) Paged(ctx context.Context) (Paged, error) {
	var paged Paged
	err := l.ask(ctx, func(s *state) { paged = s.outlines.paged })
	return paged, err
}
