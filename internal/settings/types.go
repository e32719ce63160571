package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Path is a file or folder. It is read with ~ expanded; a relative one counts
// from the working folder, or in config.json from the home.
type Path string

// Program is a Path, or a bare name to look for on PATH.
type Program string

func absolute(path, base string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); ok {
		base, _ = os.UserHomeDir()
		path = "./" + rest
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// Duration is written like 90s, 24h or 7d.
type Duration time.Duration

// UnmarshalText reads Go's form, and whole days.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if days, ok := strings.CutSuffix(string(text), "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		parsed = time.Duration(n) * 24 * time.Hour
	}
	if err != nil {
		return fmt.Errorf("%.100q is not a time with its unit, such as 90s, 1.5h or 7d", text)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText writes Go's form.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// Size is a number of bytes, written plainly or like 512MiB.
type Size int64

// UnmarshalText reads a number with an optional unit. It refuses a comma, which marks decimals for some and thousands for others.
func (s *Size) UnmarshalText(text []byte) error {
	if bytes.ContainsRune(text, ',') {
		return fmt.Errorf("%.100q has a comma, which may mark decimals or thousands; write it like 1.5GB or 1500MB", text)
	}
	n, err := humanize.ParseBytes(string(text))
	if err != nil {
		return fmt.Errorf("%.100q is not a size, such as 512MiB or 1.5GB", text)
	}
	*s = Size(n)
	return nil
}

// UnmarshalJSON takes a number or a string.
func (s *Size) UnmarshalJSON(data []byte) error {
	return s.UnmarshalText([]byte(strings.Trim(string(data), `"`)))
}

// Groups switches tool groups on and off by name.
type Groups map[string]bool

// The tool groups. Those that are opt-in can be called, but are listed to a
// model only when switched on.
var (
	DefaultGroups = []string{"navigation", "interaction", "diagnostics", "debug", "raw", "harness"}
	OptInGroups   = []string{"emulate", "route", "storage", "trace", "pdf", "webmcp"}
)

// Callable reports whether the group's tools may be called.
func (g Groups) Callable(group string) bool {
	on, set := g[group]
	return on || !set
}

// Listed reports whether a model is shown the group's tools.
func (g Groups) Listed(group string) bool {
	return g[group] || g.Callable(group) && slices.Contains(DefaultGroups, group)
}

// UnmarshalText reads the form raw=false,emulate=true.
func (g *Groups) UnmarshalText(text []byte) error {
	switches := map[string]bool{}
	for part := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' || r == ' ' }) {
		name, value, hasValue := strings.Cut(part, "=")
		on, err := strconv.ParseBool(value)
		if hasValue && err != nil {
			return fmt.Errorf("%s is not of the form name=true or name=false", part)
		}
		switches[name] = on || !hasValue
	}
	return g.set(switches)
}

// UnmarshalJSON takes an object, or the text form.
func (g *Groups) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		return g.UnmarshalText([]byte(text))
	}
	var switches map[string]bool
	if err := json.Unmarshal(data, &switches); err != nil {
		return err
	}
	return g.set(switches)
}

func (g *Groups) set(switches map[string]bool) error {
	known := slices.Concat(DefaultGroups, OptInGroups)
	*g = Groups{}
	for name, on := range switches {
		name = strings.ToLower(name)
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no group %q; the groups are %s", name, strings.Join(known, ", "))
		}
		(*g)[name] = on
	}
	return nil
}
