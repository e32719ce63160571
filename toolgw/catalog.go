package toolgw

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// Catalog is the tools that a gateway serves. It never changes.
type Catalog struct {
	// Tools are those that are not internal, in the order in which they are listed.
	Tools []*Tool
	// Prompt is the guidance that goes with the tools that these settings list.
	Prompt func(*settings.Settings) string

	byName map[toolKey]*Tool
}

// toolKey tells a tool from a control of the same name.
type toolKey struct {
	name     string
	internal bool
}

// NewCatalog lists tools by group, and within a group by Position.
func NewCatalog(tools []*Tool, prompt func(*settings.Settings) string) *Catalog {
	catalog := &Catalog{Prompt: prompt, byName: map[toolKey]*Tool{}}
	for _, tool := range tools {
		catalog.byName[toolKey{tool.Name, tool.Internal}] = tool
		if !tool.Internal {
			catalog.Tools = append(catalog.Tools, tool)
		}
	}
	slices.SortFunc(catalog.Tools, func(a, b *Tool) int {
		return cmp.Or(
			cmp.Compare(slices.Index(groupOrder, a.Group), slices.Index(groupOrder, b.Group)),
			cmp.Compare(cmp.Or(a.Position, math.MaxInt), cmp.Or(b.Position, math.MaxInt)),
			strings.Compare(a.Name, b.Name))
	})
	return catalog
}

var groupOrder = slices.Concat(settings.DefaultGroups, settings.OptInGroups)

// Lookup returns a tool that is not internal, or an error that says what there is.
func (c *Catalog) Lookup(name string) (*Tool, error) {
	return c.ToolFor(wire.Request{Tool: name})
}

// ToolFor returns the tool or control that a request names, or an error that says what there is.
func (c *Catalog) ToolFor(request wire.Request) (*Tool, error) {
	if tool := c.byName[toolKey{request.Tool, request.Internal}]; tool != nil {
		return tool, nil
	}
	if request.Internal {
		return nil, fault.New(fault.NotFound, "there is no control request %.100q", request.Tool).Next("see docs/calling.md")
	}
	var names []string
	for _, tool := range c.Tools {
		names = append(names, tool.Name)
	}
	return nil, fault.New(fault.NotFound, "there is no tool %.100q", request.Tool).Next("the tools are %s", strings.Join(names, ", "))
}

// Parse finds a request's tool, and is then Tool.Parse.
func (c *Catalog) Parse(s *settings.Settings, request wire.Request) (Parsed, error) {
	tool, err := c.ToolFor(request)
	if err != nil {
		return Parsed{Place: placeOf(request, wire.Place{})}, err
	}
	return tool.Parse(s, request)
}

// Offer lists the tools that models are shown under these settings, or all that can be called.
func (c *Catalog) Offer(s *settings.Settings, all bool) *wire.Catalog {
	offer := &wire.Catalog{Tools: []wire.Listing{}, Prompt: c.Prompt(s)}
	for _, tool := range c.Tools {
		listed := s.Groups.Listed(tool.Group) && (tool.Available == nil || tool.Available(s))
		if listed || all && s.Groups.Callable(tool.Group) {
			offer.Tools = append(offer.Tools, tool.listing(listed))
		}
	}
	return offer
}

func (t *Tool) listing(listed bool) wire.Listing {
	schema, _ := jsonx.Marshal(t.Schema())
	if len(t.Schema().Properties) == 0 {
		schema = jsonx.Merge(schema, []byte(`{"properties":{}}`)) // Some models' APIs insist on it.
	}
	return wire.Listing{
		Name:        t.Name,
		Group:       t.Group,
		Description: t.Description,
		InputSchema: schema,
		ReadOnly:    t.ReadOnly,
		Unlisted:    !listed,
	}
}
