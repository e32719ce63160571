package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Given holds only the settings that someone set, as JSON by key.
type Given map[string]json.RawMessage

// Key describes one setting.
type Key struct {
	Name, Help string
	Variables  []string // Its own first, then those of the original plugins.
	Applies    string
	Secret     bool
	index      int
}

// Keys lists the settings in the order of the table.
func Keys() []Key {
	var keys []Key
	for field := range reflect.TypeFor[Settings]().Fields() {
		name := field.Tag.Get("json")
		_, secret := field.Tag.Lookup("secret")
		own := "CDP_NODE_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		variables := []string{own}
		if legacy := field.Tag.Get("legacy"); legacy != "" {
			variables = append(variables, strings.Split(legacy, ",")...)
		}
		keys = append(keys, Key{
			Name:      name,
			Help:      field.Tag.Get("help"),
			Variables: variables,
			Applies:   field.Tag.Get("applies"),
			Secret:    secret,
			index:     field.Index[0],
		})
	}
	return keys
}

// keyNamed finds a key however it is spelled, which covers the original
// plugins' cdpUrl and chromeArgs.
func keyNamed(name string) (Key, bool) {
	fold := func(s string) string {
		return strings.TrimSuffix(strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(s)), "s")
	}
	for _, key := range Keys() {
		if fold(key.Name) == fold(name) {
			return key, true
		}
	}
	return Key{}, false
}

func (k Key) field(s *Settings) reflect.Value { return reflect.ValueOf(s).Elem().Field(k.index) }

func (k Key) encode(s *Settings) json.RawMessage {
	data, _ := json.Marshal(k.field(s).Interface()) // No type in the table can fail.
	return data
}

// Pick returns the named settings of s, with paths counted from the working folder.
func Pick(s *Settings, names []string) (Given, error) {
	picked := Given{}
	for _, key := range Keys() {
		if slices.Contains(names, key.Name) {
			picked[key.Name] = key.encode(s)
		}
	}
	return picked.normalize(workingFolder())
}

func workingFolder() string {
	folder, _ := os.Getwd()
	return folder
}

// FromEnvironment reads the variables. A list is a JSON array or one value;
// legacy says whether the original plugins' variables count.
func FromEnvironment(legacy bool) (Given, error) {
	given := Given{}
	for _, key := range Keys() {
		for i, variable := range key.Variables {
			if text := os.Getenv(variable); text != "" && (i == 0 || legacy) {
				given[key.Name], _ = json.Marshal(text)
				break
			}
		}
	}
	return given.normalize(workingFolder())
}

// parseFile reads config.json as editors save it: with any line ends, and as
// UTF-8 or UTF-16 behind a byte-order mark.
func parseFile(path string, data []byte) (Given, error) {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if !utf8.Valid(data) {
		return nil, fault.New(fault.InvalidArgument, "%s is not UTF-8 text", path).Next("save it as UTF-8")
	}
	given := Given{}
	if len(bytes.TrimSpace(data)) == 0 {
		return given, nil
	}
	if err := json.Unmarshal(data, &given); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
		}
		return nil, fault.New(fault.InvalidArgument, "%s is not a JSON object: %v", path, err).
			Next("write it as plain JSON: double quotes, no comments, no comma before a closing bracket")
	}
	// The decoder keeps the last of two equal keys, and says nothing.
	seen := map[string]bool{}
	for key := range gjson.ParseBytes(data).Keys() {
		if seen[key.Str] {
			return nil, errGivenTwice(key.Str)
		}
		seen[key.Str] = true
	}
	return given, nil
}

func errGivenTwice(name string) error {
	return fault.New(fault.InvalidArgument, "the setting %s is given twice", name).Next(whereSet)
}

