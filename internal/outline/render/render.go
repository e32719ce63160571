// Package render writes a page's outline as lines of text, narrows it, and compares two of them.
package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/words"
)

const (
	maxIndent     = 16 // Levels; deeper lines stay at this one.
	maxShownValue = 500
	maxOptions    = 20
	maxHint       = 60
)

// Options narrow an outline.
type Options struct {
	// Find keeps the lines that contain this text in any case, or have it as
	// their role, with their ancestors and their row, item or neighbours.
	Find string
	// Interactive keeps only controls, and the containers that tell them apart.
	Interactive bool
}

// containerRoles get a ref, to ask for their subtree.
var containerRoles = words.Set(`alertdialog article banner canvas complementary contentinfo dialog form grid iframe main menu
	navigation region search table tabpanel tree treegrid`)

func hasRef(n *outline.Node) bool {
	if n.Interactive {
		return n.Usable()
	}
	isNotable := n.State.Has(outline.Scrollable|outline.Transparent) || containerRoles[n.Role] || n.IsPicture() || isGridCell(n)
	return isNotable && n.TakesInput()
}

// Lines returns the outline of root, one node a line. It calls ref, in order,
// for each control and notable container that it shows. If ref is nil or
// returns 0, the line has no ref. The outline of a whole page leaves out what
// is behind a modal, unless Find asks for it.
func Lines(root *outline.Node, opts Options, ref func(*outline.Node) int) []string {
	if root == nil {
		return nil
	}
	entries := flatten(root, root.Parent == nil && opts.Find == "")
	filter(entries, opts)
	want := words.Fold(opts.Find)
	text := make([]byte, 0, 24*len(entries))
	ends := make([]int, 0, len(entries))
	depths := make([]int, len(entries)) // Of an entry's children.
	for i := range entries {
		e := &entries[i]
		if e.parent >= 0 {
			depths[i] = depths[e.parent]
		}
		if e.gone {
			continue
		}
		for range min(depths[i], maxIndent) {
			text = append(text, ' ', ' ')
		}
		depths[i]++
		text = e.append(text, ref, want)
		ends = append(ends, len(text))
	}
	all := string(text)
	lines := make([]string, len(ends))
	start := 0
	for i, end := range ends {
		lines[i] = all[start:end]
		start = end
	}
	return lines
}

func (e *entry) append(b []byte, ref func(*outline.Node) int, want string) []byte {
	n := e.node
	if n == nil {
		return appendQuoted(b, e.text)
	}
	b = appendHead(b, n.Role, e.name(), refOf(n, ref))
	if (n.Interactive || n.Role == "image") && n.Name == "" && e.text == "" && e.lines == 0 && e.cells == nil {
		b = appendHint(b, n)
	}
	b = appendDetails(b, n, !spellsOut(n))
	b = appendOptions(b, n.Options(), want)
	for i, c := range e.cells {
		b = append(b, ' ')
		if i > 0 {
			b = append(b, "| "...)
		}
		b = appendQuoted(b, c.text)
		b = appendRef(b, refOf(c.node, ref))
		b = appendStates(b, c.node)
	}
	return b
}

func attr(n *outline.Node, name string) string {
	value, _ := n.Attr(name)
	return value
}

func refOf(n *outline.Node, ref func(*outline.Node) int) int {
	if ref == nil || !hasRef(n) {
		return 0
	}
	return ref(n)
}

// Describe returns the line of a single node, with no ref if ref is 0. An
// element with no role is told by its tag and the start of its text.
func Describe(n *outline.Node, ref int) string {
	if n == nil {
		return ""
	}
	role := n.Role
	name := words.Squeeze(n.MarkedName())
	if role == "" {
		role = "element"
		if n.Tag != "" && len(n.Tag) <= maxHint && strings.Trim(n.Tag, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" {
			role = n.Tag
		}
	}
	if name == "" && !n.HasControlRole() {
		name = words.Clip(words.Squeeze(n.TextStart()), maxHint)
	}
	b := appendHead(nil, role, name, ref)
	if n.Name == "" {
		b = appendHint(b, n)
	}
	return string(appendDetails(b, n, true))
}

// Title is Describe with no more than the role, the name and the ref.
func Title(n *outline.Node, ref int) string {
	name := cmp.Or(n.Name, words.Clip(words.Squeeze(n.TextStart()), maxHint))
	return string(appendHead(nil, cmp.Or(n.Role, "element"), name, ref))
}

func appendHead(b []byte, role, name string, ref int) []byte {
	b = append(b, role...)
	if name != "" {
		b = appendQuoted(append(b, ' '), words.Clip(name, outline.MaxShownName))
	}
	return appendRef(b, ref)
}

