package target

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
)

func opensTab(disposition string) bool { return disposition == "newTab" || disposition == "newWindow" }

// noteTabRequest runs on the connection's reader, and so before the browser actor hears of the tab.
func (t *Tab) noteTabRequest(event cdpconn.Event) {
	if event.Method == "Page.frameRequestedNavigation" && opensTab(gjson.GetBytes(event.Params, "disposition").Str) {
		t.tabAsked.Store(time.Now().UnixNano())
	}
}

// TakeTabRequest reports, once, whether the page has just had a link opened in a new tab, as by a click with
// Control or the middle button. Chrome names no opener for such a tab. It does not block.
func (f Frames) TakeTabRequest() bool {
	return time.Since(time.Unix(0, f.tab.tabAsked.Swap(0))) < requestLimit
}

func (s *state) windowOpened(_ *session, event *frameEvent) {
	if s.action == nil {
		return
	}
	if opensApp(event.URL) { // Any prompt is in the new tab.
		s.action.effects.Prompt = s.appPrompt(CleanURL(event.URL))
	}
	s.action.expectedTabs++
}

// Opened tells a tab that it opened another. It does not block.
func (t *Tab) Opened(popup *Tab) {
	t.tabAsked.Store(0)
	if hold := t.Status().Hold; hold != nil {
		hold.Extend(popup)
	}
	t.actor.Tell(func(s *state) {
		if s.action != nil {
			s.action.popups = append(s.action.popups, popup)
		}
	})
}
