// Package emulation describes the device and surroundings that a lane's pages
// are shown, and turns that into DevTools commands.
package emulation

import (
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone database.
	"unicode"

	"golang.org/x/text/language"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Options is a stored format. Its zero value emulates nothing.
type Options struct {
	Screen
	ColorScheme   string   `json:"colorScheme,omitempty"`
	ReducedMotion bool     `json:"reducedMotion,omitempty"`
	Locale        string   `json:"locale,omitempty"`
	Timezone      string   `json:"timezone,omitempty"`
	Location      Location `json:"location,omitzero"`
	CPUSlowdown   float64  `json:"cpuSlowdown,omitempty"`
	Link
	Offline bool `json:"offline,omitempty"`
}

// Screen is what a device preset sets.
type Screen struct {
	Width      int     `json:"width,omitempty"`
	Height     int     `json:"height,omitempty"`
	PixelRatio float64 `json:"pixelRatio,omitempty"`
	Mobile     bool    `json:"mobile,omitempty"`
	Touch      bool    `json:"touch,omitempty"`
	UserAgent  string  `json:"userAgent,omitempty"`
}

// Location is a place on Earth. One that is set has an Accuracy, in metres.
type Location struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
	Accuracy  float64 `json:"accuracy"`
}

// Link is the speed of the network. Zero is no limit.
type Link struct {
	LatencyMs    float64 `json:"latencyMs,omitempty"`
	DownloadKbps float64 `json:"downloadKbps,omitempty"`
	UploadKbps   float64 `json:"uploadKbps,omitempty"`
}

// None names the preset that emulates nothing.
const None = "none"

const (
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	iPad    = "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	android = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/" + androidChrome + ".0.0.0 Mobile Safari/537.36"
	// androidChrome is the version that the Android presets claim.
	androidChrome = "156"
)

var devices = map[string]Screen{
	"iPhone SE":  {Width: 375, Height: 667, PixelRatio: 2, Mobile: true, Touch: true, UserAgent: iPhone},
	"iPhone 15":  {Width: 393, Height: 852, PixelRatio: 3, Mobile: true, Touch: true, UserAgent: iPhone},
	"Pixel 8":    {Width: 412, Height: 915, PixelRatio: 2.625, Mobile: true, Touch: true, UserAgent: android},
	"Galaxy S24": {Width: 360, Height: 780, PixelRatio: 3, Mobile: true, Touch: true, UserAgent: android},
	"iPad":       {Width: 820, Height: 1180, PixelRatio: 2, Mobile: true, Touch: true, UserAgent: iPad},
	"Laptop":     {Width: 1366, Height: 768, PixelRatio: 1},
	"Desktop":    {Width: 1920, Height: 1080, PixelRatio: 1},
	None:         {},
}

var links = map[string]Link{
	"3G":      {LatencyMs: 2000, DownloadKbps: 400, UploadKbps: 400},
	"Slow 4G": {LatencyMs: 562.5, DownloadKbps: 1440, UploadKbps: 675},
	"Fast 4G": {LatencyMs: 165, DownloadKbps: 8100, UploadKbps: 1350},
	None:      {},
}

// Device looks up a preset.
func Device(name string) (Screen, error) { return preset("device", devices, name) }

// Network looks up a preset.
func Network(name string) (Link, error) { return preset("network", links, name) }

// preset minds neither letter case nor what stands between the words.
func preset[T any](what string, presets map[string]T, name string) (none T, err error) {
	squeeze := strings.NewReplacer(" ", "", "-", "", "_", "").Replace
	for known, value := range presets {
		if strings.EqualFold(squeeze(known), squeeze(name)) {
			return value, nil
		}
	}
	return none, fault.New(fault.InvalidArgument, "there is no %s %.100q", what, name).
		Next("choose one of %s, or give its figures", strings.Join(slices.Sorted(maps.Keys(presets)), ", "))
}

// Check names what Chrome would refuse or misread, and puts the locale in its usual spelling.
func (o *Options) Check() error {
	if (o.Width == 0) != (o.Height == 0) {
		return fault.New(fault.InvalidArgument, "a viewport needs both width and height").
			Next("give both, or 0 for both to use the window's size")
	}
	if len(o.UserAgent) > 2000 || strings.ContainsFunc(o.UserAgent, unicode.IsControl) {
		return fault.New(fault.InvalidArgument, "userAgent must be one line of up to 2000 characters").
			Next("give the text of a User-Agent header")
	}
	if !slices.Contains([]string{"", "light", "dark"}, o.ColorScheme) {
		return fault.New(fault.InvalidArgument, "there is no colorScheme %.100q", o.ColorScheme).
			Next("give light or dark, or an empty text for the system's")
	}
	if o.CPUSlowdown > 0 && o.CPUSlowdown < 1 {
		return fault.New(fault.InvalidArgument, "cpuSlowdown cannot be under 1").Next("give 4 for four times slower, or 0 for full speed")
	}
	if o.Timezone != "" && !isZone(o.Timezone) {
		return fault.New(fault.InvalidArgument, "there is no time zone %.100q", o.Timezone).
			Next("give an IANA name in its own letter case, such as Europe/Berlin or UTC")
	}
	if o.Locale != "" {
		tag, err := language.Raw.Parse(o.Locale)
		if err != nil {
			return fault.New(fault.InvalidArgument, "there is no locale %.100q", o.Locale).Next("give a language tag, such as de-DE")
		}
		o.Locale = tag.String()
	}
	return nil
}

// isZone reports whether name is an IANA time zone. Go also loads files of the database that are not zones.
func isZone(name string) bool {
	_, err := time.LoadLocation(name)
	capitalized := strings.IndexFunc(name, unicode.IsUpper) == 0
	return err == nil && capitalized && name != "Local" && name != "Factory"
}
