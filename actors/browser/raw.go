package browser

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Raw sends any command to a session, or to the browser if sessionID is empty.
// It refuses, with target.ErrProtected, those that would stop the recording.
func (b *Browser) Raw(ctx context.Context, sessionID, method string, params jsonx.Raw) (result jsonx.Raw, err error) {
	l, err := b.connected(ctx)
	if err != nil {
		return nil, err
	}
	var args struct {
		SessionID string `json:"sessionId"`
		TargetID  string `json:"targetId"`
		Discover  bool   `json:"discover"`
	}
	switch _ = jsonx.Unmarshal(params, &args); {
	case method == "Target.detachFromTarget" && (b.sessionOwner(args.SessionID) != nil || args.SessionID == "" && b.Recorded(args.TargetID) != nil),
		sessionID == "" && (method == "Target.setAutoAttach" || method == "Target.autoAttachRelated"):
		return nil, target.ErrProtected
	case sessionID == "" && method == "Target.setDiscoverTargets":
		if !args.Discover {
			return nil, target.ErrProtected
		}
		params = jsonx.Raw(`{"discover":true}`) // A filter would hide targets from the node.
	}
	if err := l.spareHeld(ctx, sessionID, method, params); err != nil {
		return nil, err
	}
	if tab := b.sessionOwner(sessionID); tab != nil {
		return tab.Raw(ctx, sessionID, method, params)
	}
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
