package toolgw

import (
	"encoding/base64"
	"slices"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// AddToResult adds the members of part, a struct, to whatever the call answers, be that a failure.
func (c *Call) AddToResult(part any) { c.parts = append(c.parts, part) }

// render turns what a handler returned into a result. This is the one place where results are masked.
func (c *Call) render(out any, err error) wire.Result {
	result := wire.Result{Files: c.files}
	result.TargetID = c.TargetID
	if err != nil {
		result.Failure = c.Gateway.Log.Secrets.Value(fault.From(err)).(*fault.Error)
	}
	parts := c.parts
	c.parts = nil // Should one of them panic, the failure that reports it is written without them.
	for _, part := range slices.Insert(parts, 0, out) {
		if err := c.addPart(&result, part); err != nil {
			return wire.Failure(err)
		}
	}
	if pictured, ok := out.(Pictured); ok {
		c.addImage(&result, pictured)
	}
	return result
}

func (c *Call) addPart(result *wire.Result, part any) error {
	if part == nil {
		return nil
	}
	if !c.Unmasked {
		part = c.Gateway.Log.Secrets.Value(part)
	}
	if lister, ok := part.(Lister); ok && c.Request.ForModel {
		part, result.Text = lister.ForModel()
	}
	members, err := jsonx.Marshal(part)
	result.Data = jsonx.Merge(result.Data, members)
	return err
}

func (c *Call) addImage(result *wire.Result, pictured Pictured) {
	data, mimeType := pictured.Image()
	switch {
	case data == nil:
	case c.Request.ForModel:
		result.Image = data
		result.ImageType = mimeType
	default:
		member := base64.StdEncoding.AppendEncode([]byte(`{"data":"`), data)
		result.Data = jsonx.Merge(result.Data, append(member, `"}`...))
	}
}
