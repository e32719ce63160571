package soak_test

import (
	"bufio"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// shownLine is a console line that a reader got.
type shownLine struct {
	sum uint32
	at  time.Time
	// lost says that a power cut or damage has taken it since, and that readers were told.
	lost bool
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

// burstLine reads a line of a working lane's burst.
func burstLine(text string) (lane string, number int, ok bool) {
	lane, digits, _ := strings.Cut(text, " ")
	number, err := strconv.Atoi(digits)
	return lane, number, err == nil && strings.HasPrefix(lane, "lane")
}

// show checks that a cursor always means the same event.
func (n *subject) show(seq uint64, text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	before, known := n.shown[seq]
	if !known {
		n.shown[seq] = shownLine{sum: checksum(text), at: time.Now()}
	} else if before.sum != checksum(text) {
		n.t.Errorf("%s: cursor %d meant another event before %q", n.name, seq, text)
	}
}

// follower is what a reader that follows the console has been given, and told.
type follower struct {
	mu      sync.Mutex
	lanes   map[string]progress
	told    map[string]time.Time // When it last heard of a loss, by tab. The empty key is for any tab.
	failure error                // The last, for a report.
}

type progress struct{ lines, next int }

func (n *subject) deliver(f *follower, seq uint64, text string) {
	lane, number, ok := burstLine(text)
	if !ok {
		return
	}
	n.show(seq, text)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lanes == nil {
		f.lanes = map[string]progress{}
	}
	before := f.lanes[lane]
	if number < before.next {
		n.t.Errorf("%s: a follower got %q after line %d", n.name, text, before.next-1)
	}
	f.lanes[lane] = progress{lines: before.lines + 1, next: number + 1}
}

func (f *follower) tell(tab string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.told == nil {
		f.told = map[string]time.Time{}
	}
	f.told[tab] = time.Now()
}

func (f *follower) fail(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failure = err
}

// accountsFor reports whether the follower has had a whole burst, or has heard of a loss since it began.
func (f *follower) accountsFor(b loggedBurst) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lanes[b.lane].lines == burst || f.told[""].After(b.began) || f.told[b.tab].After(b.began)
}

// loggedBurst is a burst that a page is known to have logged.
type loggedBurst struct {
	lane, tab string
	began     time.Time
}

func (n *subject) expect(b loggedBurst) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.bursts = append(n.bursts, b)
}

// checkFollowers runs between faults, so that the next one's gap cannot pass for word of this one's loss.
func (n *subject) checkFollowers(after string) {
	defer n.rest()()
	n.mu.Lock()
	bursts := n.bursts
	n.bursts = nil
	n.mu.Unlock()
	for name, f := range map[string]*follower{"the subscriber": &n.subscriber, "tail": &n.tailer} {
		for _, b := range bursts {
			n.awaitAccount(name, f, b, after)
		}
	}
}

func (n *subject) awaitAccount(name string, f *follower, b loggedBurst, after string) {
	defer func() {
		if !f.accountsFor(b) {
			f.mu.Lock()
			defer f.mu.Unlock()
			n.t.Logf("%s: %s has %+v of %+v, and was told at %v; its last error was %v", n.name, name, f.lanes[b.lane], b, f.told, f.failure)
		}
	}()
	n.await(fmt.Sprintf("%s has all of %s, or is told, after: %s", name, b.lane, after), func() bool { return f.accountsFor(b) })
}

// subscribe is a program that reads what is new, again and again, from the cursor that it saved.
func (n *subject) subscribe(ctx context.Context) {
	options := events.Options{
		Filter:   events.Filter{Kinds: []events.Kind{events.KindConsole}},
		After:    events.Cursor{{}},
		NoFollow: true,
		OnGap:    func(gap events.Gap) { n.subscriber.tell(gap.TargetID) },
	}
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		feed, err := events.Follow(ctx, n.client().Conn, options)
		if fault.Is(err, fault.Conflict) {
			n.t.Errorf("%s: the cursor %v is refused: %v", n.name, options.After, err)
			return
		}
		if err != nil {
			n.subscriber.fail(err)
			continue
		}
		for entry, err := range feed.All(ctx) {
			if err != nil {
				n.subscriber.fail(err)
				break
			}
			n.deliver(&n.subscriber, entry.Seq, entry.Data.(*events.Console).Text)
		}
		options.After = feed.Cursor()
	}
}

