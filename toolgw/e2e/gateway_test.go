package e2e

import (
	"context"
	"testing"

	"github.com/google/uuid"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

type unwritable struct{}

func (unwritable) ForModel() (any, string) { panic("in writing the result") }

func TestPanicAfterTheHandlerFreesTheLane(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	call := func(run func(context.Context, *toolgw.Call, *wire.Place) (any, error)) rig.Reply {
		tool := toolgw.Define(toolgw.Tool{Name: "faulty", Traits: tools.ActsInTurn}, run)
		request := wire.Request{Tool: tool.Name, ID: uuid.NewString(), Lane: c.Lane, ForModel: true}
		return rig.Parse(t, rig.Shared(t).Gateway.BeginTool(t.Context(), tool, request)().Reply().JSON)
	}
	call(func(context.Context, *toolgw.Call, *wire.Place) (any, error) { return &unwritable{}, nil }).Failed("internal")
	c.Sees("1", 1)
	call(func(_ context.Context, c *toolgw.Call, _ *wire.Place) (any, error) {
		c.Defer(func() { panic("in cleaning up") })
		return map[string]bool{"done": true}, nil
	}).Want("done", true)
	c.Sees("2", 2)
	c.Call("chrome_timeline", nil).Want(`events.#(tool=="faulty")#.outcome`, []string{"internal", "ok"})
}
