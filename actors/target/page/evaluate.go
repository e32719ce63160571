package page

import (
	"context"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mafredri/cdp/protocol/debugger"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
)

//go:embed plain.js
var plainSource string

// ErrNoFrame says that a tab has no cross-site frame with an id.
var ErrNoFrame = fault.New(fault.NotFound, "the tab has no such frame").Next("take its id from iframe_target")

// Value is the result of an expression.
type Value struct {
	Type      string `json:"type" mask:"-"`
	ClassName string `json:"className,omitempty"`
	// Value is absent for undefined. What JSON cannot hold, such as NaN, is given as text.
	Value            jsonx.Raw `json:"value,omitempty"`
	ExceptionDetails string    `json:"exceptionDetails,omitempty"`
}

// evaluator runs expressions in one of a tab's sessions.
type evaluator struct {
	tab     *target.Tab
	session cdpconn.Session
	world   int // The execution context; 0 is that of the session's outermost frame.
}

// Evaluate runs an expression in the page, as the DevTools console does: await and return work at
// the top level, and a name may be declared again. An expression that is just a function is called.
// In a paused page it runs in the top call frame.
func Evaluate(ctx context.Context, tab *target.Tab, expression string, awaitPromise bool) (*Value, *target.Effects, error) {
	if tab.Status().Pause != nil {
		value, err := EvaluateInCallFrame(ctx, tab, expression, 0)
		return value, nil, err
	}
	return evaluator{tab: tab, session: tab.Session()}.act(ctx, expression, awaitPromise)
}

// EvaluateInFrame is Evaluate in an inner frame.
func EvaluateInFrame(ctx context.Context, frame *target.Document, expression string, awaitPromise bool) (*Value, *target.Effects, error) {
	world, err := frame.Tab.Frames().MainWorld(ctx, frame)
	if err != nil {
		return nil, nil, err
	}
	if world == 0 {
		return nil, nil, fault.New(fault.NotFound, "the frame runs no scripts, or has not loaded").Next("read it with chrome_snapshot")
	}
	return evaluator{tab: frame.Tab, session: frame.Session.Session, world: world}.act(ctx, expression, awaitPromise)
}

// EvaluateInTarget is Evaluate in one of the tab's cross-site frames.
func EvaluateInTarget(ctx context.Context, tab *target.Tab, frameID, expression string) (*Value, error) {
	frames, err := crossSiteFrames(ctx, tab)
	if err != nil {
		return nil, ErrNoFrame // The tab has ended, and its frames with it.
	}
	for _, d := range frames {
		if d.FrameID == frameID {
			value, _, err := evaluator{tab: tab, session: d.Session.Session}.act(ctx, expression, true)
			return value, err
		}
	}
	return nil, ErrNoFrame
}

// FrameTarget gives the id of the first cross-site frame that has part in its URL, or "".
func FrameTarget(ctx context.Context, tab *target.Tab, part string) (string, error) {
	frames, err := crossSiteFrames(ctx, tab)
	for _, d := range frames {
		if strings.Contains(d.URL, part) {
			return d.FrameID, nil
		}
	}
	return "", err
}

// crossSiteFrames lists the frames that are targets of their own.
func crossSiteFrames(ctx context.Context, tab *target.Tab) ([]*target.Document, error) {
	all, err := tab.Frames().Present(ctx)
	return slices.DeleteFunc(all, func(d *target.Document) bool { return d.IsMain() || d.FrameID != d.Session.TargetID }), err
}

// EvaluateInCallFrame runs an expression in a call frame of the paused page; 0 is the top.
func EvaluateInCallFrame(ctx context.Context, tab *target.Tab, expression string, frame int) (*Value, error) {
	pause := tab.Status().Pause
	if pause == nil {
		return nil, target.ErrNotPaused
	}
	if frame < 0 || frame >= len(pause.CallFrames) {
		return nil, fault.New(fault.NotFound, "there is no frame %d; the stack has %d", frame, len(pause.CallFrames)).
			Next("count from 0, the top frame")
	}
	e := evaluator{tab: tab, session: pause.Session()}
	got, err := e.asMeant(expression, func(source string) (*jsvalue.Evaluation, error) {
		args := debugger.NewEvaluateOnCallFrameArgs(debugger.CallFrameID(pause.CallFrames[frame].CallFrameID), source)
		if deadline, ok := ctx.Deadline(); ok { // This ends an endless expression, and not the paused script under it.
			args.SetTimeout(runtime.TimeDelta(time.Until(deadline).Milliseconds()))
		}
		return e.call(ctx, target.WhilePaused, "Debugger.evaluateOnCallFrame", args)
	})
	if err != nil {
		return nil, err
	}
	return e.valueOf(ctx, got)
}

func (e evaluator) call(ctx context.Context, tolerated target.Tolerance, method string, args any) (*jsvalue.Evaluation, error) {
	var got jsvalue.Evaluation
	return &got, e.tab.Call(ctx, e.session, tolerated, method, args, &got)
}

