package perf

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// shifts is a trace with a shift of 0.1 at each of these seconds.
func shifts(seconds ...float64) string {
	trace := `{"traceEvents":[{"name":"TracingStartedInBrowser","ts":1,"args":{"data":{"frames":[{"processId":7}]}}}`
	for _, at := range seconds {
		trace += fmt.Sprintf(`,{"name":"LayoutShift","pid":7,"ts":%.0f,"args":{"frame":"F","data":{"weighted_score_delta":0.1}}}`, (100+at)*1e6)
	}
	return trace + `],"metadata":{}}`
}

func TestCLSIsTheWorstBurst(t *testing.T) {
	for want, trace := range map[float64]string{0: shifts(), 0.1: shifts(0, 2), 0.3: shifts(0, 2, 2.5, 3, 9),
		0.6: shifts(0, 0.9, 1.8, 2.7, 3.6, 4.5, 5.4, 6.3)} {
		got, err := CopyTrace(new(bytes.Buffer), strings.NewReader(trace), 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		if cls := got.Summary("F").CLS; cls != want {
			t.Errorf("CLS is %v, want %v", cls, want)
		}
	}
}

func TestACutTraceIsStillJSON(t *testing.T) {
	var file bytes.Buffer
	whole := shifts(1, 2, 3, 4)
	if got, err := CopyTrace(&file, strings.NewReader(whole), 300); err != nil || !got.Cut || file.Len() > 300 || !json.Valid(file.Bytes()) {
		t.Errorf("got %v and %s", err, &file)
	}
	if _, err := CopyTrace(&file, strings.NewReader(whole[:strings.LastIndex(whole, "]")]), 1<<20); err == nil {
		t.Error("a trace that broke off was taken for a whole one")
	}
}
