package apps

import (
	"fmt"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestCodeIsSetExactlyAndReadBack(t *testing.T) {
	t.Parallel()
	const short = "def total(rows):\n    for r in rows:\n\t\tif r[\"é\"] == (1,\n  2):  \n\n            yield {r}\nprint('done')\n"
	var long strings.Builder
	for i := range 500 {
		fmt.Fprintf(&long, "if step(%d):\n    run(%d)\n", i, i)
	}
	for _, editor := range []string{"monaco", "monaco-old", "codemirror5", "codemirror6", "ace"} {
		t.Run(editor, func(t *testing.T) {
			t.Parallel()
			c := openApp(t, "editors/"+editor+".js")
			c.Call("chrome_fill", named("Code", short)).Want("fields.0.value", short).Lacks("verified")
			c.Sees("code()", short)
			for _, code := range []string{long.String(), "(", "", "if a:\n    b"} {
				c.Call("chrome_fill", rig.Map{"fields": []rig.Map{{"selector": "#root", "value": code}}}).Lacks("verified")
				c.Sees("code()", code)
			}
			c.Call("chrome_snapshot", nil).Has("snapshot", `if a:\n    b`)
			c.Call("chrome_input", rig.Map{"action": "paste", "text": "\nc:\n  d"})
			c.Call("chrome_type", rig.Map{"selector": "#root", "text": " + 1"})
			c.Sees("code()", "if a:\n    b\nc:\n  d + 1")
		})
	}
}

func TestACellFarDownInAGridIsEdited(t *testing.T) {
	t.Parallel()
	c := openApp(t, "editors/grid.js")
	c.Call("chrome_input", rig.Map{"action": "scroll", "name": "Note 3", "dy": 1498 * 40})
	c.Call("chrome_wait", rig.Map{"text": "Item 1501"})
	cell := func(column int) string { return fmt.Sprintf(`[aria-rowindex="1502"] [aria-colindex="%d"]`, column) }
	c.Call("chrome_fill", rig.Map{"fields": []rig.Map{
		{"name": "Note 1501", "value": "Checked"},
		{"selector": cell(3), "value": 42},
		{"selector": cell(4), "value": "Large"},
	}}).Want("fields.#.value", []string{"Checked", "42", "Large"}).Lacks("verified")
	c.Fails("not_editable", "chrome_fill", named("Item 1501", "Other"))
	c.Sees("rows.filter(row => row.count != 7 || row.size != 'Small' || !/^Note/.test(row.note))",
		[]rig.Map{{"item": "Item 1501", "note": "Checked", "count": 42, "size": "Large"}})
}
