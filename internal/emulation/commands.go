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

func (o Options) commands() []Command {
	page, documents := []string{"page"}, []string{"page", "iframe"}
	screen := Command{"Emulation.clearDeviceMetricsOverride", params{}, page}
	if o.Width != 0 || o.PixelRatio != 0 || o.Mobile {
		orientation := params{"type": "landscapePrimary", "angle": 0}
		if o.Height > o.Width {
			orientation["type"] = "portraitPrimary"
		} else if o.Mobile {
			orientation["angle"] = 90
		}
		screen = Command{"Emulation.setDeviceMetricsOverride", params{"width": o.Width, "height": o.Height, "screenWidth": o.Width, "screenHeight": o.Height,
			"deviceScaleFactor": o.PixelRatio, "mobile": o.Mobile, "screenOrientation": orientation}, page}
	}
	location := Command{"Emulation.clearGeolocationOverride", params{}, page}
	if at := o.Location; at != (Location{}) {
		location = Command{"Emulation.setGeolocationOverride", params{"latitude": at.Latitude, "longitude": at.Longitude, "accuracy": at.Accuracy}, page}
	}
	const bytesPerKilobit = 125
	return []Command{
		screen, location,
		{"Emulation.setTouchEmulationEnabled", params{"enabled": o.Touch, "maxTouchPoints": 5}, documents},
		{"Network.setUserAgentOverride", o.identity(), nil},
		{"Emulation.setEmulatedMedia", params{"features": []params{
			{"name": "prefers-color-scheme", "value": o.ColorScheme},
			{"name": "prefers-reduced-motion", "value": map[bool]string{true: "reduce"}[o.ReducedMotion]},
		}}, documents},
		{"Emulation.setLocaleOverride", params{"locale": o.Locale}, documents},
		{"Emulation.setTimezoneOverride", params{"timezoneId": o.Timezone}, documents},
		{"Emulation.setCPUThrottlingRate", params{"rate": cmp.Or(o.CPUSlowdown, 1)}, documents},
		{"Network.emulateNetworkConditions", params{"offline": o.Offline, "latency": o.LatencyMs,
			"downloadThroughput": cmp.Or(o.DownloadKbps*bytesPerKilobit, -1), "uploadThroughput": cmp.Or(o.UploadKbps*bytesPerKilobit, -1)}, nil},
	}
}

// identity is what the browser says of itself. Any user agent but Android's sends no client hints.
func (o Options) identity() params {
	identity := params{"userAgent": o.UserAgent}
	if identity["acceptLanguage"] = o.Locale; strings.Contains(o.Locale, "-") {
		identity["acceptLanguage"] = o.Locale + "," + strings.Split(o.Locale, "-")[0]
	}
	if platform, known := map[string]string{iPhone: "iPhone", iPad: "iPad", android: "Linux armv81"}[o.UserAgent]; known {
		identity["platform"] = platform
	}
	if o.UserAgent == android {
		identity["userAgentMetadata"] = params{"platform": "Android", "platformVersion": "14", "architecture": "", "model": "", "mobile": true,
			"brands": []params{{"brand": "Chromium", "version": androidChrome}}}
	}
	return identity
}
