package toolgw

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Schema is the flat subset of JSON Schema that every client accepts. It is
// derived from a struct's fields and their tags:
//
//	json     the name; without omitempty the parameter is required
//	doc      its description
//	enum     its values, with | between
//	range    its least and greatest value, such as 1..300
//	private  the journal keeps only its length, unless record-inputs is set; "always" holds even then
//	file     "in" for paths that the tool reads, "out" for one that it writes; a farm moves them
//	readBy   the action for which an "out" path is one to read
//	type     "any" or another type to announce in place of the field's own, which then checks itself
type Schema struct {
	Type        string     `json:"type,omitempty"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Items       *Schema    `json:"items,omitempty"`
	Properties  Properties `json:"properties,omitempty"`
	Required    []string   `json:"required,omitempty"`

	bounds        *bounds
	lenient       bool // The field's type checks the value itself.
	private       bool
	alwaysPrivate bool
	file          string
	readBy        string
}

type bounds struct{ least, greatest float64 }

// Property is a named member of an object.
type Property struct {
	Name string
	*Schema
}

// Properties keep the order of the struct's fields.
type Properties []Property

// MarshalJSON writes them as one object.
func (ps Properties) MarshalJSON() ([]byte, error) {
	object := []byte("{}")
	for _, p := range ps {
		member, err := jsonx.Marshal(map[string]*Schema{p.Name: p.Schema})
		if err != nil {
			return nil, err
		}
		object = jsonx.Merge(object, member)
	}
	return object, nil
}

// Property returns the schema of a member, or nil.
func (s *Schema) Property(name string) *Schema {
	if i := slices.IndexFunc(s.Properties, func(p Property) bool { return p.Name == name }); i >= 0 {
		return s.Properties[i].Schema
	}
	return nil
}

func schemaOf(t reflect.Type) *Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return &Schema{Type: "string"}
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Int:
		return &Schema{Type: "integer"}
	case reflect.Uint64:
		return &Schema{Type: "integer", bounds: &bounds{0, 1 << 53}}
	case reflect.Float64:
		return &Schema{Type: "number"}
	case reflect.Slice:
		return &Schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &Schema{Type: "object"}
	case reflect.Struct:
		object := &Schema{Type: "object", Properties: Properties{}}
		for _, field := range reflect.VisibleFields(t) {
			if !field.Anonymous && field.IsExported() {
				object.addField(field)
			}
		}
		return object
	}
	return &Schema{}
}

func (s *Schema) addField(field reflect.StructField) {
	member := schemaOf(field.Type)
	if announced, ok := field.Tag.Lookup("type"); ok {
		member = &Schema{Type: strings.TrimPrefix(announced, "any"), lenient: true}
	}
	member.Description = field.Tag.Get("doc")
	member.file = field.Tag.Get("file")
	member.readBy = field.Tag.Get("readBy")
	privacy, isPrivate := field.Tag.Lookup("private")
	member.private = isPrivate
	member.alwaysPrivate = privacy == "always"
	if values := field.Tag.Get("enum"); values != "" {
		member.Enum = strings.Split(values, "|")
	}
	if least, greatest, ok := strings.Cut(field.Tag.Get("range"), ".."); ok {
		member.bounds = &bounds{}
		member.bounds.least, _ = strconv.ParseFloat(least, 64)
		member.bounds.greatest, _ = strconv.ParseFloat(greatest, 64)
	}
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	s.Properties = append(s.Properties, Property{name, member})
	if options == "" {
		s.Required = append(s.Required, name)
	}
}

func typeOf(value any) string {
	switch v := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if v == math.Trunc(v) {
			return "integer"
		}
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

// validate names the first thing wrong with a value. A null member counts as absent.
func (s *Schema) validate(path string, value any) error {
	if s.lenient || s.Type == "" {
		return nil
	}
	got := typeOf(value)
	fits := got == s.Type || got == "integer" && s.Type == "number"
	if !fits {
		return fmt.Errorf("%s must be of type %s, not %s", path, s.Type, got)
	}
	switch v := value.(type) {
	case string:
		if s.Enum != nil && !slices.Contains(s.Enum, v) {
			return fmt.Errorf("%s must be one of %s, not %q", path, strings.Join(s.Enum, ", "), events.Cut(v, 100))
		}
	case float64:
		if s.bounds != nil && (v < s.bounds.least || v > s.bounds.greatest) {
			return fmt.Errorf("%s must be from %.0f to %.0f", path, s.bounds.least, s.bounds.greatest)
		}
	case []any:
		for i, item := range v {
			if err := s.Items.validate(fmt.Sprintf("%s[%d]", path, i), item); err != nil {
				return err
			}
		}
	case map[string]any:
		if s.Properties != nil {
			return s.validateMembers(strings.TrimPrefix(path+".", "."), v)
		}
	}
	return nil
}

func (s *Schema) validateMembers(prefix string, members map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member := s.Property(name)
		if member == nil {
			return fmt.Errorf("there is no argument %q", prefix+events.Cut(name, 100))
		}
		if members[name] != nil {
			if err := member.validate(prefix+name, members[name]); err != nil {
				return err
			}
		}
	}
	for _, name := range s.Required {
		if members[name] == nil || members[name] == "" {
			return fmt.Errorf("%s%s is required", prefix, name)
		}
	}
	return nil
}

// Form says in a few words what a value looks like.
func (s *Schema) Form() string {
	switch {
	case s.Enum != nil:
		return strings.Join(s.Enum, ", ")
	case s.Items != nil:
		return "list of " + s.Items.Form()
	case s.Properties != nil:
		var names []string
		for _, p := range s.Properties {
			names = append(names, p.Name)
		}
		return "{" + strings.Join(names, ", ") + "}"
	}
	return cmp.Or(s.Type, "any")
}
