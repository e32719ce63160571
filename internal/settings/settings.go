// Package settings defines what a person can set, and reads it from flags, the
// environment and config.json, in that order of precedence.
package settings

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Settings is the one table of settings. Its tags drive the flags, the
// environment, the config file and the docs:
//
//	json     the key; upper-cased behind CDP_NODE_ it is the variable
//	legacy   the variables of the original plugins
//	applies  when a running node can take a new value: "now", or "connect"
//	         (while no Chrome is connected); otherwise it needs a restart
//	secret   never shown, and not a flag, where other users could read it
type Settings struct {
	Home Path   `json:"home" help:"Folder of the node's store, profile and settings (default ~/.cdp-node)."`
	Name string `json:"name" help:"The node's name in event subjects; fixed once a home has a store (default: the host name)."`
	HTTP string `json:"http" help:"Loopback address for HTTP and MCP (default: a free port)."`
	NATS string `json:"nats" help:"Loopback address for NATS (default: a free port)."`

	Mode   string `json:"mode" legacy:"DSH_BROWSER_USE_MODE" applies:"connect" help:"dedicated launches a Chrome (default); system attaches to yours."`
	CdpURL string `json:"cdp-url" legacy:"BU_CDP_URL" applies:"connect" help:"Attach to the Chrome at this http or ws address, and launch nothing."`
	Host   string `json:"host" applies:"connect" help:"With port, another way to write cdp-url (default 127.0.0.1)."`
	Port   int    `json:"port" applies:"connect" help:"With host, another way to write cdp-url (default 9222)."`

	CdpPort int `json:"cdp-port" legacy:"DSH_BROWSER_USE_PORT" applies:"connect" help:"Open this debugging port on the launched Chrome, to any local user."`

	ChromePath Program  `json:"chrome-path" legacy:"BH_CHROME_PATH,CHROME_PATH" applies:"connect" help:"The browser to launch (default: the first found)."`
	ChromeArg  []string `json:"chrome-arg" applies:"connect" sep:"none" help:"An extra flag for the launched Chrome. Repeats."`

	UserDataDir    Path  `json:"user-data-dir" legacy:"DSH_BROWSER_USE_PROFILE" applies:"connect" help:"The profile (default: profile in the home)."`
	AdoptedProfile Path  `json:"adopted-profile" applies:"connect" help:"Used if user-data-dir is unset. The DSH plugin saves its predecessor's here."`
	Headless       *bool `json:"headless" applies:"connect" help:"Launch without a window (default: only where there is no display)."`

	AutoReconnect         bool `json:"auto-reconnect" applies:"now" help:"Reconnect to an attached Chrome without waiting for a call (default true)."`
	ReconnectDelaySeconds int  `json:"reconnect-delay-seconds" applies:"now" help:"The longest pause between reconnects, 1 to 600 (default 5)."`

	Groups    Groups   `json:"groups" applies:"now" help:"Tool groups to switch, such as raw=false,emulate=true."`
	MaxLanes  int      `json:"max-lanes" applies:"now" help:"The most lanes that have tabs at once (default 64)."`
	LaneIdle  Duration `json:"lane-idle" applies:"now" help:"Close a lane after this long without a call (default 24h)."`
	AllowHost []string `json:"allow-host" help:"Let pages reach only this host; *.example.com covers subdomains. Repeats."`
	FileRoot  []Path   `json:"file-root" sep:"none" help:"A folder that uploads and file: URLs may read (default: the caller's working folder). Repeats."`

	Python  Program `json:"python" applies:"now" help:"The Python 3 for browser_run (default: the first on PATH)."`
	Command Program `json:"command" legacy:"DSH_BROWSER_USE_BIN" applies:"now" help:"An external harness for scripts, or auto to find one (default: none)."`

	AutopilotCommand string `json:"autopilot-command" applies:"now" help:"The command behind browser_autopilot."`
	TimeoutMs        int    `json:"timeout-ms" applies:"now" help:"The default time limit of browser_run, 5000 to 600000 (default 120000)."`

	RestoreTab bool `json:"restore-tab" applies:"now" help:"Scripts get their own tab; false lets them use an attached Chrome's front tab (default true)."`

	BuName   string `json:"bu-name" legacy:"BU_NAME" help:"The harness daemon name of the default lane (default: as for any lane)."`
	BuPrefix string `json:"bu-prefix" help:"The start of each lane's harness daemon name (default cdp)."`

	RetainBytes      Size     `json:"retain-bytes" help:"Keep at most this much history (default 1GiB)."`
	RetainAge        Duration `json:"retain-age" help:"Keep history this long (default 168h)."`
	RetainPerSubject int      `json:"retain-per-subject" help:"Keep this many events of each kind for each tab (default 100000)."`
	RecordInputs     bool     `json:"record-inputs" help:"Also store typed text, expressions and scripts, not only their length."`

	Hub       string   `json:"hub" help:"Be a farm's hub, taking members at this address, such as :7422."`
	NoBrowser bool     `json:"no-browser" help:"As a hub, only route, and take no lanes."`
	Join      string   `json:"join" secret:"" help:"Join a farm with the code that cdp-node invite printed."`
	Label     []string `json:"label" applies:"now" help:"A label by which lanes can ask for this worker. Repeats."`

	Secrets map[string]Secret `json:"secrets" applies:"now" secret:"" kong:"-" help:"Named values for chrome_fill, each with the hosts it may be typed on."`

	TypesafeKey  string `json:"typesafe-key" applies:"now" secret:"" kong:"-" help:"The TypeSafe key for browser_autopilot."`
	TextModelKey string `json:"text-model-key" applies:"now" secret:"" kong:"-" help:"The text model key for browser_autopilot."`

	TypesafeAPIKey  string `json:"typesafe-api-key" legacy:"TYPESAFE_API_KEY" applies:"now" secret:"" kong:"-" help:"Used if none is saved."`
	TextModelAPIKey string `json:"text-model-api-key" legacy:"TEXT_MODEL_API_KEY" applies:"now" secret:"" kong:"-" help:"Used if none is saved."`
}

