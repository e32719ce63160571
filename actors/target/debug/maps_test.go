package debug_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestMain(m *testing.M) { testrig.Main(m) }

const cartSource = `interface Item {
  price: number;
}

export function total(items: Item[]): number {
  let sum = 0;
  for (const item of items) {
    sum += Math.round(item.price);
  }
  if (sum > 100) throw new Error("too dear");
  return sum;
}
`

const mainSource = `import { total } from "./cart";

const page = globalThis as any;
page.buy = (price: number): number => total([{ price }]);
page.note = (): void => console.log("noted");
page.report = (): void => {
  try { page.buy(500); } catch (error) { console.error(error); }
};
page.first = total([{ price: 1 }]);
`

// bundle has esbuild make dist/bundle.js, minified, in a new folder.
func bundle(t *testing.T, flags ...string) (dir, script, sourceMap string) {
	t.Helper()
	dir = testrig.Dir(t)
	testrig.Check(t, os.Mkdir(filepath.Join(dir, "src"), 0o700))
	for name, text := range map[string]string{"src/cart.ts": strings.ReplaceAll(cartSource, "\n", "\r\n"), "src/main.ts": mainSource, "index.html": shopPage} {
		testrig.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	cmd := exec.CommandContext(t.Context(), testrig.NPM("node_modules", ".bin", "esbuild"), append([]string{"src/main.ts", "--bundle", "--minify", "--outfile=dist/bundle.js"}, flags...)...)
	cmd.Dir = dir
	if output := testrig.Finish(cmd); output.Code != 0 {
		t.Fatal(output.Stderr)
	}
	code, _ := os.ReadFile(filepath.Join(dir, "dist", "bundle.js"))
	mapped, _ := os.ReadFile(filepath.Join(dir, "dist", "bundle.js.map"))
	return dir, string(code), string(mapped)
}

const shopPage = `<script src="dist/bundle.js"></script><button onclick="buy(7)">Buy</button><button onclick="buy(700)">Splurge</button>`

func shop(t *testing.T, script string, sourceMap any) *testrig.Site {
	if text, ok := sourceMap.(string); ok {
		sourceMap = testrig.Status(200, text)
	}
	return testrig.Serve(t, testrig.Routes{"/": shopPage, "/dist/bundle.js": script, "/dist/bundle.js.map": sourceMap, "/src/cart.ts": testrig.Status(200, cartSource)})
}

func setBreakpoint(c *testrig.Caller, file string, line int) testrig.Reply {
	c.T.Helper()
	return c.Call("chrome_breakpoint", testrig.Map{"action": "set", "url": file, "line": line})
}

func TestBreakpointInTypeScript(t *testing.T) {
	for _, flags := range []string{"--sourcemap", "--sourcemap=inline", "--sourcemap --sources-content=false"} {
		t.Run(flags, func(t *testing.T) {
			_, script, sourceMap := bundle(t, strings.Fields(flags)...)
			site, c := shop(t, script, sourceMap), testrig.NewLane(t)
			c.Visit(site.URL)
			setBreakpoint(c, "src/cart.ts", 8).Want("breakpoint.bound", true).Want("breakpoint.line", 8)
			c.Call("chrome_click", testrig.Map{"name": "Buy"}).Want("effects.paused.url", site.URL+"/src/cart.ts").Want("effects.paused.line", 8)
			c.Call("chrome_debug", testrig.Map{"action": "status"}).Want("sourceLine", "sum += Math.round(item.price);").
				Want("hitBreakpoints", []string{"src/cart.ts:8"}).Has("callFrames.0.generated", "/dist/bundle.js:1:").
				Want("callFrames.1.scriptUrl", site.URL+"/src/main.ts").Want("callFrames.1.line", 4)
			c.Call("chrome_debug", testrig.Map{"action": "resume"})

			// It is planted again before the new script's first statement.
			c.Call("chrome_navigate", testrig.Map{"action": "reload"})
			c.Call("chrome_debug", testrig.Map{"action": "status"}).Want("callFrames.0.line", 8).Want("callFrames.1.line", 9)
			c.Sees("typeof first", "undefined")
			c.Call("chrome_breakpoint", testrig.Map{"action": "clear"})
			c.Call("chrome_debug", testrig.Map{"action": "resume"})
			c.Sees("[first, buy(2)]", []int{1, 2})
			c.Call("chrome_navigate", testrig.Map{"action": "reload"}).Want("loaded", true)
		})
	}
}

func TestBreakpointInAFileNamedAsItsScript(t *testing.T) {
	_, script, _ := bundle(t, "--sourcemap=inline", "--minify=false")
	site := testrig.Serve(t, testrig.Routes{"/": `<script src="/dev/src/cart.ts.js"></script>`, "/dev/src/cart.ts.js": script})
	c := testrig.NewLane(t)
	c.Visit(site.URL)
	setBreakpoint(c, "cart.ts", 6).Want("breakpoint.line", 6)
	c.Try("chrome_evaluate", testrig.Map{"expression": "buy(1)"})
	c.Call("chrome_debug", testrig.Map{"action": "status"}).Want("sourceLine", "let sum = 0;")
	c.Call("chrome_debug", testrig.Map{"action": "resume"}).Want("paused", false) // Line 6 of the script is inside the loop.
}

func TestConsoleShowsSourceFiles(t *testing.T) {
	_, script, sourceMap := bundle(t, "--sourcemap")
	site, c := shop(t, script, sourceMap), testrig.NewLane(t)
	tab := c.Visit(site.URL).Text("targetId")
	c.Eval("note()")
	testrig.Eventually(t, "a read has the map", func() bool { return c.Call("chrome_console", nil).Text("entries.0.url") == site.URL+"/src/main.ts" })
	c.Call("chrome_click", testrig.Map{"name": "Splurge"}).Want("effects.errors.0.url", site.URL+"/src/cart.ts").Want("effects.errors.0.line", 10)
	c.Eval("report()")
	c.Call("chrome_tab", testrig.Map{"action": "close"})
	c.Call("chrome_console", testrig.Map{"targetId": tab, "level": "error"}).
		Want("entries.0.stack.#.line", []int{10, 4, 1}).Has("entries.0.generated", "bundle.js:1:").
		Want("entries.1.line", 7).Has("entries.1.text", site.URL+"/src/cart.ts:10:", site.URL+"/src/main.ts:4:")
}

func TestConsoleOfAWorkerAndAFrame(t *testing.T) {
	_, script, sourceMap := bundle(t, "--sourcemap", "--footer:js=report()")
	site := testrig.Serve(t, testrig.Routes{
		"/": `<iframe src="CROSS/frame"></iframe><script>new Worker("/dist/bundle.js")</script>`, "/frame": shopPage,
		"/dist/bundle.js": script, "/dist/bundle.js.map": testrig.Status(200, sourceMap),
	})
	c := testrig.NewLane(t)
	c.Visit(site.URL)
	testrig.Eventually(t, "both errors are mapped", func() bool { return c.Call("chrome_console", nil).Text("entries.#.line") == "[7,7]" })
}

func TestAStalledMapHoldsNothingUp(t *testing.T) {
	_, script, sourceMap := bundle(t, "--sourcemap")
	answer := make(chan struct{})
	site := shop(t, script, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-answer:
			testrig.Status(200, sourceMap)(w, r)
		case <-r.Context().Done():
		}
	})
	c := testrig.NewLane(t)
	c.Visit(site.URL)
	c.Call("chrome_evaluate", testrig.Map{"expression": `console.log("a"); report(); console.log("b"); await fetch("/src/cart.ts"); console.log("c")`}).
		Want("effects.errors.0.url", site.URL+"/dist/bundle.js")
	close(answer)
	c.Call("chrome_console", nil).Want("entries.#.level", []string{"log", "error", "log", "log"}).Want("entries.3.text", "c")
	testrig.Eventually(t, "a read has the map", func() bool { return c.Call("chrome_console", nil).Text("entries.1.url") == site.URL+"/src/main.ts" })
}

