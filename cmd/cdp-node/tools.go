package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/harness"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

type toolsCommand struct {
	Tool string `arg:"" optional:"" help:"Describe this tool and its parameters."`
	JSON bool   `help:"Print the catalog as JSON, with its schemas."`
	All  bool   `help:"Include the tools that can be called but are not shown to models."`
}

func (c *toolsCommand) Run(in *invocation) error {
	if c.Tool != "" {
		return describeTool(c.Tool)
	}
	catalog, err := c.catalog(in)
	if err != nil {
		return err
	}
	if c.JSON {
		data, err := jsonx.Marshal(catalog)
		printJSON(data)
		return err
	}
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	for _, tool := range catalog.Tools {
		summary, _, _ := strings.Cut(tool.Description, ". ")
		fmt.Fprintf(table, "%s\t%s\t%s\n", tool.Name, tool.Group, strings.TrimSuffix(summary, "."))
	}
	return table.Flush()
}

// catalog is the running node's, or else what a node with these settings would offer.
func (c *toolsCommand) catalog(in *invocation) (catalog *wire.Catalog, err error) {
	if _, _, err := node.Dial(in.remote.Given.Home()); err != nil {
		store, err := settings.Open(in.remote.Given)
		if err != nil {
			return nil, err
		}
		return harness.New().Catalog.Offer(store.Get(), c.All), nil
	}
	client, err := in.remote.Client(in.ctx)
	if err == nil {
		err = client.Control(in.ctx, wire.ControlCatalog, wire.CatalogArgs{All: c.All}).Decode(&catalog)
	}
	return catalog, err
}

func describeTool(name string) error {
	tool, err := harness.New().Catalog.Lookup(name)
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "%s (%s)\n\n%s\n\n", tool.Name, tool.Group, tool.Description)
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	for _, p := range tool.Schema().Properties {
		required := ""
		if slices.Contains(tool.Schema().Required, p.Name) {
			required = "required"
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", p.Name, p.Form(), required, p.Description)
	}
	return table.Flush()
}
