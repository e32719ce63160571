package power

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"mime"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/route"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	tools.Register(toolgw.Tool{
		Name: "chrome_route", Group: "route", Timeout: wire.SetupTime, Traits: tools.ActsInTurn,
		Description: "Add, list, remove or clear rules for the requests of your lane's Chrome tabs, with their frames and workers. " +
			"A rule can delay a request, and either block it, answer it with a mock (status, body, responseHeaders), " +
			"or send it on with headers or HTTP basic sign-in. All rules that match apply; the newest wins a conflict.",
	}, manageRoutes)
}

type routeArgs struct {
	Action string `json:"action" enum:"add|list|remove|clear"`
	ID     string `json:"id,omitempty" doc:"The rule to remove"`
	ruleArgs
	wire.Place
}

type ruleArgs struct {
	URL             string            `json:"url,omitempty" doc:"Such as https://example.com/api/*, /api/items or *.{png,jpg}. Without ? it takes any query"`
	Method          string            `json:"method,omitempty"`
	ResourceType    string            `json:"resourceType,omitempty" enum:"Document|Stylesheet|Image|Media|Font|Script|Fetch|XHR|Ping|Other"`
	DelayMs         int               `json:"delayMs,omitempty" range:"0..600000"`
	Block           bool              `json:"block,omitempty"`
	Status          *int              `json:"status,omitempty" range:"200..599" doc:"Of a mock; default 200"`
	Body            jsonx.Raw         `json:"body,omitempty" type:"any" private:"always" doc:"Of a mock: text, or a value to send as JSON"`
	BodyPath        string            `json:"bodyPath,omitempty" file:"in" doc:"A file in place of body"`
	ContentType     string            `json:"contentType,omitempty" doc:"Of a mock; default by its content"`
	ResponseHeaders map[string]string `json:"responseHeaders,omitempty" private:"always"`
	Headers         map[string]string `json:"headers,omitempty" private:"always" doc:"Added to the request"`
	Username        string            `json:"username,omitempty" private:"always"`
	Password        string            `json:"password,omitempty" private:"always"`
}

func (a *ruleArgs) answers() bool {
	return a.Status != nil || a.Body != nil || a.BodyPath != "" || a.ContentType != "" || len(a.ResponseHeaders) > 0
}

func (a *routeArgs) CheckArgs() error {
	if string(a.Body) == "null" {
		a.Body = nil
	}
	sendsOn := len(a.Headers) > 0 || a.Username != "" || a.Password != ""
	hasEffect := a.Block || a.answers() || sendsOn
	switch {
	case (a.ID != "") != (a.Action == "remove"):
		return toolgw.Invalid("remove needs an id, and no other action takes one", "list shows the ids; clear removes all rules")
	case a.Action != "add" && !reflect.ValueOf(a.ruleArgs).IsZero():
		return toolgw.Invalid("only add takes the parts of a rule", "leave them out")
	case a.Action != "add":
		return nil
	case a.URL == "":
		return toolgw.Invalid("add needs a url pattern", "write it like https://example.com/api/*")
	case a.Block && a.answers(), a.Block && sendsOn, a.answers() && sendsOn:
		return toolgw.Invalid("a rule blocks a request, answers it or sends it on with headers, but only one of these", "a mock's headers go in responseHeaders")
	case !hasEffect && a.DelayMs == 0:
		return toolgw.Invalid("the rule would do nothing", "give block, delayMs, status, body, headers, or username and password")
	case a.Body != nil && a.BodyPath != "":
		return toolgw.Invalid("give either body or bodyPath", "leave one out")
	}
	return nil
}

