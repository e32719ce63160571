package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestOfficialTypeScriptClient(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	c := p.Lane("observer")
	site := rig.Serve(t, rig.Routes{"/": `<title>Hello</title><button onclick="console.error('clicked')">Go</button>`})
	for _, transport := range []string{"stdio", "http"} {
		t.Run(transport, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "node", rig.NPM("mcp-client.mjs"), transport, rig.Binary(t), site.URL)
			cmd.Env = p.Env
			seen := wantJSON(t, rig.Finish(cmd), 0).Has("instructions", "chrome_snapshot").
				Has("tools", "chrome_list_targets", "chrome_navigate", "chrome_evaluate", "chrome_console", "chrome_network", "chrome_debug",
					"chrome_breakpoint", "chrome_screenshot", "chrome_click", "chrome_type", "chrome_cdp", "chrome_tab", "chrome_dialog").
				Want("navigate.content.0.text|@fromstr|title", "Hello").
				Want("snapshot.content.0.text|@fromstr|snapshot", nil).Has("snapshot.content.1.text", `button "Go" [e`).
				Want("click.content.0.text|@fromstr|effects.errors.0.text", "clicked").Has("console.content.1.text", "error clicked").
				Want("screenshot.content.1.mimeType", "image/png").Has("screenshot.content.1.data", "iVBOR").
				Want("screenshot.content.0.text|@fromstr|data", nil).
				Want("afterCancel.content.0.text|@fromstr|value", 2).Want("listChanged", true)
			for _, failure := range []string{"wrongType", "unknownTool"} {
				seen.Want(failure+".isError", true).Has(failure+".content.0.text", `"hint"`)
			}
			rig.Eventually(t, "the connection's lane has closed", func() bool {
				return c.Call("chrome_list_targets", nil).Get(`targets.#(type=="page")#|#`).Int() == 0
			})
		})
	}
}

func TestMCPServerOutlivesItsNodeAndEndsOnASignal(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	cmd, changed := p.Command("mcp"), make(chan struct{}, 8)
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changed <- struct{}{} },
	})
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	session, err := client.Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil)
	rig.Check(t, err)
	defer session.Close()
	if version := session.InitializeResult().ProtocolVersion; version != "2025-11-25" {
		t.Errorf("the client got the revision %s", version)
	}
	_, err = session.ListTools(ctx, nil)
	rig.Check(t, err)

	p.Run("stop")
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = session.CallTool(ctx, &sdk.CallToolParams{Name: "browser_run",
			Arguments: rig.Map{"code": "open('began', 'w'); wait(500)", "timeoutMs": 600_000}})
	}()
	rig.Eventually(t, "the script runs, and the client knows that the tools may have changed", func() bool {
		_, err := os.Stat(filepath.Join(p.WorkDir, "began"))
		return err == nil && len(changed) > 0
	})
	rig.Check(t, cmd.Process.Signal(syscall.SIGTERM))
	c := p.Lane("observer")
	rig.Eventually(t, "the connection's lane has closed", func() bool {
		return !strings.Contains(c.Call("browser_lane", rig.Map{"action": "list"}).Raw, "mcp-")
	})
	<-ended
}
