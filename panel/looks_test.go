package panel_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestLanguageThemeAndKeyboardAtASidebarsWidth(t *testing.T) {
	t.Parallel()
	_, _, p := scene(t, testrig.Routes{"/": red + "<title>" + strings.Repeat("Long", 80) + "</title><script>console.log(document.title)</script>"})
	const background = "getComputedStyle(document.body).backgroundColor"
	light := p.Eval(background).Str
	p.click("#language")
	p.click("#theme")
	p.Call("chrome_navigate", Map{"action": "reload"})
	p.sees("#connection", "已连接")
	p.Sees("[document.documentElement.lang, "+background+" != '"+light+"']", []any{"zh-CN", true})
	p.click("#language")

	p.Call("chrome_emulate", Map{"width": 320, "height": 640})
	fits := func() {
		t.Helper()
		p.Sees(`[...document.querySelectorAll("button, input, select, canvas")].filter(e => e.checkVisibility() `+
			`&& e.getBoundingClientRect().right > 320).map(e => e.outerHTML)`, []string{})
	}
	focusIsOn := func(selector string) {
		t.Helper()
		p.waits(`document.activeElement.matches("` + selector + `")`)
	}
	p.waits("picture.getBoundingClientRect().bottom < 640 && " + hasPicture)
	fits()
	p.press("Tab", "Tab")
	focusIsOn("#to-list")
	p.press("Enter")
	focusIsOn(".item")
	fits()
	p.press("Enter")
	focusIsOn("#to-list")
	p.press("Tab", "Enter")
	focusIsOn("#keyboard")
	p.press("F6", "Enter")
	p.lacks("#live[data-mine]")
	p.press("Tab")
	for _, view := range []string{"console", "network", "timeline"} {
		p.press("ArrowRight")
		focusIsOn("#view-" + view + "[aria-selected=true]")
		p.waits(`document.querySelector(".rows .line")`)
		fits()
	}
	p.click("#open-settings")
	p.sees("#settings", "Named secrets")
	fits()
}

func TestEachSentenceHasItsChinese(t *testing.T) {
	words, err := os.ReadFile("web/words.js")
	testrig.Check(t, err)
	paths, _ := filepath.Glob("web/*.js")
	// What is given to t as it is, and each other text that starts with a capital and has a space.
	text, found := regexp.MustCompile(`\bt\("([^"]+)"|"([A-Z][^"\n]* [^"\n]*)"`), 0
	for _, path := range paths {
		source, err := os.ReadFile(path)
		testrig.Check(t, err)
		for _, match := range text.FindAllStringSubmatch(string(source), -1) {
			english := match[1] + match[2]
			if found++; !strings.Contains(string(words), `  "`+english+`":`) && !strings.Contains(string(words),
				"  "+english+":") && path != filepath.Join("web", "words.js") {
				t.Errorf("%s: %q has no Chinese", path, english)
			}
		}
	}
	if found < 100 {
		t.Errorf("only %d texts were found", found)
	}
}