func TestEventsThatWaitForAMapAreWithheldToo(t *testing.T) {
	_, script, _ := bundle(t, "--sourcemap", "--footer:js=onkeydown = e => { console.error('key', e.key); console.log('key', e.key) }")
	c := testrig.NewLane(t)
	tab := c.Visit(shop(t, script, testrig.Hang).URL).Text("targetId")
	held := testrig.Map{"panel": "p", "targetId": tab, "gestures": []testrig.Map{{"type": "key", "key": "x"}}}
	c.Control(wire.ControlTake, held)
	c.Control(wire.ControlInput, held)
	c.Control(wire.ControlHandBack, held)
	const withheld = "[not recorded: a person held the tab]"
	c.Call("chrome_console", nil).Want("entries.#.text", []string{withheld, withheld})
}

func TestUnusableMapsAreNamed(t *testing.T) {
	dir, script, _ := bundle(t, "--sourcemap")
	local := strings.Replace(script, "=bundle.js.map", "=file://"+filepath.Join(dir, "dist", "bundle.js.map"), 1)
	for want, site := range map[string]*testrig.Site{
		"404":       shop(t, script, testrig.Status(404, "")),
		"version 3": shop(t, script, "<html>"),
		"32 MiB": shop(t, script, func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(strings.Repeat(" ", 33<<20)))
		}),
		"folders": shop(t, local, ""),
	} {
		t.Run(want, func(t *testing.T) {
			c := testrig.NewLane(t)
			c.Visit(site.URL)
			setBreakpoint(c, "cart.ts", 8).Want("breakpoint.bound", false).Has("sourceMapErrors.0", "bundle.js", want)
			c.Call("chrome_navigate", testrig.Map{"action": "reload"}).Want("loaded", true)
		})
	}
}

