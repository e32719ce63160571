package cdpconn

import (
	"context"

	"github.com/mafredri/cdp/protocol/target"
)

// Attach opens a further session to a target, on the connection of s. No other session disturbs it,
// and detach undoes all that it set. Its events are dropped until it has a handler.
func (s Session) Attach(ctx context.Context, targetID string) (own Session, detach func(), err error) {
	root := s.Sibling("")
	var attached target.AttachToTargetReply
	args := target.NewAttachToTargetArgs(target.ID(targetID)).SetFlatten(true)
	if err := root.Call(ctx, "Target.attachToTarget", args, &attached); err != nil {
		return Session{}, nil, err
	}
	own = root.Sibling(string(attached.SessionID))
	detach = func() {
		root.Send("Target.detachFromTarget", target.NewDetachFromTargetArgs().SetSessionID(attached.SessionID))
		own.End()
	}
	return own, detach, nil
}
