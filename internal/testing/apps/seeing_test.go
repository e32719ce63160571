package apps

import (
	"fmt"
	"image/color"
	"image/png"
	"os"
	"regexp"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestSeeingAntDesign(t *testing.T) {
	c := openApp(t, "seeing/antd.jsx")
	c.Call("chrome_wait", rig.Map{"text": "Part 29"})
	c.Call("chrome_snapshot", nil).Has("snapshot", "~~$40~~", "Slide one", "] mixed", "] descending").Lacks("Folded", "Slide two")
	c.Call("chrome_wait", rig.Map{"textGone": "Folded"})
	c.Call("chrome_fill", rig.Map{"fields": []rig.Map{{"name": "Nick", "value": "Ada"}}})
	c.Sees("nick.value", "Ada")

	// The list has a twin of no size, for screen readers.
	c.Call("chrome_click", rig.Map{"name": "Colour"})
	c.Call("chrome_click", rig.Map{"name": "Blue"})
	c.Sees("window.value", "Blue")

	shot := c.Call("chrome_screenshot", rig.Map{"fullPage": true, "persist": true}).Has("note", "unrolled")
	file, err := os.Open(shot.Text("path"))
	rig.Check(t, err)
	defer file.Close()
	picture, err := png.Decode(file)
	rig.Check(t, err)
	end := int(c.Eval(`(main => main.offsetTop + main.scrollHeight)(document.querySelector("main"))`).Int())
	if got := color.RGBAModel.Convert(picture.At(600, end-26)); got != (color.RGBA{G: 255, A: 255}) {
		t.Errorf("the end of the content is %v in a picture of %v", got, picture.Bounds())
	}

	c.Call("chrome_click", rig.Map{"name": "Edit"})
	c.Call("chrome_wait", rig.Map{"text": "Edit row"})
	c.Call("chrome_snapshot", nil).Has("note", "Edit row").Has("snapshot", `button "Cancel" [e`).Lacks("Part 29")
	c.Fails("covered", "chrome_click", rig.Map{"name": "More"}).Has("error", `dialog "Edit row"`)
	c.Call("chrome_click", rig.Map{"name": "Cancel"})
	c.Call("chrome_click", rig.Map{"name": "More"})
	c.Call("chrome_wait", rig.Map{"text": "Folded"})
}

func TestSeeingAGGrid(t *testing.T) {
	c := openApp(t, "seeing/grid.js")
	c.Call("chrome_wait", rig.Map{"text": "Part 1999"})
	c.Eval("api.ensureIndexVisible(1499)")
	c.Call("chrome_wait", rig.Map{"text": "Part 500"})
	lines := c.Call("chrome_snapshot", nil).Has("snapshot", "rows=2001 columns=2", "descending").Text("snapshot")
	cell := regexp.MustCompile(`row index=1501 "Part 500" \[e\d+] \| "500" \[(e\d+)]`).FindStringSubmatch(lines)
	if cell == nil {
		t.Fatalf("row 1501 has no refs:\n%s", lines)
	}
	c.Call("chrome_click", rig.Map{"ref": cell[1]})
	c.Sees("[api.getFocusedCell().rowIndex, api.getFocusedCell().column.getColId()]", []any{1499, "qty"})
	c.Call("chrome_snapshot", rig.Map{"find": "Part 500"}).Has("snapshot", cell[1]+"] focused")
}

func TestSeeingCodeEditors(t *testing.T) {
	c := openApp(t, "seeing/editors.js")
	const code = "for r in rows:\n    print(r)\n\ndone()"
	for _, editor := range []string{"ace", "codemirror5", "codemirror6", "monaco", "oldMonaco"} {
		c.Eval(fmt.Sprintf("show(%q, %q)", editor, code))
		c.Call("chrome_wait", rig.Map{"text": "done()"})
		short := c.Call("chrome_snapshot", nil).Has("snapshot", fmt.Sprintf("value=%q", code)).Lacks("partial")
		if strings.Count(short.Text("snapshot"), "print") != 1 {
			t.Errorf("%s has its text more than once:\n%s", editor, short.Text("snapshot"))
		}
		c.Eval(fmt.Sprintf("show(%q, %q)", editor, strings.Repeat("  again()\n", 2000)))
		c.Call("chrome_wait", rig.Map{"text": "again()"})
		c.Call("chrome_snapshot", nil).Has("snapshot", `  again()\n  again()`, "partial").Has("note", "only some of its lines")
	}
}
