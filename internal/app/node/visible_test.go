package node_test

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func startDisplay(t *testing.T) string {
	cmd := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24") //nolint:noctx // The cleanup ends it.
	announced, err := cmd.StdoutPipe()
	rig.Check(t, err)
	rig.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Signal(os.Interrupt); _ = cmd.Wait() })
	number, err := bufio.NewReader(announced).ReadString('\n')
	rig.Check(t, err)
	return ":" + strings.TrimSpace(number)
}

func TestVisibleChrome(t *testing.T) {
	t.Setenv("DISPLAY", startDisplay(t))
	n := rig.Start(t, M{"headless": false, "chrome-arg": []string{"--disable-gpu"}})
	site := rig.Serve(t, rig.Routes{"/": `<body style="height:4000px"><input id="i">`})
	shown, behind := n.Lane(t, "shown"), n.Lane(t, "behind")
	shown.Visit(site.URL)
	shown.Sees(`navigator.userAgent.includes("Headless")`, false)
	shown.Call("chrome_tab", M{"action": "show"}).Want("shown", true)

	behind.Visit(site.URL)
	behind.Call("chrome_type", M{"selector": "#i", "text": "unseen"})
	behind.Call("chrome_input", M{"action": "scroll", "dy": 200}).Want("scrollY", 200)
	for range 3 {
		behind.Call("chrome_screenshot", nil).Has("data", "iVBOR")
	}
	shown.Sees("i.value", "")
	behind.Sees("i.value", "unseen")

	// With its last window closed, the browser stays ready for the next lane.
	shown.Call("chrome_tab", M{"action": "close"})
	behind.Call("chrome_tab", M{"action": "close"})
	behind.Visit(site.URL)
}
