package power

import (
	"cmp"
	"context"

	"github.com/cdp-node/cdp-node/internal/emulation"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	tools.Register(toolgw.Tool{
		Name: "chrome_emulate", Group: "emulate", Timeout: wire.SetupTime, Traits: tools.ActsInTurn,
		Description: "Emulate a device, viewport, user agent, colour scheme, locale, time zone, location, slow CPU, slow network or no network " +
			"in all of your lane's Chrome tabs, present and future. " +
			"A call changes only what it names; 0, false or an empty text ends one option, and reset all. " +
			"It returns what is in force. Reload a page that looks only as it loads.",
	}, emulate)
}

type emulateArgs struct {
	Reset bool `json:"reset,omitempty" doc:"End all emulation first"`

	Device string `json:"device,omitempty" doc:"iPhone SE, iPhone 15, Pixel 8, Galaxy S24, iPad, Laptop, Desktop or none. Sets the six options that follow"`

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
	wire.Place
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
		if o.Screen, err = emulation.Device(a.Device); err != nil {
			return o, err
		}
	}
	if a.Network != "" {
		if o.Link, err = emulation.Network(a.Network); err != nil {
			return o, err
		}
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
		return o, toolgw.Invalid("location needs latitude and longitude", `write it like {"latitude": 52.52, "longitude": 13.4}`)
	default:
		o.Location = emulation.Location{Latitude: *at.Latitude, Longitude: *at.Longitude, Accuracy: cmp.Or(at.Accuracy, 10)}
	}
	if a.Landscape != nil && o.Width == 0 {
		return o, toolgw.Invalid("landscape needs a viewport to turn", "give a device, or width and height")
	}
	return o, o.Check()
}

type emulateResult struct {
	Emulating emulation.Options `json:"emulating"`
}

func emulate(ctx context.Context, c *tools.Call, args *emulateArgs) (*emulateResult, error) {
	l, err := wholeLane(c)
	if err != nil {
		return nil, err
	}
	options, err := args.over(l.Record().Emulation)
	if err != nil {
		return nil, err
	}
	if err := l.Emulate(ctx, options); err != nil {
		return nil, err
	}
	return &emulateResult{options}, nil
}
