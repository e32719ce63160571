package main

import (
	"os/exec"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testrig"
)

func TestOfficialTypeScriptClient(t *testing.T) {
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
				Want("screenshot.content.1.mimeType", "image/png").Has("screenshot.content.1.data", "iVBOR").Want("screenshot.content.0.text|@fromstr|data", nil).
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
