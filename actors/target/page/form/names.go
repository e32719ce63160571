package form

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/outline"
)

// nameIndex finds the named fields of a fill in one capture of the page, so that the cost of each does not grow with their number.
// The page may have changed since, so whoever acts on a field checks that it still has the name. Its zero value finds nothing.
type nameIndex struct {
	tab    *target.Tab
	view   *page.View
	fields map[string][]*outline.Node
}

// newNameIndex gives an index only where more than one field would use it.
func newNameIndex(tab *target.Tab, entries []Entry) nameIndex {
	named := 0
	for _, entry := range entries {
		if entry.Name != "" {
			named++
		}
	}
	if named < 2 {
		return nameIndex{}
	}
	return nameIndex{tab: tab}
}

// element gives the one field that had exactly that name, or nil. The caller releases it.
func (x *nameIndex) element(ctx context.Context, name string) *page.Element {
	if name == "" || x.tab == nil {
		return nil
	}
	if x.fields == nil {
		x.capture(ctx)
	}
	if len(x.fields[name]) != 1 {
		return nil
	}
	el, _ := x.view.Element(ctx, x.fields[name][0]) // The usual search words any failure.
	return el
}

func (x *nameIndex) capture(ctx context.Context) {
	x.fields = map[string][]*outline.Node{}
	view, err := page.Capture(ctx, x.tab)
	if err != nil {
		return
	}
	x.view = view
	view.Root.Walk(func(n *outline.Node) bool {
		if n.Interactive && takesInput(n) {
			x.fields[n.Name] = append(x.fields[n.Name], n)
		}
		return true
	})
}
