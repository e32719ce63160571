package target

import (
	"sync/atomic"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// pageState follows the tab's frames and the life of its main document.
type pageState struct {
	documents map[string]*document // By frame id. The main frame has the tab's id.
	created   int
	downloads map[string]bool // Those under way.

	requested, started bool // A navigation that has not committed yet.
	moves              int  // Commits and moves within a document, so far.
	loaderID           string
	domReady, loaded   bool
}

// document is what a frame shows between two navigations.
type document struct {
	frameID, parentID string
	session           *session
	order             int
	url               string
	refs              map[int]int           // Ref numbers by backend node id.
	world             atomic.Pointer[world] // Made on first use.
}

type frameInfo struct {
	ID             string `json:"id"`
	ParentID       string `json:"parentId"`
	LoaderID       string `json:"loaderId"`
	URL            string `json:"url"`
	URLFragment    string `json:"urlFragment"`
	UnreachableURL string `json:"unreachableUrl"`
}

func (f frameInfo) address() string {
	if f.UnreachableURL != "" {
		return f.UnreachableURL
	}
	return f.URL + f.URLFragment
}

type frameTree struct {
	Frame    frameInfo   `json:"frame"`
	Children []frameTree `json:"childFrames"`
}

// frameEvent has the fields of the Page events that are about one frame.
type frameEvent struct {
	FrameID       string    `json:"frameId"`
	ParentFrameID string    `json:"parentFrameId"`
	Frame         frameInfo `json:"frame"`
	URL           string    `json:"url"`
	Type          string    `json:"type"`
	Reason        string    `json:"reason"`
	Disposition   string    `json:"disposition"`
}

// readFrameTree learns of the frames that were there before the session's events.
func (s *state) readFrameTree(from *session) {
	from.SendThen("Page.getFrameTree", nil, func(result jsonx.Raw, _ error) {
		var reply struct {
			Tree frameTree `json:"frameTree"`
		}
		if jsonx.Unmarshal(result, &reply) == nil {
			s.tab.actor.Tell(func(s *state) { s.adoptFrames(from, reply.Tree) })
		}
	})
}

func (s *state) adoptFrames(from *session, tree frameTree) {
	if known := s.page.documents[tree.Frame.ID]; s.sessions[from.ID] == from && (known == nil || known.session != from) {
		s.setDocument(from, tree.Frame)
		if tree.Frame.ID == s.tab.ID {
			s.page.domReady, s.page.loaded = true, true
			s.recordDocument(tree.Frame)
		}
	}
	for _, child := range tree.Children {
		s.adoptFrames(from, child)
	}
}

func (s *state) setDocument(from *session, frame frameInfo) {
	order := s.page.created
	if old := s.page.documents[frame.ID]; old != nil {
		order = old.order
	}
	s.dropDocuments(func(d *document) bool { return d.frameID == frame.ID })
	s.page.created++
	s.page.documents[frame.ID] = &document{frameID: frame.ID, parentID: frame.ParentID, session: from, order: order, url: frame.URL, refs: map[int]int{}}
}

// dropDocuments forgets documents, with their refs and the frames inside them.
func (s *state) dropDocuments(which func(*document) bool) {
	for id, d := range s.page.documents {
		if which(d) {
			delete(s.page.documents, id)
			for _, ref := range d.refs {
				delete(s.refs, ref)
			}
			s.dropDocuments(func(child *document) bool { return child.parentID == id })
		}
	}
}

func (s *state) frameAttached(from *session, event *frameEvent) {
	if s.page.documents[event.FrameID] == nil {
		s.setDocument(from, frameInfo{ID: event.FrameID, ParentID: event.ParentFrameID})
	}
}

func (s *state) frameDetached(from *session, event *frameEvent) {
	s.dropDocuments(func(d *document) bool { return d.frameID == event.FrameID && d.session == from })
	if event.Reason != "swap" { // A swap only moves the frame to another process.
		s.endRequests("the frame went away", func(r *request) bool { return r.frameID == event.FrameID })
		s.stoppedLoading(from, event)
	}
}

func (s *state) navigationRequested(_ *session, event *frameEvent) {
	switch {
	case event.Disposition == "newTab" || event.Disposition == "newWindow" || event.Reason == "initialFrameNavigation":
	case event.FrameID == s.tab.ID:
		s.page.requested = true
	case s.action != nil:
		s.action.loadingFrames[event.FrameID] = true
	}
}

func (s *state) navigationStarted(_ *session, event *frameEvent) {
	if event.FrameID == s.tab.ID {
		s.page.requested, s.page.started = false, true
	}
}

func (s *state) frameNavigated(from *session, event *frameEvent) {
	frame := event.Frame
	s.setDocument(from, frame)
	s.endRequests("the page moved on", func(r *request) bool {
		return r.loaderID != "" && r.loaderID != frame.LoaderID && !r.isNavigation() && (r.frameID == frame.ID || frame.ID == s.tab.ID)
	})
	if frame.ID != s.tab.ID {
		return
	}
	restored := event.Type == "BackForwardCacheRestore" // It is whole at once, and fires no load.
	s.page.requested, s.page.started, s.page.domReady, s.page.loaded = false, false, restored, restored
	s.page.moves++
	s.recordDocument(frame)
	if restored {
		s.readFrameTree(from)
	}
}

func (s *state) recordDocument(frame frameInfo) {
	s.page.loaderID = frame.LoaderID
	if frame.URL != "" && frame.URL != ":" { // A popup has no URL before its first document.
		s.updateStatus(func(status *Status) { status.URL, status.Crashed = frame.address(), false })
	}
	if frame.LoaderID == s.past.loaderID {
		return // Recorded before a restart.
	}
	s.past.loaderID = ""
	startedAt := time.Now().UTC()
	if request := s.network.document; request != nil && request.RequestID == frame.LoaderID {
		startedAt = request.StartedAt
	}
	s.publish(events.KindPage, events.TypeNavigation, &events.Page{URL: cleanURL(s.tab.Status().URL), LoaderID: frame.LoaderID, StartedAt: &startedAt})
}

func (s *state) navigatedWithinDocument(_ *session, event *frameEvent) {
	if event.FrameID != s.tab.ID {
		s.stoppedLoading(nil, event)
		return
	}
	s.page.moves++
	if r := s.network.document; r == nil || !r.Pending || r.Status != 0 {
		s.page.requested, s.page.started = false, false
	}
	if event.URL != s.tab.Status().URL {
		s.updateStatus(func(status *Status) { status.URL = event.URL })
		s.publish(events.KindPage, events.TypeURL, &events.Page{URL: cleanURL(event.URL)})
	}
}

func (s *state) domContentLoaded(from *session, _ *struct{}) {
	s.page.domReady = s.page.domReady || from.kind == "page"
}

func (s *state) loadFired(from *session, _ *struct{}) {
	if from.kind == "page" {
		s.page.domReady, s.page.loaded = true, true
		s.publish(events.KindPage, events.TypeLoad, &events.Page{URL: cleanURL(s.tab.Status().URL)})
	}
}

// stoppedLoading also ends a navigation that gave no document: a download, a 204, a stop.
func (s *state) stoppedLoading(_ *session, event *frameEvent) {
	if event.FrameID == s.tab.ID {
		s.page.started, s.page.domReady, s.page.loaded = false, true, true
	} else if s.action != nil {
		delete(s.action.loadingFrames, event.FrameID)
	}
}

func (s *state) windowOpened(*session, *struct{}) {
	if s.action != nil {
		s.action.expectedTabs++
	}
}

// Opened tells a tab that it opened another.
func (t *Tab) Opened(popup *Tab) {
	t.Status().Hold.Extend(popup)
	t.actor.Tell(func(s *state) {
		if s.action != nil {
			s.action.popups = append(s.action.popups, popup)
		}
	})
}

// Downloaded records the start or the end of a download, if it is one of this tab's.
func (t *Tab) Downloaded(id, frameID string, download events.Download) {
	download.URL = cleanURL(download.URL)
	t.actor.Tell(func(s *state) {
		if s.page.documents[frameID] == nil && !s.page.downloads[id] {
			return
		}
		if s.page.downloads[id] = true; download.State != "inProgress" {
			delete(s.page.downloads, id)
		}
		s.page.requested = false
		stored := s.publish(events.KindPage, events.TypeDownload, &events.Page{Download: &download})
		if s.action != nil {
			s.action.downloaded(id, *stored.Data.(*events.Page).Download)
		}
	})
}

func (s *state) crashed(from *session, _ *struct{}) {
	s.endRequests("the renderer crashed", func(r *request) bool { return r.session == from })
	s.dropDocuments(func(d *document) bool { return d.session == from })
	s.resumed(from, nil)
	if from.kind == "page" {
		s.page.requested, s.page.started = false, false
		s.publish(events.KindPage, events.TypeCrash, &events.Page{URL: cleanURL(s.tab.Status().URL)})
		s.updateStatus(func(status *Status) { status.Crashed, status.Dialog = true, nil })
	}
}

// revived also announces a service worker's restart, which waits to be released.
func (s *state) revived(from *session, _ *struct{}) {
	if !from.hasDocuments() {
		s.confineSockets(from)
	}
	from.Send("Runtime.runIfWaitingForDebugger", nil)
	s.updateStatus(func(status *Status) { status.Crashed = false })
}