// Secret is a value that an agent may type but never see.
type Secret struct {
	Value string   `json:"value"`
	Hosts []string `json:"hosts"`
}

// The values of Mode.
const (
	Dedicated = "dedicated"
	System    = "system"
)

func defaults() Settings {
	return Settings{
		Mode:                  Dedicated,
		HTTP:                  "127.0.0.1:0",
		NATS:                  "127.0.0.1:0",
		AutoReconnect:         true,
		ReconnectDelaySeconds: 5,
		MaxLanes:              64,
		LaneIdle:              Duration(24 * time.Hour),
		TimeoutMs:             120_000,
		RestoreTab:            true,
		BuPrefix:              "cdp",
		RetainBytes:           1 << 30,
		RetainAge:             Duration(7 * 24 * time.Hour),
		RetainPerSubject:      100_000,
	}
}

// InHome is the path of a file in the home.
func (s *Settings) InHome(name ...string) string {
	return filepath.Join(append([]string{string(s.Home)}, name...)...)
}

// Profile is the folder of a launched Chrome's profile.
func (s *Settings) Profile() string {
	return cmp.Or(string(s.UserDataDir), string(s.AdoptedProfile), s.InHome("profile"))
}

// Endpoint is the address to attach to, or empty if none was given.
func (s *Settings) Endpoint() string {
	if s.CdpURL != "" || s.Host == "" && s.Port == 0 {
		return s.CdpURL
	}
	return "http://" + net.JoinHostPort(cmp.Or(s.Host, "127.0.0.1"), strconv.Itoa(cmp.Or(s.Port, 9222)))
}

// Launches reports whether the node starts its own Chrome.
func (s *Settings) Launches() bool { return s.Mode == Dedicated && s.Endpoint() == "" }

// AutopilotKeys gives the saved keys, or else those of the environment.
func (s *Settings) AutopilotKeys() (typesafe, textModel string) {
	return cmp.Or(s.TypesafeKey, s.TypesafeAPIKey), cmp.Or(s.TextModelKey, s.TextModelAPIKey)
}