func TestMapsObeyFileRoots(t *testing.T) {
	dir, script, sourceMap := bundle(t, "--sourcemap")
	c := testrig.NewLane(t)
	c.WorkDir = dir
	c.Visit("file://" + dir + "/index.html")
	setBreakpoint(c, "cart.ts", 8).Want("breakpoint.bound", true)
	c.Call("chrome_breakpoint", testrig.Map{"action": "clear"})

	outside := filepath.Join(testrig.Dir(t), "bundle.js.map")
	testrig.Check(t, os.WriteFile(outside, []byte(sourceMap), 0o600))
	testrig.Check(t, os.WriteFile(filepath.Join(dir, "dist", "bundle.js"), []byte(strings.Replace(script, "=bundle.js.map", "="+outside, 1)), 0o600))
	c.Call("chrome_navigate", testrig.Map{"action": "reload"})
	setBreakpoint(c, "cart.ts", 8).Want("breakpoint.bound", false).Has("sourceMapErrors.0", "outside the allowed folders")
}

func TestMapsObeyAllowHost(t *testing.T) {
	_, script, sourceMap := bundle(t, "--sourcemap")
	var asked atomic.Int32
	other := testrig.Serve(t, testrig.Routes{"/map": func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		testrig.Status(200, sourceMap)(w, r)
	}})
	n := testrig.Start(t, testrig.Map{"allow-host": []string{"127.0.0.1"}})
	for name, site := range map[string]*testrig.Site{
		"allowed":  shop(t, script, sourceMap),
		"direct":   shop(t, strings.Replace(script, "=bundle.js.map", "="+other.Cross+"/map", 1), ""),
		"redirect": shop(t, script, testrig.Redirect(other.Cross+"/map")),
	} {
		c := n.Lane(t, name)
		c.Visit(site.URL)
		if setBreakpoint(c, "cart.ts", 8).Want("breakpoint.bound", name == "allowed"); asked.Swap(0) > 0 {
			t.Errorf("%s: a host that is not allowed was asked for the map", name)
		}
	}
}
