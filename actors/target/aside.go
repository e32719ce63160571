package target

import (
	"context"

	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
)

// aside opens a further session to a target. No raw command disturbs it, and
// detach undoes all that it set. Its events are dropped until it has a handler.
func aside(ctx context.Context, beside cdpconn.Session, targetID string) (own cdpconn.Session, detach func(), err error) {
	root := beside.Sibling("")
	var attached cdptarget.AttachToTargetReply
	if err := root.Call(ctx, "Target.attachToTarget", cdptarget.NewAttachToTargetArgs(cdptarget.ID(targetID)).SetFlatten(true), &attached); err != nil {
		return own, nil, err
	}
	own = root.Sibling(string(attached.SessionID))
	return own, func() {
		root.Send("Target.detachFromTarget", cdptarget.NewDetachFromTargetArgs().SetSessionID(attached.SessionID))
		own.End()
	}, nil
}