// normalize checks each value and gives it, and its key, their one spelling.
func (g Given) normalize(base string) (Given, error) {
	normal := Given{}
	for _, name := range slices.Sorted(maps.Keys(g)) {
		key, known := keyNamed(name)
		if !known {
			return nil, fault.New(fault.InvalidArgument, "there is no setting %q", name).Next("cdp-node serve --help lists them")
		}
		if _, twice := normal[key.Name]; twice {
			return nil, errGivenTwice(key.Name)
		}
		if string(g[name]) == "null" {
			continue
		}
		var s Settings
		if err := decode(g[name], key.field(&s), key.Name); err != nil {
			if key.Secret {
				err = errors.New("it has the wrong form")
			}
			return nil, fault.New(fault.InvalidArgument, "the setting %s is not valid: %v", key.Name, err).Next(whereSet)
		}
		makeAbsolute(key.field(&s), base)
		normal[key.Name] = key.encode(&s)
	}
	return normal, nil
}

// decode reads a value of the field's own type, or the text that a variable holds.
func decode(data json.RawMessage, field reflect.Value, key string) error {
	err := json.Unmarshal(data, field.Addr().Interface())
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); !mistyped {
		return err
	}
	var text string
	if json.Unmarshal(data, &text) != nil || json.Unmarshal(textAsJSON(text, field.Kind(), key), field.Addr().Interface()) != nil {
		return errWrongForm(data, field.Type())
	}
	return nil
}

// textAsJSON reads a variable's text as a value of a kind.
func textAsJSON(text string, kind reflect.Kind, key string) []byte {
	if kind == reflect.Slice && !strings.HasPrefix(text, "[") {
		items := []string{text}
		if key == "allow-host" || key == "label" { // Their items hold no comma or space.
			items = strings.Fields(strings.ReplaceAll(text, ",", " "))
		}
		list, _ := json.Marshal(items)
		return list
	}
	if on, err := strconv.ParseBool(text); err == nil && kind != reflect.Int {
		return strconv.AppendBool(nil, on)
	}
	return []byte(text)
}

// makeAbsolute counts the paths in a field from base.
func makeAbsolute(field reflect.Value, base string) {
	switch value := field.Addr().Interface().(type) {
	case *Path:
		*value = Path(absolute(string(*value), base))
	case *Program:
		if strings.ContainsAny(string(*value), `/\`) {
			*value = Program(absolute(string(*value), base))
		}
	case *[]Path:
		for i, path := range *value {
			(*value)[i] = Path(absolute(string(path), base))
		}
	}
}

var forms = map[reflect.Kind]string{
	reflect.Int:    "a whole number, such as 7",
	reflect.Bool:   "true or false",
	reflect.String: "text in double quotes",
	reflect.Slice:  `a list of texts, such as ["a", "b"]`,
	reflect.Map:    `an object, such as {"raw": false}`,
	reflect.Int64:  `a time with its unit, such as "24h"`,
}

func errWrongForm(data json.RawMessage, want reflect.Type) error {
	if want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	return fmt.Errorf("%.100s is not %s", strings.Join(strings.Fields(string(data)), " "), forms[want.Kind()])
}

// Over returns g with the rest filled in from under. Each group counts as a setting,
// so that switching one on does not undo another's being off.
func (g Given) Over(under Given) Given {
	merged := Given{}
	maps.Copy(merged, under)
	maps.Copy(merged, g)
	var upper, lower Groups
	if json.Unmarshal(g["groups"], &upper) == nil && json.Unmarshal(under["groups"], &lower) == nil && len(lower) > 0 {
		maps.Copy(lower, upper)
		merged["groups"], _ = json.Marshal(lower)
	}
	return merged
}

// Home is the home that g names, or the default one.
func (g Given) Home() string {
	var home string
	_ = json.Unmarshal(g["home"], &home)
	return cmp.Or(home, absolute("~/.cdp-node", ""))
}

// resolve fills in the defaults and checks the whole. g is normalized.
func (g Given) resolve() (*Settings, error) {
	s := defaults()
	for _, key := range Keys() {
		if value, ok := g[key.Name]; ok {
			if err := json.Unmarshal(value, key.field(&s).Addr().Interface()); err != nil {
				return nil, err
			}
		}
	}
	s.Home = Path(g.Home())
	return &s, s.validate()
}
