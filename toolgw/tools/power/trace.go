package power

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/capture"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	tools.Register(toolgw.Tool{
		Name: "chrome_trace", Group: "trace", Timeout: captureTime, Traits: tools.ActsInTurn,
		Description: "Record a Chrome tab to a file: start, act with other tools, then stop. " +
			"A performance trace answers with LCP, CLS, the slowest interaction, long tasks and blocking requests; " +
			"a cpu profile with the busiest functions; a video is an MP4. The action heap takes a heap snapshot at once. " +
			"Chrome DevTools opens all but the video.",
	}, trace)
}

type traceArgs struct {
	Action string `json:"action" enum:"start|stop|heap"`
	Kind   string `json:"kind,omitempty" enum:"performance|cpu|video" doc:"Default performance; for stop, the one under way"`
	Reload bool   `json:"reload,omitempty" doc:"With start: reload the page, to measure its load"`
	Path   string `json:"path,omitempty" file:"out" doc:"With stop or heap: the file to write; default a new one in the node's home"`
	wire.Place
}

func (a *traceArgs) CheckArgs() error {
	switch {
	case a.Action == "start" && a.Path != "":
		return toolgw.Invalid("start takes no path", "give it to stop")
	case a.Action != "start" && a.Reload:
		return toolgw.Invalid("only start takes reload", "leave it out")
	case a.Action == "heap" && a.Kind != "":
		return toolgw.Invalid("heap takes no kind", "leave it out")
	}
	return nil
}

var recordingNames = map[string]string{capture.Performance: "trace-*.json", capture.CPU: "profile-*.cpuprofile", capture.Video: "video-*.mp4"}

type traceResult struct {
	Kind      string `json:"kind" mask:"-"`
	Recording bool   `json:"recording,omitempty"`
	*savedFile
	capture.Recorded
}

func trace(ctx context.Context, c *tools.Call, args *traceArgs) (*traceResult, error) {
	if args.Action == "stop" {
		return stopRecording(ctx, c, args)
	}
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	if args.Action == "start" {
		return startRecording(ctx, c, tab, args)
	}
	result := &traceResult{Kind: "heap"}
	result.savedFile, err = save(c, args.Path, "heap-*.heapsnapshot", func(file *os.File) (err error) {
		result.Summary, err = capture.SnapshotHeap(ctx, tab, file)
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func startRecording(ctx context.Context, c *tools.Call, tab *target.Tab, args *traceArgs) (*traceResult, error) {
	kind := cmp.Or(args.Kind, capture.Performance)
	recordings, err := c.Lane.Recordings(ctx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(recordings, func(r *capture.Recording) bool { return r.Kind == kind }) {
		return nil, fault.New(fault.Conflict, "lane %q has a %s recording already", c.LaneName(), kind).Next("stop that one first")
	}
	file, err := files.Create(c.Settings, recordingNames[kind])
	if err != nil {
		return nil, err
	}
	recording, err := capture.Record(ctx, tab, kind, file, c.Lane.Done())
	if err != nil {
		return nil, err
	}
	c.Lane.AddRecording(recording)
	if args.Reload {
		err = c.Reload(ctx, tab)
	}
	return &traceResult{Kind: kind, Recording: true}, err
}

func stopRecording(ctx context.Context, c *tools.Call, args *traceArgs) (*traceResult, error) {
	to, err := destination(c, args.Path)
	if err != nil {
		return nil, err
	}
	recordings, err := c.Lane.Recordings(ctx)
	if err != nil {
		return nil, err
	}
	meant := slices.DeleteFunc(recordings, func(r *capture.Recording) bool {
		return args.Kind != "" && r.Kind != args.Kind || args.TargetID != "" && r.Tab.ID != args.TargetID
	})
	if len(meant) == 0 {
		return nil, fault.New(fault.NotFound, "lane %q has no such recording", c.LaneName()).Next("begin one with action start")
	}
	if len(meant) > 1 {
		return nil, fault.New(fault.Ambiguous, "lane %q is recording both %s and %s", c.LaneName(), meant[0].Kind, meant[1].Kind).
			Next("give the kind to stop")
	}
	recording := meant[0]
	c.TargetID = recording.Tab.ID
	recorded, err := recording.Stop(ctx)
	if !recording.Over() {
		return nil, err
	}
	if err != nil {
		recorded, err = recording.Stop(context.WithoutCancel(ctx)) // It may have ended just after the deadline.
	}
	c.Lane.RemoveRecording(recording)
	if err != nil {
		return nil, err
	}
	saved, err := handOver(c, recording.Path, to)
	return &traceResult{Kind: recording.Kind, savedFile: saved, Recorded: recorded}, err
}
