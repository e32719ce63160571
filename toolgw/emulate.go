package toolgw

import (
	"cmp"
	"context"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/internal/fault"
)

func emulateTools() []*Tool {
	return []*Tool{define(Tool{Name: "chrome_emulate", Group: "emulate", Timeout: setupTime,
		Description: "Emulate a device, viewport, user agent, colour scheme, locale, time zone, location, slow CPU, slow network or no network in all of your lane's Chrome tabs, present and future. " +
			"A call changes only what it names; 0, false or an empty text ends one option, and reset all. It returns what is in force. Reload a page that looks only as it loads."}, emulate)}
}

type emulateArgs struct {
	Reset         bool          `json:"reset,omitempty" doc:"End all emulation first"`
	Device        string        `json:"device,omitempty" doc:"iPhone SE, iPhone 15, Pixel 8, Galaxy S24, iPad, Laptop, Desktop or none. Sets the six options that follow"`
	Width         *int          `json:"width,omitempty" range:"0..10000" doc:"Of the viewport, in CSS pixels"`
	Height        *int          `json:"height,omitempty" range:"0..10000"`
	PixelRatio    *float64      `json:"pixelRatio,omitempty" range:"0..10"`
	Mobile        *bool         `json:"mobile,omitempty" doc:"Lay pages out as a phone does"`
	Touch         *bool         `json:"touch,omitempty"`
	UserAgent     *string       `json:"userAgent,omitempty"`
	Landscape     *bool         `json:"landscape,omitempty" doc:"Turn the viewport"`
	ColorScheme   *string       `json:"colorScheme,omitempty" doc:"light or dark"`
	ReducedMotion *bool         `json:"reducedMotion,omitempty"`
	Locale        *string       `json:"locale,omitempty" doc:"Such as de-DE"`
	Timezone      *string       `json:"timezone,omitempty" doc:"Such as Europe/Berlin"`
	Location      *locationArgs `json:"location,omitempty" doc:"{} ends it"`
	CPUSlowdown   *float64      `json:"cpuSlowdown,omitempty" range:"0..20" doc:"4 is four times slower"`
	Network       string        `json:"network,omitempty" doc:"3G, Slow 4G, Fast 4G or none. Sets the three options that follow"`
	LatencyMs     *float64      `json:"latencyMs,omitempty" range:"0..60000"`
	DownloadKbps  *float64      `json:"downloadKbps,omitempty" range:"0..10000000"`
	UploadKbps    *float64      `json:"uploadKbps,omitempty" range:"0..10000000"`
	Offline       *bool         `json:"offline,omitempty"`
	place
}

type locationArgs struct {
	Latitude  *float64 `json:"latitude,omitempty" range:"-90..90"`
	Longitude *float64 `json:"longitude,omitempty" range:"-180..180"`
	Accuracy  float64  `json:"accuracy,omitempty" range:"0..1000000" doc:"In metres; default 10"`
}

func override[T any](value, with *T) { *value = *cmp.Or(with, value) }

// over gives the options that result from the call.
func (a *emulateArgs) over(o emulation.Options) (_ emulation.Options, err error) {
	if a.Reset {
		o = emulation.Options{}
	}
	if a.Device != "" {
		o.Screen, err = emulation.Device(a.Device)
	}
	if a.Network != "" && err == nil {
		o.Link, err = emulation.Network(a.Network)
	}
	override(&o.Width, a.Width)
	override(&o.Height, a.Height)
	override(&o.PixelRatio, a.PixelRatio)
	override(&o.Mobile, a.Mobile)
	override(&o.Touch, a.Touch)
	override(&o.UserAgent, a.UserAgent)
	override(&o.ColorScheme, a.ColorScheme)
	override(&o.ReducedMotion, a.ReducedMotion)
	override(&o.Locale, a.Locale)
	override(&o.Timezone, a.Timezone)
	override(&o.CPUSlowdown, a.CPUSlowdown)
	override(&o.LatencyMs, a.LatencyMs)
	override(&o.DownloadKbps, a.DownloadKbps)
	override(&o.UploadKbps, a.UploadKbps)
	override(&o.Offline, a.Offline)
	if a.Landscape != nil && *a.Landscape != (o.Width > o.Height) {
		o.Width, o.Height = o.Height, o.Width
	}
	switch at := a.Location; {
	case at == nil:
	case *at == locationArgs{}:
		o.Location = emulation.Location{}
	case at.Latitude == nil || at.Longitude == nil:
		return o, invalid("location needs latitude and longitude", `write it like {"latitude": 52.52, "longitude": 13.4}`)
	default:
		o.Location = emulation.Location{Latitude: *at.Latitude, Longitude: *at.Longitude, Accuracy: cmp.Or(at.Accuracy, 10)}
	}
	if err == nil && a.Landscape != nil && o.Width == 0 {
		err = invalid("landscape needs a viewport to turn", "give a device, or width and height")
	}
	if err == nil {
		err = o.Check()
	}
	return o, err
}

// wholeLane returns the lane of a call that sets something for all of its tabs. It needs no tab and no Chrome.
func (c *Call) wholeLane() (*lane.Lane, error) {
	l, err := c.ownLane()
	if err != nil {
		return nil, err
	}
	c.targetID = cmp.Or(c.place.TargetID, l.Record().Current)
	if tie, has := l.Record().Tabs[c.targetID]; tie.Borrowed || !has && c.place.TargetID != "" {
		return nil, fault.New(fault.Conflict, "%s holds for a lane's own tabs, and %.100q is not one of lane %q", c.Tool, c.targetID, l.Name).
			Next("name the lane that has the tab; if none has, select it with chrome_tab")
	}
	return l, nil
}

type emulateResult struct {
	Emulating emulation.Options `json:"emulating"`
}

func emulate(ctx context.Context, c *Call, args *emulateArgs) (*emulateResult, error) {
	l, err := c.wholeLane()
	if err != nil {
		return nil, err
	}
	options, err := args.over(l.Record().Emulation)
	if err == nil {
		err = l.Emulate(ctx, options)
	}
	if err != nil {
		return nil, err
	}
	return &emulateResult{options}, nil
}
