package browser

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	cdpbrowser "github.com/mafredri/cdp/protocol/browser"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/files"
)

// Chrome has one download behaviour for a whole browser context. The last client to set it
// wins, and it goes back to Chrome's default when any client that has set it leaves. So the
// node keeps that setting to itself, and carries out what its own clients ask as a downloadPolicy.

// The states of a download.
const (
	inProgress = "inProgress"
	completed  = "completed"
	canceled   = "canceled"
)

// downloadEvent has the fields of Browser.downloadWillBegin and Browser.downloadProgress.
type downloadEvent struct {
	GUID     string  `json:"guid"`
	FrameID  string  `json:"frameId,omitempty"`
	URL      string  `json:"url"`
	Name     string  `json:"suggestedFilename"`
	State    string  `json:"state,omitempty"`
	Total    float64 `json:"totalBytes"`
	Received float64 `json:"receivedBytes"`
	Path     string  `json:"filePath,omitempty"`
}

// download is one that is under way. Only progress changes.
type download struct {
	began    downloadEvent
	frameID  string             // The frame whose tab is told.
	progress chan downloadEvent // Holds only the latest.
}

// setDownloadBehavior saves into the home under a unique name, which cannot
// overwrite anything. Someone else's Chrome keeps its own folder.
func (l *link) setDownloadBehavior(contextID string) *cdpconn.Pending {
	policy := downloadPolicy{Behavior: behaviorDefault, ContextID: contextID, Events: true}
	if l.launches {
		policy.Behavior = behaviorAllowAndName
		policy.Folder = l.settings.InHome(files.Downloads)
	}
	return l.root.Send("Browser.setDownloadBehavior", policy)
}

// directDownloads sets the node's behaviour in a browser context, now and whenever a client has reset it.
func (l *link) directDownloads(ctx context.Context, contextID string) error {
	if err := l.setDownloadBehavior(contextID).Wait(ctx, nil); err != nil {
		return err
	}
	return l.browser.ask(ctx, func(*state) { l.contexts[contextID] = true })
}

// clientLeft restores the node's behaviour, which a client on Chrome's own port may have reset by leaving.
func (l *link) clientLeft() {
	if !l.launches {
		return
	}
	l.setDownloadBehavior("")
	for contextID := range l.contexts {
		l.setDownloadBehavior(contextID)
	}
}

func (l *link) downloadBegan(event downloadEvent) {
	d := &download{began: event, frameID: event.FrameID, progress: make(chan downloadEvent, 1)}
	// A link that opens a tab only to download leaves no tab to tell.
	if e := l.entries[event.FrameID]; e != nil && e.OpenerID != "" && (e.URL == "" || e.URL == "about:blank") {
		d.frameID = e.OpenerID
	}
	l.downloads[event.GUID] = d
	l.announce(d, events.Download{URL: event.URL, Name: event.Name, State: inProgress})
	tabs := l.listed()
	l.background.Go(func() { l.follow(d, tabs) })
}

func (l *link) downloadProgressed(event downloadEvent) {
	d := l.downloads[event.GUID]
	if d == nil {
		return
	}
	if event.State != inProgress {
		delete(l.downloads, event.GUID)
	}
	select {
	case <-d.progress:
	default:
	}
	d.progress <- event
}

// announce tells every tab, since only each knows its frames.
func (l *link) announce(d *download, state events.Download) {
	for _, e := range l.entries {
		if e.tab != nil {
			e.tab.Downloaded(d.began.GUID, d.frameID, state)
		}
	}
}

