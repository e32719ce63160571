package e2e

import (
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// slowSite has a slow image, a style sheet that blocks, a long task, a layout shift and a slow button. It also serves files.
func slowSite(t *testing.T, dir string) *rig.Site {
	return rig.Serve(t, rig.Routes{
		"/": `<link rel="stylesheet" href="/slow.css"><div id="banner"></div><main id="story">` +
			`<img id="hero" src="/hero.png?token=planted" width="300" height="300"></main>
			<button style="position:fixed;top:0;right:0" onclick="spin(120)">Go</button><script src="/app.js"></script>`,
		"/app.js": `var seen = {}
			function spin(ms) { for (const end = performance.now() + ms; performance.now() < end;); }
			for (const type of ["largest-contentful-paint", "layout-shift", "longtask", "event", "paint"])
				new PerformanceObserver(list => (seen[type] ??= []).push(...list.getEntries())).observe({type, buffered: true})
			onload = () => setTimeout(function later() { spin(300); banner.style.height = "200px" }, 100)`,
		"/slow.css": func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(100 * time.Millisecond)
			w.Header().Set("Content-Type", "text/css")
		},
		"/hero.png": func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(400 * time.Millisecond)
			noise := image.NewGray(image.Rect(0, 0, 300, 300)) // Chrome passes over a plain image.
			_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
			_ = png.Encode(w, noise)
		},
		"/plain": `<script src="/app.js"></script><div id="banner"></div>`,
		"/file":  func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, filepath.Join(dir, r.URL.RawQuery)) },
	})
}

func near(t *testing.T, what string, got, want gjson.Result, within float64) {
	t.Helper()
	if !got.Exists() || !want.Exists() || math.Abs(got.Float()-want.Float()) > within {
		t.Errorf("%s is %s, want %s within %v", what, got.Raw, want.Raw, within)
	}
}

// inDevTools gives a file to the code of Chrome's own DevTools, as the variable file.
func inDevTools(c *rig.Caller, path, code string) rig.Reply {
	c.T.Helper()
	content, err := os.ReadFile(path)
	rig.Check(c.T, err)
	c.Call("chrome_cdp", M{"method": "Page.navigate", "params": M{"url": "devtools://devtools/bundled/core/i18n/i18n.js"}})
	c.Eval(`(await import("/bundled/core/i18n/i18n.js")).DevToolsLocale.DevToolsLocale.instance({create: true, data: {settingLanguage: "en-US", ` +
		`navigatorLanguage: "en-US", lookupClosestDevToolsLocale: l => l}});
		(await import("/bundled/core/i18n/i18n.js")).i18n.registerLocaleDataForTest("en-US", {}); var file = ""`)
	for text := []rune(string(content)); len(text) > 0; text = text[min(len(text), 2<<20):] {
		piece, _ := json.Marshal(string(text[:min(len(text), 2<<20)]))
		c.Eval(fmt.Sprintf("file += %s; 0", piece))
	}
	return c.Eval(code)
}

// It runs alone: a browser has one trace at a time.
func TestTraceAgreesWithThePage(t *testing.T) {
	c := rig.NewLane(t)
	c.WorkDir = rig.Dir(t)
	site := slowSite(t, c.WorkDir)
	c.Visit(site.URL)
	c.Until("banner.style.height") // This page's long task is over, and stays out of the trace.
	c.Call("chrome_trace", M{"action": "start", "reload": true})
	c.Fails("conflict", "chrome_trace", M{"action": "start"})
	c.Fails("busy", "chrome_trace", M{"action": "start", "lane": "second tracer"})
	c.Call("browser_lane", M{"action": "close", "lane": "second tracer"})
	c.Until(`seen["layout-shift"] && seen["largest-contentful-paint"]?.at(-1).url`)
	c.Call("chrome_click", M{"name": "Go"})
	c.Until(`seen.event?.some(e => e.name == "click")`)
	c.Fails("blocked", "chrome_trace", M{"action": "stop", "path": filepath.Join(rig.Dir(t), "outside.json")})
	result := c.Call("chrome_trace", M{"action": "stop", "path": "trace.json"}).Want("incomplete", nil).Lacks("planted")
	c.Fails("not_found", "chrome_trace", M{"action": "stop"})

	summary := rig.Parse(t, []byte(result.Get("summary").Raw))
	summary.Has("lcp.element", "hero").Has("lcp.image.url", "/hero.png").Has("layoutShifts.0.elements", "story").Want("slowestInteraction.type", "click").
		Has("blockingRequests.#.url", "/slow.css", "/app.js")
	task := rig.Parse(t, []byte(summary.Get(`longTasks.#(durationMs>=300)#|#(function=="spin")`).Raw)).Want("url", site.URL+"/app.js").Want("line", 2)
	page := c.Eval(`({lcp: seen["largest-contentful-paint"].at(-1).startTime, fcp: seen.paint.at(-1).startTime,
		cls: seen["layout-shift"].reduce((sum, e) => sum + e.value, 0), click: Math.max(...seen.event.filter(e => e.interactionId).map(e => e.duration)),
		task: seen.longtask.find(e => Math.abs(e.startTime - ` + task.Text("startMs") + `) < 20)?.duration,
		image: performance.getEntriesByName(hero.src)[0].duration})`)
	// A page gets paints rounded to 4 ms, and interactions to 8 ms.
	near(t, "LCP", summary.Get("lcp.ms"), page.Get("lcp"), 8)
	near(t, "FCP", summary.Get("fcpMs"), page.Get("fcp"), 8)
	near(t, "CLS", summary.Get("cls"), page.Get("cls"), 0.0001)
	near(t, "the interaction", summary.Get("slowestInteraction.durationMs"), page.Get("click"), 8)
	near(t, "the long task", task.Get("durationMs"), page.Get("task"), 20)
	near(t, "the image's request", summary.Get("lcp.image.durationMs"), page.Get("image"), 20)

	opened := inDevTools(c, result.Text("path"), `const model = (await import("/bundled/models/trace/trace.js")).TraceModel.Model.createWithAllHandlers();
		await model.parse(JSON.parse(file).traceEvents); const {data, insights} = model.parsedTrace(0);
		({cls: data.LayoutShifts.sessionMaxScore, lcp: [...insights.values()].at(-1).model.LCPBreakdown.lcpMs})`)
	near(t, "LCP in DevTools", summary.Get("lcp.ms"), opened.Get("lcp"), 0.1)
	near(t, "CLS in DevTools", summary.Get("cls"), opened.Get("cls"), 0.0001)
}

