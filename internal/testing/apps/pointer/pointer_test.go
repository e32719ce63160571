// Package pointer_test tries clicks and uploads on Ant Design, MUI and Radix.
package pointer_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/apps"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestClicksAndFilesReachWidgets(t *testing.T) {
	source, err := os.Open(filepath.Join("testdata", "widgets.jsx"))
	rig.Check(t, err)
	defer source.Close()
	build := exec.CommandContext(t.Context(), rig.NPM("node_modules", ".bin", "esbuild"), "--bundle", "--minify", "--loader=jsx", "--jsx=automatic")
	build.Dir = apps.NPM()
	build.Stdin = source
	script := rig.Finish(build)
	if script.Code != 0 {
		t.Fatal(script.Stderr)
	}
	c := rig.NewLane(t)
	c.WorkDir = rig.Dir(t)
	rig.Check(t, os.Mkdir(filepath.Join(c.WorkDir, "album"), 0o700))
	rig.Check(t, os.WriteFile(filepath.Join(c.WorkDir, "album", "照片.txt"), []byte("hello"), 0o600))
	c.Visit(rig.Serve(t, rig.Routes{
		"/":       `<div id="root"></div><script src="/app.js"></script>`,
		"/app.js": strings.ReplaceAll(script.Stdout, "CROSS", `\u0043ROSS`),
	}).URL)
	c.Call("chrome_wait", rig.Map{"selector": "#zone"})

	click := func(args rig.Map) {
		t.Helper()
		c.Call("chrome_click", args).Want("verified", nil)
	}
	did := func(want ...string) {
		t.Helper()
		c.Until("did.length")
		c.Sees("did.splice(0)", want)
	}
	click(rig.Map{"selector": "#row"})
	click(rig.Map{"selector": "#row", "modifiers": []string{"Shift"}})
	click(rig.Map{"selector": "#chip"})
	did("row", "row with shift", "chip")

	// These open on the press, and cover their own button or take the pointer from the whole page.
	click(rig.Map{"selector": "#mui"})
	click(rig.Map{"name": "Ten"})
	click(rig.Map{"name": "Actions"})
	click(rig.Map{"name": "Archive"})
	click(rig.Map{"name": "Colour"})
	click(rig.Map{"selector": ".ant-select-item-option"})
	did("ten", "archive", "Blue")

	// Leaving the field brings messages that push the button down, and the dialog flies in and out.
	c.Call("chrome_type", rig.Map{"name": "Mail", "text": "ada"})
	click(rig.Map{"name": "Next"})
	click(rig.Map{"name": "OK"})
	did("closed")

	give := func(field rig.Map, path string) {
		t.Helper()
		field["files"] = []string{path}
		c.Call("chrome_fill", rig.Map{"fields": []rig.Map{field}})
	}
	give(rig.Map{"selector": ".ant-upload button"}, "album/照片.txt")
	did("button 照片.txt")
	give(rig.Map{"name": "Add a folder"}, "album")
	did("folder album/照片.txt")
	give(rig.Map{"selector": "#zone"}, "album/照片.txt")
	did("dropped 照片.txt")
}
