package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func firstBlock(p *rig.Program) string {
	return filepath.Join(p.Home, "store", "jetstream", "$G", "streams", "EVENTS", "msgs", "1.blk")
}

func logLines(c *rig.Caller, tag string, count int) {
	c.Eval(fmt.Sprintf(`for (let i = 0; i < %d; i++) console.log("%s-" + i)`, count, tag))
	c.Call("chrome_console", nil)
}

func lastLine(text string) gjson.Result {
	text = strings.TrimSpace(text)
	return gjson.Parse(text[strings.LastIndexByte(text, '\n')+1:])
}

// wantTold checks that every way to read a lane names a cause, in its result and in its file.
func wantTold(t *testing.T, p *rig.Program, lane, cause string, exportCode int) {
	t.Helper()
	notes := map[string]string{
		"tail":     p.Run("tail", "--no-follow", "--lane", lane).Stderr,
		"doctor":   p.Run("doctor").Stdout,
		"timeline": p.Lane(lane).Call("chrome_timeline", rig.Map{"cursor": 0}).Text("note"),
	}
	if sse := rig.Body(t, rig.Get(t, p.Address(), "/v1/events?follow=false&lane="+lane)); !bytes.Contains(sse, []byte("event: gap\n")) {
		t.Error("the event stream has no gap")
	}
	for format, noteIn := range map[string]func(string) string{
		"har":    func(file string) string { return gjson.Get(file, "log.comment").Str },
		"jsonl":  func(file string) string { return lastLine(file).Get("note").Str },
		"script": func(file string) string { return file },
	} {
		output := p.Run("export", format, "--lane", lane)
		notes[format], notes[format+"'s stderr"] = noteIn(output.Stdout), output.Stderr
		if output.Code != exportCode {
			t.Errorf("export %s ended with %d: %s", format, output.Code, output.Stderr)
		}
	}
	for reader, note := range notes {
		if !strings.Contains(note, cause) || strings.Contains(note, "retention") {
			t.Errorf("%s says %.900q, want %q", reader, note, cause)
		}
	}
}

func TestTheRecordAfterAKillAPowerCutAndDamage(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t, "CDP_NODE_CDP_URL="+rig.StartChrome(t, 0).URL)
	site := rig.Serve(t, rig.Routes{"/": "<button>Go</button>"})
	c := p.Lane("a")
	c.Visit(site.URL)
	logLines(c, "synced", 100)
	c.Call("chrome_click", rig.Map{"name": "Go"})
	p.Kill()
	c = p.Lane("a")
	c.Call("chrome_timeline", nil).Want(`events.#(tool=="chrome_click").outcome`, "ok")

	c.Visit(site.URL)
	synced, err := os.Stat(firstBlock(p))
	rig.Check(t, err)
	logLines(c, "lost", 500)
	saved := lastLine(p.Run("tail", "--no-follow", "--json").Stdout).Get("cursor").Str
	p.Kill()
	rig.Check(t, os.Truncate(firstBlock(p), synced.Size()))
	c = p.Lane("a")
	c.Visit(site.URL)
	logLines(c, "after", 800)
	resumed := p.Run("tail", "--no-follow", "--json", "--cursor", saved)
	if got := strings.Count(resumed.Stdout, `"text":"after-`); got != 800 || !strings.Contains(resumed.Stderr, "lost power, and lost at least 50") {
		t.Errorf("a saved cursor gave %d of 800 new lines, and %q", got, resumed.Stderr)
	}
	wantTold(t, p, "a", "lost power", 0)

	c = p.Lane("b")
	c.Call("browser_lane", rig.Map{"action": "open"})
	c.Call("chrome_tab", rig.Map{"action": "new", "url": site.URL})
	c.Call("chrome_wait", rig.Map{"text": "Go"})
	c.Call("chrome_click", rig.Map{"name": "Go"})
	p.Run("stop")
	block, err := os.ReadFile(firstBlock(p))
	rig.Check(t, err)
	block[bytes.LastIndex(block, []byte("chrome_wait"))] ^= 1
	rig.Check(t, os.WriteFile(firstBlock(p), block, 0o600))
	p.Lane("b")
	// A record that is damaged in place is missed only by those who read its kind.
	if har := p.Run("export", "har", "--lane", "b"); har.Code != 0 || har.Stderr != "" {
		t.Errorf("a whole HAR ended with %d: %s", har.Code, har.Stderr)
	}
	script := p.Run("export", "script", "--lane", "b")
	for _, text := range []string{script.Stdout, script.Stderr, p.Run("doctor").Stdout, p.Lane("b").Call("chrome_timeline", nil).Text("note")} {
		if !strings.Contains(text, "is damaged, and has lost 1 event") || script.Code != 1 {
			t.Errorf("it says %q, and the export ended with %d", text, script.Code)
		}
	}

	p.Run("stop")
	block, err = os.ReadFile(firstBlock(p))
	rig.Check(t, err)
	rig.Check(t, os.WriteFile(firstBlock(p), block[:bytes.LastIndex(block, []byte("chrome_click"))], 0o600))
	p.Lane("b")
	wantTold(t, p, "b", "is damaged", 1)
	p.Lane("b").Call("chrome_console", nil).Has("note", "is damaged")
	p.Lane("b").Fails("not_found", "chrome_console", rig.Map{"targetId": "GONE"}).Has("error", "is damaged")
}

func TestRetentionTakesFromTheNoisyLaneAndSaysSo(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t, "CDP_NODE_RETAIN_BYTES=2MiB", "CDP_NODE_RETAIN_PER_SUBJECT=60")
	site := rig.Serve(t, rig.Routes{"/": "<button>Go</button>", "/api": "ok"})
	quiet, loud := p.Lane("quiet"), p.Lane("loud")
	quiet.Visit(site.URL)
	quiet.Call("chrome_click", rig.Map{"name": "Go"})
	loud.Visit(site.URL)
	loud.Eval(`for (let i = 0; i < 40; i++) await (await fetch("/api?" + i)).text()`)
	requests := loud.Call("chrome_network", rig.Map{"cursor": 0})
	for range 4 { // Each tab is within the limit on events, and together they have more than fits.
		loud.Call("chrome_tab", rig.Map{"action": "new", "url": site.URL})
		loud.Eval(`for (let i = 0; i < 50; i++) console.log(i + " lorem ipsum".repeat(1200))`)
		loud.Call("chrome_console", rig.Map{"limit": 1})
	}

	script := p.Run("export", "script", "--lane", "quiet")
	if !strings.Contains(script.Stdout, "chrome_navigate") || !strings.Contains(script.Stdout, "chrome_click") || script.Stderr != "" {
		t.Errorf("the quiet lane's script is %+v", script)
	}
	quiet.Call("chrome_timeline", nil).Want("note", nil).Want("dropped", nil)
	har := p.Run("export", "har", "--lane", "loud")
	for _, note := range []string{
		har.Stderr, gjson.Get(har.Stdout, "log.comment").Str, loud.Call("chrome_timeline", rig.Map{"cursor": 0}).Text("note"),
		requests.Text("note"),
	} {
		if !strings.Contains(note, "retention removed") || strings.Contains(note, "damaged") || har.Code != 0 {
			t.Errorf("it says %q, and the export ended with %d", note, har.Code)
		}
	}
}
