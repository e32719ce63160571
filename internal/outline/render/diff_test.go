package render_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/outline/render"
)

func TestDiff(t *testing.T) {
	for _, tt := range []struct{ before, after, want string }{
		{"a b", "a b", ""},
		{"", "a", "+ a"},
		{"a b c", "a x c", "- b,+ x"},
		{"a b c d", "b c d a", "- a,+ a"},
		{"i a i b i c", "i a i c i d", "- b,- i,+ i,+ d"},
		{"x i i i y", "p i i q", "- x,+ p,- i,- y,+ q"},
	} {
		if got := strings.Join(render.Diff(strings.Fields(tt.before), strings.Fields(tt.after)), ","); got != tt.want {
			t.Errorf("Diff(%q, %q) = %q, want %q", tt.before, tt.after, got, tt.want)
		}
	}
}

func TestDiffOfLongOutlines(t *testing.T) {
	var before, after []string
	for i := range 50_000 {
		before = append(before, "listitem", strconv.Itoa(i))
		after = append(after, "listitem", strconv.Itoa(i*(1-i%2*2)))
	}
	if got := len(render.Diff(before, after)); got != 50_000 {
		t.Errorf("got %d lines, want 50000", got)
	}
}
