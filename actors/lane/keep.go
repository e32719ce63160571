package lane

import "context"

// Keep marks a tab as one that a person is using, so that it outlives its lane.
func (r *Registry) Keep(ctx context.Context, targetID string) error {
	if l, _ := r.holder(targetID); l != nil {
		return l.editTie(ctx, targetID, func(tie *Tab) { tie.Shown = true })
	}
	return nil
}
