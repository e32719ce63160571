package tools

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_cdp", Group: groupRaw, Timeout: 30 * time.Second, Traits: ActsInTurn,
		Description: "Send any Chrome DevTools Protocol command: to a session or target if given, else to the browser or, for page commands, your tab.",
	}, sendRaw)
}

type rawArgs struct {
	Method    string    `json:"method" doc:"Domain.command"`
	Params    jsonx.Raw `json:"params,omitempty" type:"object" private:""`
	SessionID string    `json:"sessionId,omitempty"`
	wire.Place
}

var methodForm = regexp.MustCompile(`^[A-Z][A-Za-z]+\.[A-Za-z][A-Za-z0-9]*$`)

func (a *rawArgs) CheckArgs() error {
	if a.Params == nil || string(a.Params) == "null" {
		a.Params = jsonx.Raw("{}")
	}
	switch {
	case !methodForm.MatchString(a.Method):
		return toolgw.Invalid("method is not of the form Domain.command", "write it like Page.getLayoutMetrics")
	case a.Params[0] != '{':
		return toolgw.Invalid("params must be of type object", "give the command's parameters by name")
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
		result, err = c.Browser().Raw(ctx, c.Place.Lane, args.SessionID, args.Method, args.Params)
		refusal, refused := errors.AsType[*cdpconn.Error](err)
		toTab = refused && refusal.UnknownMethod() && args.SessionID == ""
	}
	if toTab {
		tab, pageErr := c.Page(ctx, lane.Use)
		if pageErr != nil {
			return nil, pageErr
		}
		result, err = c.Browser().Raw(ctx, c.Place.Lane, tab.Session().ID, args.Method, args.Params)
	}
	if err != nil {
		return nil, err
	}
	return &rawResult{c.Trim(result)}, nil
}