func appendRef(b []byte, ref int) []byte {
	if ref == 0 {
		return b
	}
	b = append(b, " [e"...)
	b = strconv.AppendInt(b, int64(ref), 10)
	return append(b, ']')
}

// appendNumber adds key=value if the value is positive.
func appendNumber(b []byte, key string, value int) []byte {
	if value <= 0 {
		return b
	}
	return fmt.Appendf(b, " %s=%d", key, value)
}

// appendHint adds something by which to know an element that has no name.
func appendHint(b []byte, n *outline.Node) []byte {
	for _, name := range []string{"href", "src", "name", "id", "class"} {
		value := attr(n, name)
		if strings.HasPrefix(value, "data:") {
			continue
		}
		if name == "href" || name == "src" { // Only the last part of its path: the rest may hold credentials.
			value, _, _ = strings.Cut(value, "?")
			value, _, _ = strings.Cut(value, "#")
			value = strings.TrimRight(value, "/")
			value = value[strings.LastIndexAny(value, "/@")+1:]
		}
		if value != "" {
			return appendPair(b, name, words.Clip(value, maxHint))
		}
	}
	return b
}

func appendDetails(b []byte, n *outline.Node, withValue bool) []byte {
	b = appendNumber(b, "level", n.Level)
	switch n.Role {
	case "grid", "treegrid", "table":
		b = appendNumber(b, "rows", n.Number("aria-rowcount"))
		b = appendNumber(b, "columns", n.Number("aria-colcount"))
	case "row":
		b = appendNumber(b, "index", n.Number("aria-rowindex"))
	}
	switch kind := n.InputType(); kind {
	case "password", "file", "date", "datetime-local", "month", "week", "time", "color":
		b = append(append(b, " type="...), kind...)
	}
	if withValue && n.ShowsValue() {
		b = appendPair(b, "value", words.Clip(n.Value, maxShownValue))
	}
	if text := n.Placeholder(); text != "" {
		b = appendPair(b, "placeholder", words.Clip(text, maxHint))
	}
	return appendStates(b, n)
}

// popupRoles gives what aria-haspopup says that a control opens.
var popupRoles = map[string]string{"true": "menu", "menu": "menu", "listbox": "listbox", "tree": "tree", "grid": "grid", "dialog": "dialog"}

func appendStates(b []byte, n *outline.Node) []byte {
	popup := popupRoles[strings.ToLower(attr(n, "aria-haspopup"))]
	if popup != "" && (n.Role != "combobox" || popup != "listbox") { // Any combobox has a listbox.
		b = append(b, " haspopup="+popup...)
	}
	if n.State != 0 {
		b = append(b, ' ')
		b = append(b, n.State.String()...)
	}
	return b
}

// appendOptions lists the first options of a select. Of a long list, it
// prefers those that contain want.
func appendOptions(b []byte, options []outline.Option, want string) []byte {
	listed := options
	if want != "" && len(options) > maxOptions {
		var matches []outline.Option
		for _, o := range options {
			if strings.Contains(words.Fold(o.Label), want) {
				matches = append(matches, o)
			}
		}
		if matches != nil {
			listed = matches
		}
	}
	listed = listed[:min(len(listed), maxOptions)]
	separator := " options="
	for _, o := range listed {
		b = appendQuoted(append(b, separator...), words.Clip(o.Label, maxHint))
		separator = " | "
		if o.Disabled {
			b = append(b, " disabled"...)
		}
	}
	if more := len(options) - len(listed); more > 0 {
		b = fmt.Appendf(b, " and %d more", more)
	}
	return b
}

func appendPair(b []byte, key, value string) []byte {
	b = append(b, ' ')
	b = append(b, key...)
	b = append(b, '=')
	return appendQuoted(b, value)
}

// appendQuoted writes page text as a Go string literal. It also escapes the
// bracket of anything like a ref, and characters that reorder or hide text.
func appendQuoted(b []byte, s string) []byte {
	b = append(b, '"')
	for i, r := range s {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r == '[' && len(s) > i+2 && s[i+1] == 'e' && s[i+2]-'0' <= 9:
			b = append(b, `\u005b`...)
		case r >= ' ' && r < 0x7f:
			b = append(b, byte(r))
		case r == '\u00ad' || r == '\u200b': // They only say where a word may break.
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && r != '\u200c' && r != '\u200d':
			escape := strconv.QuoteRuneToASCII(r)
			b = append(b, escape[1:len(escape)-1]...)
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}
