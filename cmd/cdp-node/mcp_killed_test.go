package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cdp-node/cdp-node/internal/app/node"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestTheLaneOfAKilledMCPServerCloses(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	connect := func(title string) (kill func()) {
		cmd := p.Command("mcp")
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(ctx, &sdk.CommandTransport{Command: cmd}, nil)
		rig.Check(t, err)
		t.Cleanup(func() { _ = session.Close() })
		_, err = session.CallTool(ctx, &sdk.CallToolParams{Name: "chrome_navigate", Arguments: rig.Map{"url": "data:text/html," + title}})
		rig.Check(t, err)
		return func() { rig.Check(t, cmd.Process.Kill()) }
	}
	awaitLanes := func(count int) rig.Reply {
		var lanes rig.Reply
		rig.Eventually(t, "the killed server's lane and its mark are gone", func() bool {
			lanes = p.Lane("observer").Call("browser_lane", rig.Map{"action": "list"}).At("lanes")
			marks, _ := os.ReadDir(filepath.Join(p.Home, node.MCPMarks))
			return len(lanes.Array()) == count && len(marks) == count
		})
		return lanes
	}
	connect("survives")
	killFirst, killSecond := connect("first"), connect("second")

	killFirst()
	awaitLanes(2).Has("#.url", "survives", "second")
	p.Lane("observer").Call("chrome_list_targets", nil).Has("targets", "second").Lacks("first")

	// The next node closes a lane whose server died while there was none, and no other.
	p.Run("stop")
	killSecond()
	awaitLanes(1).Has("0.url", "survives")
}
