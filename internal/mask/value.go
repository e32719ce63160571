package mask

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Value hides the secrets in a typed value. It returns a copy of the same type, which shares all that held none,
// and never changes v. v must have no cycle.
//
// Every string counts as the page's, also in maps, their keys, interfaces and raw JSON. Byte slices, and fields
// that are neither exported nor embedded, are not looked at. A field's tag says what else it is:
//
//	mask:"-"        the node or Chrome made it up, as with an id, a ref or a code: it stays
//	mask:"file"     the path of a file that the page named: its folder stays
//	mask:"headers"  a request's headers, where a short secret is hidden if it is a whole value
func (s *Secrets) Value(v any) any {
	x := s.index.Load()
	if x == nil || v == nil {
		return v
	}
	if masked, changed := x.value(reflect.ValueOf(v)); changed {
		return masked.Interface()
	}
	return v
}

var rawJSON = reflect.TypeFor[json.RawMessage]()

// value gives a masked copy of v, or false if v holds no secret.
func (x *index) value(v reflect.Value) (reflect.Value, bool) {
	switch v.Kind() {
	case reflect.String:
		return replaced(v, v.String(), x.text(v.String()))
	case reflect.Interface:
		return x.dynamic(v.Elem())
	case reflect.Pointer:
		if masked, changed := x.value(v.Elem()); changed {
			return copyOf(masked).Addr(), true
		}
	case reflect.Struct:
		return x.fields(v)
	case reflect.Map:
		return x.entries(v)
	case reflect.Slice, reflect.Array:
		if v.Type() == rawJSON {
			data := string(v.Bytes())
			return replaced(v, data, x.json(data))
		}
		if v.Type().Elem().Kind() != reflect.Uint8 {
			return x.elements(v)
		}
	}
	return v, false
}

// dynamic is value for the content of an interface, where Masked can take the place of a number.
func (x *index) dynamic(v reflect.Value) (reflect.Value, bool) {
	if !v.IsValid() {
		return v, false
	}
	switch v.Type() {
	case reflect.TypeFor[float64]():
		return reflect.ValueOf(Masked), x.number(strconv.FormatFloat(v.Float(), 'f', -1, 64)) == Masked
	case reflect.TypeFor[json.Number]():
		return reflect.ValueOf(Masked), x.number(v.String()) == Masked
	}
	return x.value(v)
}

func replaced(v reflect.Value, text, masked string) (reflect.Value, bool) {
	if masked == text {
		return v, false
	}
	return reflect.ValueOf(masked).Convert(v.Type()), true
}

// copyOf gives a shallow copy that can be set.
func copyOf(v reflect.Value) reflect.Value {
	made := reflect.New(v.Type()).Elem()
	made.Set(v)
	return made
}

func (x *index) elements(v reflect.Value) (reflect.Value, bool) {
	copied := false
	for i := range v.Len() {
		masked, changed := x.value(v.Index(i))
		if !changed {
			continue
		}
		if !copied && v.Kind() == reflect.Slice {
			v = reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
		} else if !copied {
			v = copyOf(v)
		}
		copied = true
		v.Index(i).Set(masked)
	}
	return v, copied
}

func (x *index) entries(v reflect.Value) (reflect.Value, bool) {
	var made reflect.Value
	for key, element := range v.Seq2() {
		maskedKey, keyChanged := x.value(key)
		masked, changed := x.value(element)
		if !keyChanged && !changed {
			continue
		}
		if !made.IsValid() {
			made = reflect.MakeMapWithSize(v.Type(), v.Len())
			for key, element := range v.Seq2() {
				made.SetMapIndex(key, element)
			}
		}
		if changed {
			element = masked
		}
		if keyChanged {
			made.SetMapIndex(key, reflect.Value{})
			key = unusedKey(made, maskedKey)
		}
		made.SetMapIndex(key, element)
	}
	return made, made.IsValid()
}

// unusedKey numbers a masked key that another has become already, so that no entry is lost.
func unusedKey(in, key reflect.Value) reflect.Value {
	free := key
	for n := in.Len(); key.Kind() == reflect.String && in.MapIndex(free).IsValid(); n++ {
		free = reflect.ValueOf(key.String() + strconv.Itoa(n)).Convert(key.Type())
	}
	return free
}

// member is a field of a struct that may hold the page's data.
type member struct {
	index      int
	unexported bool // It is embedded, so its own fields are encoded all the same.
	tag        string
}

var memberCache sync.Map // From a struct's reflect.Type to its []member.

func membersOf(t reflect.Type) []member {
	if cached, found := memberCache.Load(t); found {
		return cached.([]member)
	}
	var members []member
	for i := range t.NumField() {
		field := t.Field(i)
		if tag := field.Tag.Get("mask"); tag != "-" && (field.IsExported() || field.Anonymous) {
			members = append(members, member{index: i, unexported: !field.IsExported(), tag: tag})
		}
	}
	memberCache.Store(t, members)
	return members
}

// in gives the field. reflect lets an unexported one be copied or set only through its address.
func (m member) in(owner reflect.Value) reflect.Value {
	if !m.unexported {
		return owner.Field(m.index)
	}
	if !owner.CanAddr() {
		owner = copyOf(owner)
	}
	field := owner.Field(m.index)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

func (x *index) fields(v reflect.Value) (reflect.Value, bool) {
	copied := false
	for _, m := range membersOf(v.Type()) {
		mask := x.value
		switch {
		case m.tag == "file":
			mask = x.file
		case m.tag == "headers" && len(x.short) > 0:
			mask = x.headers
		}
		masked, changed := mask(m.in(v))
		if !changed {
			continue
		}
		if !copied {
			v = copyOf(v)
			copied = true
		}
		m.in(v).Set(masked)
	}
	return v, copied
}

func (x *index) file(v reflect.Value) (reflect.Value, bool) {
	folder, name := filepath.Split(v.String())
	return replaced(v, v.String(), folder+x.text(name))
}

func (x *index) headers(v reflect.Value) (reflect.Value, bool) {
	masked := map[string]string{}
	changed := false
	for name, value := range v.Interface().(map[string]string) {
		hidden := x.text(value)
		if lower := strings.ToLower(name); lower == ":path" {
			hidden = hideParameters(hidden, x.isShortParameter)
		} else if x.short[value] && !slices.Contains(plainHeaders, lower) {
			hidden = Masked
		}
		hiddenName := x.text(name)
		masked[hiddenName] = hidden
		changed = changed || hidden != value || hiddenName != name
	}
	return reflect.ValueOf(masked), changed
}
