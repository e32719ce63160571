package tools

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target"
)

// frameByID finds an inner frame in the tabs that the caller may see, or gives nil.
func (c *Call) frameByID(ctx context.Context, id string) *target.Document {
	if id == "" || c.Browser().Recorded(id) != nil {
		return nil
	}
	for _, listed := range c.Browser().Known() {
		frames := c.framesOf(ctx, listed)
		if i := slices.IndexFunc(frames, func(d *target.Document) bool { return d.FrameID == id }); i >= 0 {
			return frames[i]
		}
	}
	return nil
}

// framesOf lists the inner frames of a recorded tab that the caller may see.
func (c *Call) framesOf(ctx context.Context, listed browser.Listed) []*target.Document {
	if listed.Tab == nil || !listed.Tab.IsPage() || !c.sees(listed) {
		return nil
	}
	documents, _ := listed.Tab.Frames().Present(ctx) // A tab that has ended has none.
	return slices.DeleteFunc(documents, (*target.Document).IsMain)
}

// isFrameTarget reports whether Chrome has a cross-site frame of that id.
func (c *Call) isFrameTarget(id string) bool {
	if id == "" || c.Browser().Recorded(id) != nil {
		return false
	}
	return slices.ContainsFunc(c.Browser().Known(), func(listed browser.Listed) bool { return listed.ID == id && listed.Type == "iframe" })
}
