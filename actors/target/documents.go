package target

import (
	"cmp"
	"net/http"
	"time"

	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// This file follows the tab's frames and the life of its main document, from Chrome's Page events.

type pageState struct {
	Progress
	documents map[string]*Document // By frame id. The main frame has the tab's id.
	created   int
	loaderID  string
	request   *traffic.Request // For the main frame's latest navigation.
	downloads map[string]bool  // Those under way.
	// replacing says that the navigation which has started is to another document.
	replacing bool
}

// Progress is how far the main frame has got.
type Progress struct {
	Requested bool // The page has asked for a navigation, which has not started yet.
	Started   bool // A navigation is waiting for its document.
	DOMReady  bool
	Loaded    bool
	Moves     int // Commits and moves within a document, so far.
	// LoadFired tells a page that has loaded from one whose loading has only stopped.
	LoadFired bool
	// Method is that of the request for the present document, if the node saw it.
	Method string
}

func (p *Progress) endNavigation() {
	p.Requested = false
	p.Started = false
}

func (p *Progress) setLoaded(loaded bool) {
	p.DOMReady = loaded
	p.Loaded = loaded
}

type frameInfo struct {
	ID             string `json:"id"`
	ParentID       string `json:"parentId"`
	LoaderID       string `json:"loaderId"`
	URL            string `json:"url"`
	URLFragment    string `json:"urlFragment"`
	UnreachableURL string `json:"unreachableUrl"`
}

// address is the frame's whole URL. For an error page it is the one that failed.
func (f frameInfo) address() string {
	return cmp.Or(f.UnreachableURL, f.URL+f.URLFragment)
}

type frameTree struct {
	Frame    frameInfo   `json:"frame"`
	Children []frameTree `json:"childFrames"`
}

// frameEvent has the fields of the Page events that are about one frame.
type frameEvent struct {
	FrameID        string    `json:"frameId"`
	ParentFrameID  string    `json:"parentFrameId"`
	Frame          frameInfo `json:"frame"`
	URL            string    `json:"url"`
	Type           string    `json:"type"`
	Reason         string    `json:"reason"`
	Disposition    string    `json:"disposition"`
	NavigationType string    `json:"navigationType"`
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
	if s.sessions[from.ID] != from {
		return
	}
	if known := s.page.documents[tree.Frame.ID]; known == nil || known.Session != from.Session {
		s.setDocument(from, tree.Frame)
		if tree.Frame.ID == s.tab.ID {
			s.page.setLoaded(true)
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
	s.dropDocuments(func(d *Document) bool { return d.FrameID == frame.ID })
	s.page.created++
	s.page.documents[frame.ID] = &Document{
		Tab:      s.tab,
		Session:  from.Session,
		FrameID:  frame.ID,
		ParentID: frame.ParentID,
		URL:      frame.URL,
		order:    order,
		refs:     map[int]int{},
		gone:     make(chan struct{}),
	}
}

// dropDocuments forgets documents, with their refs and the frames inside them.
func (s *state) dropDocuments(which func(*Document) bool) {
	for id, d := range s.page.documents {
		if !which(d) {
			continue
		}
		delete(s.page.documents, id)
		close(d.gone)
		for _, ref := range d.refs {
			delete(s.refs, ref)
		}
		s.dropDocuments(func(child *Document) bool { return child.ParentID == id })
	}
}

func (s *state) frameAttached(from *session, event *frameEvent) {
	if s.page.documents[event.FrameID] == nil {
		s.setDocument(from, frameInfo{ID: event.FrameID, ParentID: event.ParentFrameID})
	}
}

func (s *state) frameDetached(from *session, event *frameEvent) {
	s.dropDocuments(func(d *Document) bool { return d.FrameID == event.FrameID && d.Session == from.Session })
	if event.Reason == "swap" { // The frame has only moved to another process.
		return
	}
	s.traffic.End("the frame went away", func(r *traffic.Request) bool { return r.FrameID == event.FrameID })
	s.stoppedLoading(from, event)
}

func (s *state) navigationRequested(_ *session, event *frameEvent) {
	switch {
	case opensTab(event.Disposition):
		if s.action != nil && s.action.expectedTabs == 0 { // window.open has announced its tab already.
			s.action.expectedTabs++
		}
	case event.Reason == "initialFrameNavigation":
	case event.FrameID == s.tab.ID:
		s.page.Requested = true
	case s.action != nil:
		s.action.loadingFrames[event.FrameID] = true
	}
}

func (s *state) navigationStarted(_ *session, event *frameEvent) {
	if event.FrameID != s.tab.ID {
		return
	}
	s.page.Requested = false
	s.page.Started = true
	s.page.replacing = event.NavigationType != "sameDocument" && event.NavigationType != "historySameDocument"
	if a := s.action; a != nil && a.leaving && s.page.replacing && !a.departed {
		a.departed = true
		a.movesBefore = s.page.Moves // Any since it began were the old page's own.
	}
}

func (s *state) frameNavigated(from *session, event *frameEvent) {
	frame := event.Frame
	isMain := frame.ID == s.tab.ID
	s.setDocument(from, frame)
	s.traffic.End("the page moved on", func(r *traffic.Request) bool {
		if isMain { // Its workers' requests and its frames' navigations go too.
			return r.LoaderID != frame.LoaderID && (!r.IsNavigation() || r.FrameID != frame.ID)
		}
		return r.FrameID == frame.ID && r.LoaderID != "" && r.LoaderID != frame.LoaderID && !r.IsNavigation()
	})
	if !isMain {
		return
	}
	restored := event.Type == "BackForwardCacheRestore" // It is whole at once, and fires no load.
	s.page.endNavigation()
	s.page.setLoaded(restored)
	s.page.LoadFired = restored
	s.page.Method = http.MethodGet
	if r := s.page.request; r != nil && r.RequestID == frame.LoaderID {
		s.page.Method = r.Method
	}
	s.closePrompt(frame)
	s.page.Moves++
	s.updateStatus(func(status *Status) { status.throttle = throttle{} })
	s.recordDocument(frame)
	if restored {
		s.readFrameTree(from)
	}
}

func (s *state) recordDocument(frame frameInfo) {
	s.page.loaderID = frame.LoaderID
	if frame.URL != "" && frame.URL != ":" { // A popup has no URL before its first document.
		s.updateStatus(func(status *Status) {
			status.URL = frame.address()
			status.Crashed = false
		})
	}
	if frame.LoaderID == s.recorded.loaderID {
		return
	}
	s.recorded.loaderID = ""
	startedAt := time.Now().UTC()
	if r := s.page.request; r != nil && r.RequestID == frame.LoaderID {
		startedAt = r.StartedAt
	}
	navigation := &events.Page{URL: CleanURL(s.tab.Status().URL), LoaderID: frame.LoaderID, StartedAt: &startedAt}
	s.publish(events.KindPage, events.TypeNavigation, navigation)
}

func (s *state) navigatedWithinDocument(from *session, event *frameEvent) {
	if event.FrameID != s.tab.ID {
		s.stoppedLoading(from, event)
		return
	}
	// A page may go on changing its history while a navigation to another document is under way.
	if !s.page.Started || !s.page.replacing {
		s.page.Moves++
		s.page.endNavigation()
	}
	if event.URL != s.tab.Status().URL {
		s.updateStatus(func(status *Status) { status.URL = event.URL })
		s.publish(events.KindPage, events.TypeURL, &events.Page{URL: CleanURL(event.URL)})
	}
}

func (s *state) domContentLoaded(from *session, _ *struct{}) {
	if from.Kind == "page" {
		s.page.DOMReady = true
	}
}

func (s *state) loadFired(from *session, _ *struct{}) {
	if from.Kind == "page" {
		s.page.setLoaded(true)
		s.page.LoadFired = true
		s.publish(events.KindPage, events.TypeLoad, &events.Page{URL: CleanURL(s.tab.Status().URL)})
	}
}

// stoppedLoading also ends a navigation that gave no document: a download, a 204, a stop.
func (s *state) stoppedLoading(_ *session, event *frameEvent) {
	switch {
	case event.FrameID == s.tab.ID:
		s.page.Started = false
		s.page.setLoaded(true)
	case s.action != nil:
		delete(s.action.loadingFrames, event.FrameID)
	}
}

// Downloaded records the start or the end of a download, if it is one of this tab's. It does not block.
func (t *Tab) Downloaded(id, frameID string, download events.Download) {
	download.URL = CleanURL(download.URL)
	t.actor.Tell(func(s *state) {
		if s.page.documents[frameID] == nil && !s.page.downloads[id] {
			return
		}
		if download.State == "inProgress" {
			s.page.downloads[id] = true
		} else {
			delete(s.page.downloads, id)
		}
		s.page.Requested = false
		stored := s.publish(events.KindPage, events.TypeDownload, &events.Page{Download: &download})
		if s.action != nil {
			s.action.noteDownload(id, *stored.Data.(*events.Page).Download)
		}
	})
}

func (s *state) crashed(from *session, _ *struct{}) {
	s.dropContent(from, "the renderer crashed")
	if from.Kind != "page" {
		return
	}
	s.page.endNavigation()
	s.publish(events.KindPage, events.TypeCrash, &events.Page{URL: CleanURL(s.tab.Status().URL)})
	s.updateStatus(func(status *Status) {
		status.Crashed = true
		status.Dialog = nil
	})
}

// revived also announces a service worker's restart, which waits to be told to run.
func (s *state) revived(from *session, _ *struct{}) {
	if !from.HasDocuments() {
		s.confineSockets(from)
	}
	from.Send("Runtime.runIfWaitingForDebugger", nil)
	s.updateStatus(func(status *Status) { status.Crashed = false })
}
