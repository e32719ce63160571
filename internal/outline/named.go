package outline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

// Named is Find for any kind of element.
func (p *Page) Named(name string) []*Node { return p.Find(name, nil) }

// Find returns the elements that a caller may mean by a name, in the order of
// the page. Only the best tier with a match counts:
//
//  1. controls with exactly that accessible name;
//  2. controls with that name in any case and spacing;
//  3. other elements with that as their whole name or text;
//  4. if suits is set, unlabelled fields beside that text;
//  5. controls whose name contains it;
//  6. form fields with that name attribute.
//
// A label gives its control, and a part of a control gives the control. suits
// tells the elements that the caller can use, such as those that take text;
// the others are returned only if no whole name matches one that suits. Within
// a tier, what a modal blocks or no pointer reaches comes last.
func (p *Page) Find(name string, suits func(*Node) bool) []*Node {
	found := p.find(name, suits)
	if plain := WithoutMarks(name); found == nil && plain != name {
		found = p.find(plain, suits)
	}
	found = preferring(found, func(n *Node) bool { return !n.is(blocked | inert) })
	found = preferring(found, func(n *Node) bool { return !n.State.Has(Offscreen) })
	return preferring(found, func(n *Node) bool { return !n.is(ariaHidden) })
}

// preferring keeps the nodes that pass a test, if any does.
func preferring(nodes []*Node, test func(*Node) bool) []*Node {
	if !slices.ContainsFunc(nodes, test) {
		return nodes
	}
	return slices.DeleteFunc(nodes, func(n *Node) bool { return !test(n) })
}

func (p *Page) find(name string, suits func(*Node) bool) []*Node {
	want := words.Fold(name)
	if want == "" {
		return nil
	}
	controls := p.matching(func(n *Node) bool { return n.Interactive })
	matching := func(match func(name string) bool) []*Node {
		var found []*Node
		for _, n := range controls {
			if match(n.Name) {
				found = append(found, n)
			}
		}
		return distinct(found)
	}
	bare := words.Tight(name)
	whole := []func() []*Node{
		func() []*Node { return matching(func(s string) bool { return s == name }) },
		func() []*Node { return matching(func(s string) bool { return words.Fold(s) == want }) },
		func() []*Node { return matching(func(s string) bool { return words.Tight(s) == bare }) },
		func() []*Node { return p.withText(want) },
	}
	if suits != nil {
		whole = append(whole, func() []*Node { return p.beside(name) })
	}
	if found := firstTier(whole, suits); found != nil {
		return found
	}
	return firstTier([]func() []*Node{
		func() []*Node { return matching(func(s string) bool { return strings.Contains(words.Fold(s), want) }) },
		func() []*Node { return p.withNameAttribute(name) },
	}, suits)
}

// firstTier returns the first matches that suit, or else the first of any kind.
func firstTier(tiers []func() []*Node, suits func(*Node) bool) []*Node {
	var unsuited []*Node
	for _, tier := range tiers {
		found := tier()
		if len(found) == 0 {
			continue
		}
		if suits == nil {
			return found
		}
		if slices.ContainsFunc(found, suits) {
			return preferring(found, suits)
		}
		if unsuited == nil {
			unsuited = found
		}
	}
	return unsuited
}

func (p *Page) withNameAttribute(name string) []*Node {
	var found []*Node
	for _, field := range p.Fields() {
		if field.Name == name {
			found = append(found, field.Node)
		}
	}
	return found
}

// distinct keeps one of each nest of matches, which come in page order: the
// inner one, unless only the outer has a control's role.
func distinct(nodes []*Node) []*Node {
	var kept []*Node
	for _, n := range nodes {
		last := len(kept) - 1
		switch {
		case last < 0 || !kept[last].contains(n):
			kept = append(kept, n)
		case controlRoles[n.Role] || !controlRoles[kept[last].Role]:
			kept[last] = n
		}
	}
	return kept
}

// withText finds the innermost elements whose whole name or text is want.
func (p *Page) withText(want string) []*Node {
	size := words.Ink(want)
	var found []*Node
	// walk returns how much text n holds, so that only likely nodes are read.
	var walk func(n, control *Node) int
	walk = func(n, control *Node) int {
		if n.Role == RoleText {
			if n.is(isPseudo) {
				return 0
			}
			if n.is(isText) && len(n.Parent.Children) > 1 && words.Ink(n.text) == size && words.Fold(n.text) == want {
				found = append(found, cmp.Or(control, n.Parent))
			}
			return words.Ink(n.text)
		}
		if labelled := n.Control(); labelled != nil && labelled.Interactive {
			control = labelled
		} else if n.Interactive && !n.is(editable) && n.Role != "row" {
			control = n
		}
		total := 0
		before := len(found)
		inOneChild := false
		for _, c := range n.Children {
			held := walk(c, control)
			total += held
			inOneChild = inOneChild || held == size && c.Role != RoleText
		}
		if len(found) > before || n.Tag == "" || !n.visible() {
			return total
		}
		if n.Name != "" && words.Fold(n.Name) == want || total == size && !inOneChild && words.Tight(n.Text()) == words.Tight(want) {
			found = append(found, cmp.Or(control, n))
		}
		return total
	}
	walk(p.Root, nil)
	slices.SortFunc(found, func(a, b *Node) int { return int(a.order - b.order) })
	return distinct(found)
}