var tellsOfLoss = regexp.MustCompile(`retention removed|is damaged|lost power|store failed|outran`)

// tail is one cdp-node tail, which stays through all the node's restarts.
func (n *subject) tail(ctx context.Context) {
	cmd := exec.CommandContext(ctx, rig.Binary(n.t), "tail", "--json", "--kind", "console", "--cursor", "0")
	cmd.Env = slices.DeleteFunc(slices.Clone(n.Env), func(entry string) bool {
		return entry == n.mark || strings.HasSuffix(entry, n.profile)
	})
	stdout, err := cmd.StdoutPipe()
	rig.Check(n.t, err)
	stderr, err := cmd.StderrPipe()
	rig.Check(n.t, err)
	rig.Check(n.t, cmd.Start())
	var reading sync.WaitGroup
	var lastLine string
	reading.Go(func() {
		for lines := bufio.NewScanner(stderr); lines.Scan(); lastLine = lines.Text() {
			if tellsOfLoss.Match(lines.Bytes()) {
				n.tailer.tell("")
			}
		}
	})
	for lines := bufio.NewScanner(stdout); lines.Scan() && ctx.Err() == nil; {
		event := gjson.ParseBytes(lines.Bytes())
		n.deliver(&n.tailer, event.Get("seq").Uint(), event.Get("data.text").Str)
	}
	reading.Wait()
	if err := cmd.Wait(); ctx.Err() == nil {
		n.t.Errorf("%s: tail ended (%v): %s", n.name, err, lastLine)
	}
}

// findings is what an export of the whole store shows.
type findings struct {
	events int
	sought int
	gone   []uint64         // The cursors of lines that were shown, are not there, and are not known to be lost.
	told   map[string]int64 // By cause, how many events the file says that it lacks.
}

// audit looks for every line that was shown, under its cursor.
func (n *subject) audit() findings {
	defer n.rest()()
	n.mu.Lock()
	sought := maps.Clone(n.shown)
	n.mu.Unlock()
	maps.DeleteFunc(sought, func(_ uint64, line shownLine) bool { return line.lost })

	var stderr strings.Builder
	cmd := n.Command("export", "jsonl")
	cmd.Stderr = &stderr
	output, err := cmd.StdoutPipe()
	rig.Check(n.t, err)
	rig.Check(n.t, cmd.Start())
	found := findings{sought: len(sought), told: map[string]int64{}}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		event := gjson.ParseBytes(lines.Bytes())
		seq := event.Get("seq").Uint()
		if seq == 0 {
			found.told[event.Get("data.cause").Str] += event.Get("data.dropped").Int()
			continue
		}
		found.events++
		if line, ok := sought[seq]; ok && line.sum == checksum(event.Get("data.text").Str) {
			delete(sought, seq)
		}
	}
	_, toldOfDamage := found.told[string(events.CauseDamage)]
	wasDamaged := n.damages > 0
	if err := cmd.Wait(); (err != nil) != toldOfDamage || toldOfDamage && !wasDamaged {
		n.t.Errorf("%s: after %d damaged blocks, the export gave %v: %s", n.name, n.damages, err, &stderr)
	}
	found.gone = slices.Sorted(maps.Keys(sought))
	return found
}

func (n *subject) checkNothingGone() findings {
	found := n.audit()
	if len(found.gone) > 0 || found.sought == 0 {
		n.t.Errorf("%s: of %d events that were shown, these are gone: %.300s", n.name, found.sought, fmt.Sprint(found.gone))
	}
	return found
}

// writeOff takes lines as lost, and gives the time when the first of them was shown.
func (n *subject) writeOff(gone []uint64) time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	earliest := time.Now()
	for _, seq := range gone {
		line := n.shown[seq]
		line.lost = true
		n.shown[seq] = line
		if line.at.Before(earliest) {
			earliest = line.at
		}
	}
	return earliest
}
