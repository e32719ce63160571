package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestOutputThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	p.Lane("default").Eval(`console.log("a line")`)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	rig.Check(t, err)
	defer full.Close()
	for _, line := range []string{
		"call browser_lane action=list", "run", "start", "status", "status --json", "doctor", "tools", "tools --json", "tools chrome_click",
		"panel --no-open", "version", "--help", "tail --no-follow", "tail --no-follow --json", "export jsonl", "export har", "stop",
	} {
		var stderr strings.Builder
		cmd := p.Command(strings.Fields(line)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("print(1)"), full, &stderr
		if err := cmd.Run(); err == nil || !strings.Contains(stderr.String(), "no space left") {
			t.Errorf("%s > /dev/full gave %v, and said %q", line, err, stderr.String())
		}
	}
}

func TestANodeThatLosesItsFilesDoesNotLiveOnUnseen(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	p.Lane("default")
	pid := p.Address().Pid
	rig.Check(t, os.Remove(filepath.Join(p.Home, "node.json")))
	if output := p.Run("stop"); output.Code != 0 || !strings.Contains(output.Stdout, fmt.Sprintf("(pid %d)", pid)) {
		t.Errorf("with node.json gone, stop gave %+v", output)
	}
	rig.Eventually(t, "the stopped node has ended", func() bool { return !rig.Running(pid) })

	p.Lane("default")
	pid = p.Address().Pid
	rig.Check(t, os.Remove(filepath.Join(p.Home, "node.lock")))
	rig.Eventually(t, "the node without a lock has ended", func() bool { return !rig.Running(pid) })
	if log := readFile(t, filepath.Join(p.Home, "node.log")); !strings.Contains(log, "node.lock was removed") {
		t.Errorf("the node logged %s", log)
	}
}
