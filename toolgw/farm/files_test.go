package farm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// moveFiles checks that the files of the power tools come to a client's machine, and go from there to a worker.
func moveFiles(t *testing.T, c *rig.Caller, home, site string) {
	c.Call("chrome_storage", M{"action": "set", "cookies": []M{{"name": "login", "value": "ada"}}})
	c.Call("chrome_storage", M{"action": "save", "path": "auth/state.json"}).Want("path", filepath.Join(c.WorkDir, "auth", "state.json"))
	c.Call("chrome_storage", M{"action": "clear", "name": "login"})
	second := *c
	second.Lane = "second"
	second.Call("browser_lane", M{"action": "open", "isolated": true})
	second.Call("chrome_storage", M{"action": "load", "path": "auth/state.json"})
	second.Visit(site)
	second.Sees(`document.cookie.includes("login=ada")`, true)

	second.Call("chrome_trace", M{"action": "start", "kind": "cpu"})
	for start, result := range map[string]rig.Reply{`{"nodes"`: second.Call("chrome_trace", M{"action": "stop"}), "%PDF": second.Call("chrome_pdf", nil)} {
		if got, err := os.ReadFile(result.Text("path")); !strings.HasPrefix(result.Text("path"), home) || !strings.HasPrefix(string(got), start) {
			t.Errorf("%s starts with %.20q (%v)", result.Text("path"), got, err)
		}
	}
	second.Call("browser_lane", M{"action": "close"})
}
