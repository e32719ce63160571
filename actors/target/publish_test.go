package target

import (
	"testing"

	"github.com/cdp-node/cdp-node/actors"
)

func TestOverlappingCallsMarkEventsOnlyWhileTheyRun(t *testing.T) {
	tab := &Tab{actor: actors.Start(&state{}, actors.Config[state]{})}
	t.Cleanup(tab.actor.Stop)
	want := func(when, callID string) {
		t.Helper()
		var got string
		if err := tab.actor.Ask(func(s *state) { got = s.calls.current() }); err != nil || got != callID {
			t.Errorf("%s, events are marked %q, not %q (%v)", when, got, callID, err)
		}
	}
	endFirst := tab.Attribute("first")
	endSecond := tab.Attribute("second")
	want("with both under way", "second")
	endFirst()
	want("once the first has ended", "second")
	endSecond()
	want("once both have ended", "")

	endOuter := tab.Attribute("outer")
	tab.Attribute("inner")()
	want("once a nested call has ended", "outer")
	endOuter()
	want("at the end", "")
}
