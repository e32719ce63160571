package target

import (
	"reflect"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/mask"
)

// maxListed bounds each list in Effects.
const maxListed = 5

// Effects is what happened in a tab because of an action.
type Effects struct {
	Navigated       *Navigated        `json:"navigated,omitempty"`
	Errors          []events.Console  `json:"errors,omitempty"`
	FailedRequests  []FailedRequest   `json:"failedRequests,omitempty"`
	PendingRequests int               `json:"pendingRequests,omitempty"` // Still without an answer.
	InvalidFields   []string          `json:"invalidFields,omitempty"`   // Those for which a form was not sent.
	Dialog          *events.Dialog    `json:"dialog,omitempty"`
	Prompt          *Prompt           `json:"prompt,omitempty"`
	FileChooser     *FileChooser      `json:"fileChooser,omitempty"`
	Paused          *events.Pause     `json:"paused,omitempty"`
	NewTabs         []NewTab          `json:"newTabs,omitempty"`
	Downloads       []events.Download `json:"downloads,omitempty"`
	Closed          bool              `json:"closed,omitempty"`
	Throttled       string            `json:"throttled,omitempty"` // Why a link or a form may have led nowhere.
	Omitted         int               `json:"omitted,omitempty"`   // Errors and failed requests beyond those listed.
}

// Navigated is where the tab went.
type Navigated struct {
	URL     string `json:"url"`
	Status  int    `json:"status,omitempty"`
	Loading bool   `json:"loading,omitempty"`
}

// FailedRequest is a request that ended in an error or an error status.
type FailedRequest struct {
	RequestID string `json:"requestId" mask:"-"`
	Method    string `json:"method"`
	URL       string `json:"url"`
	Status    int    `json:"status,omitempty"`
	ErrorText string `json:"errorText,omitempty"`
}

// NewTab is a tab that the page opened.
type NewTab struct {
	TargetID string `json:"targetId" mask:"-"`
	URL      string `json:"url,omitempty"`
}

// OrNil gives nil if nothing happened.
func (e *Effects) OrNil() *Effects {
	if reflect.ValueOf(e).Elem().IsZero() {
		return nil
	}
	return e
}

// observe sees each of the tab's events as it is stored, masked.
func (a *Action) observe(event events.Event) {
	switch data := event.Data.(type) {
	case *events.Console:
		a.observeLine(data)
	case *events.Request:
		a.observeRequest(data)
	case *events.Page:
		switch event.Type {
		case events.TypeNavigation, events.TypeURL:
			a.effects.Navigated = &Navigated{URL: data.URL}
		case events.TypeDialog:
			a.effects.Dialog = data.Dialog
		case events.TypePause:
			a.effects.Paused = data.Pause
		}
	}
}

func (a *Action) observeLine(line *events.Console) {
	if !line.IsTrouble() {
		return
	}
	if len(a.effects.Errors) >= maxListed {
		a.effects.Omitted++
		return
	}
	brief := events.Console{Text: events.Cut(line.Text, 500), URL: line.URL, Line: line.Line, Source: line.Source}
	a.effects.Errors = append(a.effects.Errors, brief)
}

func (a *Action) observeRequest(r *events.Request) {
	if a.requests[r.RequestID] == nil || !r.IsTrouble() || a.failed[r.RequestID] {
		return
	}
	a.failed[r.RequestID] = true
	if len(a.effects.FailedRequests) >= maxListed {
		a.effects.Omitted++
		return
	}
	a.effects.FailedRequests = append(a.effects.FailedRequests, FailedRequest{
		RequestID: r.RequestID,
		Method:    r.Method,
		URL:       events.Cut(r.URL, 500),
		Status:    r.Status,
		ErrorText: r.ErrorText,
	})
}

// noteDownload lists a download that starts, or updates one that is listed.
func (a *Action) noteDownload(id string, download events.Download) {
	switch i := slices.Index(a.downloadIDs, id); {
	case i >= 0:
		a.effects.Downloads[i] = download
	case download.State == "inProgress":
		a.downloadIDs = append(a.downloadIDs, id)
		a.effects.Downloads = append(a.effects.Downloads, download)
	}
}

// conclude adds what is known only at the action's end.
func (a *Action) conclude(s *state) {
	a.noteThrottle()
	for _, r := range a.awaitedRequests() {
		if !r.Answered() {
			a.effects.PendingRequests++
		}
	}
	switch r := s.page.request; {
	case !a.started(r):
	case s.page.Started:
		a.effects.Navigated = &Navigated{URL: r.URL, Loading: true}
	case a.effects.Navigated != nil && r.RequestID == s.page.loaderID:
		a.effects.Navigated.Status = r.Status
		a.effects.Navigated.Loading = !s.page.Loaded
	}
	for _, popup := range a.popups {
		if popup.Status().Gone == nil {
			a.effects.NewTabs = append(a.effects.NewTabs, NewTab{TargetID: popup.ID, URL: popup.ShownURL()})
		}
	}
}

// Reaction is what only a document can tell of an action.
type Reaction struct {
	// Invalid is the fields for which a form was not sent.
	Invalid []string `json:"invalid"`
	// DownloadAges says how long ago, in ms, each link with a download attribute was followed.
	// Chrome says nothing of these until their server answers.
	DownloadAges []float64 `json:"downloadAges"`
}

// Report adds a reaction to the action under way, if there is one. It does not block.
func (d *Document) Report(reaction Reaction) {
	if len(reaction.Invalid)+len(reaction.DownloadAges) == 0 {
		return
	}
	d.Tab.actor.Tell(func(s *state) {
		a := s.action
		if a == nil {
			return
		}
		for _, age := range reaction.DownloadAges {
			if age <= float64(time.Since(a.began).Microseconds())/1000 {
				a.expectedDownloads++
			}
		}
		for _, field := range reaction.Invalid {
			a.effects.InvalidFields = append(a.effects.InvalidFields, mask.TextUpTo(field, 300))
		}
	})
}
