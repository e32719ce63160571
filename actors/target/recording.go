package target

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/actors"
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
	Tab        *Tab

	stop   func()
	done   chan struct{} // Closed once the fields below are set.
	result Recorded
	err    error
}

// Record starts a recording into file, which it closes, and removes if it fails. abandon ends it with no result.
func (t *Tab) Record(ctx context.Context, kind string, file *os.File, abandon <-chan struct{}) (_ *Recording, err error) {
	defer func() {
		if err != nil {
			_, _ = file.Close(), os.Remove(file.Name())
		}
	}()
	if _, err := t.mainDocument(ctx); err != nil {
		return nil, err
	}
	own, detach, err := aside(ctx, t.main, t.ID)
	if err != nil {
		return nil, err
	}
	studio := studio{t, own, file}
	maker := map[string]recorder{Performance: &tracer{studio: studio}, CPU: &profiler{studio}, Video: &filmer{studio: studio}}[kind]
	if err := maker.start(ctx); err != nil {
		detach()
		return nil, err
	}
	stopped := make(chan struct{})
	r := &Recording{Kind: kind, Path: file.Name(), Tab: t, stop: sync.OnceFunc(func() { close(stopped) }), done: make(chan struct{})}
	go func() {
		defer close(r.done)
		defer detach()
		if panicked := actors.Contain("recording", func() { r.err = r.run(maker, stopped, abandon) }); panicked != nil {
			r.err = panicked
		}
		if r.err = errors.Join(r.err, file.Close()); r.err != nil {
			_ = os.Remove(r.Path)
		}
	}()
	return r, nil
}

// studio is what every recorder works with.
type studio struct {
	tab  *Tab
	own  cdpconn.Session
	file *os.File
}

func (r *Recording) run(maker recorder, stopped, abandon <-chan struct{}) error {
	ctx, cancel := context.WithTimeout(context.Background(), maker.limit()+collectLimit)
	defer cancel()
	began, limit, tick := time.Now(), time.After(maker.limit()), time.Tick(time.Second)
	for running := true; running && r.result.Incomplete == ""; {
		status := r.Tab.Status()
		if status.Hold != nil { // What a person enters is not to be recorded.
			r.result.Incomplete = "it ended when a person took the tab over"
			break
		}
		if status.Gone != nil {
			r.result.Incomplete = "it ended with the tab, and lacks its last seconds"
			break
		}
		select {
		case <-status.changed:
		case <-stopped:
			running = false
		case <-abandon:
			return context.Canceled
		case <-limit:
			r.result.Incomplete = fmt.Sprintf("it ended at the limit of %.0f minutes", maker.limit().Minutes())
		case <-tick:
			if !maker.tend(ctx) {
				r.result.Incomplete = "it ended at the limit of its size"
			}
		}
	}
	r.result.DurationMs = time.Since(began).Milliseconds()
	ctx, cancel = context.WithTimeout(ctx, collectLimit)
	defer cancel()
	err := maker.finish(ctx, &r.result)
	if fault.Is(err, fault.TabClosed, fault.NotConnected, fault.Crashed) {
		return fault.New(fault.From(err).Code, "the recording was lost: %v", err).Next("start another, and stop it before its tab closes")
	}
	return err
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
	if err := r.Tab.Status().blocker(whilePaused | whileCrashed); fault.Is(err, fault.DialogOpen) && r.Kind != Video && !r.Over() {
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
