package page

import (
	"context"
	_ "embed"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
	"github.com/cdp-node/cdp-node/internal/mask"
)

//go:embed describe.js
var describeSource string

type describedKey struct{}

// Describing makes an operation note, under each ref that it uses, a name for the element that outlasts the ref.
func Describing(ctx context.Context, into map[string]events.Element) context.Context {
	return context.WithValue(ctx, describedKey{}, into)
}

// describe runs before the operation acts, which may remove the element. A failure only leaves the ref undescribed.
func describe(ctx context.Context, ref string, el *Element) {
	into, wanted := ctx.Value(describedKey{}).(map[string]events.Element)
	world := el.Document.World.Load()
	if !wanted || world == nil || into[ref].Name != "" || into[ref].Selector != "" {
		return
	}
	var got jsvalue.Evaluation
	err := el.Document.Command(ctx, target.WhilePaused, "Runtime.callFunctionOn", cdpconn.Args{
		"objectId":            world.HelperID,
		"functionDeclaration": OwnScript(describeSource),
		"arguments":           []cdpconn.Args{{"objectId": el.ObjectID}},
		"returnByValue":       true,
		"silent":              true,
	}, &got)
	var described events.Element
	if err != nil || jsonx.Unmarshal(got.Result.Value, &described) != nil {
		return
	}
	if !el.Document.IsMain() && described.Selector != "" && !firstMatchIsIn(ctx, el.Document, described.Selector) {
		described.Selector = ""
	}
	into[ref] = events.Element{
		Name:     mask.Text(described.Name),
		Selector: mask.TextUpTo(described.Selector, 2048),
		Label:    mask.Text(described.Label),
	}
}

// firstMatchIsIn reports whether a selector leads to a frame. The outer documents are searched first, and may have a match of their own.
func firstMatchIsIn(ctx context.Context, d Document, selector string) bool {
	first, err := findBySelector(ctx, d.Tab, selector)
	if err != nil {
		return false
	}
	first.Release()
	return first.Document == d
}
