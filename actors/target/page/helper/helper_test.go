package helper

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheModulesJoin(t *testing.T) {
	for line := range strings.Lines(Source()) {
		if strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "export ") {
			t.Errorf("the joiner does not know this form: %s", line)
		}
	}
}

func TestMistakesInModulesAreNamed(t *testing.T) {
	for want, sources := range map[string][2]string{
		"both a.js and b.js export x": {"export const x = 1;\n", "export function x() {}\n"},
		"cycle":                       {"import { y } from \"./b.js\";\n", "import { x } from \"./a.js\";\n"},
		"c.js":                        {"import { y } from \"./c.js\";\n", ""},
	} {
		_, err := join(fstest.MapFS{"a.js": {Data: []byte(sources[0])}, "b.js": {Data: []byte(sources[1])}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyWholeLinesOfCommentAreLeftOut(t *testing.T) {
	const code = "/** @type {any} */ (window).a = 1; /* b */\nconst url = \"http://c\";\n"
	joined, err := join(fstest.MapFS{"a.js": {Data: []byte("// gone\n/**\n * gone\n */\n" + code + "  /** gone **/\n")}})
	if err != nil || !strings.Contains(joined, code) || strings.Contains(joined, "gone") {
		t.Errorf("got %q (%v)", joined, err)
	}
}
