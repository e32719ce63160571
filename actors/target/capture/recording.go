package capture

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// The kinds of Recording.
const (
	Performance = "performance"
	CPU         = "cpu"
	Video       = "video"
)

// collectLimit bounds the fetching of what Chrome has recorded.
const collectLimit = 2 * time.Minute

// A recorder makes one kind of recording, through a session of its own.
type recorder interface {
	// limit is how long it may run.
	limit() time.Duration
	start(context.Context) error
	// tend is called each second, and reports whether there is room to go on.
	tend(context.Context) bool
	// finish completes the file, and fills in what it knows of the result.
	finish(context.Context, *Recorded) error
}

// Recorded is the result of a recording.
type Recorded struct {
	DurationMs int64 `json:"durationMs,omitempty"`
	// Incomplete says why it lacks a part of the time until it was stopped.
	Incomplete string `json:"incomplete,omitempty"`
	Summary    any    `json:"summary,omitempty"`
}

// Recording is a trace, a profile or a video under way. It ends by itself at
// its limits and when a person takes the tab over, and then waits to be collected.
type Recording struct {
	Kind, Path string
	Tab        *target.Tab

	stop   func()
	done   chan struct{} // Closed once the fields below are set.
	result Recorded
	err    error
}

// Record starts a recording into file, which it closes, and removes if it fails. abandon ends it with no result.
func Record(ctx context.Context, tab *target.Tab, kind string, file *os.File, abandon <-chan struct{}) (*Recording, error) {
	maker, detach, err := startRecorder(ctx, tab, kind, file)
	if err != nil {
		_ = file.Close()
		_ = os.Remove(file.Name())
		return nil, err
	}
	stopped := make(chan struct{})
	r := &Recording{Kind: kind, Path: file.Name(), Tab: tab, stop: sync.OnceFunc(func() { close(stopped) }), done: make(chan struct{})}
	go func() {
		defer close(r.done)
		defer detach()
		var failure error
		panicked := actors.Contain("recording", func() { failure = r.run(maker, stopped, abandon) })
		r.err = errors.Join(panicked, failure, file.Close())
		if r.err != nil {
			_ = os.Remove(r.Path)
		}
	}()
	return r, nil
}

// recorderBase is what every recorder works with.
type recorderBase struct {
	tab  *target.Tab
	own  cdpconn.Session
	file *os.File
}

func startRecorder(ctx context.Context, tab *target.Tab, kind string, file *os.File) (maker recorder, detach func(), err error) {
	if _, err := page.Main(ctx, tab); err != nil {
		return nil, nil, err
	}
	own, detach, err := tab.Session().Attach(ctx, tab.ID)
	if err != nil {
		return nil, nil, err
	}
	base := recorderBase{tab: tab, own: own, file: file}
	switch kind {
	case CPU:
		maker = &profiler{recorderBase: base}
	case Video:
		maker = &videoRecorder{recorderBase: base}
	default:
		maker = &tracer{recorderBase: base}
	}
	if err := maker.start(ctx); err != nil {
		detach()
		return nil, nil, err
	}
	return maker, detach, nil
}

func (r *Recording) run(maker recorder, stopped, abandon <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(context.Background(), maker.limit()+collectLimit)
	defer cancel()
	began := time.Now()
	incomplete, err := r.awaitEnd(ctx, maker, stopped, abandon)
	if err != nil {
		return err
	}
	r.result = Recorded{Incomplete: incomplete, DurationMs: time.Since(began).Milliseconds()}
	ctx, cancel = context.WithTimeout(ctx, collectLimit)
	defer cancel()
	err = maker.finish(ctx, &r.result)
	if fault.Is(err, fault.TabClosed, fault.NotConnected, fault.Crashed) {
		return fault.New(fault.From(err).Code, "the recording was lost: %v", err).Next("start another, and stop it before its tab closes")
	}
	return err
}

// awaitEnd tends the recorder until it is stopped. If it has to end sooner, it says why.
func (r *Recording) awaitEnd(ctx context.Context, maker recorder, stopped, abandon <-chan struct{}) (incomplete string, err error) {
	limit := time.After(maker.limit())
	tick := time.Tick(time.Second)
	for {
		status := r.Tab.Status()
		if status.Hold != nil { // What a person enters is not to be recorded.
			return "it ended when a person took the tab over", nil
		}
		if status.Gone != nil {
			return "it ended with the tab, and lacks its last seconds", nil //nolint:nilerr // What was recorded until then is kept.
		}
		select {
		case <-status.Changed():
		case <-stopped:
			return "", nil
		case <-abandon:
			return "", context.Canceled
		case <-limit:
			return fmt.Sprintf("it ended at the limit of %.0f minutes", maker.limit().Minutes()), nil
		case <-tick:
			if !maker.tend(ctx) {
				return "it ended at the limit of its size", nil
			}
		}
	}
}

// Over reports whether the recording has its result, or has failed.
func (r *Recording) Over() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Stop ends the recording and waits for its file. Unless it is then Over, Stop may be called again.
func (r *Recording) Stop(ctx context.Context) (Recorded, error) {
	// A profile comes from the page's own thread, and so do a trace's last events.
	err := r.Tab.Status().Blocker(target.WhilePaused | target.WhileCrashed)
	if fault.Is(err, fault.DialogOpen) && r.Kind != Video && !r.Over() {
		return Recorded{}, err
	}
	r.stop()
	select {
	case <-r.done:
		return r.result, r.err
	case <-ctx.Done():
		return Recorded{}, fault.New(fault.Timeout, "Chrome has not handed the recording over yet").Next("stop it again to get it")
	}
}
