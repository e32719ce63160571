package chrome_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cdp-node/cdp-node/internal/chrome"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestABrowserThatHangsDoesNotOutliveItsNode(t *testing.T) {
	t.Parallel()
	// This browser stays when its pipe closes, as a Chrome does whose main thread is swamped.
	path, err := chrome.Find("")
	rig.Check(t, err)
	hanging := filepath.Join(rig.Dir(t), "chrome")
	rig.Check(t, os.WriteFile(hanging, fmt.Appendf(nil, "#!/bin/sh\n%q \"$@\"\nexec sleep 120\n", path), 0o700)) //nolint:gosec // A program.

	p := rig.NewProgram(t, "CDP_NODE_CHROME_PATH="+hanging)
	c := p.Lane("a")
	c.Visit("about:blank")
	pid := int(c.Control("status", nil).Get("nodes.0.browser.pid").Int())
	if !rig.Running(pid) {
		t.Fatalf("the browser is not process %d", pid)
	}
	p.Kill()
	rig.Eventually(t, "the browser has ended", func() bool { return !rig.Running(pid) })
}
