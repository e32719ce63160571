package tools

import (
	"context"
	"slices"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_list_targets", Group: groupNavigation, Position: 3, Timeout: wire.SetupTime, Traits: ReadsAtOnce,
		Description: "List Chrome's tabs, frames and workers, with their ids and lanes. isDefault marks your current tab.",
	}, listTargets)
}

// maxListedFrames bounds the frames of the current tab that are added to Chrome's own list.
const maxListedFrames = 50

// InLane is the arguments of a tool that takes a lane, and no tab.
type InLane struct {
	Lane string `json:"lane,omitempty" mask:"-"`
}

// Where implements toolgw.Placer.
func (a InLane) Where() wire.Place { return wire.Place{Lane: a.Lane} }

type targetsResult struct {
	Targets []toolgw.TargetListing `json:"targets"`
}

func listTargets(ctx context.Context, c *Call, _ *InLane) (*targetsResult, error) {
	targets, err := c.Browser().Targets(ctx)
	if err != nil {
		return nil, err
	}
	current := ""
	if l := c.Gateway.Lanes.Find(c.Place.Lane); l != nil {
		current = l.Record().Current
	}
	result := &targetsResult{Targets: []toolgw.TargetListing{}}
	var frames []*target.Document
	for _, listed := range targets {
		if c.sees(listed) {
			listing := c.listing(listed)
			listing.IsDefault = listed.ID == current
			result.Targets = append(result.Targets, listing)
		}
		if current != "" && listed.ID == current {
			frames = c.framesOf(ctx, listed)
		}
	}
	// Chrome lists only the frames that have a process of their own.
	for _, frame := range frames[:min(len(frames), maxListedFrames)] {
		if !slices.ContainsFunc(result.Targets, func(listing toolgw.TargetListing) bool { return listing.ID == frame.FrameID }) {
			url := events.Cut(target.CleanURL(frame.URL), 1000)
			result.Targets = append(result.Targets, toolgw.TargetListing{ID: frame.FrameID, Type: "iframe", URL: url})
		}
	}
	return result, nil
}

func (c *Call) listing(listed browser.Listed) toolgw.TargetListing {
	listing := toolgw.TargetListing{
		ID:    listed.ID,
		Type:  listed.Type,
		Title: listed.ShownTitle(),
		URL:   events.Cut(mask.URL(listed.URL), 1000),
	}
	listing.Lane, _ = c.shownLane(c.Gateway.Lanes.Owner(listed.ID))
	if listed.Tab != nil {
		status := listed.Tab.Status()
		listing.Paused = status.Pause != nil
		listing.Dialog = status.Dialog != nil
		listing.Crashed = status.Crashed
	}
	return listing
}
