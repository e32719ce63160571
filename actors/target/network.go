package target

import (
	"net/http"

	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// This file passes Chrome's Network events to the table of requests, and publishes what comes of them.

func (s *state) requestWillBeSent(from *session, event *traffic.Event) {
	r := s.traffic.WillBeSent(from.sender(), event)
	s.releaseIfShared(from, r)
	if r != s.page.request {
		return
	}
	s.permitLocation(event.Request.URL)
	if visited := s.tab.Env.Visited; visited != nil {
		visited(s.setup.Lane, Origin(event.Request.URL))
	}
}

func (s *state) requestOpened(r *traffic.Request) {
	r.CallID = s.calls.current()
	if r.IsNavigation() && r.FrameID == s.tab.ID {
		s.page.request = r
	}
	if s.action != nil {
		s.action.requests[r.RequestID] = r
	}
}

func (s *state) publishRequest(r *traffic.Request, eventType string) {
	whole := r.Request
	whole.InFlight = s.traffic.InFlight()
	s.append(events.Event{Kind: events.KindNetwork, Type: eventType, CallID: r.CallID, Data: &whole})
}

func (s *state) servedFromCache(_ *session, event *traffic.Event) { s.traffic.ServedFromCache(event) }

func (s *state) responseReceived(from *session, event *traffic.Event) {
	s.traffic.ResponseReceived(from.sender(), event)
}

func (s *state) wireResponse(_ *session, params jsonx.Raw) { s.traffic.WireResponse(params) }

func (s *state) loadingEnded(_ *session, event *traffic.Event) {
	r := s.traffic.Ended(event)
	if r == nil || !r.IsNavigation() {
		return
	}
	s.notePrompt(r)
	// A navigation that is cancelled after an answer with content has become a download. Chrome announces that a little later.
	if s.action.started(r) && event.Canceled && r.Status != 0 && r.Status != http.StatusNoContent {
		s.action.expectedDownloads++
	}
}

func (s *state) socketCreated(from *session, event *traffic.Event) {
	loaderID := ""
	if from.HasDocuments() {
		loaderID = s.page.loaderID
	}
	s.traffic.SocketCreated(from.sender(), event, loaderID)
}

func (s *state) socketFailed(_ *session, event *traffic.Event) { s.traffic.SocketFailed(event) }

func socketFrame(direction string) func(*state, *session, *traffic.FrameEvent) {
	return func(s *state, _ *session, event *traffic.FrameEvent) {
		message := event.Message()
		if s.tab.Status().Private() {
			message.Payload = events.WithheldText
		}
		s.traffic.KeepFrame(direction, message)
		if !s.tab.Env.Settings.Get().RecordInputs {
			message.Payload = ""
		}
		s.publish(events.KindWebSocket, direction, &message)
	}
}
