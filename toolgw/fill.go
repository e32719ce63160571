package toolgw

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

const maxFields = 200

type fieldArgs struct {
	target.Locator
	Value  any      `json:"value,omitempty" type:"string" private:""`
	Files  []string `json:"files,omitempty" file:"in"`
	Secret string   `json:"secret,omitempty"`
}

// values spells the value as the page holds it: one string, or several for a multiple select.
func (f *fieldArgs) values() ([]string, bool) {
	items, isList := f.Value.([]any)
	if !isList {
		items = []any{f.Value}
	}
	values := []string{}
	for _, item := range items {
		switch v := item.(type) {
		case string:
			values = append(values, v)
		case bool:
			values = append(values, strconv.FormatBool(v))
		case float64:
			values = append(values, strconv.FormatFloat(v, 'f', -1, 64))
		default:
			return nil, false
		}
	}
	return values, true
}

type fillArgs struct {
	Fields []fieldArgs `json:"fields"`
	place
}

func (a *fillArgs) check() error {
	if len(a.Fields) == 0 || len(a.Fields) > maxFields {
		return invalid(fmt.Sprintf("fields must list 1 to %d fields", maxFields), `write it like [{"ref": "e12", "value": "Ada"}]`)
	}
	for i, field := range a.Fields {
		if err := fault.From(field.Check()); err != nil {
			return invalid(fmt.Sprintf("fields[%d]: %s", i, err.Message), err.Hint)
		}
		if _, ok := field.values(); countTrue(field.Value != nil, len(field.Files) > 0, field.Secret != "") != 1 || field.Value != nil && !ok {
			return invalid(fmt.Sprintf("fields[%d] needs exactly one of value, files and secret", i), "a value is text, a number, true or false, or a list for a multiple select")
		}
	}
	return nil
}

// entry checks a field's files or secret, before anything in the page is touched.
func (c *Call) entry(field fieldArgs) (target.Entry, error) {
	entry := target.Entry{Locator: field.Locator}
	entry.Values, _ = field.values()
	for _, file := range field.Files {
		path, size, err := c.files().Readable(file)
		if err != nil {
			return entry, err
		}
		entry.Files = append(entry.Files, target.Upload{Path: path, Size: size})
	}
	if secret, saved := c.settings.Secrets[field.Secret]; saved {
		entry.Secret = &secret
	} else if field.Secret != "" {
		return entry, fault.New(fault.NotFound, "no secret of that name is saved").
			Next("the saved names are %q; ask the user to add one in the settings", slices.Sorted(maps.Keys(c.settings.Secrets)))
	}
	return entry, nil
}

func fill(ctx context.Context, c *Call, args *fillArgs) (any, error) {
	journaled := func(i int) map[string]any { return c.plain["fields"].([]any)[i].(map[string]any) }
	entries := make([]target.Entry, len(args.Fields))
	for i, field := range args.Fields {
		var err error
		if entries[i], err = c.entry(field); err != nil {
			c.plain = nil // What was taken for a secret's name may be the secret.
			return nil, err
		}
	}
	tab, err := c.page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	fields, effects, err := tab.Fill(ctx, entries)
	for i, field := range fields {
		if field.Value == events.Masked && args.Fields[i].Value != nil {
			journaled(i)["value"] = events.Masked
		}
	}
	return &struct {
		Fields []target.Filled `json:"fields,omitempty"`
		effectsOnly
	}{fields, effectsOnly{effects}}, err
}
