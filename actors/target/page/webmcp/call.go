package webmcp

import (
	"cmp"
	"context"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
)

// maxAnswers bounds the answers to other callers' invocations that may come while one waits for its own.
const maxAnswers = 64

// answer is WebMCP.toolResponded.
type answer struct {
	ID        string          `json:"invocationId"`
	Status    string          `json:"status"`
	Output    jsonx.Raw       `json:"output"`
	ErrorText string          `json:"errorText"`
	Exception *jsvalue.Object `json:"exception"`
}

// Call calls a tool, as an action. A dialog or a stop that it causes is an effect, and then there is no output.
func Call(ctx context.Context, tab *target.Tab, tool *Tool, arguments jsonx.Raw) (output jsonx.Raw, effects *target.Effects, err error) {
	own, detach, err := tab.Session().Attach(ctx, tool.document.Session.TargetID)
	if err != nil {
		return nil, nil, err
	}
	defer detach()
	answers := make(chan *answer, maxAnswers)
	own.Handle(func(event cdpconn.Event) {
		got := new(answer)
		if event.Method == "WebMCP.toolResponded" && jsonx.Unmarshal(event.Params, got) == nil && len(answers) < maxAnswers {
			answers <- got
		}
	})
	own.Send("WebMCP.enable", nil)
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		var invoked struct {
			ID string `json:"invocationId"`
		}
		var got *answer
		args := cdpconn.Args{"frameId": tool.document.FrameID, "toolName": tool.Name, "input": arguments}
		err := tab.Call(ctx, own, 0, "WebMCP.invokeTool", args, &invoked)
		if err == nil {
			got, err = tool.awaitAnswer(ctx, answers, invoked.ID)
		}
		if target.Interrupted(err) {
			return nil
		}
		if err != nil {
			own.Send("WebMCP.cancelInvocation", invoked)
			return err
		}
		if err := page.Settle(ctx, a); err != nil {
			return err
		}
		output, err = tool.outcome(got)
		return err
	})
	return output, effects, err
}

// awaitAnswer gives nil if none will come: the tool's document has gone, or its form waits to be sent.
func (t *Tool) awaitAnswer(ctx context.Context, answers chan *answer, invocationID string) (*answer, error) {
	tab := t.document.Tab
	waiting := !t.AwaitsSubmit()
	if !waiting {
		page.RoundTrip(ctx, tab) // A form that is refused answers at once.
	}
	for waiting || len(answers) > 0 {
		status := tab.Status()
		if err := status.Blocker(0); err != nil && len(answers) == 0 {
			return nil, err
		}
		select {
		case got := <-answers:
			if got.ID == invocationID {
				return got, nil
			}
		case <-t.document.Gone():
			waiting = false
		case <-status.Changed():
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return nil, nil
}

func (t *Tool) outcome(got *answer) (jsonx.Raw, error) {
	switch {
	case got == nil && t.Form:
		return nil, nil
	case got == nil:
		return nil, fault.New(fault.OutcomeUnknown, "the page went away before its tool %.100q had answered", t.Name).
			Next("it did run; look at the page before repeating it")
	case got.Status == "Completed":
		return got.Output, nil
	}
	why := got.ErrorText
	if thrown := got.Exception; thrown != nil {
		why, _, _ = strings.Cut(cmp.Or(thrown.Description, string(thrown.Value)), "\n    at ")
	}
	return nil, fault.New(fault.Exception, "the page's tool %.100q failed: %.2000s", t.Name, cmp.Or(why, got.Status)).
		Next("check input against its inputSchema, and the page's state")
}
