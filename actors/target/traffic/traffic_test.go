package traffic

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

func TestARequestThatCORSFailsEndsOnceWithWhatIsKnown(t *testing.T) {
	const missing = "MissingAllowOriginHeader"
	for name, tt := range map[string]struct {
		corsError string
		steps     []string
		want      []string
	}{
		"its response comes first": {missing, []string{"wire", "fail"}, []string{"response 503", "failed 503"}},
		"its response comes late":  {missing, []string{"fail", "wire", "timer"}, []string{"response 503", "failed 503"}},
		"its response never comes": {missing, []string{"fail", "timer", "wire"}, []string{"failed 0"}},
		"the page goes meanwhile":  {missing, []string{"fail", "end", "timer"}, []string{"failed 0"}},
		"it was never sent":        {"PreflightInvalidStatus", []string{"fail"}, []string{"failed 0"}},
	} {
		var got []string
		var timer func()
		table := New(Config{
			Opened:  func(*Request) {},
			Publish: func(r *Request, eventType string) { got = append(got, fmt.Sprint(eventType, " ", r.Status)) },
			After:   func(_ time.Duration, run func()) { timer = run },
			ShowURL: func(url string) string { return url },
		})
		event := &Event{RequestID: "1"}
		event.CORS.Error = tt.corsError
		r := table.WillBeSent(Sender{}, event)
		for _, step := range tt.steps {
			switch step {
			case "wire":
				table.WireResponse(jsonx.Raw(`{"requestId": "1", "statusCode": 503}`))
			case "fail":
				table.Ended(event)
			case "timer":
				timer()
			case "end":
				table.End("the page moved on", func(*Request) bool { return true })
			}
		}
		if !slices.Equal(got[1:], tt.want) || table.InFlight() != 0 || r.ErrorText != "blocked ("+tt.corsError+")" {
			t.Errorf("%s: published %q with %q, and %d are open", name, got, r.ErrorText, table.InFlight())
		}
	}
}
