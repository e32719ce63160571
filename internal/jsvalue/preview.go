package jsvalue

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Object is a JavaScript value as Chrome describes it.
type Object struct {
	Type        string    `json:"type"`
	Subtype     string    `json:"subtype"`
	ClassName   string    `json:"className"`
	Value       jsonx.Raw `json:"value"`
	Description string    `json:"description"`
	ObjectID    string    `json:"objectId"`
	Preview     *preview  `json:"preview"`
}

type preview struct {
	Type        string `json:"type"`
	Subtype     string `json:"subtype"`
	Description string `json:"description"`
	Overflow    bool   `json:"overflow"`
	Properties  []struct {
		Name    string   `json:"name"`
		Type    string   `json:"type"`
		Value   string   `json:"value"`
		Preview *preview `json:"valuePreview"`
	} `json:"properties"`
	Entries []struct {
		Key   *preview `json:"key"`
		Value preview  `json:"value"`
	} `json:"entries"`
}

// Text is the value as the DevTools console prints it.
func (o *Object) Text() string {
	switch {
	case o.Type == "string":
		var text string
		_ = jsonx.Unmarshal(o.Value, &text)
		return text
	case o.Subtype == "null":
		return "null"
	case o.Preview != nil && o.Subtype != "error":
		return o.Preview.text()
	}
	return cmp.Or(o.Description, string(o.Value), o.Type)
}

func (p *preview) text() string {
	var parts []string
	opening, closing := p.Description+" {", "}"
	switch {
	case p.Type == "string":
		return strconv.Quote(p.Description)
	case p.Type != "object" || slices.Contains([]string{"null", "node", "date", "regexp", "error"}, p.Subtype):
		return p.Description
	case p.Subtype == "array" || p.Subtype == "typedarray":
		opening, closing = "[", "]"
	case p.Description == "Object":
		opening = "{"
	}
	for _, entry := range p.Entries {
		part := entry.Value.text()
		if entry.Key != nil {
			part = entry.Key.text() + " => " + part
		}
		parts = append(parts, part)
	}
	for _, property := range p.Properties {
		part := cmp.Or(property.Value, property.Type)
		if property.Preview != nil {
			part = property.Preview.text()
		} else if property.Type == "string" {
			part = strconv.Quote(property.Value)
		}
		if _, err := strconv.Atoi(property.Name); err != nil || opening != "[" {
			part = property.Name + ": " + part
		}
		if p.Entries == nil {
			parts = append(parts, part)
		}
	}
	if p.Overflow {
		parts = append(parts, "…")
	}
	return opening + strings.Join(parts, ", ") + closing
}

// FormatArguments joins the arguments of a console call, after filling in the
// first one's %s, %d and the like. Chrome has already converted their values.
func FormatArguments(args []Object) string {
	if len(args) == 0 {
		return ""
	}
	format := args[0].Text()
	rest := args[1:]
	if len(rest) == 0 {
		return format
	}
	var out strings.Builder
	for args[0].Type == "string" {
		i := strings.IndexByte(format, '%')
		if i < 0 || i == len(format)-1 {
			break
		}
		out.WriteString(format[:i])
		switch verb := format[i+1]; {
		case verb == '%':
			out.WriteByte('%')
		case len(rest) == 0 || strings.IndexByte("sdifoOc", verb) < 0:
			out.WriteString(format[i : i+2])
		case verb == 'c':
			rest = rest[1:]
		default:
			out.WriteString(rest[0].Text())
			rest = rest[1:]
		}
		format = format[i+2:]
	}
	out.WriteString(format)
	for i := range rest {
		out.WriteByte(' ')
		out.WriteString(rest[i].Text())
	}
	return out.String()
}
