package testrig

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

// Reply is JSON to make assertions about. Paths are those of tidwall/gjson.
type Reply struct {
	gjson.Result
	t testing.TB
}

// Parse makes a Reply of any JSON.
func Parse(t testing.TB, data []byte) Reply {
	t.Helper()
	if !json.Valid(data) {
		t.Fatalf("not JSON: %.500s", data)
	}
	return Reply{gjson.ParseBytes(data), t}
}

// At is the part of the reply at a path. It ends the test if there is none.
func (r Reply) At(path string) Reply {
	r.t.Helper()
	part := r.Get(path)
	if !part.Exists() {
		r.t.Fatalf("no %s in %.2000s", path, r.Raw)
	}
	return Reply{part, r.t}
}

// Text is the value at a path, as text.
func (r Reply) Text(path string) string { return r.Get(path).String() }

// Want checks the value at a path. nil wants it null or absent, and fails on a
// path that could never be there: through a missing item of a list, or to a
// field that the product does not have.
func (r Reply) Want(path string, want any) Reply {
	r.t.Helper()
	got := r.Get(path)
	if diff := difference(got, want); diff != "" {
		r.t.Errorf("%s (-want +got):\n%.2000sin %.2000s", path, diff, r.Raw)
	} else if !got.Exists() {
		if err := r.couldHold(path); err != nil {
			r.t.Errorf("that %s is absent proves nothing: %v, in %.2000s", path, err, r.Raw)
		}
	}
	return r
}

func difference(got gjson.Result, want any) string {
	data, _ := json.Marshal(want)
	return cmp.Diff(gjson.ParseBytes(data).Value(), got.Value())
}

// Each splits a path into its parent, which is empty for the root, and its last step.
var (
	lastItem  = regexp.MustCompile(`^(?:(.*)[.|])?(\d+|#\(.*\))$`)
	lastField = regexp.MustCompile(`^(?:(.*)[.|])?([A-Za-z_][\w-]*)$`)
)

// couldHold says why a reply like this one could never have a value at a path that is absent from it.
func (r Reply) couldHold(path string) error {
	if steps := lastItem.FindStringSubmatch(path); steps != nil {
		if !r.part(steps[1]).IsArray() {
			return fmt.Errorf("%q is no list", steps[1])
		}
		return nil
	}
	for {
		steps := lastField.FindStringSubmatch(path)
		if steps == nil {
			return fmt.Errorf("there is no %q", path)
		}
		parent, field := steps[1], steps[2]
		if !fieldNames()[field] {
			return fmt.Errorf("the product has no field named %q", field)
		}
		if holder := r.part(parent); holder.IsObject() {
			return nil
		} else if holder.Exists() {
			return fmt.Errorf("%q is no object", parent)
		}
		path = parent
	}
}

func (r Reply) part(path string) gjson.Result {
	if path == "" {
		return r.Result
	}
	return r.Get(path)
}

// fieldNames holds each name that the product's Go source gives a JSON field, in a struct tag or as a map's key.
var fieldNames = sync.OnceValue(func() map[string]bool {
	naming := regexp.MustCompile(`json:"([\w-]+)|"([\w-]+)"[:\]]`)
	names := map[string]bool{}
	_ = filepath.WalkDir(Path(), func(path string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() && slices.Contains([]string{".git", ".tools", "node_modules"}, entry.Name()) {
			return filepath.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		source, _ := os.ReadFile(path)
		for line := range strings.Lines(string(source)) {
			if !strings.Contains(line, `"`) {
				continue
			}
			for _, match := range naming.FindAllStringSubmatch(line, -1) {
				names[match[1]+match[2]] = true
			}
		}
		return nil
	})
	return names
})

// Has checks that the text at a path contains each part.
func (r Reply) Has(path string, parts ...string) Reply {
	r.t.Helper()
	if !r.Get(path).Exists() {
		r.t.Errorf("no %s in %.3000s", path, r.Raw)
		return r
	}
	for _, part := range parts {
		if !strings.Contains(r.Text(path), part) {
			r.t.Errorf("%s lacks %q in %.3000s", path, part, r.Raw)
		}
	}
	return r
}

// Lacks checks that no part is anywhere in the reply, as it stands or under JSON's escapes. It fails on an empty reply.
func (r Reply) Lacks(parts ...string) Reply {
	r.t.Helper()
	texts := textsIn(r.Result)
	if !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		r.t.Errorf("the reply %q is empty, so that it lacks %q proves nothing", r.Raw, parts)
	}
	texts = append(texts, r.Raw)
	for _, part := range parts {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) }) {
			r.t.Errorf("%q shows in %.3000s", part, r.Raw)
		}
	}
	return r
}

// textsIn lists, as text, the values at every depth of some JSON.
func textsIn(value gjson.Result) []string {
	if value.Type != gjson.JSON {
		return []string{value.String()}
	}
	var texts []string
	for item := range value.Values() {
		texts = append(texts, textsIn(item)...)
	}
	return texts
}

// Failed ends the test unless the reply is a failure with this code, a message and a hint.
func (r Reply) Failed(code string) Reply {
	r.t.Helper()
	if r.Text("code") != code || r.Text("error") == "" || r.Text("hint") == "" {
		r.t.Fatalf("got %.2000s\nwant a failure with code %s, a message and a hint", r.Raw, code)
	}
	return r
}
