package perf

import (
	"cmp"
	"math"
	"slices"
)

// The shifts that count for CLS are those of the worst burst: at most 1 s apart, and 5 s in all.
const (
	burstGap    = 1_000_000
	burstLength = 5_000_000
)

// Summary is what a trace says of a tab. Paints, shifts and requests are those of
// the last page. Times count from that page's navigation or, if the trace has none, from the trace's start.
type Summary struct {
	URL                string       `json:"url,omitempty"`
	FCPMs              float64      `json:"fcpMs,omitempty"`
	LCP                *Paint       `json:"lcp,omitempty"`
	CLS                float64      `json:"cls"`
	LayoutShifts       []Shift      `json:"layoutShifts,omitempty"`
	SlowestInteraction *Interaction `json:"slowestInteraction,omitempty"`
	LongTaskCount      int          `json:"longTaskCount"`
	LongTasks          []Task       `json:"longTasks,omitempty"`
	BlockingRequests   []Request    `json:"blockingRequests,omitempty"`
}

// Paint is the largest contentful paint.
type Paint struct {
	Ms      float64  `json:"ms"`
	Element string   `json:"element,omitempty"`
	Image   *Request `json:"image,omitempty"`
}

// Shift is a layout shift that no input caused.
type Shift struct {
	StartMs     float64  `json:"startMs"`
	Score       float64  `json:"score"`
	MovedPixels float64  `json:"movedPixels"`
	Elements    []string `json:"elements,omitempty"`
	// NodeIDs are the backend ids of what moved in the main frame. The trace has no names for them.
	NodeIDs []int `json:"-"`
}

// Interaction is a click, tap or key, from the input to the next paint.
type Interaction struct {
	Type       string  `json:"type"`
	StartMs    float64 `json:"startMs"`
	DurationMs float64 `json:"durationMs"`
	HandlersMs float64 `json:"handlersMs"`
}

// Task is a long task, with the function that was busiest in it.
type Task struct {
	StartMs    float64 `json:"startMs"`
	DurationMs float64 `json:"durationMs"`
	Activity   string  `json:"activity,omitempty"` // Chrome's name for its longest part.
	Source
}

// Request is a request that the page waited for. One that has not ended has no duration.
type Request struct {
	URL        string  `json:"url"`
	StartMs    float64 `json:"startMs,omitempty"`
	DurationMs float64 `json:"durationMs,omitempty"`
}

// view is a trace, seen from the last page of a frame.
type view struct {
	*Trace
	frameID string
	origin  float64
}

// Summary sums the trace up for the tab with this main frame.
func (t *Trace) Summary(frameID string) *Summary {
	for _, list := range t.events {
		slices.SortStableFunc(list, func(a, b *event) int { return cmp.Compare(a.At, b.At) })
	}
	v := view{Trace: t, frameID: frameID}
	s := &Summary{}
	for _, e := range t.events["TracingStartedInBrowser"] {
		v.origin = e.At
	}
	for _, e := range v.ofPage("navigationStart") {
		if e.Data.DocumentURL != "" {
			v.origin = e.At
			s.URL = cutURL(e.Data.DocumentURL)
		}
	}
	if s.URL != "" { // A paint's time means nothing without the navigation's.
		for _, e := range v.ofPage("firstContentfulPaint") {
			s.FCPMs = v.since(e)
		}
		s.LCP = v.largestPaint()
	}
	s.CLS, s.LayoutShifts = v.shifts()
	s.SlowestInteraction = v.slowestInteraction()
	s.LongTaskCount, s.LongTasks = v.longTasks()
	for _, e := range v.ofPage("ResourceSendRequest") {
		if e.Data.RenderBlocking == "blocking" || e.Data.RenderBlocking == "in_body_parser_blocking" {
			s.BlockingRequests = append(s.BlockingRequests, v.request(e))
		}
	}
	s.BlockingRequests = largest(s.BlockingRequests, func(r Request) float64 { return cmp.Or(r.DurationMs, math.Inf(1)) })
	return s
}

func (v view) since(e *event) float64 { return ms(e.At - v.origin) }

func (v view) ofPage(name string) []*event {
	return slices.DeleteFunc(slices.Clone(v.events[name]), func(e *event) bool {
		return e.At < v.origin || cmp.Or(e.Frame, e.Data.Frame) != v.frameID
	})
}

func (v view) request(sent *event) Request {
	r := Request{URL: cutURL(sent.Data.URL), StartMs: v.since(sent)}
	for _, e := range v.events["ResourceFinish"] {
		if e.Data.RequestID == sent.Data.RequestID {
			r.DurationMs = max(0.1, ms(cmp.Or(e.Data.FinishTime*1e6, e.At)-sent.At))
		}
	}
	return r
}

