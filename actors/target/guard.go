package target

import (
	"bytes"
	_ "embed"
	"fmt"
	"net/url"
	"slices"
	"strings"

	cdppage "github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
)

var openableSchemes = []string{"http", "https", "file", "about", "data", "blob", "chrome", "edge", "chrome-extension"}

// CheckURL says whether a tab may load address, under allow-host and the caller's file roots.
func CheckURL(s *settings.Settings, policy files.Policy, address string) error {
	parsed, err := parseLeniently(address)
	web := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
	if err != nil || web && parsed.Hostname() == "" || !slices.Contains(openableSchemes, parsed.Scheme) {
		return fault.New(fault.InvalidArgument, "%q is not a URL that a tab can open", CleanURL(address)).
			Next("give the whole URL, such as https://example.com/")
	}
	if len(s.AllowHost) > 0 && address != "about:blank" && (!web || !settings.MatchHost(s.AllowHost, parsed.Hostname())) {
		return fault.New(fault.Blocked, "%s is not on the allowed hosts %q", CleanURL(address), s.AllowHost).
			Next("stay on those hosts, or ask the user to add one to allow-host")
	}
	if parsed.Scheme == "file" {
		return policy.CheckURL(parsed)
	}
	return nil
}

// parseLeniently also takes what Chrome does and Go does not. Of such a URL it keeps only the scheme and the host.
func parseLeniently(address string) (*url.URL, error) {
	if scheme, _, _ := strings.Cut(address, ":"); strings.EqualFold(scheme, "data") {
		return &url.URL{Scheme: "data"}, nil
	}
	parsed, err := url.Parse(strings.TrimSpace(address))
	if parts := strings.SplitN(address, "/", 4); err != nil && len(parts) == 4 && strings.HasPrefix(parts[0], "http") {
		return url.Parse(strings.Join(parts[:3], "/"))
	}
	return parsed, err
}

// loadPolicy is what the tab may load at present.
func (s *state) loadPolicy() debug.Policy {
	current := s.tab.Env.Settings.Get()
	roots := files.Within(current, s.setup.FileRoots)
	return debug.Policy{
		Check:    func(address string) error { return CheckURL(current, roots, address) },
		Files:    roots,
		Confined: len(current.AllowHost) > 0,
	}
}

func (s *state) guardsHosts() bool { return len(s.tab.Env.Settings.Get().AllowHost) > 0 }

func (s *state) guardsFiles() bool { return s.setup.FileRoots != nil }

// forbids reports whether a guard keeps the tab from loading address.
func (s *state) forbids(address string) bool {
	guarded := s.guardsHosts() || s.guardsFiles() && strings.HasPrefix(address, "file:")
	return guarded && s.loadPolicy().Check(address) != nil
}

//go:embed sockets.js
var socketsSource string

// confineSockets does for sockets, which never pass through Fetch, what intercept does for requests.
func (s *state) confineSockets(to *session) {
	if !s.guardsHosts() {
		return
	}
	hosts, _ := jsonx.Marshal(s.tab.Env.Settings.Get().AllowHost)
	source := fmt.Sprintf("(%s)(%s)", socketsSource, bytes.ToLower(hosts))
	if to.HasDocuments() {
		to.Send("Page.addScriptToEvaluateOnNewDocument", cdppage.NewAddScriptToEvaluateOnNewDocumentArgs(source).SetRunImmediately(true))
	} else {
		to.Send("Runtime.evaluate", runtime.NewEvaluateArgs(source))
	}
}
