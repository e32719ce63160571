package export

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/mask"
)

// expression is Python that the export itself wrote.
type expression string

// keywords are those of Python that an argument might be named.
var keywords = strings.Fields("and as async await break class continue def else except for from global if import in is not or pass return with")

// member is value for a member of an object, whose element gives an input its name.
func (s *script) member(call *events.Call, members map[string]any, name string) string {
	about := name
	if name == "value" || name == "text" {
		about = labelOf(call, members, name)
	}
	return s.value(call, about, members[name])
}

func labelOf(call *events.Call, members map[string]any, otherwise string) string {
	name, _ := members["name"].(string)
	selector, _ := members["selector"].(string)
	for _, element := range call.Elements {
		if element.Selector == selector && element.Name == name && element.Label != "" {
			return element.Label
		}
	}
	return cmp.Or(name, selector, otherwise)
}

// value writes a JSON value as Python. What the journal left out, masked or cut becomes an input.
func (s *script) value(call *events.Call, about string, value any) string {
	switch v := value.(type) {
	case expression:
		return string(v)
	case string:
		if strings.Contains(v, mask.Masked) || strings.Contains(v, "…[truncated ") {
			description := fmt.Sprintf("%s in %s, recorded as %s", literal(about), call.Tool, literal(events.Cut(v, 500)))
			return string(s.input(about, description))
		}
		return literal(v)
	case bool:
		if v {
			return "True"
		}
		return "False"
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []any:
		return "[" + s.list(call, about, v) + "]"
	case map[string]any:
		if length, lost := lengthOf(v); lost {
			return string(s.input(about, fmt.Sprintf("%s in %s, of length %.0f", literal(about), call.Tool, length)))
		}
		var members []string
		for _, name := range slices.Sorted(maps.Keys(v)) {
			members = append(members, literal(name)+": "+s.member(call, v, name))
		}
		return "{" + strings.Join(members, ", ") + "}"
	}
	return "None"
}

func (s *script) list(call *events.Call, about string, items []any) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = s.value(call, about, item)
	}
	return strings.Join(texts, ", ")
}

// lengthOf recognises what the journal keeps in place of a private value.
func lengthOf(members map[string]any) (float64, bool) {
	length, ok := members["length"].(float64)
	return length, ok && len(members) == 1
}

// input declares a variable, named after the ASCII letters and digits of what it is for.
func (s *script) input(what, about string) expression {
	words := strings.FieldsFunc(strings.ToUpper(what), func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
	words = slices.Insert(words, 0, "INPUT", strconv.Itoa(len(s.inputs)+1))
	name := fmt.Sprintf("%.40s", strings.Join(words, "_"))
	s.inputs = append(s.inputs, input{name, about})
	return expression(name)
}

// literal is a Python string on one line. Go's escapes are all Python's too, and mean the same in valid UTF-8.
func literal(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD")) }

// needsQuotes reports whether a name cannot be written as a Python keyword argument.
func needsQuotes(name string) bool {
	notLetter := func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	return name == "" || strings.ContainsFunc(name, notLetter) || slices.Contains(keywords, name)
}
