package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cdp-node/cdp-node/internal/app/node"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// wantJSON checks a run's exit code, and reads what it printed.
func wantJSON(t *testing.T, output rig.Output, code int) rig.Reply {
	t.Helper()
	if output.Code != code {
		t.Fatalf("got %+v, want exit code %d", output, code)
	}
	return rig.Parse(t, []byte(output.Stdout))
}

func TestCallStartsOneNodeAndStopEndsIt(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	wantJSON(t, p.Run("status", "--json"), 1).Want("nodes", []any{})
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			if output := p.Run("call", "chrome_evaluate", "expression=window.n = (window.n ?? 0) + 1"); output.Code != 0 {
				t.Errorf("a racing call gave %+v", output)
			}
		})
	}
	racers.Wait()
	wantJSON(t, p.Run("call", "chrome_evaluate", `{"expression": "n"}`), 0).Want("value", 4)
	status := wantJSON(t, p.Run("status", "--json"), 0).Want("nodes.0.pid", p.Address().Pid).Want("nodes.0.lanes.#.calls", []int{5}).Lacks(p.Address().Token)
	if text := p.Run("status").Stdout; !strings.Contains(text, "default: 5 calls") {
		t.Errorf("status printed %s", text)
	}
	for name, want := range map[string]os.FileMode{".": 0o700, "node.json": 0o600, "identity.json": 0o600, node.LogFile: 0o600} {
		if info, err := os.Stat(filepath.Join(p.Home, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", name, info, err, want)
		}
	}
	if second := p.Run("serve"); second.Code != 1 || !strings.Contains(second.Stderr, "already") {
		t.Errorf("a second node gave %+v", second)
	}

	if output := p.Run("stop"); output.Code != 0 || rig.Running(int(status.Get("nodes.0.browser.pid").Int())) {
		t.Errorf("stop gave %+v, or left Chrome running", output)
	}
	if _, err := os.Stat(filepath.Join(p.Home, "node.json")); err == nil {
		t.Error("node.json outlived the node")
	}
}

func TestExitCodesAndArguments(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	wantJSON(t, p.Run("call", "chrome_evaluate", "expression=007", "awaitPromise=false", "--lane", "买 票.1"), 0).Want("value", 7)
	wantJSON(t, p.Run("call", "browser_lane", "action=list"), 0).Want("lanes.#.name", []string{"买 票.1"})
	piped := p.Command("call", "chrome_evaluate", "-")
	piped.Stdin = strings.NewReader("\ufeff{\"expression\": \"2 + 2\"}\r\n")
	wantJSON(t, rig.Finish(piped), 0).Want("value", 4)

	wantJSON(t, p.Run("call", "chrome_evaluate", "expression=nope"), 1).Failed("exception")
	wantJSON(t, p.Run("call", "chrome_console", "limit=many"), 1).Failed("invalid_argument").Has("error", "limit")
	wantJSON(t, p.Run("call", "chrome_fly"), 1).Failed("not_found")
	wantJSON(t, p.Run("call", "chrome_evaluate", `{"expression": `), 2).Failed("invalid_argument")
	wantJSON(t, p.Run("call", "chrome_evaluate", "1+1"), 2).Failed("invalid_argument")
	for _, args := range [][]string{{"call"}, {"fly"}, {"serve", "--max-lanes=x"}, {"serve", "--groups", "rwa=false"}} {
		if output := p.Run(args...); output.Code != 2 || !strings.Contains(output.Stderr, "hint:") {
			t.Errorf("%v gave %+v", args, output)
		}
	}
	if output := p.Run("version"); output.Stdout != "cdp-node "+node.Version+"\n" {
		t.Errorf("version gave %+v", output)
	}
}

func TestClientSettingsAreAppliedOrRefusedByName(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	wantJSON(t, p.Run("tools", "--json", "--groups", "debug=false"), 0).Lacks(`"chrome_debug"`).Has("tools.#.name", "chrome_cdp")
	wantJSON(t, p.Run("call", "chrome_evaluate", "expression=1", "--http", "0.0.0.0:0"), 1).Failed("invalid_argument").Has("error", "http", "loopback")
	wantJSON(t, p.Run("call", "chrome_evaluate", "expression=1", "--retain-age", "1d"), 0)
	wantJSON(t, p.Run("call", "chrome_evaluate", "expression=1", "--retain-age", "24h"), 0)
	wantJSON(t, p.Run("call", "chrome_evaluate", "expression=1", "--allow-host", "example.com", "--cdp-url", "http://127.0.0.1:1"), 1).
		Failed("conflict").Has("error", "allow-host", "cdp-url")
	wantJSON(t, p.Run("call", "chrome_cdp", "method=Browser.getVersion", "--groups", "raw=false"), 1).Failed("blocked")
}

func TestNodeOfAnotherVersionIsNamed(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	p.Lane("a")
	path := filepath.Join(p.Home, "node.json")
	address, err := os.ReadFile(path)
	rig.Check(t, err)
	rig.Check(t, os.WriteFile(path, []byte(strings.Replace(string(address), node.Version, "0.0.1", 1)), 0o600))
	wantJSON(t, p.Run("call", "chrome_list_targets"), 1).Failed("conflict").Has("error", "0.0.1").Has("hint", "stop")
	p.Run("stop")
	wantJSON(t, p.Run("call", "browser_lane", "action=list"), 0)
}
