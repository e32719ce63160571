package node

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/toolgw/mcp"
)

// MCPMarks is the home's folder with a locked file for each MCP connection's lane.
const MCPMarks = "mcp"

// activity counts the HTTP requests under way; a stream of events or an MCP session is one.
type activity struct{ open atomic.Int32 }

func (a *activity) count(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.open.Add(1)
		defer a.open.Add(-1)
		next.ServeHTTP(w, r)
	})
}

// doChores does what no call prompts, until the node stops.
func (n *Node) doChores(idleExit time.Duration) {
	often := time.NewTicker(time.Second)
	defer often.Stop()
	seldom := time.NewTicker(time.Hour)
	defer seldom.Stop()
	n.removeOldOutput()
	for needed := time.Now(); ; {
		select {
		case <-n.stopping:
			return
		case <-seldom.C:
			n.removeOldOutput()
		case <-often.C:
		}
		n.stayReachable()
		n.settings.Refresh()
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		n.Lanes.Tidy(ctx)
		if err := mcp.CloseAbandoned(ctx, n.Client, n.settings.Get().InHome(MCPMarks)); err != nil {
			slog.Debug("the lanes of killed MCP servers were not all closed", "error", err)
		}
		cancel()
		if idleExit == 0 || n.needed() {
			needed = time.Now()
		} else if min(time.Since(needed), time.Since(n.Gateway.LastCall())) > idleExit {
			slog.Info("stopping: nobody has needed the node", "for", idleExit)
			n.stop()
		}
	}
}

// stayReachable keeps the node from running on where no command can find it. It writes a lost node.json
// again. Without its lock file it stops, since a second node could then open the same store.
func (n *Node) stayReachable() {
	held, _ := n.lock.Stat()
	present, err := os.Stat(n.lock.Path())
	if errors.Is(err, fs.ErrNotExist) || err == nil && held != nil && !os.SameFile(held, present) {
		n.fail(fault.New(fault.Conflict, "%s was removed under the running node", n.lock.Path()).Next("start the node again"))
		return
	}
	path := n.settings.Get().InHome(addressFile)
	if readJSON(path, new(Address)) != nil {
		_ = writeJSON(path, n.Address) // Tried again in a second.
	}
}

// needed reports whether stopping would take anything from anyone. With no lane
// left, a tab in our own Chrome is one that a person opened or was shown.
func (n *Node) needed() bool {
	return n.membership.servesFarm() || n.bus.Clients() > 0 || n.requests.open.Load() > 0 || len(n.Lanes.All()) > 0 ||
		n.Lanes.Browser.Status().Launched && slices.ContainsFunc(n.Lanes.Browser.Known(), browser.Listed.IsPage)
}

// removeOldOutput lets screenshots and bodies age out with the events. Downloads are the user's, and stay.
func (n *Node) removeOldOutput() {
	s := n.settings.Get()
	entries, _ := os.ReadDir(s.InHome(files.Output))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Duration(s.RetainAge) {
			_ = os.RemoveAll(s.InHome(files.Output, entry.Name()))
		}
	}
}
