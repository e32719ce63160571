package soak_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/settings"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// A fault returns once its cause is gone.
type injection struct {
	name   string
	inject func(*subject, *rand.Rand)
}

var (
	ofAttached = []injection{
		{"cut the link", func(n *subject, _ *rand.Rand) { n.relay.Cut() }},
		{"stall the link", (*subject).stallLink},
		{"kill Chrome", (*subject).replaceChrome},
		{"kill a renderer", (*subject).killRenderer},
		{"kill Python", (*subject).killPython},
		{"fill the disk", (*subject).fillDisk},
		{"flood the console", (*subject).flood},
	}
	ofLaunching = []injection{
		{"kill the node", func(n *subject, _ *rand.Rand) { n.restart(n.Kill, func() {}) }},
		{"kill the node and tear its last write", (*subject).tearWrite},
		{"kill its Chrome", func(n *subject, _ *rand.Rand) { kill(int(n.status().Get("browser.pid").Int())) }},
		{"kill a renderer", (*subject).killRenderer},
		{"kill Python", (*subject).killPython},
		{"fill the disk", (*subject).fillDisk},
		{"cut the power", (*subject).cutPower},
		{"damage a block", (*subject).damageBlock},
		{"loop on the history, and kill the node", (*subject).loopHistory},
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
	slices.Sort(pids)
	if pids != nil {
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
	n.restart(n.Kill, func() {
		paths := blocks(n.Home)
		newest := paths[len(paths)-1]
		content, err := os.ReadFile(newest)
		rig.Check(n.t, err)
		rig.Check(n.t, os.WriteFile(newest, append(content, content[:min(len(content), 1+random.IntN(200))]...), 0o600))
	})
}

// fillDisk leaves the store no room, sees a lane's work through, and makes room again.
func (n *subject) fillDisk(*rand.Rand) {
	gaps := n.status().Get("store.gaps").Int()
	n.await("the disk is full", n.disk.fill)
	n.await("the status says that the store fails", func() bool { return n.status().Get("store.error").Exists() })
	lane := fmt.Sprint("lane-full", n.run.calls.Load())
	// These calls have no key, since a call whose key cannot be stored is refused.
	c := rig.Caller{T: n.t, Client: n.client(), Lane: lane}
	works := func(tool string, args rig.Map) bool { return !c.Try(tool, args).Get("error").Exists() }
	n.await("tools work on a full disk", func() bool {
		return works("chrome_navigate", rig.Map{"url": n.run.shop.URL}) &&
			works("chrome_click", rig.Map{"selector": "input"}) &&
			works("browser_run", rig.Map{"code": "js('1')"}) &&
			strings.Contains(c.Try("chrome_console", nil).Text("warning"), "not being stored")
	})
	began := time.Now()
	tab := c.Call("chrome_evaluate", burstOf(lane)).Text("targetId")
	n.expect(loggedBurst{lane: lane, tab: tab, began: began})
	c.Call("chrome_console", nil) // It waits until the burst has met the full disk.
	n.disk.free()
	n.reopened++
	n.await("the gap is recorded", func() bool {
		store := n.status().Get("store")
		return store.Get("gaps").Int() > gaps && !store.Get("error").Exists()
	})
	n.close(lane)
}

// powerCutCost is how far back a power cut may reach. The promise is about a second; the margin is for a loaded machine.
const powerCutCost = 4 * time.Second

// cutPower ends the node, and loses what its disk had not synced.
func (n *subject) cutPower(*rand.Rand) {
	n.checkNothingGone()
	cut, restore := n.disk.prepareCut()
	w := n.storedWitness()
	address := n.Address()
	store, err := settings.Open(rig.Given(rig.Map{"home": n.Home}))
	rig.Check(n.t, err)
	rig.Check(n.t, store.Save(rig.Given(rig.Map{"label": []string{w.lane}})))
	var cutAt time.Time
	n.restart(func() {
		rig.Check(n.t, syscall.Kill(address.Pid, syscall.SIGSTOP))
		cutAt = time.Now()
		cut()
		kill(address.Pid)
	}, restore)

	if saved, _ := os.ReadFile(filepath.Join(n.Home, settings.FileName)); !bytes.Contains(saved, []byte(w.lane)) {
		n.t.Errorf("%s: a power cut left the settings as %q", n.name, saved)
	}
	if n.Address().Token != address.Token {
		n.t.Errorf("%s: a power cut changed the token", n.name)
	}
	n.questionReaders(w, "lost power|crash")
	n.close(w.lane)
	n.closeAgain()
	found := n.audit()
	if _, told := found.told[string(events.CauseCrash)]; len(found.gone) > 0 && !told {
		n.t.Errorf("%s: a power cut took %d lines that were shown, and the export tells only of %v", n.name, len(found.gone), found.told)
	}
	cost := max(0, cutAt.Sub(n.writeOff(found.gone)))
	n.t.Logf("%s: a power cut took %d lines that were shown, in its last %v", n.name, len(found.gone), cost.Round(time.Millisecond))
	if *onDevice && cost > powerCutCost {
		n.t.Error("that is too far back")
	}
}

// damages are the ways in which a block is spoilt, at a place in it. nil removes the file.
var damages = []struct {
	name  string
	spoil func(block []byte, at int) []byte
}{
	{"a flipped bit", func(block []byte, at int) []byte {
		block[at] ^= 1
		return block
	}},
	{"a page of zeros", func(block []byte, at int) []byte {
		start := at &^ 4095
		clear(block[start:min(len(block), start+4096)])
		return block
	}},
	{"a file cut short", func(block []byte, at int) []byte { return block[:at] }},
	{"a file gone", func([]byte, int) []byte { return nil }},
}

// damageBlock spoils stored events while the node is stopped, so that no crash can take the blame.
func (n *subject) damageBlock(*rand.Rand) {
	defer n.rest()()
	n.checkNothingGone()
	w := n.storedWitness()
	damage := damages[(int(*seed)+n.damages)%len(damages)]
	n.damages++
	n.restart(func() { n.Run("stop") }, func() {
		for _, path := range slices.Backward(blocks(n.Home)) {
			block, err := os.ReadFile(path)
			rig.Check(n.t, err)
			at := bytes.Index(block, []byte(w.lane+" 100;"))
			if at < 0 {
				continue
			}
			if spoilt := damage.spoil(block, at); spoilt != nil {
				rig.Check(n.t, os.WriteFile(path, spoilt, 0o600))
			} else {
				rig.Check(n.t, os.Remove(path))
			}
			return
		}
	})

	if short := n.questionReaders(w, "damage"); !short {
		n.t.Errorf("%s: %s took nothing from %s", n.name, damage.name, w.lane)
	}
	n.close(w.lane)
	// On a large store, doctor may read only a part, and then says so.
	doctor := n.Run("doctor")
	partial := *duration > 0 && strings.Contains(doctor.Stdout, "events were read")
	if !strings.Contains(doctor.Stdout, "damage") && !partial {
		n.t.Errorf("%s: doctor finds no damage: %+v", n.name, doctor)
	}
	found := n.audit()
	n.writeOff(found.gone)
	n.damaged += len(found.gone)
	n.t.Logf("%s: %s took %d lines that were shown; the export tells of %v", n.name, damage.name, len(found.gone), found.told)
	if found.told[string(events.CauseDamage)] < int64(max(n.damaged, 1)) {
		n.t.Errorf("%s: damage has taken %d such lines in all", n.name, n.damaged)
	}

	// After a kill, nats-server checks every block, and cuts one off at its first bad record.
	n.restart(n.Kill, func() {})
	later := n.audit()
	n.writeOff(later.gone)
	_, toldOfCrash := later.told[string(events.CauseCrash)]
	toldOfMore := later.told[string(events.CauseDamage)] > found.told[string(events.CauseDamage)]
	if len(later.gone) > 0 && !toldOfCrash && !toldOfMore {
		n.t.Errorf("%s: a kill after %s took %d lines, and the export tells only of %v", n.name, damage.name, len(later.gone), later.told)
	}
}

// workBeside has the lanes go through whole cycles, which lose nothing, while a page misbehaves.
func (n *subject) workBeside(what string) {
	before := n.timeouts()
	n.awaitWork("beside " + what)
	// The short run shares the machine with other tests, so its times say nothing.
	if late := n.timeouts() - before; late > 0 && *duration > 0 {
		n.t.Errorf("%s: %d calls of other lanes timed out beside %s", n.name, late, what)
	}
}

// flood has a page log long lines, until more have come than are kept.
func (n *subject) flood(*rand.Rand) {
	w := n.openWitness(fmt.Sprintf(`var count = 0, flood = setInterval(() => {
		for (let i = 0; i < 20; i++) console.log("NAME " + count++ + ";" + " lorem".repeat(%d))
	}, 10)`, *floodWidth/len(" lorem")))
	n.workBeside("a flood")
	w.lines = n.evaluate(w, fmt.Sprintf(`while (count <= %d) await new Promise(r => setTimeout(r, 10)); clearInterval(flood); count`, perSubject))
	if short := n.questionReaders(w, "retention|outran|overrun"); !short {
		n.t.Errorf("%s: all %d lines of a flood were kept", n.name, w.lines)
	}
	n.close(w.lane)
}

// loopHistory has a page change its history as fast as it can. Its Chrome must still end with the node.
func (n *subject) loopHistory(*rand.Rand) {
	w := n.openWitness(`void setInterval(() => { for (let i = 0; i < 20; i++) history.pushState(0, "", "?" + Math.random()) }, 10)`)
	n.workBeside("a history loop")
	n.restart(n.Kill, func() {})
	n.close(w.lane)
}
