package toolgw

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

func rawTools() []*Tool {
	return []*Tool{
		define(Tool{Name: "chrome_cdp", Group: "raw", Timeout: 30 * time.Second,
			Description: "Send any Chrome DevTools Protocol command: to a session or target if given, else to the browser or, for page commands, your tab."}, sendRaw),
	}
}

type rawArgs struct {
	Method    string    `json:"method" doc:"Domain.command"`
	Params    jsonx.Raw `json:"params,omitempty" type:"object" private:""`
	SessionID string    `json:"sessionId,omitempty"`
	place
}

var methodForm = regexp.MustCompile(`^[A-Z][A-Za-z]+\.[A-Za-z][A-Za-z0-9]*$`)

func (a *rawArgs) check() error {
	if a.Params == nil || string(a.Params) == "null" {
		a.Params = jsonx.Raw("{}")
	}
	switch {
	case !methodForm.MatchString(a.Method):
		return invalid("method is not of the form Domain.command", "write it like Page.getLayoutMetrics")
	case a.Params[0] != '{':
		return invalid("params must be of type object", "give the command's parameters by name")
	}
	return nil
}

type rawResult struct {
	Result jsonx.Raw `json:"result"`
}

func sendRaw(ctx context.Context, c *Call, args *rawArgs) (*rawResult, error) {
	var result jsonx.Raw
	var err error
	toTab := args.SessionID == "" && args.TargetID != ""
	if !toTab {
		result, err = c.gateway.Lanes.Browser.Raw(ctx, args.SessionID, args.Method, args.Params)
		refusal, refused := errors.AsType[*cdpconn.Error](err)
		toTab = refused && refusal.UnknownMethod() && args.SessionID == ""
	}
	if toTab {
		tab, pageErr := c.page(ctx, lane.Use)
		if pageErr != nil {
			return nil, pageErr
		}
		result, err = c.gateway.Lanes.Browser.Raw(ctx, tab.Session().ID, args.Method, args.Params)
	}
	if err != nil {
		return nil, err
	}
	return &rawResult{c.trim(result)}, nil
}
