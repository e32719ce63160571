package target

import (
	"context"
	_ "embed"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

//go:embed describe.js
var describeSource string

type describedKey struct{}

// Describing makes an operation note, under each ref that it uses, a name for the element that outlasts the ref.
func Describing(ctx context.Context, into map[string]events.Element) context.Context {
	return context.WithValue(ctx, describedKey{}, into)
}

// describe runs before the operation acts, which may remove the element. A failure only leaves the ref undescribed.
func (t *Tab) describe(ctx context.Context, ref string, el *element) {
	into, wanted := ctx.Value(describedKey{}).(map[string]events.Element)
	w := el.world.Load()
	if !wanted || w == nil || into[ref].Name+into[ref].Selector != "" {
		return
	}
	var got evaluation
	var described events.Element
	err := t.call(ctx, el.session.Session, whilePaused, "Runtime.callFunctionOn", cdpconn.Args{
		"objectId": w.helper, "arguments": []cdpconn.Args{{"objectId": el.objectID}}, "returnByValue": true, "silent": true,
		"functionDeclaration": describeSource + "//# sourceURL=" + helperURL + "\n",
	}, &got)
	if err != nil || jsonx.Unmarshal(got.Result.Value, &described) != nil {
		return
	}
	if el.frameID != t.ID && described.Selector != "" { // An outer document is searched first, and may have a match of its own.
		first, _ := t.findBySelector(ctx, described.Selector)
		if first == nil || first.document != el.document {
			described.Selector = ""
		}
		if first != nil {
			first.release()
		}
	}
	into[ref] = events.Element{Name: events.MaskText(described.Name), Selector: events.MaskAndCut(described.Selector, 2048), Label: events.MaskText(described.Label)}
}
