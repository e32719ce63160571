package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/form"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_fill", Group: groupInteraction, Position: 3, Timeout: 2 * actionLimit, Traits: ActsInTurn,
		Description: "Set many fields at once and read them back: text, select or combobox (a label, or a list), checkbox (true/false), date, " +
			"slider, code editor, grid cell. files uploads; secret types a saved secret by name.",
	}, fill)
}

const (
	maxFields    = 200
	timePerField = 3 * time.Second
)

type fieldArgs struct {
	page.Locator
	Value  any      `json:"value,omitempty" type:"string" private:""`
	Files  []string `json:"files,omitempty" file:"in"`
	Secret string   `json:"secret,omitempty"`
}

// FieldValues spells a value as the page holds it: one string, or several for a multiple select.
// It reports false for a value that no field can hold.
func FieldValues(value any) ([]string, bool) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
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
	wire.Place
}

func (a *fillArgs) CheckArgs() error {
	if len(a.Fields) == 0 || len(a.Fields) > maxFields {
		return toolgw.Invalid(fmt.Sprintf("fields must list 1 to %d fields", maxFields), `write it like [{"ref": "e12", "value": "Ada"}]`)
	}
	for i, field := range a.Fields {
		if err := fault.From(field.Check()); err != nil {
			return toolgw.Invalid(fmt.Sprintf("fields[%d]: %s", i, err.Message), err.Hint)
		}
		_, isValue := FieldValues(field.Value)
		given := countTrue(field.Value != nil, len(field.Files) > 0, field.Secret != "")
		if given != 1 || field.Value != nil && !isValue {
			problem := fmt.Sprintf("fields[%d] needs exactly one of value, files and secret", i)
			return toolgw.Invalid(problem, "a value is text, a number, true or false, or a list for a multiple select")
		}
	}
	return nil
}

// Timeout allows for fields whose lists have to open, load and close.
func (a *fillArgs) Timeout(*settings.Settings) time.Duration {
	return min(wire.MaxWork, 2*actionLimit+time.Duration(len(a.Fields))*timePerField)
}

// entry checks a field's files or secret, before anything in the page is touched.
func (c *Call) entry(field fieldArgs) (form.Entry, error) {
	entry := form.Entry{Locator: field.Locator}
	entry.Values, _ = FieldValues(field.Value)
	for _, file := range field.Files {
		upload, err := c.Files().Uploadable(file)
		if err != nil {
			return entry, err
		}
		entry.Files = append(entry.Files, upload)
	}
	if secret, saved := c.Settings.Secrets[field.Secret]; saved {
		entry.Secret = &secret
	} else if field.Secret != "" {
		return entry, fault.New(fault.NotFound, "no secret of that name is saved").
			Next("the saved names are %q; ask the user to add one in the settings", slices.Sorted(maps.Keys(c.Settings.Secrets)))
	}
	return entry, nil
}

type fillResult struct {
	Fields []form.Filled `json:"fields,omitempty"`
	form.Doubt
}

func fill(ctx context.Context, c *Call, args *fillArgs) (*fillResult, error) {
	entries := make([]form.Entry, len(args.Fields))
	for i, field := range args.Fields {
		entry, err := c.entry(field)
		if err != nil {
			c.WithholdArgs() // What was taken for a secret's name may be the secret.
			return nil, err
		}
		entries[i] = entry
	}
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	fields, effects, err := form.Fill(ctx, tab, entries)
	c.Report(effects)
	journaled := c.JournalArgs()["fields"].([]any)
	result := &fillResult{Fields: fields}
	for i, field := range fields {
		if field.Note != "" {
			result.Doubt = form.Unverified("not every field could be verified; see its note")
		}
		if field.Value == mask.Masked && args.Fields[i].Value != nil {
			journaled[i].(map[string]any)["value"] = mask.Masked
		}
	}
	return result, err
}
