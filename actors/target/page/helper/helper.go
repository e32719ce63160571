// Package helper is the script that measures what only a page can. It runs once in each document,
// in an isolated world, where the page's own scripts can neither see nor replace it.
//
// Its source is the JavaScript modules of this folder, one for each subject. Go can call whatever one of them exports,
// so exported names are unique. A function that cannot go on returns a Problem; Go words the error and decides what follows.
//
// A module may use two forms of module syntax, each at the start of a line:
//
//	import { a, b } from "./other.js";
//	export function c() {}  // Or: export async function, export const.
//
// Imports must not form a cycle.
package helper

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"
)

//go:embed *.js
var modules embed.FS

// These are tried only on lines that start with their keyword, since a pass over all the source would slow the first call.
var (
	importLine = regexp.MustCompile(`^import (\{[^}]*\}) from "\./([\w-]+\.js)";$`)
	exportLine = regexp.MustCompile(`^export (?:async function|function|const) (\w+)`)
)

// Source gives an expression whose value is an object with all that the modules export.
var Source = sync.OnceValue(func() string {
	source, err := join(modules)
	if err != nil {
		panic(err) // The modules are embedded, and a test joins them.
	}
	return source
})

// joiner writes modules into one script, each in a scope of its own and after those that it imports.
type joiner struct {
	modules    fs.FS
	script     strings.Builder
	written    map[string]bool // False while a module's imports are being written.
	exportedBy map[string]string
}

func join(modules fs.FS) (string, error) {
	names, err := fs.Glob(modules, "*.js")
	if err != nil {
		return "", err
	}
	j := &joiner{modules: modules, written: map[string]bool{}, exportedBy: map[string]string{}}
	for _, name := range names {
		if err := j.write(name); err != nil {
			return "", err
		}
	}
	return "(() => {\nconst $exports = {};\n" + j.script.String() + "return $exports;\n})()", nil
}

func (j *joiner) write(name string) error {
	if done, begun := j.written[name]; done {
		return nil
	} else if begun {
		return fmt.Errorf("%s is in a cycle of imports", name)
	}
	j.written[name] = false
	content, err := fs.ReadFile(j.modules, name)
	if err != nil {
		return err
	}
	var body strings.Builder
	var exported []string
	for _, line := range codeLines(string(content)) {
		if match := matchAfter("import ", importLine, line); match != nil {
			if err := j.write(match[2]); err != nil {
				return err
			}
			line = "const " + match[1] + " = $exports;"
		} else if match := matchAfter("export ", exportLine, line); match != nil {
			if other, taken := j.exportedBy[match[1]]; taken {
				return fmt.Errorf("both %s and %s export %s", other, name, match[1])
			}
			j.exportedBy[match[1]] = name
			exported = append(exported, match[1])
			line = strings.TrimPrefix(line, "export ")
		}
		body.WriteString(line)
		body.WriteByte('\n')
	}
	fmt.Fprintf(&j.script, "(() => {\n%sObject.assign($exports, { %s });\n})();\n", &body, strings.Join(exported, ", "))
	j.written[name] = true
	return nil
}

func matchAfter(keyword string, form *regexp.Regexp, line string) []string {
	if !strings.HasPrefix(line, keyword) {
		return nil
	}
	return form.FindStringSubmatch(line)
}

// codeLines leaves out the lines that are only a comment, since each document is sent the whole script.
// An import that spans lines comes as one.
func codeLines(source string) (lines []string) {
	inComment, inImport := false, false
	for line := range strings.Lines(source) {
		line = strings.TrimRight(line, "\r\n")
		text := strings.TrimLeft(line, " ")
		_, afterComment, closes := strings.Cut(text, "*/")
		switch {
		case inComment || strings.HasPrefix(text, "/*") && afterComment == "":
			inComment = !closes
		case strings.HasPrefix(text, "//"):
		case inImport:
			lines[len(lines)-1] += " " + text
			inImport = !strings.HasSuffix(text, ";")
		default:
			lines = append(lines, line)
			inImport = line == "import {"
		}
	}
	return lines
}
