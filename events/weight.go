package events

import "strings"

// Weight says how a timeline lists an event under a call. Each weight has room of its own, so noise hides nothing weightier.
type Weight int

// The weights.
const (
	Unlisted Weight = iota
	Asset           // A script, an image or the like. It is only counted.
	Ordinary        // A request for a document or for data.
	Notable         // An error, a failure or a change of page.
	ByPerson        // Someone stepped in.
)

// Weight ranks the event for a timeline.
func (e *Event) Weight() Weight { return e.Kind.traits().weigh(e.Type, e.Data) }

// IsTrouble reports whether a line is listed with the call that it followed, in that call's effects and in the timeline.
// The browser's line about a failed request is not, since the request is.
func (c *Console) IsTrouble() bool { return c.Level == "error" && c.Source != "network" }

// IsTrouble is that for a request: it failed, and not in a way that every page has.
func (r *Request) IsTrouble() bool {
	isFavicon := r.ResourceType == "Other" && strings.HasSuffix(r.URL, "/favicon.ico")
	isCanceled := strings.HasPrefix(r.ErrorText, "canceled:")
	return r.Failed() && !isFavicon && !isCanceled
}

func weighConsole(_ string, c *Console) Weight {
	if c.IsTrouble() {
		return Notable
	}
	return Unlisted
}

// weighRequest lists a request where it began, and again where it is first known to have failed.
func weighRequest(eventType string, r *Request) Weight {
	if r.IsTrouble() && (eventType == TypeResponse || eventType == TypeFailed && r.Status < 400) {
		return Notable
	}
	if eventType != TypeRequest || len(r.Redirects) > 0 {
		return Unlisted
	}
	switch r.ResourceType {
	case "Document", "XHR", "Fetch", "WebSocket", "EventSource":
		return Ordinary
	}
	return Asset
}

func weighPage(eventType string, p *Page) Weight {
	switch {
	case IsOfPerson(eventType):
		return ByPerson
	case eventType == TypeLoad, eventType == TypeDialogClosed, eventType == TypeResume, p.URL == "about:blank":
		return Unlisted
	}
	return Notable
}

func weighTarget(eventType string, t *Target) Weight {
	if eventType == TypeClosed || eventType == TypeGap || t.OpenerID != "" {
		return Notable
	}
	return Unlisted
}
