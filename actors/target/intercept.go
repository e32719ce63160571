package target

import (
	"slices"
	"time"

	"github.com/mafredri/cdp/protocol/fetch"
	"github.com/mafredri/cdp/protocol/network"

	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/route"
)

// interception is what a session has been told about its requests.
type interception struct {
	pattern        string
	answersSignIn  bool
	cacheDisabled  bool
	bypassesWorker bool
}

// interceptPattern is the requests that need a decision. Most tabs have none, and Chrome never stops their requests.
func (s *state) interceptPattern() string {
	switch {
	case s.guardsHosts() || len(s.setup.Routes) > 0:
		return "*"
	case s.guardsFiles():
		return "file:*"
	}
	return ""
}

// intercept tells a session what has changed about its requests.
func (s *state) intercept(to *session) {
	routed := len(s.setup.Routes) > 0
	was := to.interception
	want := interception{
		pattern:        s.interceptPattern(),
		answersSignIn:  slices.ContainsFunc(s.setup.Routes, (*route.Rule).SignsIn),
		cacheDisabled:  routed, // What comes from the memory cache is never intercepted.
		bypassesWorker: routed && s.sharesWorker,
	}
	to.interception = want
	if want.cacheDisabled != was.cacheDisabled {
		s.apply(to, "Network.setCacheDisabled", network.NewSetCacheDisabledArgs(want.cacheDisabled))
	}
	if want.bypassesWorker != was.bypassesWorker {
		s.apply(to, "Network.setBypassServiceWorker", network.NewSetBypassServiceWorkerArgs(want.bypassesWorker))
	}
	switch {
	case to.Kind == "worker": // A dedicated worker's requests pass through its page.
	case want.pattern == was.pattern && want.answersSignIn == was.answersSignIn:
	case want.pattern == "" && to.Kind == "shared_worker":
		PrimeSharedWorker(to.Session.Session)
	case want.pattern == "":
		s.apply(to, "Fetch.disable", nil)
	default:
		s.apply(to, "Fetch.enable", fetchOnly(want.pattern).SetHandleAuthRequests(want.answersSignIn))
	}
}

func fetchOnly(pattern string) *fetch.EnableArgs {
	return fetch.NewEnableArgs().SetPatterns([]fetch.RequestPattern{{URLPattern: &pattern}})
}

// PrimeSharedWorker turns interception on, for no request. A shared worker can have it only if it was
// on when its script arrived, and Chrome does not wait for a debugger with that. It does not block.
func PrimeSharedWorker(worker cdpconn.Session) {
	worker.Send("Fetch.enable", fetchOnly("cdp-node:none"))
}

func routeRequest(event *traffic.Event) route.Request {
	return route.Request{URL: event.Request.URL, Method: event.Request.Method, ResourceType: event.ResourceType, Headers: event.Request.Headers}
}

// requestPaused asks the guards first, so that no rule can lift them.
func (s *state) requestPaused(from *session, event *traffic.Event) {
	if s.interceptPattern() == "" {
		return // A raw command asked for it, and is to answer it.
	}
	verdict := route.Verdict{Block: true}
	if !s.forbids(event.Request.URL) {
		verdict = s.setup.Routes.Decide(routeRequest(event))
	}
	if len(verdict.RuleIDs) > 0 {
		s.traffic.Mark(event.NetworkID, traffic.Mark{RuleIDs: verdict.RuleIDs, Mocked: verdict.Status != 0, PrivateHeaders: verdict.Private})
	}
	carryOut := func() { verdict.CarryOut(from.Session.Session, event.RequestID) }
	if verdict.Delay > 0 {
		time.AfterFunc(verdict.Delay, carryOut)
	} else {
		carryOut()
	}
}

// authRequired gives the page the 401 for a rule's wrong password, in place of a prompt that nobody answers.
func (s *state) authRequired(from *session, event *traffic.Event) {
	if s.interceptPattern() == "" {
		return
	}
	response := fetch.AuthChallengeResponse{Response: "Default"}
	if s.setup.Routes.SignIn(routeRequest(event)) {
		response.Response = "CancelAuth"
	}
	from.Send("Fetch.continueWithAuth", fetch.NewContinueWithAuthArgs(fetch.RequestID(event.RequestID), response))
}
