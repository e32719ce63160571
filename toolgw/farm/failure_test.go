package farm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// machine makes another namespace, wired to this one as 10.77.n.2, and returns the launcher that enters it.
func machine(t *testing.T, n int) []string {
	holder := exec.CommandContext(t.Context(), "unshare", "--net", "sh", "-c", "echo; exec cat")
	_, err := holder.StdinPipe()
	rig.Check(t, err)
	ready, err := holder.StdoutPipe()
	rig.Check(t, err)
	rig.Check(t, holder.Start())
	t.Cleanup(func() { _ = holder.Wait() })
	_, _ = ready.Read(make([]byte, 1))
	enter := "nsenter --net --target " + strconv.Itoa(holder.Process.Pid)
	rig.Shell(t, fmt.Sprintf(`ip link add wire%[1]d type veth peer name eth0 netns %[2]d; ip address add 10.77.%[1]d.1/24 dev wire%[1]d; `+
		`ip link set wire%[1]d up
		%[3]s sh -ec 'ip link set lo up; ip address add 10.77.%[1]d.2/24 dev eth0; ip link set eth0 up'`, n, holder.Process.Pid, enter))
	return strings.Fields(enter)
}

// lostInTime checks that a call ends as node_lost. The promise is 5 s; the margin is for a loaded machine.
func lostInTime(t *testing.T, since time.Time, reply rig.Reply) {
	t.Helper()
	took := time.Since(since)
	if t.Logf("node_lost after %v", took.Round(time.Millisecond)); took > 8*time.Second {
		t.Error("that is too late")
	}
	reply.Failed("node_lost")
}

func TestKillPartitionAndHubRestart(t *testing.T) {
	t.Parallel()
	if !rig.InNamespace(t, "--net") {
		return
	}
	rig.Shell(t, "ip link set lo up")
	hub := serve(t, nil, "--hub", ":7422", "--no-browser")
	workers := map[string]*process{}
	for n, name := range []string{"w0", "w1"} {
		workers[name] = serve(t, machine(t, n), "--join", hub.invite(name, "--address", fmt.Sprintf("10.77.%d.1:7422", n)))
	}
	a, b := hub.lane("a"), hub.lane("b")
	awaitHealth(a, "up", "w0", "w1")
	a.Call("chrome_navigate", M{"url": "data:text/html,first"}).Want("node", "w0")
	b.Call("chrome_navigate", M{"url": "data:text/html,second"}).Want("node", "w1")
	// begin starts a call that acts, logs that it did, and never ends.
	begin := func(c *rig.Caller, action string) <-chan rig.Reply {
		done := make(chan rig.Reply, 1)
		go func() {
			done <- c.Try("chrome_evaluate", M{"expression": action + "; new Promise(() => {})", "timeoutMs": 50_000})
		}()
		return done
	}
	awaitText := func(text string) {
		rig.Eventually(t, "the hub has "+text, func() bool { return slices.Contains(history(hub.Program), text) })
	}

	// A partition. The page goes on logging, and a call sent into the cut must not run when it heals.
	const ticks = 300
	cut := begin(a, fmt.Sprintf(`console.log("acted on w0"); n = 0; timer = setInterval(() => n < %d ? console.log("tick " + n++) `+
		`: clearInterval(timer), 10)`, ticks))
	awaitText("tick 5")
	before := a.Call("chrome_console", M{"cursor": 0, "limit": 5})
	rig.Shell(t, "ip link set wire0 down")
	at := time.Now()
	late := begin(a, `console.log("ran late")`)
	lostInTime(t, at, <-cut)
	(<-late).Failed("node_lost")
	a.Call("chrome_console", M{"cursor": 0, "limit": 5}).Want("entries", before.Get("entries").Value()).Has("warning", "lost")
	a.Call("chrome_timeline", nil).Want("events.0.tool", "chrome_navigate").Has("warning", "hub's copy")
	a.Fails("node_lost", "chrome_click", M{"x": 1, "y": 1}).Has("hint", "data:text/html,first")
	a.Call("chrome_navigate", M{"url": "data:text/html,reopened"}).Want("node", "w1").Want("lost.node", "w0").Want("lost.url", "data:text/html,first")

	// The hub restarts in the meantime, and still knows both where the lanes are and what w0 must give up.
	hub.Kill()
	hub.start()
	a, b = hub.lane("a"), hub.lane("b")
	b.Sees("location.href", "data:text/html,second")
	rig.Shell(t, "ip link set wire0 up")
	awaitHealth(a, "up", "w0")
	a.Sees("location.href", "data:text/html,reopened")
	rig.Eventually(t, "w0 has closed its copy of the lane", func() bool {
		return a.Control("status", nil).Get(`nodes.#(name=="w0").targets`).Int() == 0
	})
	awaitText(fmt.Sprint("tick ", ticks-1))

	// A kill.
	killed := begin(b, `console.log("acted on w1")`)
	awaitText("acted on w1")
	at = time.Now()
	workers["w1"].Kill()
	lostInTime(t, at, <-killed)
	b.Call("chrome_console", nil).Want("entries.#.text", []string{"acted on w1"})
	workers["w1"].start()
	awaitHealth(b, "up", "w1")
	b.Fails("tab_closed", "chrome_evaluate", M{"expression": "1"}).Has("error", "data:text/html,second").Want("node", "w1")
	b.Visit("data:text/html,<script>console.log('back')</script>")

	want := []string{"acted on w0"}
	for i := range ticks {
		want = append(want, fmt.Sprint("tick ", i))
	}
	for node, want := range map[string][]string{"w0": want, "w1": {"acted on w1", "back"}} {
		if got := history(hub.Program, "--node", node); !slices.Equal(got, want) {
			t.Errorf("the hub has of %s %v", node, got)
		}
	}
}

func TestMirrorFollowsAWorkerThatLostItsLastEvents(t *testing.T) {
	t.Parallel()
	hub := serve(t, nil, "--hub", listenAddress(t), "--no-browser")
	worker := serve(t, nil, "--join", hub.invite("w"))
	c := hub.lane("a")
	awaitHealth(c, "up", "w")
	say := func(text string, times int) {
		c.Visit(fmt.Sprintf("data:text/html,<script>for (let i = 0; i < %d; i++) console.log(%q)</script>", times, text))
		rig.Eventually(t, "the hub has "+text, func() bool { return slices.Contains(history(hub.Program), text) })
	}
	say("synced", 1)
	store, onDisk := filepath.Join(worker.Home, "store"), rig.Dir(t)
	rig.Check(t, os.CopyFS(onDisk, os.DirFS(store)))
	say("unsynced", 500)
	rig.Eventually(t, "the hub has all", func() bool { return len(history(hub.Program)) == 501 })

	worker.Kill()
	rig.Check(t, os.RemoveAll(store))
	rig.Check(t, os.CopyFS(store, os.DirFS(onDisk)))
	worker.start()
	awaitHealth(c, "up", "w")
	say("after", 1)
	if got := history(hub.Program); !slices.Equal(got, slices.Concat([]string{"synced"}, slices.Repeat([]string{"unsynced"}, 500), []string{"after"})) {
		t.Errorf("the hub has %.100v", got)
	}
}