func answerOf(c *tools.Call, args *ruleArgs) (answer *route.Answer, err error) {
	answer = &route.Answer{Status: *cmp.Or(args.Status, new(http.StatusOK)), Body: args.Body, Headers: map[string]string{}}
	var text string
	if jsonx.Unmarshal(args.Body, &text) == nil {
		answer.Body = []byte(text)
	}
	if args.BodyPath != "" {
		if answer.Body, err = readFile(c, args.BodyPath, wire.MaxArguments); err != nil {
			return nil, err
		}
	}
	for name, value := range args.ResponseHeaders {
		answer.Headers[http.CanonicalHeaderKey(name)] = value
	}
	sniffed := http.DetectContentType(answer.Body)
	if json.Valid(answer.Body) {
		sniffed = "application/json"
	} else if named := mime.TypeByExtension(filepath.Ext(args.URL)); named != "" && sniffed == "text/plain; charset=utf-8" {
		sniffed = named // Scripts and styles have no signature, and Chrome insists on their type.
	}
	ofFile := mime.TypeByExtension(filepath.Ext(args.BodyPath))
	answer.Headers["Content-Type"] = cmp.Or(args.ContentType, answer.Headers["Content-Type"], ofFile, sniffed)
	return answer, nil
}

// ruleListing shows a rule without its secrets.
type ruleListing struct {
	ID           string   `json:"id" mask:"-"`
	URL          string   `json:"url"`
	Method       string   `json:"method,omitempty"`
	ResourceType string   `json:"resourceType,omitempty"`
	DelayMs      int      `json:"delayMs,omitempty"`
	Block        bool     `json:"block,omitempty"`
	Status       int      `json:"status,omitempty"`
	ContentType  string   `json:"contentType,omitempty"`
	BodyBytes    int      `json:"bodyBytes,omitempty"`
	Headers      []string `json:"headers,omitempty"`
	SignsIn      bool     `json:"signsIn,omitempty"`
	Matched      int64    `json:"matched"`
}

func listRule(r *route.Rule) ruleListing {
	listing := ruleListing{
		ID:           r.ID,
		URL:          mask.URL(r.URL),
		Method:       r.Method,
		ResourceType: r.ResourceType,
		DelayMs:      r.DelayMs,
		Block:        r.Block,
		Headers:      slices.Sorted(maps.Keys(r.Headers)),
		SignsIn:      r.SignsIn(),
		Matched:      r.Matched(),
	}
	if r.Answer != nil {
		listing.Status = r.Answer.Status
		listing.ContentType = r.Answer.Headers["Content-Type"]
		listing.BodyBytes = len(r.Answer.Body)
	}
	return listing
}

// routeResult has the one member that goes with the action.
type routeResult struct {
	Rule    *ruleListing  `json:"rule,omitempty"`
	Rules   []ruleListing `json:"rules,omitzero"`
	Removed *int          `json:"removed,omitempty"`
}

func manageRoutes(ctx context.Context, c *tools.Call, args *routeArgs) (*routeResult, error) {
	l, err := wholeLane(c)
	if err != nil {
		return nil, err
	}
	switch args.Action {
	case "list":
		rules := []ruleListing{}
		for _, rule := range l.Record().Routes {
			rules = append(rules, listRule(rule))
		}
		return &routeResult{Rules: rules}, nil
	case "remove", "clear":
		removed, err := l.RemoveRoutes(ctx, func(r *route.Rule) bool { return args.ID == "" || r.ID == args.ID })
		if err == nil && removed == 0 && args.ID != "" {
			return nil, fault.New(fault.NotFound, "lane %q has no rule %.100q", c.LaneName(), args.ID).Next("action list shows its rules")
		}
		return &routeResult{Removed: &removed}, err
	}
	rule, err := ruleOf(c, &args.ruleArgs)
	if err != nil {
		return nil, err
	}
	if err := l.AddRoute(ctx, rule); err != nil {
		return nil, err
	}
	return &routeResult{Rule: new(listRule(rule))}, nil
}

func ruleOf(c *tools.Call, args *ruleArgs) (*route.Rule, error) {
	rule := &route.Rule{
		URL:          args.URL,
		Method:       args.Method,
		ResourceType: args.ResourceType,
		DelayMs:      args.DelayMs,
		Block:        args.Block,
		Headers:      args.Headers,
		Username:     args.Username,
		Password:     args.Password,
	}
	if args.answers() {
		answer, err := answerOf(c, args)
		if err != nil {
			return nil, err
		}
		rule.Answer = answer
	}
	return rule, rule.Prepare()
}
