package browser_test

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"

	"github.com/cdp-node/cdp-node/actors/browser"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// tunnelClient is the least of a DevTools client.
type tunnelClient struct {
	t *testing.T
	*browser.Tunnel
	unread [][]byte
	lastID int
}

// isolatedLane is a lane of a node with cookies of its own, and a tab.
func isolatedLane(t *testing.T, n *rig.Node) *rig.Caller {
	c := n.NewLane(t)
	c.Call("browser_lane", rig.Map{"action": "open", "isolated": true})
	c.Visit("about:blank")
	return c
}

func openTunnel(t *testing.T, n *rig.Node, c *rig.Caller) *tunnelClient {
	tunnel, err := n.Lanes.Browser.OpenTunnel(t.Context(), n.Lanes.Find(c.Lane).Record().ContextID)
	rig.Check(t, err)
	t.Cleanup(tunnel.Close)
	return &tunnelClient{t: t, Tunnel: tunnel}
}

// await gives the first unread message that has a value at a path.
func (c *tunnelClient) await(path string, value any) rig.Reply {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), rig.Patience)
	defer cancel()
	wanted, _ := json.Marshal(value)
	for i := 0; ; i++ {
		if i == len(c.unread) {
			messages := c.Next(ctx)
			if messages == nil {
				c.t.Fatalf("no message came with %s %v", path, value)
			}
			c.unread = append(c.unread, bytes.Split(bytes.TrimSpace(messages), []byte("\n"))...)
		}
		if message := rig.Parse(c.t, c.unread[i]); message.Get(path).Raw == string(wanted) {
			c.unread = append(c.unread[:i], c.unread[i+1:]...)
			return message
		}
	}
}

func (c *tunnelClient) call(session, method string, params rig.Map) rig.Reply {
	c.t.Helper()
	c.lastID++
	command, _ := json.Marshal(rig.Map{"id": c.lastID, "sessionId": session, "method": method, "params": params})
	rig.Check(c.t, c.Send(command))
	return c.await("id", c.lastID).Want("error", nil).At("result")
}

func TestATunnelForgetsWhatHasClosed(t *testing.T) {
	t.Parallel()
	site := rig.Serve(t, rig.Routes{"/": `<iframe src="CROSS/frame"></iframe>`, "/frame": "Frame"})
	client := openTunnel(t, rig.Shared(t), isolatedLane(t, rig.Shared(t)))
	autoAttach := rig.Map{"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true}
	client.call("", "Target.setAutoAttach", autoAttach)
	before := client.Tracked()

	for range 3 {
		tab := client.call("", "Target.createTarget", rig.Map{"url": site.URL}).Text("targetId")
		session := client.await("params.targetInfo.targetId", tab).Text("params.sessionId")
		client.call(session, "Target.setAutoAttach", autoAttach)
		client.await("params.targetInfo.type", "iframe")
		client.call("", "Target.closeTarget", rig.Map{"targetId": tab})
		client.await("params.targetId", tab).Want("method", "Target.detachedFromTarget")
	}
	rig.Eventually(t, "the tunnel's tables are as they were", func() bool { return client.Tracked() == before })
}
