package target

import (
	"context"
	_ "embed"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/debugger"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

//go:embed plain.js
var plainSource string

// Value is the result of an expression.
type Value struct {
	Type      string `json:"type"`
	ClassName string `json:"className,omitempty"`
	// Value is absent for undefined. What JSON cannot hold, such as NaN, is given as text.
	Value            jsonx.Raw `json:"value,omitempty"`
	ExceptionDetails string    `json:"exceptionDetails,omitempty"`
}

type evaluation struct {
	Result    remoteObject      `json:"result"`
	Exception *exceptionDetails `json:"exceptionDetails"`
}

// Evaluate runs an expression in the page, as the DevTools console does: await
// and return work at the top level, and a name may be declared again. In a
// paused page it runs in the top call frame.
func (t *Tab) Evaluate(ctx context.Context, expression string, awaitPromise bool) (value *Value, effects *Effects, err error) {
	if t.Status().Pause != nil {
		value, err = t.EvaluateInFrame(ctx, expression, 0)
		return value, nil, err
	}
	return t.evaluateIn(ctx, t.main, expression, awaitPromise)
}

func (t *Tab) evaluateIn(ctx context.Context, in cdpconn.Session, expression string, awaitPromise bool) (value *Value, effects *Effects, err error) {
	effects, err = t.act(ctx, 0, func(*action) error {
		var got evaluation
		run := func(source string) error {
			got = evaluation{}
			args := runtime.NewEvaluateArgs(source).SetReplMode(true).SetUserGesture(true)
			return t.call(ctx, in, 0, "Runtime.evaluate", args, &got)
		}
		err := run(expression)
		// A syntax error is found before anything has run.
		if err == nil && got.Exception != nil && got.Exception.describe() == "SyntaxError: Illegal return statement" {
			err = run("await (async () => {" + expression + "\n})()")
		}
		if promise := got.Result.ObjectID; err == nil && awaitPromise && got.Exception == nil && got.Result.Subtype == "promise" {
			defer release(in, promise)
			got = evaluation{}
			err = t.call(ctx, in, 0, "Runtime.awaitPromise", runtime.NewAwaitPromiseArgs(runtime.RemoteObjectID(promise)), &got)
		}
		if fault.Is(err, fault.Protocol) {
			return fault.New(fault.Protocol, "the page went away before the expression had a result (%v)", err).Next("it did run; check where the tab is before repeating it")
		}
		if err == nil {
			value, err = t.valueOf(ctx, in, &got)
		}
		return err
	})
	return value, effects, err
}

// EvaluateInFrame runs an expression in a call frame of the paused page; 0 is the top.
func (t *Tab) EvaluateInFrame(ctx context.Context, expression string, frame int) (*Value, error) {
	pause := t.Status().Pause
	if pause == nil {
		return nil, errNotPaused
	}
	if frame < 0 || frame >= len(pause.CallFrames) {
		return nil, fault.New(fault.NotFound, "there is no frame %d; the stack has %d", frame, len(pause.CallFrames)).Next("count from 0, the top frame")
	}
	var got evaluation
	args := debugger.NewEvaluateOnCallFrameArgs(debugger.CallFrameID(pause.CallFrames[frame].CallFrameID), expression)
	if deadline, ok := ctx.Deadline(); ok { // Ends an endless expression, and not the paused script under it.
		args.SetTimeout(runtime.TimeDelta(time.Until(deadline).Milliseconds()))
	}
	if err := t.call(ctx, pause.session.Session, whilePaused, "Debugger.evaluateOnCallFrame", args, &got); err != nil {
		return nil, err
	}
	return t.valueOf(ctx, pause.session.Session, &got)
}

// valueOf turns an evaluation into JSON, and frees what it holds in the page.
func (t *Tab) valueOf(ctx context.Context, in cdpconn.Session, got *evaluation) (*Value, error) {
	object := &got.Result
	defer release(in, object.ObjectID)
	if got.Exception != nil {
		details := got.Exception.describe()
		message, _, _ := strings.Cut(details, "\n    at ")
		return &Value{Type: "error", ExceptionDetails: details},
			fault.New(fault.Exception, "%s", message).Next("the expression threw; exceptionDetails has the stack")
	}
	value := &Value{Type: object.Type, ClassName: object.ClassName, Value: object.Value}
	switch {
	case object.Subtype == "null":
		value.Value = jsonx.Raw("null")
	case object.Type == "object" && object.Subtype != "promise":
		var plain evaluation
		args := runtime.NewCallFunctionOnArgs(plainSource).SetObjectID(runtime.RemoteObjectID(object.ObjectID)).SetReturnByValue(true).SetSilent(true)
		if err := t.call(ctx, in, whilePaused, "Runtime.callFunctionOn", args, &plain); err != nil && !fault.Is(err, fault.Protocol) {
			return nil, err
		}
		if value.Value = plain.Result.Value; plain.Exception == nil && value.Value != nil {
			break
		}
		fallthrough
	case object.Value == nil && object.Type != "undefined":
		value.Value, _ = jsonx.Marshal(object.Description)
	}
	return value, nil
}

func release(in cdpconn.Session, objectID string) {
	if objectID != "" {
		in.Send("Runtime.releaseObject", runtime.NewReleaseObjectArgs(runtime.RemoteObjectID(objectID)))
	}
}
