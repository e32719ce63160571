package outline

import (
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/words"
)

// maxLabelGap is how far, in CSS pixels, a field may lie below the text that names it.
const maxLabelGap = 48

var (
	toggleRoles = set("checkbox radio switch")
	entryRoles  = set("textbox searchbox combobox listbox slider spinbutton")
)

func isField(n *Node) bool {
	return entryRoles[n.Role] || toggleRoles[n.Role] || n.InputType() == "file"
}

// isUnlabelled reports whether nothing but a placeholder or the browser's own caption names a field.
func isUnlabelled(n *Node) bool {
	return n.Name == "" || n.Name == words.Squeeze(n.attr("placeholder")) || n.Name == defaultCaption[n.InputType()]
}

// labelKey makes text comparable without the marks that forms put around a label.
func labelKey(text string) string { return strings.Trim(words.Fold(text), " :*：") }

// caption is a run of text that may name a field.
type caption struct {
	first *Node // Its first text node.
	text  string
	box   Rect
}

// beside returns the unlabelled fields that a person would know by the text
// next to them: before them on their row, above them, or after a checkbox.
func (p *Page) beside(name string) []*Node {
	want := labelKey(name)
	if want == "" {
		return nil
	}
	fields, captions := fieldsAndCaptions(p.Root)
	var found []*Node
	for i, field := range fields {
		if isUnlabelled(field) && isNamedBy(field, captions[i], captions[i+1], want) {
			found = append(found, field)
		}
	}
	return found
}

// fieldsAndCaptions lists the fields under root. captions[i] is the text
// between fields i-1 and i, so there is one more of them.
func fieldsAndCaptions(root *Node) (fields []*Node, captions [][]caption) {
	var pending []caption
	joins := false // The next text goes on with the last caption.
	var walk func(n *Node)
	walk = func(n *Node) {
		switch {
		case isField(n):
			fields = append(fields, n)
			captions = append(captions, pending)
			pending = nil
			joins = false
		case n.Role == RoleText && joins:
			last := &pending[len(pending)-1]
			last.text += n.text
			last.box = last.box.union(n.Box)
		case n.Role == RoleText && !words.Blank(n.text):
			pending = append(pending, caption{first: n, text: n.text, box: n.Box})
			joins = true
		case n.Role != "button":
			standsApart := n.is(block|inlineBlock) || n.Tag == "br" || n.Tag == "label"
			joins = joins && !standsApart
			for _, c := range n.Children {
				walk(c)
			}
			joins = joins && !standsApart
		}
	}
	walk(root)
	return fields, append(captions, pending)
}

func isNamedBy(field *Node, before, after []caption, want string) bool {
	if toggleRoles[field.Role] && len(after) > 0 && followsToggle(field, before, after[0]) {
		return labelKey(after[0].text) == want
	}
	for i, c := range slices.Backward(before) {
		key := labelKey(c.text)
		if key == want {
			return c.first.doc == field.doc && leadsTo(c, field)
		}
		// What a drop-down shows of its choice, and a hint under a label, come between the two.
		if key != "" && !isInWidget(c, field) && !isHint(before, i) {
			return false
		}
	}
	return false
}

// followsToggle reports whether a checkbox goes with the text after it. In
// "Red [ ] Green [ ]" it does not.
func followsToggle(field *Node, before []caption, after caption) bool {
	if !after.box.sharesRow(field.Box) {
		return false
	}
	if len(before) == 0 {
		return true
	}
	last := before[len(before)-1]
	return !last.box.sharesRow(field.Box) || rowStartsWithToggle(field)
}

// rowStartsWithToggle reports whether the first thing on a field's row is a field, and not text.
func rowStartsWithToggle(field *Node) bool {
	row := field.Parent
	for row.Parent != nil && !row.is(block) {
		row = row.Parent
	}
	var first *Node
	row.Walk(func(n *Node) bool {
		counts := isField(n) || n.Role == RoleText && labelKey(n.text) != "" && !strings.HasSuffix(words.Squeeze(n.text), ":")
		if first == nil && counts && n.Box.sharesRow(field.Box) {
			first = n
		}
		return first == nil
	})
	return first != nil && isField(first)
}

// leadsTo reports whether a field is on a caption's row or just below it.
func leadsTo(c caption, field *Node) bool {
	box := widgetOf(field, c.first).Box.union(field.Box)
	if c.box.sharesRow(box) {
		return true
	}
	gap := box.Y - c.box.bottom()
	return c.box.sharesColumn(box) && gap >= 0 && gap <= maxLabelGap
}

// widgetOf returns the outermost element around a field that does not hold the text, and is little taller than the field.
func widgetOf(field, text *Node) *Node {
	widget := field
	for p := field.Parent; p != nil && !p.contains(text) && p.Box.Height <= field.Box.Height+maxLabelGap; p = p.Parent {
		widget = p
	}
	return widget
}

// isInWidget reports whether a caption is what a composite drop-down shows of its value.
func isInWidget(c caption, field *Node) bool {
	return field.Role == "combobox" && field.Tag != "select" && c.box.sharesRow(field.Box)
}

// isHint reports whether a caption is plain text that follows a label element.
func isHint(captions []caption, i int) bool {
	isLabel := func(c caption) bool { return c.first.Parent.Tag == "label" }
	return i > 0 && isLabel(captions[i-1]) && !isLabel(captions[i])
}
