// Package route decides what a lane's rules do with a request.
package route

import (
	"encoding/base64"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Rule is a stored format. It holds secrets, and never changes once prepared.
type Rule struct {
	ID           string `json:"id"`
	URL          string `json:"url"`
	Method       string `json:"method,omitempty"`
	ResourceType string `json:"resourceType,omitempty"`

	DelayMs  int               `json:"delayMs,omitempty"`
	Block    bool              `json:"block,omitempty"`
	Answer   *Answer           `json:"answer,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"` // Added to the request.
	Username string            `json:"username,omitempty"`
	Password string            `json:"password,omitempty"`

	pattern *Pattern
	matched atomic.Int64
}

// Answer is a response that no server gave.
type Answer struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    []byte            `json:"body,omitempty"`
}

var (
	token = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")
	// browsersOwn are the request headers that Chrome refuses, or silently sets itself.
	browsersOwn = regexp.MustCompile(`(?i)^(host|content-length|connection|keep-alive|te|trailer|transfer-encoding|upgrade|` +
		`cookie2?|set-cookie|proxy-.*)$`)
)

// Prepare checks a rule, and makes it ready for use.
func (r *Rule) Prepare() (err error) {
	if r.pattern, err = Compile(r.URL); err != nil {
		return err
	}
	switch {
	case r.Method != "" && !token.MatchString(r.Method):
		return fault.New(fault.InvalidArgument, "%.100q is not an HTTP method", r.Method).Next("give one, such as POST")
	case r.SignsIn() && !r.pattern.NamesHost:
		return fault.New(fault.InvalidArgument, "the pattern %.200q would give the password to any site", r.URL).
			Next("name the site, as in https://example.com")
	case strings.Contains(r.Username, ":"):
		return fault.New(fault.InvalidArgument, "basic sign-in allows no colon in a username").Next("give username and password apart")
	}
	for name := range r.Headers {
		if browsersOwn.MatchString(name) {
			return fault.New(fault.InvalidArgument, "Chrome sets the header %.100q itself", name).
				Next("leave it out; chrome_storage sets cookies")
		}
	}
	if r.Answer != nil {
		if err := checkHeaders(r.Answer.Headers); err != nil {
			return err
		}
	}
	return checkHeaders(r.Headers)
}

func checkHeaders(headers map[string]string) error {
	for name, value := range headers {
		if !token.MatchString(name) || strings.ContainsAny(value, "\r\n\x00") {
			return fault.New(fault.InvalidArgument, "the header %.100q needs a plain name and a value of one line", name).
				Next(`write headers like {"X-Team": "blue"}`)
		}
	}
	return nil
}

// SignsIn reports whether the rule gives a name and a password.
func (r *Rule) SignsIn() bool { return r.Username != "" || r.Password != "" }

// Matched counts the requests that the rule has acted on since the node started.
func (r *Rule) Matched() int64 { return r.matched.Load() }

// Request is what rules look at.
type Request struct {
	URL, Method, ResourceType string
	Headers                   map[string]string
}

func (r *Rule) matches(request Request) bool {
	// Chrome holds a fetch() under either name.
	kind := func(name string) string { return strings.Replace(strings.ToLower(name), "xhr", "fetch", 1) }
	return (r.Method == "" || strings.EqualFold(r.Method, request.Method)) &&
		(r.ResourceType == "" || kind(r.ResourceType) == kind(request.ResourceType)) && r.pattern.Match(request.URL)
}

// Rules are a lane's, oldest first.
type Rules []*Rule

// SignIn reports whether a rule signs a request in.
func (rules Rules) SignIn(request Request) bool {
	return slices.ContainsFunc(rules, func(r *Rule) bool { return r.SignsIn() && r.matches(request) })
}

// Verdict is what to do with a request. Its zero value lets it pass.
type Verdict struct {
	RuleIDs []string
	Delay   time.Duration
	Block   bool
	// Status, if not zero, answers the request with Headers and Body. Otherwise
	// Headers, if not nil, replace the request's.
	Status  int
	Headers http.Header
	Body    []byte
	// Private names the headers whose values came from a rule.
	Private []string
}

// Decide applies every rule that matches: delays add up, and where two rules
// block, answer or set the same header, the newer one wins.
func (rules Rules) Decide(request Request) (v Verdict) {
	sent := headerOf(request.Headers)
	if asked := sent.Get("Access-Control-Request-Method"); request.Method == http.MethodOptions && asked != "" {
		return rules.decidePreflight(Request{URL: request.URL, Method: asked, ResourceType: "Fetch"}, sent)
	}
	var last *Rule
	added := http.Header{}
	for _, r := range rules {
		if !r.matches(request) {
			continue
		}
		r.matched.Add(1)
		v.RuleIDs = append(v.RuleIDs, r.ID)
		v.Delay += time.Duration(r.DelayMs) * time.Millisecond
		maps.Copy(added, headerOf(r.Headers))
		if r.SignsIn() {
			// Sent unasked: credentials given in answer to a challenge would stay in Chrome, for every lane.
			added.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(r.Username+":"+r.Password)))
		}
		if r.Block || r.Answer != nil {
			last = r
		}
	}
	switch {
	case last != nil && last.Block:
		v.Block = true
		return v
	case last != nil:
		added = headerOf(last.Answer.Headers)
		v.Status = last.Answer.Status
		v.Headers = allowOrigin(sent)
		v.Body = last.Answer.Body
		if len(v.Headers) > 0 {
			v.Headers.Set("Access-Control-Expose-Headers", strings.Join(slices.Sorted(maps.Keys(added)), ", "))
		}
	case len(added) > 0:
		v.Headers = sent
	default:
		return v
	}
	maps.Copy(v.Headers, added)
	added.Del("Content-Type")
	v.Private = slices.Collect(maps.Keys(added))
	return v
}

// decidePreflight permits a cross-origin request that a rule will answer, since its server may not exist.
func (rules Rules) decidePreflight(coming Request, sent http.Header) (v Verdict) {
	for _, r := range rules {
		if r.Answer != nil && r.matches(coming) {
			v = Verdict{RuleIDs: []string{r.ID}, Status: http.StatusNoContent, Headers: allowOrigin(sent)}
			v.Headers.Set("Access-Control-Allow-Methods", coming.Method)
			v.Headers.Set("Access-Control-Allow-Headers", sent.Get("Access-Control-Request-Headers"))
			v.Headers.Set("Access-Control-Max-Age", "0") // The permission must not outlast the rule.
		}
	}
	return v
}

func allowOrigin(sent http.Header) http.Header {
	if origin := sent.Get("Origin"); origin != "" {
		return http.Header{"Access-Control-Allow-Origin": {origin}, "Access-Control-Allow-Credentials": {"true"}}
	}
	return http.Header{}
}

func headerOf(headers map[string]string) http.Header {
	header := http.Header{}
	for name, value := range headers {
		header.Set(name, value)
	}
	return header
}
