package lane

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/actors/target/capture"
)

// Recordings lists the lane's traces, profiles and videos that have not been collected.
func (l *Lane) Recordings(ctx context.Context) ([]*capture.Recording, error) {
	var all []*capture.Recording
	err := l.ask(ctx, func(s *state) { all = slices.Clone(s.recordings) })
	return all, err
}

// AddRecording keeps a recording until it is collected, whatever becomes of its tab.
func (l *Lane) AddRecording(r *capture.Recording) {
	l.actor.Tell(func(s *state) { s.recordings = append(s.recordings, r) })
}

// RemoveRecording forgets a recording.
func (l *Lane) RemoveRecording(r *capture.Recording) {
	l.actor.Tell(func(s *state) {
		s.recordings = slices.DeleteFunc(s.recordings, func(other *capture.Recording) bool { return other == r })
	})
}
