package emulation

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

type params = map[string]any

// Command sets one aspect of the emulation.
type Command struct {
	Method string
	Params params
	// targets are the types of target that take it; nil is all.
	targets []string
}

// PerProcess reports whether Chrome keeps the setting for a whole renderer,
// where only the first session to make it can change it.
func (c Command) PerProcess() bool {
	return c.Method == "Emulation.setLocaleOverride" || c.Method == "Emulation.setTimezoneOverride"
}

// Changes gives the commands that take a target of this type from one emulation
// to another. It leaves the rest alone, which raw commands may have set.
func Changes(from, to Options, targetType string) (changes []Command) {
	before := from.commands()
	for i, command := range to.commands() {
		if !reflect.DeepEqual(command, before[i]) && (command.targets == nil || slices.Contains(command.targets, targetType)) {
			changes = append(changes, command)
		}
	}
	return changes
}

// The types of target that take a command.
var (
	pages     = []string{"page"}
	documents = []string{"page", "iframe"}
)

// commands has one command for each aspect, always in the same order.
func (o Options) commands() []Command {
	return []Command{
		o.screenCommand(),
		o.locationCommand(),
		{Method: "Emulation.setTouchEmulationEnabled", Params: params{"enabled": o.Touch, "maxTouchPoints": 5}, targets: documents},
		{Method: "Network.setUserAgentOverride", Params: o.identity()},
		o.mediaCommand(),
		{Method: "Emulation.setLocaleOverride", Params: params{"locale": o.Locale}, targets: documents},
		{Method: "Emulation.setTimezoneOverride", Params: params{"timezoneId": o.Timezone}, targets: documents},
		{Method: "Emulation.setCPUThrottlingRate", Params: params{"rate": cmp.Or(o.CPUSlowdown, 1)}, targets: documents},
		o.networkCommand(),
	}
}

func (o Options) screenCommand() Command {
	if o.Width == 0 && o.PixelRatio == 0 && !o.Mobile {
		return Command{Method: "Emulation.clearDeviceMetricsOverride", Params: params{}, targets: pages}
	}
	orientation := params{"type": "landscapePrimary", "angle": 0}
	if o.Height > o.Width {
		orientation["type"] = "portraitPrimary"
	} else if o.Mobile {
		orientation["angle"] = 90
	}
	metrics := params{
		"width": o.Width, "height": o.Height, "screenWidth": o.Width, "screenHeight": o.Height,
		"deviceScaleFactor": o.PixelRatio, "mobile": o.Mobile, "screenOrientation": orientation,
	}
	return Command{Method: "Emulation.setDeviceMetricsOverride", Params: metrics, targets: pages}
}

func (o Options) locationCommand() Command {
	if o.Location == (Location{}) {
		return Command{Method: "Emulation.clearGeolocationOverride", Params: params{}, targets: pages}
	}
	place := params{"latitude": o.Location.Latitude, "longitude": o.Location.Longitude, "accuracy": o.Location.Accuracy}
	return Command{Method: "Emulation.setGeolocationOverride", Params: place, targets: pages}
}

func (o Options) mediaCommand() Command {
	motion := ""
	if o.ReducedMotion {
		motion = "reduce"
	}
	features := []params{
		{"name": "prefers-color-scheme", "value": o.ColorScheme},
		{"name": "prefers-reduced-motion", "value": motion},
	}
	return Command{Method: "Emulation.setEmulatedMedia", Params: params{"features": features}, targets: documents}
}

func (o Options) networkCommand() Command {
	const bytesPerKilobit, unlimited = 125, -1
	return Command{Method: "Network.emulateNetworkConditions", Params: params{
		"offline":            o.Offline,
		"latency":            o.LatencyMs,
		"downloadThroughput": cmp.Or(o.DownloadKbps*bytesPerKilobit, unlimited),
		"uploadThroughput":   cmp.Or(o.UploadKbps*bytesPerKilobit, unlimited),
	}}
}

// platforms has navigator.platform for the presets' user agents.
var platforms = map[string]string{iPhone: "iPhone", iPad: "iPad", android: "Linux armv81"}

// identity is what the browser says of itself. Any user agent but Android's sends no client hints.
func (o Options) identity() params {
	identity := params{"userAgent": o.UserAgent, "acceptLanguage": o.Locale}
	if language, _, hasRegion := strings.Cut(o.Locale, "-"); hasRegion {
		identity["acceptLanguage"] = o.Locale + "," + language
	}
	if platform, known := platforms[o.UserAgent]; known {
		identity["platform"] = platform
	}
	if o.UserAgent == android {
		identity["userAgentMetadata"] = params{
			"platform": "Android", "platformVersion": "14", "architecture": "", "model": "", "mobile": true,
			"brands": []params{{"brand": "Chromium", "version": androidChrome}},
		}
	}
	return identity
}
