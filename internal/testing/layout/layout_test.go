package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/cdp-node/cdp-node/"

// mayImport is what each package may import beside the leaves. A name that ends in /... takes in the packages
// below it, and the longest name that fits a package is its rule. Tests may import anything.
var mayImport = map[string]string{
	"internal/...": "events", // The leaves.
	"events":       "",
	"buffers/...":  "events buffers/...",

	"actors":                 "",
	"actors/target":          "actors actors/target/debug actors/target/traffic buffers events",
	"actors/target/debug":    "events",
	"actors/target/traffic":  "events",
	"actors/target/page/...": "actors/target actors/target/debug actors/target/traffic actors/target/page/... events",
	"actors/target/capture":  "actors actors/target actors/target/page/... events",
	"actors/target/takeover": "actors/target actors/target/page events",
	"actors/browser":         "actors actors/target events",
	"actors/lane/...":        "actors actors/browser actors/lane actors/target actors/target/capture buffers events",

	"toolgw/wire":      "events",
	"toolgw":           "toolgw/wire actors actors/lane actors/browser buffers events",
	"toolgw/tools/...": "toolgw toolgw/wire toolgw/tools actors/... buffers/... events",
	"toolgw/harness":   "toolgw toolgw/wire toolgw/tools/... actors/... buffers events",
	"toolgw/farm":      "toolgw toolgw/wire actors buffers events",

	// The fronts, which reach no actor, not even through each other.
	"toolgw/export":  "toolgw/wire events",
	"toolgw/mcp":     "toolgw/wire events",
	"toolgw/httpapi": "toolgw/wire toolgw/export toolgw/mcp events",
	"panel":          "toolgw/wire toolgw/httpapi events",

	// These wire a node together, or test one.
	"cmd/...":              "...",
	"internal/app/...":     "...",
	"internal/testing/...": "...",
	"toolgw/e2e/...":       "...",
	"bench/...":            "...",
	"deploy/...":           "...",
}

func fits(pattern, name string) bool {
	folder, isTree := strings.CutSuffix(pattern, "...")
	return pattern == name || isTree && strings.HasPrefix(name+"/", folder)
}

// ruleFor gives the name of a package's rule, or nothing.
func ruleFor(name string) (rule string) {
	for pattern := range mayImport {
		if fits(pattern, name) && len(pattern) > len(rule) {
			rule = pattern
		}
	}
	return rule
}

func allowed(importer, imported string) bool {
	isLeaf := ruleFor(imported) == "internal/..."
	return isLeaf || slices.ContainsFunc(strings.Fields(mayImport[ruleFor(importer)]), func(pattern string) bool { return fits(pattern, imported) })
}

func TestImportsKeepTheirDirections(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || !strings.Contains(string(listed), module+"toolgw/wire") {
		t.Fatalf("go list gave %.200s (%v)", listed, err)
	}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], module)
		if ruleFor(importer) == "" {
			t.Errorf("%s has no place in the layout", importer)
		}
		for _, path := range paths[1:] {
			if imported, isOurs := strings.CutPrefix(path, module); isOurs && !allowed(importer, imported) {
				t.Errorf("%s may not import %s", importer, imported)
			}
		}
	}
}

func TestRulesRefuseWhatTheyShould(t *testing.T) {
	for importer, imported := range map[string]string{
		"panel":         "actors/lane",
		"toolgw":        "toolgw/tools",
		"actors/target": "actors/target/page",
		"internal/keys": "internal/app/node",
		"events":        "buffers",
	} {
		if allowed(importer, imported) {
			t.Errorf("%s may import %s", importer, imported)
		}
	}
}
