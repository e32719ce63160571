package browser

import (
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// A tunnel's setDownloadBehavior never reaches Chrome through the tunnel's session: that would show
// the client the downloads of all contexts, and reset its context's behaviour when the client leaves.

// setDownloads takes the client's setDownloadBehavior, and answers it.
func (t *Tunnel) setDownloads(command tunnelMessage, answer func(jsonx.Raw, error)) {
	policy, err := parseDownloadPolicy(command.Params)
	if err != nil {
		answer(nil, err)
		return
	}
	policy.ContextID = t.contextID
	t.mu.Lock()
	t.policy = policy
	t.policySession = command.Session
	t.mu.Unlock()
	if !t.link.passesOn(policy) {
		answer(jsonx.Raw("{}"), nil)
		return
	}
	policy.Events = true
	t.link.root.SendThen("Browser.setDownloadBehavior", policy, answer)
}

func (t *Tunnel) downloadPolicy() downloadPolicy {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.policy
}

// downloadBegan tells the client of a download, unless it has been told.
func (t *Tunnel) downloadBegan(event downloadEvent) {
	t.mu.Lock()
	told := t.downloads[event.GUID]
	t.downloads[event.GUID] = true
	t.mu.Unlock()
	if !told {
		t.tellOfDownload("Browser.downloadWillBegin",
			cdpconn.Args{"guid": event.GUID, "frameId": event.FrameID, "url": event.URL, "suggestedFilename": event.Name})
	}
}

// downloadProgressed passes on a download's progress. By its end, the file is in the client's folder.
func (t *Tunnel) downloadProgressed(d *download, event downloadEvent) {
	params := cdpconn.Args{"guid": event.GUID, "state": event.State, "totalBytes": event.Total, "receivedBytes": event.Received}
	if policy := t.downloadPolicy(); event.State == completed && policy.allows() {
		params["filePath"] = policy.pathOf(d)
	} else if event.Path != "" {
		params["filePath"] = event.Path
	}
	if event.State != inProgress {
		t.mu.Lock()
		delete(t.downloads, event.GUID)
		t.mu.Unlock()
	}
	t.tellOfDownload("Browser.downloadProgress", params)
}

func (t *Tunnel) tellOfDownload(method string, params cdpconn.Args) {
	t.mu.Lock()
	wanted, session := t.policy.Events, t.policySession
	t.mu.Unlock()
	if wanted {
		encoded, _ := jsonx.Marshal(params) // Strings and numbers from JSON.
		t.forward(tunnelMessage{Session: session, Method: method, Params: encoded})
	}
}
