package harness

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/lane/daemon"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/form"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file has the Python functions that read the page's outline.

const briefControls = 40

var listedRoles = []string{
	"button", "link", "textbox", "combobox", "checkbox", "radio", "menuitem",
	"menuitemcheckbox", "menuitemradio", "tab", "option", "searchbox", "slider", "switch",
}

type control struct {
	Role string `json:"role"`
	Name string `json:"name"`
	X    *int   `json:"cx"`
	Y    *int   `json:"cy"`
	Node int    `json:"backendNodeId"`
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func firstChars(text string, count int) string { return fmt.Sprintf("%.*s", max(count, 0), text) }

func describeControl(n *outline.Node) control {
	c := control{Role: n.Role, Name: firstChars(n.Name, 60), Node: n.Key.Node}
	if x, y := n.Box.Center(); !n.Box.Empty() {
		c.X, c.Y = new(int(x)), new(int(y))
	}
	return c
}

// controls gives those with a role, or with any of listedRoles.
func controls(view *page.View, role string) []*outline.Node {
	return slices.DeleteFunc(view.Controls(), func(n *outline.Node) bool {
		return !strings.EqualFold(n.Role, role) && (role != "" || !slices.Contains(listedRoles, n.Role))
	})
}

func describeControls(nodes []*outline.Node, limit int) []control {
	described := []control{}
	for _, n := range nodes[:min(len(nodes), max(limit, 0))] {
		described = append(described, describeControl(n))
	}
	return described
}

func viewOf(ctx context.Context, c *tools.Call) (*page.View, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	return page.Capture(ctx, tab)
}

func locate(ctx context.Context, view *page.View, n *outline.Node) (page.Locator, error) {
	ref, err := view.Ref(ctx, n)
	return page.Locator{Ref: fmt.Sprint("e", ref)}, err
}

type controlsArgs struct {
	Limit int `json:"limit"`
	wire.Place
}

func listControls(ctx context.Context, c *tools.Call, args *controlsArgs) (map[string]any, error) {
	view, err := viewOf(ctx, c)
	if err != nil {
		return nil, err
	}
	return map[string]any{"elements": describeControls(controls(view, ""), args.Limit)}, nil
}

type controlArgs struct {
	Role  string `json:"role,omitempty"`
	Text  string `json:"text,omitempty"`
	Index int    `json:"index"`
	wire.Place
}

func clickControl(ctx context.Context, c *tools.Call, args *controlArgs) (map[string]any, error) {
	view, err := viewOf(ctx, c)
	if err != nil {
		return nil, err
	}
	matches := slices.DeleteFunc(controls(view, args.Role), func(n *outline.Node) bool { return !containsFold(n.Name, args.Text) })
	index := args.Index
	if index < 0 { // As in Python.
		index += len(matches)
	}
	if index < 0 || index >= len(matches) {
		return nil, fault.New(fault.NotFound, "%d controls have role %q and text %q, so there is none at index %d",
			len(matches), args.Role, args.Text, args.Index).Next("see what the page has with ax_list()")
	}
	locator, err := locate(ctx, view, matches[index])
	if err != nil {
		return nil, err
	}
	hit, _, err := pointer.Click(ctx, c.Tab, pointer.Spot{Locator: locator}, pointer.Press{})
	if err != nil {
		return nil, err
	}
	clicked := describeControl(matches[index])
	clicked.X, clicked.Y = new(int(hit.X)), new(int(hit.Y))
	return map[string]any{"element": clicked}, nil
}

type briefArgs struct {
	MaxText int `json:"maxText"`
	wire.Place
}

type brief struct {
	URL      string            `json:"url"`
	Title    string            `json:"title"`
	Elements []control         `json:"elements"`
	Text     string            `json:"text"`
	Dialog   map[string]string `json:"dialog,omitempty"`
}

func briefPage(ctx context.Context, c *tools.Call, args *briefArgs) (map[string]brief, error) {
	view, err := viewOf(ctx, c)
	if dialog := daemon.Dialog(c.Tab); dialog != nil {
		return map[string]brief{"brief": {URL: dialog["url"], Elements: []control{}, Dialog: dialog}}, nil
	}
	if err != nil {
		return nil, err
	}
	drawn := slices.DeleteFunc(controls(view, ""), func(n *outline.Node) bool { return n.Box.Empty() })
	return map[string]brief{"brief": {
		URL:      c.Tab.Status().URL,
		Title:    view.Title,
		Elements: describeControls(drawn, briefControls),
		Text:     firstChars(view.Text(), args.MaxText),
	}}, nil
}

type formField struct {
	Tag      string `json:"tag"`
	Type     string `json:"type"`
	Name     string `json:"name"`
	ID       string `json:"id"`
	Label    string `json:"label"`
	Value    string `json:"value"`
	Required bool   `json:"required"`
}

func labelOf(f outline.Field) string {
	return firstChars(cmp.Or(f.Label, f.Placeholder, f.AriaLabel), 60)
}

func listFields(ctx context.Context, c *tools.Call, _ *wire.Place) (map[string]any, error) {
	view, err := viewOf(ctx, c)
	if err != nil {
		return nil, err
	}
	fields := []formField{}
	for _, f := range view.Fields() {
		fields = append(fields, formField{
			Tag:      f.Tag,
			Type:     f.Type,
			Name:     f.Name,
			ID:       f.ID,
			Label:    labelOf(f),
			Value:    firstChars(f.Value, 80),
			Required: f.Required,
		})
	}
	return map[string]any{"fields": fields}, nil
}

// fieldsNamed gives the fields that match in the first way that any does. Those that show come first.
func fieldsNamed(fields []outline.Field, name string) []outline.Field {
	for _, mustShow := range []bool{true, false} {
		for _, matches := range []func(outline.Field) bool{
			func(f outline.Field) bool { return strings.EqualFold(f.Name, name) },
			func(f outline.Field) bool { return strings.EqualFold(f.ID, name) },
			func(f outline.Field) bool { return strings.EqualFold(f.Label, name) },
			func(f outline.Field) bool { return containsFold(f.Label, name) },
			func(f outline.Field) bool { return containsFold(f.Placeholder, name) },
			func(f outline.Field) bool { return containsFold(f.AriaLabel, name) },
		} {
			found := slices.DeleteFunc(slices.Clone(fields), func(f outline.Field) bool { return mustShow && !f.Visible || !matches(f) })
			if len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

var cssName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// selectorOf is nil for a field with neither an id nor a name.
func selectorOf(f outline.Field) *string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	switch {
	case cssName.MatchString(f.ID):
		return new("#" + f.ID)
	case f.ID != "":
		return new(f.Tag + `[id="` + quote(f.ID) + `"]`)
	case f.Name != "":
		return new(f.Tag + `[name="` + quote(f.Name) + `"]`)
	}
	return nil
}

type namedFillArgs struct {
	Field string `json:"field"`
	Value any    `json:"value,omitempty" private:""`
	wire.Place
}

type filledField struct {
	Field    string  `json:"field"`
	Selector *string `json:"selector"`
	Value    string  `json:"value"`
}

func fillNamed(ctx context.Context, c *tools.Call, args *namedFillArgs) (map[string]filledField, error) {
	values, ok := tools.FieldValues(args.Value)
	if !ok || len(values) == 0 {
		return nil, toolgw.Invalid("the value is not text, a number, True or False, or a list of those", "give a list only for a multiple select")
	}
	view, err := viewOf(ctx, c)
	if err != nil {
		return nil, err
	}
	found := fieldsNamed(view.Fields(), args.Field)
	if len(found) == 0 {
		return nil, fault.New(fault.NotFound, "no field has the name, id, label or placeholder %q", args.Field).
			Next("see what the page has with form_fields()")
	}
	shown := firstChars(strings.Join(values, ", "), 40)
	field, values, err := chooseField(found, args.Field, values)
	if err != nil {
		return nil, err
	}
	if field.Secret {
		shown = mask.Masked
		c.JournalArgs()["value"] = mask.Masked
	}
	locator, err := locate(ctx, view, field.Node)
	if err != nil {
		return nil, err
	}
	if _, _, err = form.Fill(ctx, c.Tab, []form.Entry{{Locator: locator, Values: values}}); err != nil {
		return nil, err
	}
	return map[string]filledField{"filled": {Field: args.Field, Selector: selectorOf(field), Value: shown}}, nil
}

func isToggle(f outline.Field) bool { return f.Type == "radio" || f.Type == "checkbox" }

// chooseField picks among the fields of one name, and gives what to set. A group's name with a value means the button that has that value.
func chooseField(found []outline.Field, name string, values []string) (outline.Field, []string, error) {
	first := found[0]
	if len(found) == 1 {
		return first, values, nil
	}
	for _, f := range found {
		if isToggle(f) && (f.Value == values[0] || strings.EqualFold(f.Label, values[0])) {
			return f, []string{"true"}, nil
		}
	}
	if !isToggle(first) || first.Name == "" || !strings.EqualFold(first.Name, name) {
		return first, values, nil
	}
	var offered []string
	for _, f := range found[:min(len(found), 30)] {
		offered = append(offered, fmt.Sprintf("%.60q (%.60q)", f.Value, f.Label))
	}
	problem := fmt.Sprintf("the group %q offers %s", name, strings.Join(offered, ", "))
	return first, nil, toolgw.Invalid(problem, "give one of those values or labels; nothing was changed")
}
