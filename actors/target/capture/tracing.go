package capture

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/perf"
)

const (
	profileLimit = 10 * time.Minute
	// traceBufferKB is in Chrome's own format, which takes about a quarter of the file's JSON.
	traceBufferKB = 64 << 10
	// optionalLimit bounds a look at the page that a result can do without.
	optionalLimit = 2 * time.Second
)

// tracer records a performance trace.
type tracer struct {
	recorderBase
	complete chan gjson.Result
	full     atomic.Bool
}

func (*tracer) limit() time.Duration { return profileLimit }

func (r *tracer) start(ctx context.Context) error {
	r.complete = make(chan gjson.Result, 1)
	r.own.Handle(func(event cdpconn.Event) {
		if event.Method == "Tracing.bufferUsage" {
			r.full.Store(gjson.GetBytes(event.Params, "percentFull").Float() > 0.9)
		} else if event.Method == "Tracing.tracingComplete" && len(r.complete) == 0 {
			r.complete <- gjson.ParseBytes(event.Params)
		}
	})
	config := cdpconn.Args{
		"recordMode":          "recordUntilFull",
		"traceBufferSizeInKb": traceBufferKB,
		"includedCategories":  perf.Categories,
		"excludedCategories":  []string{"*"},
	}
	args := cdpconn.Args{"transferMode": "ReturnAsStream", "bufferUsageReportingInterval": 1000, "traceConfig": config}
	err := r.tab.Call(ctx, r.own, 0, "Tracing.start", args, nil)
	if refusal, refused := errors.AsType[*cdpconn.Error](err); refused && strings.Contains(refusal.Message, "already") {
		return fault.New(fault.Busy, "Chrome records one performance trace at a time, and another is under way").
			Next("try again when that has stopped, or record kind cpu")
	}
	return err
}

func (r *tracer) tend(context.Context) bool { return !r.full.Load() }

func (r *tracer) finish(ctx context.Context, result *Recorded) error {
	r.awaitPaint(ctx)
	if err := r.tab.Call(ctx, r.own, target.WhileAnything, "Tracing.end", nil, nil); err != nil {
		return err
	}
	var complete gjson.Result
	select {
	case complete = <-r.complete:
	case <-r.tab.Done():
		return r.tab.Status().Gone
	case <-ctx.Done():
		return ctx.Err()
	}
	masked := r.tab.Env.Log.Secrets.JSONWriter(r.file)
	trace, err := perf.CopyTrace(masked, r.own.Stream(ctx, complete.Get("stream").Str), files.MaxBytes)
	if err := cmp.Or(err, masked.Close()); err != nil {
		return err
	}
	if trace.Cut || complete.Get("dataLossOccurred").Bool() {
		result.Incomplete = cmp.Or(result.Incomplete, "some events did not fit; record a shorter time")
	}
	summary := trace.Summary(r.tab.ID)
	r.nameShifted(ctx, summary.LayoutShifts)
	result.Summary = summary
	return nil
}

// awaitPaint lets the last paint and the last input into the trace. Chrome reports them once their frame is on screen.
func (r *tracer) awaitPaint(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, optionalLimit)
	defer cancel()
	if main, err := page.Main(ctx, r.tab); err == nil {
		main.AwaitDrawn(ctx)
		main.AwaitDrawn(ctx)
	}
}

// nameShifted names what moved, as far as it is still in the page, as the trace names what was painted.
func (r *tracer) nameShifted(ctx context.Context, shifts []perf.Shift) {
	ctx, cancel := context.WithTimeout(ctx, optionalLimit)
	defer cancel()
	for i, shift := range shifts {
		for _, id := range shift.NodeIDs {
			var reply struct {
				Node struct {
					NodeName   string
					Attributes []string
				}
			}
			if r.tab.Call(ctx, r.own, target.WhilePaused, "DOM.describeNode", cdpconn.Args{"backendNodeId": id}, &reply) != nil {
				continue
			}
			name := reply.Node.NodeName
			for pairs := reply.Node.Attributes; len(pairs) >= 2; pairs = pairs[2:] {
				if pairs[0] == "id" || pairs[0] == "class" {
					name += " " + pairs[0] + "='" + pairs[1] + "'"
				}
			}
			shifts[i].Elements = append(shifts[i].Elements, events.Cut(name, 200))
		}
	}
}

// profiler records a CPU profile of the page's main thread.
type profiler struct{ recorderBase }

func (*profiler) limit() time.Duration { return profileLimit }

func (r *profiler) start(ctx context.Context) error {
	r.own.Send("Profiler.enable", nil)
	return r.tab.Call(ctx, r.own, target.WhilePaused, "Profiler.start", nil, nil)
}

func (*profiler) tend(context.Context) bool { return true }

func (r *profiler) finish(ctx context.Context, result *Recorded) (err error) {
	var reply struct{ Profile jsonx.Raw }
	if err := r.tab.Call(ctx, r.own, target.WhileAnything&^target.WhileCrashed, "Profiler.stop", nil, &reply); err != nil {
		return err
	}
	masked := r.tab.Env.Log.Secrets.JSONWriter(r.file)
	_, err = masked.Write(reply.Profile)
	if err := cmp.Or(err, masked.Close()); err != nil {
		return err
	}
	result.Summary, err = perf.ReadProfile(reply.Profile)
	return err
}
