package events_test

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/chrome"
	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func medianMs(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds()) / 1000
}

func total(times []time.Duration) (sum time.Duration) {
	for _, d := range times {
		sum += d
	}
	return sum
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func dial(b *testing.B) *nats.Conn {
	address := testrig.Shared(b).Address
	conn, err := nats.Connect(address.NATS, nats.Token(address.Token))
	testrig.Check(b, err)
	b.Cleanup(conn.Close)
	return conn
}

// BenchmarkLatency times a message from Chrome's stamp on console.log to its arrival at a subscriber.
func BenchmarkLatency(b *testing.B) {
	for name, subscribe := range map[string]func(*testing.B) func() time.Time{
		"nats": func(b *testing.B) func() time.Time {
			conn := dial(b)
			subscription, err := conn.SubscribeSync("cdp.events.*.*.console")
			testrig.Check(b, cmp.Or(err, conn.Flush()))
			return func() time.Time {
				message, err := subscription.NextMsg(testrig.Patience)
				testrig.Check(b, err)
				return testrig.Parse(b, message.Data).Get("time").Time()
			}
		},
		"sse": func(b *testing.B) func() time.Time {
			source := testrig.Subscribe(b, testrig.Shared(b).Address, "kind=console", "")
			return func() time.Time { _, event, _ := source.Next(); return event.Get("time").Time() }
		},
		"follow": func(b *testing.B) func() time.Time {
			feed, err := events.Follow(b.Context(), dial(b), events.Options{Filter: events.Filter{Kinds: []events.Kind{events.KindConsole}}})
			testrig.Check(b, err)
			return func() time.Time { event, err := feed.Next(b.Context()); testrig.Check(b, err); return event.Time }
		},
	} {
		b.Run(name, func(b *testing.B) {
			c, next := testrig.Open(b, ""), subscribe(b)
			c.Eval("void setInterval(() => console.log('tick'), 10)")
			var times []time.Duration
			for b.Loop() {
				times = append(times, time.Since(next()))
			}
			b.ReportMetric(medianMs(times), "median-ms")
		})
	}
}

// BenchmarkBurst compares the time until 20,000 messages are stored with the time until a raw client has only counted them.
func BenchmarkBurst(b *testing.B) {
	const count = 20_000
	burst := fmt.Sprintf("for (let i = 0; i < %d; i++) console.log('message', i)", count)
	process, err := chrome.Launch(b.Context(), chrome.LaunchOptions{Profile: testrig.Dir(b), Headless: true})
	testrig.Check(b, err)
	conn := cdpconn.New(process.Transport, func(cdpconn.Event) {})
	defer conn.Close()
	defer process.Stop(0)
	site := testrig.Serve(b, testrig.Routes{"/": ""})
	var raw, node []time.Duration
	for b.Loop() {
		var tab struct{ TargetID, SessionID string }
		testrig.Check(b, conn.Session("").Call(b.Context(), "Target.createTarget", cdpconn.Args{"url": "about:blank"}, &tab))
		testrig.Check(b, conn.Session("").Call(b.Context(), "Target.attachToTarget", cdpconn.Args{"targetId": tab.TargetID, "flatten": true}, &tab))
		session := conn.Session(tab.SessionID)
		var seen atomic.Int32
		session.Handle(func(cdpconn.Event) { seen.Add(1) })
		testrig.Check(b, session.Call(b.Context(), "Page.navigate", cdpconn.Args{"url": site.URL}, nil))
		testrig.Check(b, session.Call(b.Context(), "Runtime.enable", nil, nil))
		raw = append(raw, timed(func() {
			testrig.Check(b, session.Call(b.Context(), "Runtime.evaluate", cdpconn.Args{"expression": burst}, nil))
		}))
		if seen.Load() < count {
			b.Fatalf("the raw client saw %d events", seen.Load())
		}
		testrig.Check(b, conn.Session("").Call(b.Context(), "Target.closeTarget", cdpconn.Args{"targetId": tab.TargetID}, nil))

		c := testrig.NewLane(b)
		c.Visit(site.URL)
		node = append(node, timed(func() {
			c.Call("chrome_evaluate", testrig.Map{"expression": burst, "timeoutMs": 60_000})
			c.Control(wire.ControlSync, nil)
		}))
		c.Call("chrome_console", testrig.Map{"limit": 1}).Want("entries.0.text", "message "+strconv.Itoa(count-1))
		c.Call("browser_lane", testrig.Map{"action": "close"})
	}
	b.ReportMetric(medianMs(raw), "raw-ms")
	b.ReportMetric(medianMs(node)/medianMs(raw), "times-raw")
}

// BenchmarkSubscribers compares a tool call with 100 subscribers, each on its own connection, and with none, in turns.
func BenchmarkSubscribers(b *testing.B) {
	overNATS := func(subject string) func(*testing.B) func() {
		return func(b *testing.B) func() {
			conn := dial(b)
			_, err := conn.Subscribe(subject, func(*nats.Msg) {})
			testrig.Check(b, cmp.Or(err, conn.Flush()))
			return conn.Close
		}
	}
	for name, subscribe := range map[string]func(*testing.B) func(){
		"nats-all": overNATS("cdp.events.>"), "nats-console": overNATS("cdp.events.*.*.console"),
		"sse-all": func(b *testing.B) func() {
			response := testrig.Get(b, testrig.Shared(b).Address, "/v1/events")
			go func() { _, _ = io.Copy(io.Discard, response.Body) }()
			return func() { _ = response.Body.Close() }
		},
	} {
		b.Run(name, func(b *testing.B) {
			c := testrig.Open(b, "")
			var times [2][]time.Duration
			for b.Loop() {
				for turn, subscribers := range []int{0, 100} {
					var closers []func()
					for range subscribers {
						closers = append(closers, subscribe(b))
					}
					for range 200 {
						times[turn] = append(times[turn], timed(func() { c.Eval("1") }))
					}
					for _, closer := range closers {
						closer()
					}
				}
			}
			b.ReportMetric(medianMs(times[0]), "alone-ms")
			b.ReportMetric(medianMs(times[1])/medianMs(times[0]), "times-alone")
			b.ReportMetric(total(times[1]).Seconds()/total(times[0]).Seconds(), "mean-times-alone")
		})
	}
}