// SecretValues lists all that must never show in a result or an event.
func (s *Settings) SecretValues() []string {
	values := []string{s.Join, s.TypesafeKey, s.TextModelKey, s.TypesafeAPIKey, s.TextModelAPIKey}
	for _, secret := range s.Secrets {
		values = append(values, secret.Value)
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

var (
	nameForm = regexp.MustCompile(`^[A-Za-z0-9_-]{0,64}$`)
	hostForm = regexp.MustCompile(`^(\*\.)?[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
)

func (s *Settings) validate() error {
	s.Mode = strings.ToLower(strings.TrimSpace(s.Mode))
	s.Host = strings.TrimSpace(s.Host)
	for i, label := range s.Label {
		s.Label[i] = strings.TrimSpace(label)
	}
	for _, rule := range []struct {
		key  string
		ok   bool
		want string
	}{
		{"name", nameForm.MatchString(s.Name), "up to 64 letters, digits, - and _"},
		{"bu-name", nameForm.MatchString(s.BuName), "up to 64 letters, digits, - and _"},
		{"bu-prefix", nameForm.MatchString(s.BuPrefix) && len(s.BuPrefix) <= 24, "up to 24 letters, digits, - and _"},
		{"http", isLoopback(s.HTTP), "a loopback address, such as 127.0.0.1:8080"},
		{"nats", isLoopback(s.NATS), "a loopback address, such as 127.0.0.1:4222"},
		{"mode", s.Mode == Dedicated || s.Mode == System, "dedicated or system"},
		{"host", s.Host == "" || areHosts([]string{s.Host}), "a host name or IP address"},
		{"port", s.Port >= 0 && s.Port <= 65535, "from 1 to 65535"},
		{"cdp-url", s.Endpoint() == "" || isEndpoint(s.Endpoint()), "an http or ws URL, such as http://127.0.0.1:9222"},
		{"cdp-port", s.CdpPort >= 0 && s.CdpPort <= 65535, "from 1 to 65535"},
		{"reconnect-delay-seconds", s.ReconnectDelaySeconds >= 1 && s.ReconnectDelaySeconds <= 600, "from 1 to 600"},
		{"no-browser", !s.NoBrowser || s.Hub != "", "given only with hub"},
		{"max-lanes", s.MaxLanes > 0, "1 or more"},
		{"lane-idle", s.LaneIdle > 0, "longer than 0"},
		{"allow-host", areHosts(s.AllowHost), "host names without scheme or port, such as example.com or *.example.com"},
		{"retain-bytes", s.RetainBytes >= 1<<20, "1MiB or more"},
		{"retain-age", s.RetainAge >= Duration(time.Second), "1s or longer"},
		{"retain-per-subject", s.RetainPerSubject > 0, "1 or more"},
		{"secrets", areComplete(s.Secrets), `of the form {"name": {"value": "…", "hosts": ["example.com"]}}`},
	} {
		if !rule.ok {
			return fault.New(fault.InvalidArgument, "the setting %s must be %s", rule.key, rule.want).Next(whereSet)
		}
	}
	return nil
}

const whereSet = "correct it in the flags, the CDP_NODE_ variables or config.json in the home"

func isLoopback(address string) bool {
	host, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

func isEndpoint(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && slices.Contains([]string{"http", "https", "ws", "wss"}, parsed.Scheme)
}

func areComplete(secrets map[string]Secret) bool {
	for _, secret := range secrets {
		if secret.Value == "" || len(secret.Hosts) == 0 || !areHosts(secret.Hosts) {
			return false
		}
	}
	return true
}

func areHosts(patterns []string) bool {
	return !slices.ContainsFunc(patterns, func(p string) bool { return !hostForm.MatchString(p) && net.ParseIP(p) == nil })
}

// MatchHost reports whether host is one of patterns. "*.example.com" covers
// the subdomains of example.com, but not example.com itself.
func MatchHost(patterns []string, host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		suffix, wild := strings.CutPrefix(strings.ToLower(pattern), "*")
		return host == suffix || wild && strings.HasSuffix(host, suffix)
	})
}
