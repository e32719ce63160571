package outline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/render"
)

// bigPage has five elements a row.
func bigPage(rows int) string {
	var b strings.Builder
	for i := range rows {
		fmt.Fprintf(&b, `<li><a href="/small?%d">Item %[1]d</a> <span>In stock: %d</span> `, i, i%17)
		fmt.Fprintf(&b, `<input aria-label="Qty %d"> <button>Buy %[1]d</button></li>`, i)
	}
	return "<h1>Big page</h1><ul>" + b.String() + "</ul>"
}

func TestBigPageIsSmall(t *testing.T) {
	text := rendered(openHTML(t, bigPage(1000)).outline().Root, render.Options{})
	if t.Logf("%d bytes", len(text)); len(text) > 120_000 || strings.Count(text, "[e") != 3000 {
		t.Errorf("got %d refs; want 3000, in 120 KB or less", strings.Count(text, "[e"))
	}
}

// nested returns a reply that is deeper than Chrome could lay out: depth
// elements with the role, one inside another, around a word.
func nested(t testing.TB, depth int, role string) []byte {
	nodes, layout := map[string][]any{}, map[string][]any{}
	add := func(to map[string][]any, row map[string]any) {
		for key, value := range row {
			to[key] = append(to[key], value)
		}
	}
	for i := range depth + 2 {
		kind := map[int]int{0: 9, depth + 1: 3}[i]
		add(nodes, map[string]any{"parentIndex": i - 1, "nodeType": max(kind, 1), "nodeName": 0, "nodeValue": 1, "backendNodeId": i, "attributes": []int{2, 3}})
		add(layout, map[string]any{"nodeIndex": i, "text": -1, "paintOrders": 0, "styles": []int{}, "bounds": []int{0, 0, 9, 9}})
	}
	reply, err := jsonx.Marshal(map[string]any{
		"documents": []any{map[string]any{"nodes": nodes, "layout": layout}}, "strings": []string{"DIV", "core", "role", role},
	})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestDeepNesting(t *testing.T) {
	for _, role := range []string{"", "button", "article", "row", "textbox"} {
		page := build(t, outline.Capture{Reply: nested(t, 20_000, role)})
		lines := render.Lines(page.Root, render.Options{}, nil)
		if !strings.Contains(strings.Join(lines, ""), "core") && role != "textbox" {
			t.Errorf("role %q: the innermost text is lost", role)
		}
		if slices.ContainsFunc(lines, func(line string) bool { return len(line) > 80 }) {
			t.Errorf("role %q: the indentation has no bound", role)
		}
		page.Named("core")
		render.Lines(page.Root, render.Options{Find: "core"}, nil)
	}
}

func BenchmarkOutline(b *testing.B) {
	for _, rows := range []int{1000, 10_000} {
		tab := openHTML(b, bigPage(rows))
		capture := tab.capture(tab.session)
		page := build(b, capture)
		for _, step := range []struct {
			name string
			run  func()
		}{
			{"capture", func() { tab.capture(tab.session) }},
			{"build", func() { build(b, capture) }},
			{"render", func() { render.Lines(page.Root, render.Options{}, func(n *outline.Node) int { return n.Key.Node }) }},
		} {
			b.Run(fmt.Sprintf("%s/%d", step.name, 5*rows), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					step.run()
				}
			})
		}
	}
}