// act evaluates as the tab's action.
func (e evaluator) act(ctx context.Context, expression string, awaitPromise bool) (value *Value, effects *target.Effects, err error) {
	effects, err = e.tab.Act(ctx, 0, func(*target.Action) error {
		got, err := e.run(ctx, expression, awaitPromise)
		if fault.Is(err, fault.Protocol) {
			return fault.New(fault.Protocol, "the page went away before the expression had a result (%v)", err).
				Next("it did run; check where the tab is before repeating it")
		}
		if err != nil {
			return err
		}
		value, err = e.valueOf(ctx, got)
		return err
	})
	return value, effects, err
}

func (e evaluator) run(ctx context.Context, expression string, awaitPromise bool) (*jsvalue.Evaluation, error) {
	evaluate := func(source string) (*jsvalue.Evaluation, error) {
		args := runtime.NewEvaluateArgs(source).SetReplMode(true).SetUserGesture(true)
		if e.world != 0 {
			args.SetContextID(runtime.ExecutionContextID(e.world))
		}
		return e.call(ctx, 0, "Runtime.evaluate", args)
	}
	got, err := e.asMeant(expression, evaluate)
	if err == nil && isSyntaxError(got, "Illegal return statement") {
		got, err = evaluate("await (async () => {" + expression + "\n})()")
	}
	if err != nil || !awaitPromise || got.Exception != nil || got.Result.Subtype != "promise" {
		return got, err
	}
	promise := got.Result.ObjectID
	defer jsvalue.Release(e.session, promise)
	return e.call(ctx, 0, "Runtime.awaitPromise", runtime.NewAwaitPromiseArgs(runtime.RemoteObjectID(promise)))
}

// isSyntaxError reports whether an evaluation failed to parse with this message. Then nothing has run, so nothing can run twice.
func isSyntaxError(got *jsvalue.Evaluation, message string) bool {
	return got.Exception != nil && got.Exception.Describe() == "SyntaxError: "+message
}

// filler matches what may stand around a function that is the whole of an expression.
var filler = regexp.MustCompile(`^(?:[\s();]|//.*(?:\n|$)|/\*(?s:.*?)\*/)*$`)

// asMeant evaluates an expression, and calls it if it is written as a function. One that only gives a function, as a name does, is not called.
func (e evaluator) asMeant(expression string, evaluate func(source string) (*jsvalue.Evaluation, error)) (*jsvalue.Evaluation, error) {
	got, err := evaluate(expression)
	if err == nil && isSyntaxError(got, "Function statements require a function name") {
		got, err = evaluate("(" + strings.TrimRight(expression, "; \t\r\n") + "\n)")
	}
	if err != nil || got.Exception != nil || got.Result.Type != "function" {
		return got, err
	}
	source := got.Result.Description
	before, after, found := strings.Cut(expression, source)
	if !found || !filler.MatchString(before) || !filler.MatchString(after) || strings.HasPrefix(source, "class") {
		return got, nil
	}
	jsvalue.Release(e.session, got.Result.ObjectID)
	return evaluate("(" + source + ")()")
}

// valueOf turns an evaluation into JSON, and frees what it holds in the page.
func (e evaluator) valueOf(ctx context.Context, got *jsvalue.Evaluation) (*Value, error) {
	object := &got.Result
	defer jsvalue.Release(e.session, object.ObjectID)
	if got.Exception != nil {
		details := got.Exception.Describe()
		message, _, _ := strings.Cut(details, "\n    at ")
		failure := fault.New(fault.Exception, "%s", message).Next("the expression threw; exceptionDetails has the stack")
		return &Value{Type: "error", ExceptionDetails: details}, failure
	}
	value := &Value{Type: object.Type, ClassName: object.ClassName, Value: object.Value}
	switch {
	case object.Subtype == "null":
		value.Value = jsonx.Raw("null")
	case object.Type == "object" && object.Subtype != "promise":
		copied, err := e.plainCopy(ctx, object.ObjectID)
		if err != nil {
			return nil, err
		}
		value.Value = copied
	}
	if value.Value == nil && object.Type != "undefined" {
		value.Value, _ = jsonx.Marshal(object.Description)
	}
	return value, nil
}

// plainCopy gives an object as JSON, or nil if it cannot be copied.
func (e evaluator) plainCopy(ctx context.Context, objectID string) (jsonx.Raw, error) {
	args := runtime.NewCallFunctionOnArgs(plainSource).SetObjectID(runtime.RemoteObjectID(objectID)).SetReturnByValue(true).SetSilent(true)
	got, err := e.call(ctx, target.WhilePaused, "Runtime.callFunctionOn", args)
	if fault.Is(err, fault.Protocol) || got.Exception != nil {
		return nil, nil
	}
	return got.Result.Value, err
}
