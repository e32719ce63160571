package perf

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Categories are the trace categories that the Performance panel of DevTools needs.
var Categories = []string{
	"blink.console", "blink.user_timing", "devtools.timeline", "latencyInfo", "loading", "v8", "v8.execute",
	"disabled-by-default-devtools.timeline", "disabled-by-default-devtools.timeline.frame", "disabled-by-default-devtools.timeline.stack",
	"disabled-by-default-v8.cpu_profiler",
}

const (
	// A task is long from 50 ms on, as for a PerformanceObserver. Times in a trace are in microseconds.
	longTask = 50_000
	// notableWork is the least work that may explain a long task.
	notableWork = 5_000
	// profilerStart is what the recording itself costs the page.
	profilerStart = "CpuProfiler::StartProfiling"
)

var workNames = []string{"FunctionCall", "EvaluateScript", "v8.evaluateModule", "RunMicrotasks", "ParseHTML", "ParseAuthorStyleSheet",
	"UpdateLayoutTree", "Layout", "PrePaint", "Paint", "MajorGC", "MinorGC", profilerStart}

type thread struct{ pid, tid int }

type event struct {
	Name string    `json:"name"`
	Pid  int       `json:"pid"`
	Tid  int       `json:"tid"`
	At   float64   `json:"ts"`
	Dur  float64   `json:"dur"`
	ID   jsonx.Raw `json:"id"`
	Args jsonx.Raw `json:"args"`

	*arguments `json:"-"`
}

func (e *event) thread() thread { return thread{e.Pid, e.Tid} }

// arguments has the fields of all the events that a summary uses.
type arguments struct {
	Frame      string `json:"frame"`
	ThreadName string `json:"name"`
	Data       struct {
		callFrame
		Frame     string `json:"frame"`
		ProcessID int    `json:"processId"`
		Frames    []struct {
			ProcessID int `json:"processId"`
		} `json:"frames"`
		DocumentURL string `json:"documentLoaderURL"`

		Type     string `json:"type"`
		NodeName string `json:"nodeName"`
		ImageURL string `json:"imageUrl"`

		Score       float64 `json:"weighted_score_delta"`
		AfterInput  bool    `json:"had_recent_input"`
		MovedPixels float64 `json:"frame_max_distance"`
		Moved       []struct {
			NodeID int `json:"node_id"`
		} `json:"impacted_nodes"`

		InteractionID   int     `json:"interactionId"`
		Duration        float64 `json:"duration"`
		ProcessingStart float64 `json:"processingStart"`
		ProcessingEnd   float64 `json:"processingEnd"`

		RequestID      string  `json:"requestId"`
		RenderBlocking string  `json:"renderBlocking"`
		FinishTime     float64 `json:"finishTime"`

		StartTime float64   `json:"startTime"`
		Deltas    []float64 `json:"timeDeltas"`
		Profile   struct {
			Nodes   []profileNode `json:"nodes"`
			Samples []int         `json:"samples"`
		} `json:"cpuProfile"`
	} `json:"data"`
}

// Trace is what a summary needs of a trace.
type Trace struct {
	// Cut says that the copy ended at its limit.
	Cut bool

	events    map[string][]*event // By name; "work" has those of workNames.
	profiles  map[string]*profile
	processes map[int]bool // The tab's.
	main      map[thread]bool
}

// CopyTrace copies the events of a trace, one at a time and up to limit bytes, into a file that DevTools opens.
func CopyTrace(to io.Writer, from io.Reader, limit int) (*Trace, error) {
	t := &Trace{events: map[string][]*event{}, profiles: map[string]*profile{}, processes: map[int]bool{}, main: map[thread]bool{}}
	in := json.NewDecoder(from)
	out := bufio.NewWriter(to)
	for _, want := range []json.Token{json.Delim('{'), "traceEvents", json.Delim('[')} {
		got, err := in.Token()
		if err != nil {
			return nil, err
		}
		if got != want {
			return nil, fmt.Errorf("the trace has %v where %v belongs", got, want)
		}
	}
	const head, tail = `{"traceEvents":[`, "\n]}\n"
	_, _ = out.WriteString(head) // Flush reports any failure.
	room := limit - len(head+tail)
	for separator := "\n"; in.More(); separator = ",\n" {
		var raw jsonx.Raw
		if err := in.Decode(&raw); err != nil {
			return nil, err
		}
		room -= len(separator) + len(raw)
		if room < 0 {
			t.Cut = true
			break
		}
		_, _ = out.WriteString(separator)
		_, _ = out.Write(raw)
		t.note(raw)
	}
	if !t.Cut {
		if _, err := in.Token(); err != nil { // More hides a stream that broke off.
			return nil, err
		}
	}
	_, _ = out.WriteString(tail)
	return t, out.Flush()
}

// note passes over an event that does not fit: another Chrome may have changed it.
func (t *Trace) note(raw []byte) {
	e := &event{}
	if jsonx.Unmarshal(raw, e) != nil {
		return
	}
	decode := func() bool {
		e.arguments = &arguments{}
		err := jsonx.Unmarshal(e.Args, e.arguments)
		e.Args = nil
		return err == nil
	}
	switch e.Name {
	case "RunTask":
		if e.Dur >= longTask {
			t.events[e.Name] = append(t.events[e.Name], e)
		}
	case "navigationStart", "firstContentfulPaint", "largestContentfulPaint::Candidate", "LargestImagePaint::Candidate",
		"LayoutShift", "EventTiming", "ResourceSendRequest", "ResourceFinish":
		if decode() {
			t.events[e.Name] = append(t.events[e.Name], e)
		}
	case "thread_name":
		t.main[e.thread()] = decode() && e.ThreadName == "CrRendererMain"
	case "TracingStartedInBrowser", "FrameCommittedInBrowser", "ProcessReadyInBrowser":
		if decode() {
			t.events[e.Name] = append(t.events[e.Name], e)
			t.processes[e.Data.ProcessID] = true
			for _, frame := range e.Data.Frames {
				t.processes[frame.ProcessID] = true
			}
		}
	case "Profile", "ProfileChunk":
		if decode() {
			t.noteSamples(e)
		}
	default:
		if e.Dur >= notableWork && slices.Contains(workNames, e.Name) && decode() {
			t.events["work"] = append(t.events["work"], e)
		}
	}
}

func (t *Trace) noteSamples(e *event) {
	key := fmt.Sprintf("%d %s", e.Pid, e.ID)
	if t.profiles[key] == nil {
		t.profiles[key] = newProfile()
	}
	p := t.profiles[key]
	p.add(e.Data.Profile.Nodes, e.Data.Profile.Samples, e.Data.Deltas)
	if e.Name == "Profile" {
		p.start = cmp.Or(e.Data.StartTime, e.At)
		p.thread = e.thread()
	}
}
