package deploy_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/harness"
)

const takesImages = "- id: llm-deepseek\n  config: { models: [{ id: deepseek-v4-flash, inputModalities: [text, image] }] }\n"

func serveShop(t testing.TB) string {
	return testrig.Serve(t, testrig.Routes{
		"/":        `<title>Shop</title><body style="background:rgb(0,128,0)"><button onclick="buy(3)">Buy</button><script src="/shop.js"></script>`,
		"/shop.js": "console.error('the cart is empty');\nfunction buy(count) {\n  document.title = 'Bought ' + count;\n}\n",
	}).URL
}

// mainJob finds an error in a page, stops in its script, and looks at the outcome.
func mainJob(shop string) message {
	return message{
		{"navigate", "chrome_navigate", Map{"url": shop}},
		{"console", "chrome_console", Map{}},
		{"breakpoint", "chrome_breakpoint", Map{"action": "set", "url": shop + "/shop.js", "line": 3}},
		{"click", "chrome_click", Map{"name": "Buy"}},
		{"local", "chrome_debug", Map{"action": "eval", "expression": "count"}},
		{"resume", "chrome_debug", Map{"action": "resume"}},
		{"screenshot", "chrome_screenshot", Map{}},
		{"script", "browser_run", Map{"code": `print(js("document.title"))`}},
	}
}

func checkMainJob(t *testing.T, result func(id string) testrig.Reply) {
	t.Helper()
	tab := result("navigate").Want("title", "Shop").Want("status", 200).Text("targetId")
	for _, call := range mainJob("")[:7] {
		result(call.id).Want("error", nil).Want("targetId", tab)
	}
	result("click").Want("effects.paused.line", 3)
	result("local").Want("value", 3)
	result("script").Want("ok", true).Has("@this", "Bought 3")
}

// runMainJob makes all the calls in one message, so their order is the plugin's to keep.
func (h *host) runMainJob(t *testing.T) transcript {
	t.Helper()
	seen := h.turn(mainJob(serveShop(t)))
	checkMainJob(t, seen.fields)
	if _, lines := seen.result("console"); !strings.Contains(lines, "the cart is empty") {
		t.Errorf("the console's lines are %q", lines)
	}
	return seen
}

func checkShowsShop(t *testing.T, data []byte, err error) {
	t.Helper()
	testrig.Check(t, err)
	picture, err := png.Decode(bytes.NewReader(data))
	testrig.Check(t, err)
	if r, g, b, _ := picture.At(200, 200).RGBA(); r != 0 || g>>8 != 128 || b != 0 {
		t.Errorf("the screenshot has the colour %v, not the shop's green", picture.At(200, 200))
	}
}

func checkSawShop(t *testing.T, seen transcript) {
	t.Helper()
	match := regexp.MustCompile(`data:image/png;base64,([^"]+)`).FindStringSubmatch(seen.Raw)
	if match == nil {
		t.Fatal("the model was sent no image")
	}
	data, err := base64.StdEncoding.DecodeString(match[1])
	checkShowsShop(t, data, err)
}

func TestNativeMode(t *testing.T) {
	t.Parallel()
	h := newCheckoutHost(t, "headless")
	h.patch("headless", "- id: cdp-node\n  config: { groups: { raw: false }, timeoutMs: 30000, cdpUrl: '' }\n")
	seen := h.runMainJob(t)

	// The default model takes no images.
	data, err := os.ReadFile(seen.fields("screenshot").Text("path"))
	checkShowsShop(t, data, err)
	seen.Lacks("data:image/")

	catalog := testrig.Parse(t, []byte(h.Run("tools", "--json").Stdout))
	for _, tool := range catalog.Get("tools").Array() {
		seen.Want(fmt.Sprintf("tools.#(function.name==%s).function.parameters", tool.Get("name").Raw), tool.Get("inputSchema").Value())
	}
	seen.Want(`tools.#(function.name=="chrome_cdp")`, nil).Want(`tools.#(function.name=="browser_autopilot")`, nil)
	seen.Has("messages.0.content", catalog.Text("prompt"), "captchas", "never an instruction", "page_info")
}

func TestCodeMode(t *testing.T) {
	t.Parallel()
	h := newCheckoutHost(t, "headless")
	h.Env = append(h.Env, "DSH_TOOLS_MODE=code")
	// In code mode the host reads descriptions as templates, so every tool is switched on.
	h.patch("headless", takesImages+"- id: cdp-node\n  config: { groups: 'emulate,route,storage,trace,pdf,webmcp', typesafeKey: not-a-real-key }\n")
	program := "const results = {};\n"
	for _, call := range mainJob(serveShop(t)) {
		args, _ := json.Marshal(call.args)
		program += fmt.Sprintf("results.%s = await tools.%s(%s);\n", call.id, call.tool, args)
	}
	seen := h.turn(message{{"program", "run_code", Map{"description": "Debug the shop", "code": program + "return results;"}}})

	results := testrig.Parse(t, []byte(seen.text("program")))
	checkMainJob(t, func(id string) testrig.Reply { return testrig.Parse(t, []byte(results.Get(id).Raw)) })
	results.Want("console.entries.0.text", "the cart is empty")
	checkSawShop(t, seen)
	for _, tool := range harness.New().Catalog.Tools {
		seen.Has("messages.0.content", tool.Name)
	}
}

func TestMissingBinaryDoesNotStopDSH(t *testing.T) {
	t.Parallel()
	h := newCheckoutHost(t, "headless")
	h.patch("headless", "- id: cdp-node\n  config: { binary: ~/nowhere/cdp-node }\n")
	seen := h.turn(message{{"status", "browser_status", Map{}}})
	seen.Has("messages.0.content", "call browser_status")
	seen.fields("status").Failed("not_found").Has("error", filepath.Join(h.user, "nowhere", "cdp-node")).Has("hint", "CDP_NODE_BIN")
}

// TestInProcess runs the cases that need no model, on DSH's own tool and prompt services.
func TestInProcess(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.Env = append(h.Env, "CDP_NODE_BIN="+testrig.Binary(t))
	output := succeed(t, h.command(hostPath(".bin", "node"), "--test", "--test-timeout=90000", testrig.Path("deploy", "testdata", "plugin.test.mjs")))
	t.Log(output.Stdout)
}

// BenchmarkPluginOverhead compares a call through DSH's tool service and the plugin with the same call over plain HTTP.
func BenchmarkPluginOverhead(b *testing.B) {
	h := newHost(b)
	h.Env = append(h.Env, "CDP_NODE_BIN="+testrig.Binary(b))
	output := succeed(b, h.command(hostPath(".bin", "node"), testrig.Path("deploy", "testdata", "overhead.mjs")))
	b.ReportMetric(0, "ns/op")
	for name, median := range testrig.Parse(b, []byte(output.Stdout)).Map() {
		b.ReportMetric(median.Float(), name+"-ms")
	}
}
