package target

import (
	"bytes"
	_ "embed"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mafredri/cdp/protocol/fetch"
	"github.com/mafredri/cdp/protocol/network"
	"github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// CheckURL says whether a tab may load address, under allow-host and the caller's file roots.
func CheckURL(s *settings.Settings, policy files.Policy, address string) error {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if scheme, _, _ := strings.Cut(address, ":"); strings.EqualFold(scheme, "data") {
		parsed, err = &url.URL{Scheme: "data"}, nil // What follows is content, not a path.
	}
	if err != nil {
		// Chrome is more lenient than Go about the path and the query, and only the origin matters here.
		if parts := strings.SplitN(address, "/", 4); len(parts) == 4 && strings.HasPrefix(parts[0], "http") {
			parsed, err = url.Parse(strings.Join(parts[:3], "/"))
		}
	}
	web := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
	switch {
	case err != nil || web && parsed.Hostname() == "" || !slices.Contains([]string{"http", "https", "file", "about", "data", "blob", "chrome", "edge", "chrome-extension"}, parsed.Scheme):
		return fault.New(fault.InvalidArgument, "%q is not a URL that a tab can open", cleanURL(address)).Next("give the whole URL, such as https://example.com/")
	case len(s.AllowHost) > 0 && address != "about:blank" && (!web || !settings.MatchHost(s.AllowHost, parsed.Hostname())):
		return fault.New(fault.Blocked, "%s is not on the allowed hosts %q", cleanURL(address), s.AllowHost).Next("stay on those hosts, or ask the user to add one to allow-host")
	case parsed.Scheme == "file":
		return policy.CheckURL(parsed)
	}
	return nil
}

// interceptPattern is the requests that need a decision. Most tabs have none,
// and their requests are never held.
func (s *state) interceptPattern() string {
	switch {
	case len(s.tab.env.Settings.Get().AllowHost) > 0:
		return "*"
	case s.setup.FileRoots != nil:
		return "file:*"
	}
	return ""
}

func (s *state) intercept(to *session) {
	if pattern := s.interceptPattern(); pattern != "" && to.kind != "worker" { // A dedicated worker's requests pass through its page.
		to.Send("Fetch.enable", fetch.NewEnableArgs().SetPatterns([]fetch.RequestPattern{{URLPattern: &pattern}}))
	}
}

//go:embed sockets.js
var socketsSource string

// confineSockets does for sockets, which never pass through Fetch, what intercept does for requests.
func (s *state) confineSockets(to *session) {
	allowed := s.tab.env.Settings.Get().AllowHost
	if len(allowed) == 0 {
		return
	}
	hosts, _ := jsonx.Marshal(allowed)
	source := fmt.Sprintf("(%s)(%s)", socketsSource, bytes.ToLower(hosts))
	if to.hasDocuments() {
		to.Send("Page.addScriptToEvaluateOnNewDocument", page.NewAddScriptToEvaluateOnNewDocumentArgs(source).SetRunImmediately(true))
	} else {
		to.Send("Runtime.evaluate", runtime.NewEvaluateArgs(source))
	}
}

func (s *state) requestPaused(from *session, event *networkEvent) {
	if s.interceptPattern() == "" {
		return // A raw command asked for it, and is to answer it.
	}
	current, id := s.tab.env.Settings.Get(), fetch.RequestID(event.RequestID)
	if CheckURL(current, files.Within(current, s.setup.FileRoots), event.Request.URL) == nil {
		from.Send("Fetch.continueRequest", fetch.NewContinueRequestArgs(id))
	} else {
		from.Send("Fetch.failRequest", fetch.NewFailRequestArgs(id, network.ErrorReasonBlockedByClient))
	}
}