func TestProfileAndHeapSnapshot(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	c.Visit(slowSite(t, "").URL + "/plain")
	c.Call("chrome_trace", M{"action": "start", "kind": "cpu"})
	c.Eval(`spin(150); class Leak { a = 1; b = 2 }; var leaks = Array.from({length: 20000}, () => new Leak); 0`)
	c.Fails("dialog_open", "chrome_evaluate", M{"expression": "alert()"})
	c.Fails("dialog_open", "chrome_trace", M{"action": "stop"})
	c.Call("chrome_dialog", M{"accept": true})
	profile := c.Call("chrome_trace", M{"action": "stop"}).Want("summary.functions.0.function", "spin").Want("summary.functions.0.line", 2)
	heap := c.Call("chrome_trace", M{"action": "heap"}).Want(`summary.classes.#(name=="Leak").count`, 20000)

	inDevTools(c, profile.Text("path"), `const {CPUProfileDataModel} = (await import("/bundled/models/cpu_profile/cpu_profile.js")).CPUProfileDataModel;
		new CPUProfileDataModel(JSON.parse(file)).nodes().map(node => node.functionName)`).Has("@this", "spin")
	inDevTools(c, heap.Text("path"), `const worker = new Worker("/bundled/entrypoints/heap_snapshot_worker/heap_snapshot_worker-entrypoint.js", `+
		`{type: "module"});
		const {HeapSnapshotLoader} = await import("/bundled/entrypoints/heap_snapshot_worker/heap_snapshot_worker.js");
		const loader = new HeapSnapshotLoader.HeapSnapshotLoader({sendEvent() {}}); loader.write(file); loader.close();
		await new Promise(ready => worker.onmessage = ready); const channel = new MessageChannel;
		worker.postMessage({disposition: "setupForSecondaryInit", objectId: 1}, [channel.port2]);
		(await loader.buildSnapshot(channel.port1)).nodeCount`).Want("@this", heap.Get("summary.objects").Int())
}

// colours plays a video, and gives the strongest colour of its first and last frames, and its length.
const colours = `const video = document.createElement("video"), canvas = new OffscreenCanvas(1, 1).getContext("2d");
	const colourAfter = async step => { // A seek ends before its frame is there to be drawn.
		await new Promise((done, fail) => { video.requestVideoFrameCallback(done); video.onerror = () => fail(video.error.message); step() });
		canvas.drawImage(video, 0, 0, 1, 1);
		const rgb = [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)]; return ["red", "green", "blue"][rgb.indexOf(Math.max(...rgb))] };
	const file = URL.createObjectURL(await (await fetch("/file?" + name)).blob());
	({first: await colourAfter(() => video.src = file), last: await colourAfter(() => video.currentTime = video.duration), ms: video.duration * 1000})`

func TestVideoPlays(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	c.WorkDir = rig.Dir(t)
	site := slowSite(t, c.WorkDir)
	show := func(colour string) {
		c.Eval(`document.documentElement.style.background = "` + colour + `"; for (let i = 0; i < 20; i++) await new Promise(requestAnimationFrame)`)
	}
	c.Visit(site.URL + "/plain")
	show("red")
	c.Call("chrome_trace", M{"action": "start", "kind": "video"})
	show("red")
	tab := c.Visit(site.Cross + "/plain").Text("targetId")
	c.Call("chrome_screenshot", nil)
	show("blue")
	result := c.Call("chrome_trace", M{"action": "stop", "path": "whole.mp4"}).Want("incomplete", nil)
	played := c.Eval(`var name = "whole.mp4";`+colours).Want("first", "red").Want("last", "blue")
	near(t, "the video's length", played.Get("ms"), result.Get("durationMs"), result.Get("durationMs").Float()/2)

	c.Call("chrome_trace", M{"action": "start", "kind": "video"})
	show("blue")
	person := wire.TabArgs{Panel: "p", TargetID: tab}
	c.Control(wire.ControlTake, person)
	c.Control(wire.ControlHandBack, person)
	show("blue")
	show("lime")
	c.Call("chrome_trace", M{"action": "stop", "path": "cut.mp4"}).Has("incomplete", "person")
	c.Eval(`var name = "cut.mp4";`+colours).Want("last", "blue")

	c.Call("chrome_trace", M{"action": "start", "kind": "cpu"})
	c.Call("chrome_trace", M{"action": "start", "kind": "video"}) // It is left to end with the lane.
	c.Fails("ambiguous", "chrome_trace", M{"action": "stop"})
	c.Call("chrome_tab", M{"action": "close"})
	c.Fails("tab_closed", "chrome_trace", M{"action": "stop", "kind": "cpu"}).Has("error", "lost")
}
