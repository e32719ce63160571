package target

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/fetch"
	"github.com/mafredri/cdp/protocol/network"
	"github.com/mafredri/cdp/protocol/page"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/route"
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

// guards reports whether a request must pass CheckURL.
func (s *state) guards(address string) bool {
	return len(s.tab.env.Settings.Get().AllowHost) > 0 || s.setup.FileRoots != nil && strings.HasPrefix(address, "file:")
}

// interceptPattern is the requests that need a decision. Most tabs have none,
// and their requests are never held.
func (s *state) interceptPattern() string {
	switch {
	case s.guards("") || len(s.setup.Routes) > 0:
		return "*"
	case s.guards("file:"):
		return "file:*"
	}
	return ""
}

// interception is what a session has been told about its requests.
type interception struct {
	pattern                     string
	signsIn, uncached, bypassed bool
}

func (s *state) intercept(to *session) {
	routed := len(s.setup.Routes) > 0
	was, want := to.interception, interception{s.interceptPattern(), slices.ContainsFunc(s.setup.Routes, (*route.Rule).SignsIn), routed, routed && s.sharesWorker}
	to.interception = want
	if want.uncached != was.uncached { // What comes from the memory cache is never held.
		s.apply(to, "Network.setCacheDisabled", network.NewSetCacheDisabledArgs(want.uncached))
	}
	if want.bypassed != was.bypassed {
		s.apply(to, "Network.setBypassServiceWorker", network.NewSetBypassServiceWorkerArgs(want.bypassed))
	}
	switch {
	case to.kind == "worker": // A dedicated worker's requests pass through its page.
	case want.pattern == was.pattern && want.signsIn == was.signsIn:
	case want.pattern == "" && to.kind == "shared_worker":
		PrimeSharedWorker(to.Session)
	case want.pattern == "":
		s.apply(to, "Fetch.disable", nil)
	default:
		s.apply(to, "Fetch.enable", fetch.NewEnableArgs().SetPatterns([]fetch.RequestPattern{{URLPattern: &want.pattern}}).SetHandleAuthRequests(want.signsIn))
	}
}

// PrimeSharedWorker turns interception on, for no request. A shared worker has it only if it was
// on when its script arrived, and Chrome does not wait for a debugger with that. It does not block.
func PrimeSharedWorker(worker cdpconn.Session) {
	worker.Send("Fetch.enable", fetch.NewEnableArgs().SetPatterns([]fetch.RequestPattern{{URLPattern: new("cdp-node:none")}}))
}

// ShareWorker says whether the site's service worker also serves other lanes.
// It then follows no rules, so a tab that has any goes around it.
func (t *Tab) ShareWorker(shared bool) {
	t.actor.Tell(func(s *state) {
		s.sharesWorker = shared
		s.configure(s.setup)
	})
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

func (event *networkEvent) routed() route.Request {
	return route.Request{URL: event.Request.URL, Method: event.Request.Method, ResourceType: event.ResourceType, Headers: event.Request.Headers}
}

// requestPaused asks the guards first, so that no rule can lift them.
func (s *state) requestPaused(from *session, event *networkEvent) {
	if s.interceptPattern() == "" {
		return // A raw command asked for it, and is to answer it.
	}
	verdict, current := route.Verdict{Block: true}, s.tab.env.Settings.Get()
	if address := event.Request.URL; !s.guards(address) || CheckURL(current, files.Within(current, s.setup.FileRoots), address) == nil {
		verdict = s.setup.Routes.Decide(event.routed())
	}
	if len(verdict.RuleIDs) > 0 {
		s.markRequest(event.NetworkID, mark{verdict.RuleIDs, verdict.Status != 0, verdict.Private})
	}
	if verdict.Delay > 0 {
		time.AfterFunc(verdict.Delay, func() { carryOut(from.Session, event.RequestID, verdict) })
	} else {
		carryOut(from.Session, event.RequestID, verdict)
	}
}

func carryOut(in cdpconn.Session, requestID string, verdict route.Verdict) {
	var headers []fetch.HeaderEntry
	for name := range verdict.Headers {
		headers = append(headers, fetch.HeaderEntry{Name: name, Value: verdict.Headers.Get(name)})
	}
	switch id := fetch.RequestID(requestID); {
	case verdict.Block:
		in.Send("Fetch.failRequest", fetch.NewFailRequestArgs(id, network.ErrorReasonBlockedByClient))
	case verdict.Status != 0:
		// Chrome refuses a status that it has no phrase for, and takes no body to mean the server's.
		in.Send("Fetch.fulfillRequest", cdpconn.Args{"requestId": id, "responseCode": verdict.Status, "responseHeaders": headers,
			"responsePhrase": cmp.Or(http.StatusText(verdict.Status), "Mocked"), "body": base64.StdEncoding.EncodeToString(verdict.Body)})
	default:
		in.Send("Fetch.continueRequest", fetch.NewContinueRequestArgs(id).SetHeaders(headers))
	}
}

// authRequired gives the page the 401 for a rule's wrong password, in place of a prompt that nobody answers.
func (s *state) authRequired(from *session, event *networkEvent) {
	if s.interceptPattern() == "" {
		return
	}
	response := "Default"
	if s.setup.Routes.SignIn(event.routed()) {
		response = "CancelAuth"
	}
	from.Send("Fetch.continueWithAuth", fetch.NewContinueWithAuthArgs(fetch.RequestID(event.RequestID), fetch.AuthChallengeResponse{Response: response}))
}

// mark is what the log says of a request that rules acted on.
type mark struct {
	ruleIDs []string
	mocked  bool
	private []string
}

func (s *state) markRequest(requestID string, m mark) {
	if r := s.network.open[requestID]; r != nil {
		r.mark(m)
		return
	}
	if len(s.network.early) >= maxOpen { // Some requests are never announced.
		clear(s.network.early)
	}
	s.network.early[requestID] = m
}

// mark adds to those of the request's earlier hops.
func (r *request) mark(m mark) {
	r.Rules = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Rules, m.ruleIDs))))
	r.Mocked, r.private = r.Mocked || m.mocked, append(r.private, m.private...)
}

// mask also hides the values that a rule gave.
func (r *request) mask(headers map[string]string) map[string]string {
	masked := events.MaskHeaders(headers)
	for name := range masked {
		if len(r.private) > 0 && slices.Contains(r.private, http.CanonicalHeaderKey(name)) {
			masked[name] = events.Masked
		}
	}
	return masked
}
