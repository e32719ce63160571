package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
)

// driver does an agent's steps with one tool. An element is named by its accessible name, and has that in lower case for an id.
type driver struct {
	evaluate             func(expression string) string
	navigate, openTab    func(url string)
	click                func(name string)
	typeKeys, fill, pick func(name, text string)
	outline, console     func() string
	screenshot           func() []byte

	listBytes func() int
	pids      func() []int
	stop      func()
}

type contestant struct {
	name  string
	start func(*browser) *driver
}

// The first contestant is cdp-node, and the last is the floor.
var contestants = []contestant{
	{"cdp-node", driveCdpNode},
	{"DevTools", driveDevTools},
	{"Playwright", func(b *browser) *driver { return drivePlaywright(b) }},
	{"tuned", func(b *browser) *driver {
		return drivePlaywright(b, "--timeout-settle", "0", "--snapshot-mode", "none")
	}},
	{"agent-browser", driveAgentBrowser},
	{"raw CDP", driveRaw},
}

func selector(name string) string {
	id, _, _ := strings.Cut(strings.ToLower(name), " ")
	return "#" + id
}

func peerFile(name string) string { return filepath.Join(root, "bench", "peers", "node_modules", name) }

// endDaemons gives the stop of an MCP server that has started other processes, which are known by their ids.
func endDaemons(m *mcpClient, pids func() []int) func() {
	return atEnd(func() {
		daemons := pids()[1:]
		m.stop()
		for _, pid := range daemons {
			if pid > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	})
}

func driveCdpNode(b *browser) *driver {
	home := scratch()
	m := startMCP(command(home, []string{"CDP_NODE_HOME=" + home, "CDP_NODE_CDP_URL=" + b.url}, binary, "mcp"))
	pids := func() []int {
		return []int{m.pid, int(gjson.GetBytes(readOrEmpty(filepath.Join(home, "node.json")), "pid").Int())}
	}
	fill := func(name, text string) {
		m.call("chrome_fill", object{"fields": []object{{"selector": selector(name), "value": text}}})
	}
	tabs := 0
	return &driver{
		evaluate: func(expression string) string {
			return m.call("chrome_evaluate", object{"expression": expression}).text
		},
		navigate: func(url string) {
			if tabs == 0 { // The peers work in the tab that is there.
				m.call("chrome_tab", object{"action": "select", "targetId": b.tab})
				tabs++
			}
			m.call("chrome_navigate", object{"url": url})
		},
		openTab: func(url string) {
			tabs++
			m.call("chrome_navigate", object{"url": url, "lane": strconv.Itoa(tabs)})
		},
		click:      func(name string) { m.call("chrome_click", object{"selector": selector(name)}) },
		typeKeys:   func(name, text string) { m.call("chrome_type", object{"selector": selector(name), "text": text}) },
		fill:       fill,
		pick:       fill,
		outline:    func() string { return m.call("chrome_snapshot", object{"maxChars": 0}).text },
		console:    func() string { return m.call("chrome_console", object{"limit": 1000, "currentPage": true}).text },
		screenshot: func() []byte { return m.call("chrome_screenshot", object{}).image },
		listBytes:  m.listBytes,
		pids:       pids,
		stop:       endDaemons(m, pids),
	}
}

func driveDevTools(b *browser) *driver {
	env := []string{"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1"}
	program := peerFile("chrome-devtools-mcp/build/src/bin/chrome-devtools-mcp.js")
	m := startMCP(command(scratch(), env, "node", program, "--browserUrl", b.url, "--no-usage-statistics", "--no-performance-crux"))
	call := func(tool string, args object) answer {
		args["pageId"] = 1
		return m.call(tool, args)
	}
	outline := ""
	uid := func(name string) string {
		match := regexp.MustCompile(`uid=(\S+) \w+ "` + name + `"`).FindStringSubmatch(outline)
		ensure(match != nil, "its outline has no %q", name)
		return match[1]
	}
	fill := func(name, text string) { call("fill", object{"uid": uid(name), "value": text}) }
	return &driver{
		evaluate: func(expression string) string {
			return call("evaluate_script", object{"function": "() => " + expression}).text
		},
		navigate: func(url string) { call("navigate_page", object{"url": url}) },
		openTab:  func(url string) { m.call("new_page", object{"url": url}) },
		click:    func(name string) { call("click", object{"uid": uid(name)}) },
		typeKeys: func(_, text string) { call("type_text", object{"text": text}) },
		fill:     fill,
		pick:     fill,
		outline: func() string {
			outline = call("take_snapshot", object{}).text
			return outline
		},
		console:    func() string { return call("list_console_messages", object{}).text },
		screenshot: func() []byte { return call("take_screenshot", object{}).image },
		listBytes:  m.listBytes,
		pids:       func() []int { return []int{m.pid} },
		stop:       m.stop,
	}
}

func drivePlaywright(b *browser, flags ...string) *driver {
	argv := append([]string{"node", peerFile("@playwright/mcp/cli.js"), "--cdp-endpoint", b.url}, flags...)
	m := startMCP(command(scratch(), []string{"NO_UPDATE_NOTIFIER=1"}, argv...))
	call := func(tool string, args object) answer { return m.call("browser_"+tool, args) }
	return &driver{
		evaluate: func(expression string) string {
			return call("evaluate", object{"function": "() => " + expression}).text
		},
		navigate: func(url string) { call("navigate", object{"url": url}) },
		openTab:  func(url string) { call("tabs", object{"action": "new", "url": url}) },
		click:    func(name string) { call("click", object{"target": selector(name)}) },
		typeKeys: func(name, text string) { call("type", object{"target": selector(name), "text": text, "slowly": true}) },
		fill:     func(name, text string) { call("type", object{"target": selector(name), "text": text}) },
		pick: func(name, text string) {
			call("select_option", object{"target": selector(name), "values": []string{text}})
		},
		outline:    func() string { return call("snapshot", object{}).text },
		console:    func() string { return call("console_messages", object{"level": "debug"}).text },
		screenshot: func() []byte { return call("take_screenshot", object{"scale": "css"}).image },
		listBytes:  m.listBytes,
		pids:       func() []int { return []int{m.pid} },
		stop:       m.stop,
	}
}

func driveAgentBrowser(b *browser) *driver {
	dir := scratch()
	program := peerFile("agent-browser/bin/agent-browser-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
	check(os.Chmod(program, 0o755)) // Its install script, which was not run, does this.
	env := []string{"AGENT_BROWSER_NO_VERSION_CHECK=1", "AGENT_BROWSER_CDP=" + strconv.Itoa(b.port), "AGENT_BROWSER_SOCKET_DIR=" + dir}
	m := startMCP(command(dir, env, program, "mcp", "--tools", "all"))
	pids := func() []int {
		all := []int{m.pid}
		for _, file := range must(filepath.Glob(filepath.Join(dir, "*.pid"))) {
			pid, _ := strconv.Atoi(strings.TrimSpace(string(readOrEmpty(file))))
			all = append(all, pid)
		}
		return all
	}
	call := func(tool string, args object) answer { return m.call("agent_browser_"+tool, args) }
	sessions := 0
	return &driver{
		evaluate: func(expression string) string { return call("eval", object{"script": expression}).text },
		navigate: func(url string) { call("open", object{"url": url}) },
		// A session is its lane: tabs of one session cannot work in parallel.
		openTab: func(url string) {
			sessions++
			call("tab_new", object{"url": url, "session": "s" + strconv.Itoa(sessions)})
		},
		click:      func(name string) { call("click", object{"selector": selector(name)}) },
		typeKeys:   func(name, text string) { call("type", object{"selector": selector(name), "text": text}) },
		fill:       func(name, text string) { call("fill", object{"selector": selector(name), "text": text}) },
		pick:       func(name, text string) { call("select", object{"selector": selector(name), "values": []string{text}}) },
		outline:    func() string { return call("snapshot", object{"interactive": false}).text },
		console:    func() string { return call("console", object{}).text },
		screenshot: func() []byte { return call("screenshot", object{}).image },
		// Its default list is shorter than the one that has the console.
		listBytes: func() int { return startMCP(command(dir, env, program, "mcp")).listBytes() },
		pids:      pids,
		stop:      endDaemons(m, pids),
	}
}
