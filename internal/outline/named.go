package outline

import (
	"slices"
	"strings"
	"unicode"
)

// Named returns the elements that a caller may mean by an accessible name, in
// the order of the page. Only the best tier with a match counts:
//
//  1. controls with exactly that name;
//  2. controls with that name in any case and spacing;
//  3. other elements with that as their whole name or text;
//  4. controls whose name contains it.
//
// A label gives its control, and a part of a control gives the control.
func (p *Page) Named(name string) []*Node {
	want := fold(name)
	if want == "" {
		return nil
	}
	controls := p.Controls()
	matching := func(match func(name string) bool) []*Node {
		var found []*Node
		for _, n := range controls {
			if match(n.Name) {
				found = append(found, n)
			}
		}
		return distinct(found)
	}
	found := matching(func(s string) bool { return s == name })
	if found == nil {
		found = matching(func(s string) bool { return fold(s) == want })
	}
	if bare := tight(name); found == nil {
		found = matching(func(s string) bool { return tight(s) == bare })
	}
	if found == nil {
		found = p.withText(want)
	}
	if found == nil {
		found = matching(func(s string) bool { return strings.Contains(fold(s), want) })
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
	size := ink(want)
	var found []*Node
	// walk returns how much text n holds, so that only likely nodes are read.
	var walk func(n, control *Node) int
	walk = func(n, control *Node) int {
		if n.Role == RoleText {
			if n.is(isPseudo) {
				return 0
			}
			if n.is(isText) && len(n.Parent.Children) > 1 && ink(n.text) == size && fold(n.text) == want {
				found = append(found, orElse(control, n.Parent))
			}
			return ink(n.text)
		}
		if labelled := n.Control(); labelled != nil && labelled.Interactive {
			control = labelled
		} else if n.Interactive && !n.is(editable) {
			control = n
		}
		total, before, inOneChild := 0, len(found), false
		for _, c := range n.Children {
			held := walk(c, control)
			total += held
			inOneChild = inOneChild || held == size && c.Role != RoleText
		}
		if len(found) == before && n.Tag != "" && n.visible() &&
			(n.Name != "" && fold(n.Name) == want || total == size && !inOneChild && fold(n.Text()) == want) {
			found = append(found, orElse(control, n))
		}
		return total
	}
	walk(p.Root, nil)
	slices.SortFunc(found, func(a, b *Node) int { return int(a.order - b.order) })
	return distinct(found)
}

func orElse(n, other *Node) *Node {
	if n != nil {
		return n
	}
	return other
}

// ink counts the characters that are not space.
func ink(s string) (count int) {
	for _, r := range s {
		if !unicode.IsSpace(r) {
			count++
		}
	}
	return count
}