func (v view) largestPaint() *Paint {
	candidates := v.ofPage("largestContentfulPaint::Candidate")
	if len(candidates) == 0 {
		return nil
	}
	last := candidates[len(candidates)-1]
	paint := &Paint{Ms: v.since(last), Element: cut(last.Data.NodeName)}
	if images := v.ofPage("LargestImagePaint::Candidate"); last.Data.Type == "image" && len(images) > 0 {
		url := images[len(images)-1].Data.ImageURL
		requests := v.ofPage("ResourceSendRequest")
		if i := slices.IndexFunc(requests, func(e *event) bool { return e.Data.URL == url }); i >= 0 {
			paint.Image = new(v.request(requests[i]))
		} else if url != "" {
			paint.Image = &Request{URL: cutURL(url)}
		}
	}
	return paint
}

func (v view) shifts() (cls float64, shifts []Shift) {
	round := func(score float64) float64 { return math.Round(score*1e4) / 1e4 }
	var burst, began, last float64
	for _, e := range v.events["LayoutShift"] {
		if e.At < v.origin || e.Data.AfterInput || !v.processes[e.Pid] {
			continue
		}
		if e.At-last >= burstGap || e.At-began >= burstLength {
			burst = 0
			began = e.At
		}
		burst += e.Data.Score
		last = e.At
		cls = max(cls, burst)
		shift := Shift{StartMs: v.since(e), Score: round(e.Data.Score), MovedPixels: math.Round(e.Data.MovedPixels)}
		for _, moved := range e.Data.Moved {
			if e.Frame == v.frameID {
				shift.NodeIDs = append(shift.NodeIDs, moved.NodeID)
			}
		}
		shifts = append(shifts, shift)
	}
	return round(cls), largest(shifts, func(s Shift) float64 { return s.Score })
}

func (v view) slowestInteraction() *Interaction {
	timings := slices.DeleteFunc(slices.Clone(v.events["EventTiming"]), func(e *event) bool {
		return e.Data.InteractionID == 0 || !v.processes[e.Pid]
	})
	if len(timings) == 0 {
		return nil
	}
	slowest := slices.MaxFunc(timings, func(a, b *event) int { return cmp.Compare(a.Data.Duration, b.Data.Duration) })
	interaction := &Interaction{StartMs: v.since(slowest), DurationMs: ms(slowest.Data.Duration * 1000)}
	// The events of one click end in the same paint. It is named for the one whose handlers took longest.
	longest := -1.0
	total := 0.0
	for _, e := range timings {
		if e.Pid != slowest.Pid || e.Data.Frame != slowest.Data.Frame || e.Data.InteractionID != slowest.Data.InteractionID {
			continue
		}
		took := e.Data.ProcessingEnd - e.Data.ProcessingStart
		total += took
		if took > longest {
			longest = took
			interaction.Type = e.Data.Type
		}
	}
	interaction.HandlersMs = ms(total * 1000)
	return interaction
}

func (v view) longTasks() (count int, tasks []Task) {
	long := slices.DeleteFunc(slices.Clone(v.events["RunTask"]), func(e *event) bool {
		if !v.main[e.thread()] || !v.processes[e.Pid] {
			return true
		}
		part := v.longestPart(e)
		return part != nil && part.Name == profilerStart && e.Dur-part.Dur < longTask
	})
	for _, e := range largest(long, func(e *event) float64 { return e.Dur }) {
		task := Task{StartMs: v.since(e), DurationMs: ms(e.Dur)}
		if part := v.longestPart(e); part != nil {
			task.Activity = part.Name
			task.Source = part.Data.source(0)
		}
		// The function that was called is often only a framework's scheduler.
		for _, p := range v.profiles {
			if p.thread != e.thread() {
				continue
			}
			busiest := p.busiest(e.At, e.At+e.Dur)
			if len(busiest) > 0 && busiest[0].URL != "" && busiest[0].SelfMs >= ms(notableWork) {
				task.Source = busiest[0].Source
			}
		}
		tasks = append(tasks, task)
	}
	return len(long), tasks
}

func (v view) longestPart(task *event) (longest *event) {
	work := v.events["work"]
	first, _ := slices.BinarySearchFunc(work, task.At, func(e *event, at float64) int { return cmp.Compare(e.At, at) })
	for _, e := range work[first:] {
		if e.At >= task.At+task.Dur {
			break
		}
		if e.thread() == task.thread() && (longest == nil || e.Dur > longest.Dur) {
			longest = e
		}
	}
	return longest
}
