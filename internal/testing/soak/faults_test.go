package soak_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// A fault returns once its cause is gone.
type injection struct {
	name   string
	inject func(*subject, *rand.Rand)
}

var (
	// The node that attaches lives through the whole run, so that a leak shows.
	ofAttached = []injection{
		{"cut the link", func(n *subject, _ *rand.Rand) { n.relay.Cut() }},
		{"stall the link", (*subject).stallLink},
		{"kill Chrome", (*subject).replaceChrome},
		{"kill a renderer", (*subject).killRenderer},
		{"kill Python", (*subject).killPython},
		{"fill the disk", (*subject).fillDisk},
	}
	ofLaunching = []injection{
		{"kill the node", func(n *subject, _ *rand.Rand) { n.restart(func() {}) }},
		{"kill the node and tear its last write", (*subject).tearWrite},
		{"kill its Chrome", func(n *subject, _ *rand.Rand) { kill(int(n.status().Get("browser.pid").Int())) }},
		{"kill a renderer", (*subject).killRenderer},
		{"kill Python", (*subject).killPython},
		{"fill the disk", (*subject).fillDisk},
	}
)

func kill(pid int) {
	if pid > 0 {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// killOne kills one of the run's own processes, known by a folder of the run's, once there is one.
func (n *subject) killOne(random *rand.Rand, folder, part string) {
	var pids []int
	n.await("there is a "+part, func() bool {
		for pid, line := range rig.Processes(folder) {
			if strings.Contains(line, part) {
				pids = append(pids, pid)
			}
		}
		return pids != nil
	})
	if slices.Sort(pids); pids != nil {
		kill(pids[random.IntN(len(pids))])
	}
}

func (n *subject) killRenderer(random *rand.Rand) { n.killOne(random, n.profile, "--type=renderer") }

func (n *subject) killPython(random *rand.Rand) { n.killOne(random, n.mark, "python") }

func (n *subject) stallLink(random *rand.Rand) {
	defer n.relay.Stall()()
	time.Sleep(time.Duration(random.Int64N(int64(*longestStall))))
}

func (n *subject) replaceChrome(*rand.Rand) {
	n.chrome.Close()
	n.chrome = rig.StartChrome(n.t, n.chrome.Port)
	n.profile = n.chrome.Profile
}

// tearWrite leaves the start of a record at the end of the newest block.
func (n *subject) tearWrite(random *rand.Rand) {
	n.restart(func() {
		blocks, _ := filepath.Glob(filepath.Join(n.Home, "store/jetstream/*/streams/EVENTS/msgs/*.blk"))
		number := func(path string) int { n, _ := strconv.Atoi(strings.TrimSuffix(filepath.Base(path), ".blk")); return n }
		newest := slices.MaxFunc(blocks, func(a, b string) int { return number(a) - number(b) })
		content, err := os.ReadFile(newest)
		rig.Check(n.t, err)
		rig.Check(n.t, os.WriteFile(newest, append(content, content[:min(len(content), 1+random.IntN(200))]...), 0o600))
	})
}

const diskSize = "4G"

// fillDisk shrinks the home's file system until the store fails, sees a lane's work through, and makes room again.
func (n *subject) fillDisk(*rand.Rand) {
	gaps := n.status().Get("store.gaps").Int()
	n.await("the disk is full", func() bool {
		var disk syscall.Statfs_t
		rig.Check(n.t, syscall.Statfs(n.Home, &disk))
		return syscall.Mount("", n.Home, "", syscall.MS_REMOUNT, fmt.Sprint("nr_blocks=", disk.Blocks-disk.Bfree+8)) == nil
	})
	n.await("the status says that the store fails", func() bool { return n.status().Get("store.error").Exists() })
	lane := fmt.Sprint("full", n.tally.calls.Load())
	n.await("tools work on a full disk", func() bool {
		_, visited := n.call(lane, "chrome_navigate", rig.Map{"url": n.shop.URL})
		_, clicked := n.call(lane, "chrome_click", rig.Map{"selector": "input"})
		_, ran := n.call(lane, "browser_run", rig.Map{"code": "js('1')"})
		read, _ := n.call(lane, "chrome_console", nil)
		return visited && clicked && ran && strings.Contains(read.Get("warning").Str, "not being stored")
	})
	rig.Check(n.t, syscall.Mount("", n.Home, "", syscall.MS_REMOUNT, "size="+diskSize))
	n.await("the gap is recorded", func() bool {
		store := n.status().Get("store")
		return store.Get("gaps").Int() > gaps && !store.Get("error").Exists()
	})
	n.close(lane)
}

func (n *subject) status() rig.Reply {
	status := rig.Parse(n.t, n.client().Control(n.t.Context(), wire.ControlStatus, nil).JSON)
	status.Result = status.Get("nodes.0")
	return status
}
