package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// Each input is past a limit, most of them far, and the node's memory must not follow.
func TestLimitsHoldUnderACapOnMemory(t *testing.T) {
	t.Parallel()
	const capMB, pastFileLimit = 256, 300 << 20
	p := rig.NewProgram(t)
	c := p.Lane("a")
	site := rig.Serve(t, rig.Routes{"/": `<input type="file">`, "/huge": func(w http.ResponseWriter, _ *http.Request) {
		for piece := bytes.Repeat([]byte("x"), 1<<20); ; {
			if _, err := w.Write(piece); err != nil {
				return
			}
		}
	}})
	c.Visit(site.URL)

	call := p.Command("call", "chrome_evaluate", "-")
	call.Stdin = strings.NewReader(`{"expression": "` + strings.Repeat("1", 50<<20) + `"}`)
	wantJSON(t, rig.Finish(call), 1).Failed("too_large").Has("error", "4 MiB")

	for i := range 63 {
		c.Call("browser_lane", rig.Map{"action": "open", "lane": fmt.Sprint(i)})
	}
	// Only lanes with tabs count, so the one that has a tab fills a node of one.
	c.Call("browser_status", nil).Has("doctor", "of at most 64")
	c.Control(wire.ControlSettings, rig.Map{"max-lanes": 1})
	c.Fails("busy", "chrome_navigate", rig.Map{"url": site.URL, "lane": "one more"}).Has("error", "1 lanes with tabs")

	c.Eval(`console.log("y".repeat(20_000_000))`)
	if text := c.Call("chrome_console", nil).Has("entries.0.text", "truncated").Text("entries.0.text"); len(text) > 16<<10+100 {
		t.Errorf("an event has %d bytes of text", len(text))
	}
	c.Call("chrome_evaluate", rig.Map{"expression": `"y".repeat(20_000_000)`}).Has("value", "truncated")

	printed := c.Call("browser_run", rig.Map{"code": `print("head")` + "\n" + `for _ in range(300): print("z" * 1_000_000)` + "\n" +
		`print("tail")`}).Text("stdout")
	if len(printed) > 400_200 || !strings.HasPrefix(printed, "head") || !strings.HasSuffix(printed, "tail") {
		t.Errorf("a script's output has %d bytes, from %.10q", len(printed), printed)
	}

	c.Eval(`for (let i = 0; i < 1000; i++) console.log("w".repeat(5000)); document.body.style.height = "30000px"; 0`)
	for tool, args := range map[string]rig.Map{
		"chrome_console": {"limit": 1000}, "chrome_evaluate": {"expression": `Array(200).fill("v".repeat(60000))`},
		"browser_run": {"code": `print("u" * 300_000)`},
	} {
		request := c.Request(tool, args)
		request.ForModel = true
		if result := c.Send(request); result.Code != "" || utf8.RuneCountInString(string(result.JSON)+result.Text) > wire.ModelChars+1000 {
			t.Errorf("%s gave a model %d bytes: %.200s", tool, len(result.JSON)+len(result.Text), result.JSON)
		}
	}
	c.Call("chrome_screenshot", rig.Map{"fullPage": true}).Want("height", 2000).Has("hint", "shrunk")

	large := filepath.Join(c.WorkDir, "large")
	rig.Check(t, os.WriteFile(large, nil, 0o600))
	rig.Check(t, os.Truncate(large, pastFileLimit))
	c.Fails("too_large", "chrome_fill", rig.Map{"fields": []rig.Map{{"selector": "input", "files": []string{large}}}}).Has("error", "256 MiB")

	c.Call("chrome_evaluate", rig.Map{"timeoutMs": 50_000,
		"expression": fmt.Sprintf(`{ let size = 0; for await (const piece of (await fetch("/huge")).body) if ((size += piece.length) `+
			`> %d) break }`, pastFileLimit)})
	id := c.Call("chrome_network", rig.Map{"url": "/huge"}).Text("requests.0.requestId")
	c.Call("chrome_network", rig.Map{"requestId": id}).Has("bodyError", "256 MiB").Want("body", nil)

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Address().Pid))
	rig.Check(t, err)
	peak, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	if t.Logf("the node's memory peaked at %d MB", peak>>10); peak>>10 > capMB {
		t.Errorf("want at most %d", capMB)
	}
}

func TestMainJobAsAUserWhoIsNotRoot(t *testing.T) {
	t.Parallel()
	const nobody = 65534
	dir, err := os.MkdirTemp("", "cdp-user")
	rig.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	binary, err := os.ReadFile(rig.Binary(t))
	rig.Check(t, err)
	rig.Check(t, os.WriteFile(filepath.Join(dir, "cdp-node"), binary, 0o755))
	p, as := rig.NewProgram(t), &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		as.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		rig.Check(t, os.Chown(dir, nobody, nobody))
	}
	run := func(args ...string) rig.Output {
		cmd := p.Command(args...)
		cmd.Path, cmd.Dir, cmd.SysProcAttr, cmd.Env = filepath.Join(dir, "cdp-node"), dir, as, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
		return rig.Finish(cmd)
	}
	defer run("stop")
	site := rig.Serve(t, rig.Routes{"/": `<button onclick="console.error('broken')">Go</button>`})
	wantJSON(t, run("call", "chrome_navigate", "url="+site.URL), 0)
	wantJSON(t, run("call", "chrome_click", "name=Go"), 0).Want("effects.errors.0.text", "broken")
	wantJSON(t, run("call", "chrome_screenshot"), 0).Has("data", "iVBOR")
	wantJSON(t, run("call", "browser_run", "code=print(js('6 * 7'))"), 0).Want("stdout", "42")
	processes := rig.Processes(filepath.Join(dir, ".cdp-node", "profile"))
	if all := fmt.Sprint(processes); !strings.Contains(all, "--type=renderer") || strings.Contains(all, "--no-sandbox") {
		t.Errorf("Chrome runs as %s", all)
	}
	if info, err := os.Stat(filepath.Join(dir, ".cdp-node")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the home is %v (%v)", info, err)
	}
}
