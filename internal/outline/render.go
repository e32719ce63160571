package outline

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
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
var containerRoles = set(`alertdialog article banner canvas complementary contentinfo dialog form grid iframe main menu
	navigation region search table tabpanel tree treegrid`)

func hasRef(n *Node) bool { return n.Interactive || n.State.Has(Scrollable) || containerRoles[n.Role] }

// Render returns the outline of root, one node a line. It calls ref, in order,
// for each control and notable container that it shows. If ref is nil or
// returns 0, the line has no ref.
func Render(root *Node, opts Options, ref func(*Node) int) []string {
	if root == nil {
		return nil
	}
	entries := flatten(root)
	filter(entries, opts)
	want := fold(opts.Find)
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
	all, lines, start := string(text), make([]string, len(ends)), 0
	for i, end := range ends {
		lines[i], start = all[start:end], end
	}
	return lines
}

func (e *entry) append(b []byte, ref func(*Node) int, want string) []byte {
	n := e.node
	if n == nil {
		return appendQuoted(b, e.text)
	}
	name, id := n.Name, 0
	if n.is(nameIsEcho) || e.cells != nil {
		name = ""
	}
	if ref != nil && hasRef(n) {
		id = ref(n)
	}
	b = appendHead(b, n.Role, name, id)
	if n.Interactive && n.Name == "" && e.lines == 0 && e.cells == nil {
		b = appendHint(b, n)
	}
	b = appendDetails(b, n, !spellsOut(n))
	b = appendOptions(b, n.Options(), want)
	for i, cell := range e.cells {
		if b = append(b, ' '); i > 0 {
			b = append(b, "| "...)
		}
		b = appendQuoted(b, cell)
	}
	return b
}

// Describe returns the line of a single node, with no ref if ref is 0. An
// element with no role is told by its tag and the start of its text.
func Describe(n *Node, ref int) string {
	if n == nil {
		return ""
	}
	role, name := n.Role, squeeze(n.Name)
	if role == "" {
		role = "element"
		if n.Tag != "" && len(n.Tag) <= maxHint && strings.Trim(n.Tag, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" {
			role = n.Tag
		}
	}
	if name == "" && !controlRoles[n.Role] {
		name = clip(squeeze(contentText(n)), maxHint)
	}
	b := appendHead(nil, role, name, ref)
	if n.Name == "" {
		b = appendHint(b, n)
	}
	return string(appendDetails(b, n, true))
}

func appendHead(b []byte, role, name string, ref int) []byte {
	b = append(b, role...)
	if name != "" {
		b = appendQuoted(append(b, ' '), clip(name, maxShownName))
	}
	if ref != 0 {
		b = append(strconv.AppendInt(append(b, " [e"...), int64(ref), 10), ']')
	}
	return b
}

// appendHint adds something by which to know an element that has no name.
func appendHint(b []byte, n *Node) []byte {
	for _, attr := range []string{"href", "name", "id", "class"} {
		value := n.attr(attr)
		if attr == "href" { // Only the last part of its path: the rest may hold credentials.
			value, _, _ = strings.Cut(value, "?")
			value, _, _ = strings.Cut(value, "#")
			value = strings.TrimRight(value, "/")
			value = value[strings.LastIndexAny(value, "/@")+1:]
		}
		if value != "" {
			return appendPair(b, attr, clip(value, maxHint))
		}
	}
	return b
}

func appendDetails(b []byte, n *Node, withValue bool) []byte {
	if n.Level > 0 {
		b = strconv.AppendInt(append(b, " level="...), int64(n.Level), 10)
	}
	switch kind := n.InputType(); kind {
	case "password", "file", "date", "datetime-local", "month", "week", "time", "color":
		b = append(append(b, " type="...), kind...)
	}
	if withValue && showsValue(n) {
		b = appendPair(b, "value", clip(n.Value, maxShownValue))
	}
	if text := placeholder(n); text != "" {
		b = appendPair(b, "placeholder", clip(text, maxHint))
	}
	if n.State != 0 {
		b = append(append(b, ' '), n.State.String()...)
	}
	return b
}

// showsValue leaves out values that only a form's submission sees.
func showsValue(n *Node) bool {
	if n.Value == "" || n.Role == "" {
		return false
	}
	kind := n.InputType()
	return kind == "file" || kind != "checkbox" && kind != "radio" && inputRoles[kind] != "button"
}

// placeholder returns the hint that an empty field shows, unless it is the name.
func placeholder(n *Node) string {
	if n.Value != "" || !n.Interactive {
		return ""
	}
	if text := squeeze(n.attr("placeholder")); text != n.Name {
		return text
	}
	return ""
}

// appendOptions lists the first options of a select. Of a long list, it
// prefers those that contain want.
func appendOptions(b []byte, options []Option, want string) []byte {
	listed := options
	if want != "" && len(options) > maxOptions {
		var matches []Option
		for _, o := range options {
			if strings.Contains(fold(o.Label), want) {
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
		b = appendQuoted(append(b, separator...), clip(o.Label, maxHint))
		if separator = " | "; o.Disabled {
			b = append(b, " disabled"...)
		}
	}
	if more := len(options) - len(listed); more > 0 {
		b = append(strconv.AppendInt(append(b, " and "...), int64(more), 10), " more"...)
	}
	return b
}

func appendPair(b []byte, key, value string) []byte {
	return appendQuoted(append(append(append(b, ' '), key...), '='), value)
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
