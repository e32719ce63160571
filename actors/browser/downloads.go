package browser

import (
	"cmp"
	"os"
	"path/filepath"

	cdpbrowser "github.com/mafredri/cdp/protocol/browser"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/files"
)

type downloadEvent struct {
	GUID     string  `json:"guid"`
	FrameID  string  `json:"frameId"`
	URL      string  `json:"url"`
	Name     string  `json:"suggestedFilename"`
	State    string  `json:"state"`
	Received float64 `json:"receivedBytes"`
	Path     string  `json:"filePath"`
}

type download struct {
	events.Download
	frameID string
}

// downloadBehavior saves into the home under a unique name, which cannot
// overwrite anything. Someone else's Chrome keeps its own folder.
func (l *link) downloadBehavior(contextID string) *cdpbrowser.SetDownloadBehaviorArgs {
	args := cdpbrowser.NewSetDownloadBehaviorArgs("default").SetEventsEnabled(true)
	if l.launches {
		args.SetDownloadPath(l.settings.InHome(files.Downloads)).Behavior = "allowAndName"
	}
	if contextID != "" {
		args.SetBrowserContextID(cdpbrowser.ContextID(contextID))
	}
	return args
}

func (l *link) downloadBegan(event downloadEvent) {
	d := &download{events.Download{URL: event.URL, Name: event.Name, State: "inProgress"}, event.FrameID}
	// A link that opens a tab only to download leaves no tab to tell.
	if e := l.entries[event.FrameID]; e != nil && e.OpenerID != "" && (e.URL == "" || e.URL == "about:blank") {
		d.frameID = e.OpenerID
	}
	l.downloads[event.GUID] = d
	l.announce(event.GUID, d)
}

func (l *link) downloadMoved(event downloadEvent) {
	d := l.downloads[event.GUID]
	if d == nil || event.State == "inProgress" {
		return
	}
	delete(l.downloads, event.GUID)
	d.State, d.Size, d.Path = event.State, int64(event.Received), event.Path
	if l.launches && d.State == "completed" {
		d.Path = l.giveName(event.GUID, d.Name)
	}
	l.announce(event.GUID, d)
}

// giveName moves a finished download into a folder of its own, under the name that the page gave.
func (l *link) giveName(guid, name string) string {
	saved := l.settings.InHome(files.Downloads, guid)
	folder, err := os.MkdirTemp(filepath.Dir(saved), "")
	named := filepath.Join(folder, cmp.Or(filepath.Base(name), guid))
	if err != nil || os.Rename(saved, named) != nil {
		return saved
	}
	return named
}

// announce tells every tab, since only each knows its frames.
func (l *link) announce(guid string, d *download) {
	for _, e := range l.entries {
		if e.tab != nil {
			e.tab.Downloaded(guid, d.frameID, d.Download)
		}
	}
}
