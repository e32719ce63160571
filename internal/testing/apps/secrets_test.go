package apps

import (
	"os/exec"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestWhichOfAntDesignsFieldsAreSecret(t *testing.T) {
	t.Parallel()
	build := exec.CommandContext(t.Context(), rig.NPM("node_modules", ".bin", "esbuild"), "--bundle", "--minify", "--loader=jsx", "--jsx=automatic")
	build.Dir = NPM()
	build.Stdin = strings.NewReader(`import {createRoot} from "react-dom/client"; import {Input, Select} from "antd";
		createRoot(root).render(<>
			<Select id="city" aria-label="City" showSearch style={{width: 200}} onSearch={text => text && (document.title = "Hotels in " + text)}/>
			<Input.Password id="word" aria-label="Kennwort" onChange={event => console.log(event.target.value)}/>
		</>)`)
	script := rig.Finish(build)
	if script.Code != 0 {
		t.Fatal(script.Stderr)
	}
	c := rig.NewLane(t)
	c.Visit(rig.Serve(t, rig.Routes{
		"/": `<div id=root></div><script src="/app.js"></script>`, "/app.js": strings.ReplaceAll(script.Stdout, "CROSS", `\u0043ROSS`),
	}).URL)
	c.Call("chrome_wait", rig.Map{"selector": "#word"})

	c.Call("chrome_click", rig.Map{"selector": ".ant-input-password-icon"})
	c.Until(`word.type == "text"`)
	c.Call("chrome_fill", rig.Map{"fields": []rig.Map{{"selector": "#word", "value": "made-up-Pass"}}}).Want("fields.0.value", "***")
	c.Call("chrome_console", nil).Want(`entries.#(level=="log")#.text`, []string{"***"})

	c.Sees("city.autocomplete", "new-password")
	c.Call("chrome_type", rig.Map{"selector": "#city", "text": "Berlin"}).Want("value", "Berlin")
	c.Call("chrome_snapshot", nil).Want("title", "Hotels in Berlin").Has("snapshot", `value="Berlin"`).Lacks("made-up")
}
