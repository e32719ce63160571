package main

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/settings"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/harness"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

const generatedMark = "<!-- make docs writes the rest of this page. -->\n"

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	rig.Check(t, err)
	return string(data)
}

func checkGenerated(t *testing.T, page, want string) {
	t.Helper()
	path := rig.Path("docs", page)
	head, got, _ := strings.Cut(readFile(t, path), generatedMark)
	if *update {
		rig.Check(t, os.WriteFile(path, []byte(head+generatedMark+want), 0o644))
	} else if got != want {
		t.Errorf("docs/%s is out of date; run make docs", page)
	}
}

func tableRow(cells ...string) string {
	for i := range cells {
		cells[i] = strings.NewReplacer("|", `\|`, "*", `\*`).Replace(cells[i])
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func TestDocsOfTools(t *testing.T) {
	var text strings.Builder
	for _, tool := range harness.New().Catalog.Tools {
		group := "Group `" + tool.Group + "`"
		if !(settings.Groups{}).Listed(tool.Group) {
			group += ", opt-in"
		}
		fmt.Fprintf(&text, "\n## %s\n\n%s\n\n%s.\n", tool.Name, strings.ReplaceAll(tool.Description, "*", `\*`), group)
		head := "\n| Parameter | Form | |\n|---|---|---|\n"
		for _, p := range tool.Schema().Properties {
			if p.Name == "lane" || p.Name == "targetId" {
				continue
			}
			name := "`" + p.Name + "`"
			if slices.Contains(tool.Schema().Required, p.Name) {
				name += " (required)"
			}
			text.WriteString(head + tableRow(name, p.Form(), p.Description))
			head = ""
		}
	}
	checkGenerated(t, "tools.md", text.String())
}

func TestDocsOfSettings(t *testing.T) {
	text := "\n| Setting | Meaning | Changes | Also read from |\n|---|---|---|---|\n"
	for _, key := range settings.Keys() {
		also := ""
		if len(key.Variables) > 1 {
			also = "`" + strings.Join(key.Variables[1:], "`, `") + "`"
		}
		text += tableRow("`"+key.Name+"`", key.Help, cmp.Or(key.Applies, "restart"), also)
	}
	checkGenerated(t, "settings.md", text)
}

func TestDocsNameEveryCode(t *testing.T) {
	page := readFile(t, rig.Path("docs", "calling.md"))
	codes := regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(readFile(t, rig.Path("internal", "fault", "fault.go")), -1)
	if len(codes) < 15 {
		t.Fatalf("only %d codes were found", len(codes))
	}
	for _, code := range codes {
		if !strings.Contains(page, "`"+code[1]+"`") {
			t.Errorf("docs/calling.md lacks the code %s", code[1])
		}
	}
}

func TestDocsPointAtWhatExists(t *testing.T) {
	var tests strings.Builder
	rig.Check(t, filepath.WalkDir(rig.Path(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == "node_modules" || entry.Name() == ".tools") && entry.IsDir() {
			return filepath.SkipDir
		}
		if strings.HasSuffix(path, "_test.go") {
			tests.WriteString(readFile(t, path))
		}
		return err
	}))
	pages, _ := filepath.Glob(rig.Path("docs", "*.md"))
	for _, page := range append(pages, rig.Path("README.md")) {
		text := readFile(t, page)
		for _, name := range regexp.MustCompile("`((?:Test|Fuzz|Benchmark)[A-Z]\\w+)`").FindAllStringSubmatch(text, -1) {
			if !strings.Contains(tests.String(), "func "+name[1]+"(") {
				t.Errorf("%s names %s, which does not exist", page, name[1])
			}
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(text, -1) {
			linked := readFile(t, filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))))
			if link[2] != "" && !regexp.MustCompile(`(?im)^#+ `+strings.ReplaceAll(link[2], "-", `\W+`)+`$`).MatchString(linked) {
				t.Errorf("%s links to %s#%s, which has no such heading", page, link[1], link[2])
			}
		}
	}
}
