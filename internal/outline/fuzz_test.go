package outline_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/render"
)

// recorded is Chromium's reply for a small page with a bit of everything.
func recorded(t testing.TB) []byte {
	reply, err := os.ReadFile("testdata/reply.json")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.TrimSpace(reply)
}

func TestMalformedReplies(t *testing.T) {
	good := recorded(t)
	build(t, outline.Capture{Reply: good})
	bad := []string{`null`, `{}`, `{"documents":[{}],"strings":[""]}`, string(good) + "x"}
	for _, edit := range [][2]string{
		{`"parentIndex":[-1,0`, `"parentIndex":[-1,1`}, {`"nodeIndex":[0`, `"nodeIndex":[9999`}, {`"nodeType":[`, `"nodeType":[1,`},
		{`"bounds":[[`, `"bounds":[[1,`}, {`"isClickable":{"index":[`, `"isClickable":{"index":[-1,`}, {`"strings":[`, `"strings":[1,`},
	} {
		bad = append(bad, strings.Replace(string(good), edit[0], edit[1], 1))
	}
	for size := range good {
		bad = append(bad, string(good[:size]))
	}
	for _, reply := range bad {
		if _, err := outline.Build([]outline.Capture{{Reply: []byte(reply)}}); err == nil {
			t.Fatalf("no error for %s", reply)
		}
	}
	if _, err := outline.Build(nil); err == nil {
		t.Error("no error without a capture")
	}
}

func FuzzBuild(f *testing.F) {
	f.Add(recorded(f), 5)
	f.Add(nested(f, 3, "button"), 1)
	f.Fuzz(func(t *testing.T, reply []byte, owner int) {
		page, err := outline.Build([]outline.Capture{
			{Session: "a", Reply: reply}, {Session: "b", Reply: reply, Owner: outline.Key{Session: "a", Node: owner}},
		})
		if err != nil {
			return
		}
		lines := render.Lines(page.Root, render.Options{}, nil)
		lines = append(lines, render.Lines(page.Root, render.Options{Find: "a", Interactive: owner%2 == 0}, nil)...)
		for _, n := range append(page.Named("a"), page.Lookup("a", owner)) {
			lines = append(lines, render.Describe(n, 0))
		}
		page.Fields()
		page.Text()
		for _, line := range lines {
			if strings.ContainsFunc(line, unicode.IsControl) || strings.Contains(line, "[e1") {
				t.Errorf("the page forged %q", line)
			}
		}
	})
}
