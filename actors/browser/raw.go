package browser

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Raw sends any command of a lane's to a session, or to the browser if sessionID is empty.
// It refuses, with target.ErrProtected, those that would stop the recording.
// What it sets for downloads holds for that lane's tabs, and for those of no lane.
func (b *Browser) Raw(ctx context.Context, lane, sessionID, method string, params jsonx.Raw) (jsonx.Raw, error) {
	l, err := b.connected(ctx)
	if err != nil {
		return nil, err
	}
	var args struct {
		SessionID string `json:"sessionId"`
		TargetID  string `json:"targetId"`
		Discover  bool   `json:"discover"`
	}
	_ = jsonx.Unmarshal(params, &args) // Chrome refuses parameters of the wrong type.
	switch {
	case setsDownloadBehavior(method):
		return jsonx.Raw("{}"), l.setLaneDownloads(ctx, lane, params)
	case method == "Target.detachFromTarget":
		if b.sessionOwner(args.SessionID) != nil || args.SessionID == "" && b.Recorded(args.TargetID) != nil {
			return nil, target.ErrProtected
		}
	case sessionID == "" && (method == "Target.setAutoAttach" || method == "Target.autoAttachRelated"):
		return nil, target.ErrProtected
	case sessionID == "" && method == "Target.setDiscoverTargets":
		if !args.Discover {
			return nil, target.ErrProtected
		}
		params, _ = jsonx.Marshal(discovery) // Another filter would hide targets from the node.
	}
	if err := l.spareHeld(ctx, sessionID, method, params); err != nil {
		return nil, err
	}
	if tab := b.sessionOwner(sessionID); tab != nil {
		return tab.Raw(ctx, sessionID, method, params)
	}
	var result jsonx.Raw
	err = l.conn.Session(sessionID).Call(ctx, method, params, &result)
	return result, err
}

// sessionOwner finds the tab that records through a session.
func (b *Browser) sessionOwner(sessionID string) *target.Tab {
	if sessionID == "" {
		return nil
	}
	for _, listed := range b.Known() {
		if listed.Tab != nil && listed.Tab.Owns(sessionID) {
			return listed.Tab
		}
	}
	return nil
}