// follow sees a download through, away from the loop: it asks tabs, and moves files.
func (l *link) follow(d *download, tabs []Listed) {
	var policies []downloadPolicy
	var tunnels []*Tunnel
	source, known := sourceOf(d.frameID, tabs)
	if known {
		policies, tunnels = l.clients.interestedIn(source, l.browser.config.Owners.Owner(source.ID))
	}
	for _, tunnel := range tunnels {
		tunnel.downloadBegan(d.began)
	}
	denied := slices.ContainsFunc(policies, func(p downloadPolicy) bool { return p.Behavior == behaviorDeny })
	if denied {
		l.cancelDownload(d, source.ContextID)
	}

	last, ended := l.awaitEnd(d, tunnels)
	if !ended {
		return
	}
	if last.State == completed && denied && l.launches {
		// A small file is whole before the cancellation reaches Chrome.
		_ = os.Remove(l.settings.InHome(files.Downloads, last.GUID))
		last.State = canceled
	}
	if last.State == completed {
		last.Path = l.keep(d, last)
		for _, policy := range policies {
			if err := policy.deliver(d, last); err != nil {
				slog.Warn("a download was not copied to the folder that a client asked for", "folder", policy.Folder, "error", err)
			}
		}
	} else {
		last.Path = ""
	}
	for _, tunnel := range tunnels {
		tunnel.downloadProgressed(d, last)
	}
	final := events.Download{URL: d.began.URL, Name: d.began.Name, State: last.State, Path: last.Path, Size: int64(last.Received)}
	l.browser.actor.Tell(func(*state) { l.announce(d, final) })
}

func (l *link) cancelDownload(d *download, contextID string) {
	args := cdpbrowser.NewCancelDownloadArgs(d.began.GUID)
	// Chrome does not take the id of the profile's own context.
	if contextID != l.instance {
		args.SetBrowserContextID(cdpbrowser.ContextID(contextID))
	}
	l.root.Send("Browser.cancelDownload", args)
}

// sourceOf finds the recorded tab that has a frame.
func sourceOf(frameID string, tabs []Listed) (target.Info, bool) {
	tabs = slices.DeleteFunc(tabs, func(t Listed) bool { return t.Tab == nil || !t.IsPage() })
	i := slices.IndexFunc(tabs, func(t Listed) bool { return t.ID == frameID })
	if i < 0 {
		i = slices.IndexFunc(tabs, func(t Listed) bool { return t.Tab.Frames().Has(frameID) })
	}
	if i < 0 {
		return target.Info{}, false
	}
	return tabs[i].Info, true
}

// awaitEnd passes on a download's progress, and gives its last event. It reports false if the connection ends first.
func (l *link) awaitEnd(d *download, tunnels []*Tunnel) (downloadEvent, bool) {
	for {
		select {
		case event := <-d.progress:
			if event.State != inProgress {
				return event, true
			}
			for _, tunnel := range tunnels {
				tunnel.downloadProgressed(d, event)
			}
		case <-l.ctx.Done():
			return downloadEvent{}, false
		}
	}
}

// keep puts a finished download where it stays, and gives that path: a folder of its own in
// the home, under the name that the page gave. A file that someone else's Chrome has
// named stays where it is. The path is empty if the file is gone.
func (l *link) keep(d *download, last downloadEvent) string {
	downloads := l.settings.InHome(files.Downloads)
	saved := filepath.Join(downloads, last.GUID)
	put := os.Rename
	if _, err := os.Stat(saved); err != nil {
		// Another client chose the folder, and may delete it as it leaves. One that does has files named by their ids.
		if !l.launches && (filepath.Base(last.Path) != last.GUID || !isWhole(last)) {
			return last.Path
		}
		saved, put = last.Path, linkOrCopy
	}
	named, err := putInNewFolder(put, saved, downloads, d.fileName())
	if err == nil {
		return named
	}
	slog.Warn("a download could not be moved into the home", "error", err)
	if _, err := os.Stat(saved); err != nil {
		return ""
	}
	return saved
}

func putInNewFolder(put func(from, to string) error, from, parent, name string) (string, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	to := filepath.Join(folder, name)
	if err := put(from, to); err != nil {
		_ = os.Remove(folder)
		return "", err
	}
	return to, nil
}

// fileName is the name that the page gave, as one element of a path.
func (d *download) fileName() string {
	if name := filepath.Base(d.began.Name); name != "." && filepath.IsLocal(name) {
		return name
	}
	return d.began.GUID
}

// isWhole reports whether a finished download is on this machine, which with an attached Chrome it may not be.
func isWhole(last downloadEvent) bool {
	info, err := os.Stat(last.Path)
	return err == nil && info.Mode().IsRegular() && info.Size() == int64(last.Received)
}
