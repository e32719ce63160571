package panel_test

import (
	"slices"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// report gives the median and the worst of times that the panel's own clock took.
func report(b *testing.B, ms []float64) {
	slices.Sort(ms)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms[len(ms)/2], "median-ms")
	b.ReportMetric(ms[len(ms)-1], "worst-ms")
}

// From opening a new link until a frame has the controls and the tabs, and until one has the live picture too.
func BenchmarkFirstView(b *testing.B) {
	for _, until := range [][2]string{{"controls", "#hold"}, {"picture", "#picture:not([hidden])"}} {
		b.Run(until[0], func(b *testing.B) {
			n, _, p := scene(b, testrig.Routes{"/": red})
			p.cdp("Page.addScriptToEvaluateOnNewDocument", Map{"source": `window.usable = new Promise(done => {
				const look = () => document.querySelector("` + until[1] + `") ? done(performance.now()) : requestAnimationFrame(look); look() })`})
			var ms []float64
			for b.Loop() {
				p.Visit(testrig.Serve(b, testrig.Routes{"/": ""}).Cross) // So that the panel starts in a new process.
				p.Visit(ticket(b, n.Address))
				ms = append(ms, p.Eval("usable").Num)
			}
			report(b, ms)
		})
	}
}

// From a key press in the panel until its picture shows what the page made of it.
func BenchmarkKeyToPicture(b *testing.B) {
	_, _, p := scene(b, testrig.Routes{"/": red +
		`<script>let n = 0; onkeydown = () => document.documentElement.style.background = ++n % 2 ? "#0f0" : "#f00"</script>`})
	p.takeOver()
	p.pictureIs(0)
	p.Eval(`const isRed = () => picture.getContext("2d").getImageData(20, 20, 1, 1).data[0] > 128
		addEventListener("keydown", ({timeStamp}) => window.shown = new Promise(done => {
			const was = isRed(), look = () => isRed() != was ? done(performance.now() - timeStamp) : requestAnimationFrame(look); look() }), true)`)
	var ms []float64
	for b.Loop() {
		p.press("a")
		ms = append(ms, p.Eval("shown").Num)
	}
	report(b, ms)
}

// The time between frames while a table of 100,000 rows scrolls to other rows in each.
func BenchmarkScroll(b *testing.B) {
	_, p := flooded(b)
	var ms []float64
	for b.Loop() {
		for _, frame := range p.Eval(`{ const rows = document.querySelector(".rows"), frames = []
			for (let i = 0, last = await new Promise(requestAnimationFrame); i < 30; i++) {
				rows.scrollTop = Math.random() * rows.scrollHeight
				frames.push(-last + (last = await new Promise(requestAnimationFrame)))
			}
			frames }`).Array() {
			ms = append(ms, frame.Num)
		}
	}
	report(b, ms)
}
