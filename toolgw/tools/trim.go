package tools

import (
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// The limits on a value from a page. Each cut says so in place.
const (
	maxStringChars = 65_536
	maxItems       = 200
	maxDepth       = 24
	maxValueChars  = 262_144
)

// Trim cuts a JSON value down to the limits, keeping the order of its keys.
func (c *Call) Trim(value jsonx.Raw) jsonx.Raw {
	if value == nil {
		return nil
	}
	if c.Request.ForModel {
		return trimTo(value, wire.ModelChars-500) // Leaves room for the markers, and the rest of the result.
	}
	return trimTo(value, maxValueChars)
}

func trimTo(value jsonx.Raw, chars int) jsonx.Raw {
	t := trimmer{budget: chars}
	t.value(gjson.ParseBytes(value), 0)
	return t.out
}

type trimmer struct {
	out    []byte
	budget int
}

func (t *trimmer) write(text string) {
	t.out = append(t.out, text...)
	t.budget -= len(text)
}

func (t *trimmer) text(text string) {
	limit := max(100, min(t.budget, maxStringChars))
	if length := utf8.RuneCountInString(text); length > limit {
		text = fmt.Sprintf("%.*s…[truncated %d chars]", limit, text, length-limit)
	}
	t.out, _ = jsonx.Append(t.out, text)
	t.budget -= utf8.RuneCountInString(text) + len(`""`)
}

func (t *trimmer) value(v gjson.Result, depth int) {
	switch {
	case t.budget <= 0:
		t.write(`{"__truncated":true,"reason":"budget"}`)
	case v.Type == gjson.String:
		t.text(v.Str)
	case v.Type != gjson.JSON:
		t.write(v.Raw)
	case depth == maxDepth:
		t.write(`{"__truncated":true,"reason":"depth"}`)
	default:
		t.container(v, depth)
	}
}

func (t *trimmer) container(v gjson.Result, depth int) {
	isArray := v.IsArray()
	count := 0
	t.write(v.Raw[:1])
	v.ForEach(func(key, member gjson.Result) bool {
		count++
		if count > 1 {
			t.write(",")
		}
		if isArray && count > maxItems {
			t.write(fmt.Sprintf(`{"__truncated":true,"reason":"items","detail":"%d more omitted"}`, v.Get("#").Int()-maxItems))
			return false
		}
		if !isArray {
			t.text(key.Str)
			t.write(":")
		}
		spent := t.budget <= 0
		t.value(member, depth+1)
		return !spent
	})
	if isArray {
		t.write("]")
	} else {
		t.write("}")
	}
}
