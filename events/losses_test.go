package events_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/streams"
	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// smallBlocks makes the server begin a block every 32 kB.
var smallBlocks = buffers.Retention{Bytes: 127_000, Age: time.Hour, PerSubject: 1000}

func streamPath(dir string, names ...string) string {
	return filepath.Join(dir, "jetstream", "$G", "streams", "EVENTS", filepath.Join(names...))
}

func blockPath(dir string, number int) string {
	return streamPath(dir, "msgs", fmt.Sprint(number, ".blk"))
}

// killed gives a folder as a kill would leave the store's.
func killed(t *testing.T, dir string) string {
	left := testrig.Dir(t)
	testrig.Check(t, os.CopyFS(left, os.DirFS(dir)))
	return left
}

func edit(t *testing.T, path string, change func([]byte) []byte) {
	data, err := os.ReadFile(path)
	testrig.Check(t, err)
	testrig.Check(t, os.WriteFile(path, change(data), 0o600))
}

// reading is all that a feed gave.
type reading struct {
	texts  []string
	gaps   events.Gaps
	cursor events.Cursor
}

func (s *store) readAll(options events.Options) *reading {
	r := &reading{}
	options.NoFollow, options.OnGap = true, r.gaps.Add
	feed := s.follow(options)
	for entry, err := range feed.All(s.t.Context()) {
		testrig.Check(s.t, err)
		if line, ok := entry.Data.(*events.Console); ok {
			r.texts = append(r.texts, line.Text)
		}
	}
	r.cursor = feed.Cursor()
	return r
}

// wantGap checks that a reading was told of one cause only, or with "" of nothing. A count of -1 stands for any.
func (r *reading) wantGap(t *testing.T, cause events.Cause, missed int) {
	t.Helper()
	totals := r.gaps.Totals()
	if cause == "" && len(totals) == 0 {
		return
	}
	if len(totals) != 1 || totals[0].Cause != cause || missed >= 0 && totals[0].Missed != uint64(missed) {
		t.Errorf("it got %d lines and was told %+v, want %d missed for %q", len(r.texts), totals, missed, cause)
	}
}

func (s *store) inLane(lane string, kind events.Kind, eventType string, data any) {
	s.Append(events.Event{Lane: lane, TargetID: "tab-" + lane, Kind: kind, Type: eventType, Data: data})
	testrig.Check(s.t, s.Sync(s.t.Context()))
}

func (s *store) openLane(lane string) {
	s.inLane(lane, events.KindLane, events.TypeOpened, &events.Lane{})
}

func (s *store) logIn(lane, text string) {
	s.inLane(lane, events.KindConsole, events.TypeMessage, &events.Console{Text: text})
}

func ofLane(lane string) events.Options { return events.Options{Filter: events.Filter{Lane: lane}} }

func TestAPowerCutGivesOutNoSequenceTwice(t *testing.T) {
	t.Parallel()
	dir := testrig.Dir(t)
	s := openStore(t, dir, roomy)
	s.openLane("closed")
	s.inLane("closed", events.KindLane, events.TypeClosed, &events.Lane{})
	s.openLane("open")
	s.say("tab", 0, 100)
	synced, err := os.Stat(blockPath(dir, 1))
	testrig.Check(t, err)
	s.say("tab", 100, 600)
	saved := s.readAll(events.Options{}).cursor

	whole := openStore(t, killed(t, dir), roomy)
	whole.say("tab", 600, 601)
	whole.readAll(events.Options{After: saved}).wantGap(t, "", 0)
	if _, err := os.Stat("/proc/sys/kernel/random/boot_id"); err == nil {
		whole.readAll(events.Options{}).wantGap(t, "", 0)
	}

	// After a real cut the file of progress is as old as the block, and from another run of the machine.
	for progress, known := range map[string]int{"": 500, "00000000000000000103 0 another-boot\n": 0} {
		cut := killed(t, dir)
		testrig.Check(t, os.Truncate(blockPath(cut, 1), synced.Size()))
		if progress != "" {
			testrig.Check(t, os.WriteFile(filepath.Join(cut, "ledgers", "progress"), []byte(progress), 0o600))
		}
		s := openStore(t, cut, roomy)
		s.openLane("later")
		s.say("tab", 1000, 1800)
		for _, cursor := range []events.Cursor{saved, {{Seq: saved[0].Seq}}} {
			s.readAll(events.Options{After: cursor}).wantTexts(t, 1000, 1800)
			s.readAll(events.Options{After: cursor}).wantGap(t, events.CauseCrash, 500)
		}
		page, err := s.Read(t.Context(), buffers.Query{TargetID: "tab", Kind: events.KindConsole, Cursor: &saved[0].Seq, Limit: 1000})
		if len(page.Events) != 800 || err != nil {
			t.Errorf("a read by cursor gave %d lines (%v)", len(page.Events), err)
		}
		s.close()

		s = openStore(t, cut, roomy)
		all := s.readAll(events.Options{})
		all.wantGap(t, events.CauseCrash, known)
		s.readAll(ofLane("open")).wantGap(t, events.CauseCrash, known)
		s.readAll(ofLane("closed")).wantGap(t, "", 0)
		s.readAll(ofLane("later")).wantGap(t, "", 0)
		s.readAll(events.Options{After: all.cursor}).wantGap(t, "", 0)
	}
}

func TestEveryReaderIsToldOfDamage(t *testing.T) {
	t.Parallel()
	const lines = 360
	dir := testrig.Dir(t)
	s := openStore(t, dir, smallBlocks)
	s.openLane("a")
	for i := range lines {
		s.Append(events.Event{Lane: "a", TargetID: fmt.Sprint("tab", i%2), Kind: events.KindConsole, Data: &events.Console{Text: strconv.Itoa(i)}})
	}
	s.logIn("a", "alone")
	s.inLane("a", events.KindPage, events.TypeLoad, &events.Page{})
	starts := map[string]string{"killed": killed(t, dir), "stopped": dir}
	s.close()
	blocks, _ := filepath.Glob(streamPath(dir, "msgs", "*.blk"))
	last := len(blocks)

	change := func(block int, how func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, dir string) { edit(t, blockPath(dir, block), how) }
	}
	remove := func(block int) func(*testing.T, string) {
		return func(t *testing.T, dir string) { testrig.Check(t, os.Remove(blockPath(dir, block))) }
	}
	misspell := func(word string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.Replace(data, []byte(word), bytes.ToUpper([]byte(word)), 1) }
	}
	harms := map[string]func(*testing.T, string){
		"a flipped byte":          change(2, misspell("text")),
		"a subject's only record": change(last, misspell("alone")),
		"zeros":                   change(2, func(data []byte) []byte { clear(data[9000:13096]); return data }),
		"zeros in the last block": change(last, func(data []byte) []byte { clear(data[len(data)/2:][:4096]); return data }),
		"a cut block":             change(2, func(data []byte) []byte { return data[:9000] }),
		"a lost block":            remove(2),
		"a lost first block":      remove(1),
		"a cut last block":        change(last, func(data []byte) []byte { return data[:len(data)/2] }),
	}
	for start, from := range starts {
		for name, harm := range harms {
			t.Run(start+", "+name, func(t *testing.T) {
				t.Parallel()
				dir := killed(t, from)
				harm(t, dir)
				s := openStore(t, dir, smallBlocks)
				s.Append(events.Event{Lane: "a", TargetID: "tab0", Kind: events.KindConsole, Data: &events.Console{Text: "new"}})
				testrig.Check(t, s.Sync(t.Context()))
				cause := events.CauseDamage
				if start == "killed" && (strings.HasSuffix(name, "last block") || name == "a subject's only record") {
					cause = events.CauseCrash // The end of the last block is gone, as after a power cut.
				}
				console := []events.Kind{events.KindConsole}
				// The second round is after the server has noticed.
				for range 2 {
					for _, filter := range []events.Filter{{Kinds: console, Lane: "a"}, {}, {Kinds: []events.Kind{events.KindConsole, events.KindCall}}} {
						got := s.readAll(events.Options{Filter: filter})
						got.wantGap(t, cause, -1)
						lost := lines + 2 - len(got.texts)
						if lost == 0 || lost > lines/2 || got.texts[len(got.texts)-1] != "new" || got.gaps.Missed() < uint64(lost) {
							t.Errorf("%+v lacks %d lines, and was told of %d", filter, lost, got.gaps.Missed())
						}
					}
				}
				if first := s.readAll(events.Options{After: events.Cursor{{Seq: lines + 3}}}); !slices.Equal(first.texts, []string{"new"}) {
					t.Errorf("a cursor at the old end gave %q", first.texts)
				}
				audit, err := s.Audit(t.Context(), testrig.Patience)
				if err != nil || !audit.Gaps.Has(cause) {
					t.Errorf("an audit gave %+v, %v", audit, err)
				}
			})
		}
	}
}

func TestDamageIsNotLaterTakenForRetention(t *testing.T) {
	t.Parallel()
	retention := buffers.Retention{Bytes: smallBlocks.Bytes, Age: time.Hour, PerSubject: 10}
	for _, block := range []int{1, 2} {
		dir := testrig.Dir(t)
		s := openStore(t, dir, retention)
		for tab := range 40 {
			s.say(fmt.Sprint("tab", tab), 0, 10)
		}
		s.close()
		testrig.Check(t, os.Remove(blockPath(dir, block)))
		s = openStore(t, dir, retention)
		lost := 400 - len(s.readAll(events.Options{}).texts)
		s.say("loud", 0, 15)
		missed := map[events.Cause]int{}
		for _, gap := range s.readAll(events.Options{}).gaps.Totals() {
			missed[gap.Cause] = int(gap.Missed)
		}
		if lost == 0 || missed[events.CauseDamage] != lost || missed[events.CauseRetention] < 5 || missed[events.CauseRetention] >= 15 {
			t.Errorf("block %d had %d events, and a reader is told %v", block, lost, missed)
		}
	}
}

func TestABlockThatCannotBeLoadedIsSteppedOver(t *testing.T) {
	t.Parallel()
	dir := testrig.Dir(t)
	s := openStore(t, dir, smallBlocks)
	s.say("tab", 0, 400)
	s.close()
	s = openStore(t, dir, smallBlocks)
	testrig.Check(t, os.Remove(blockPath(dir, 2)))
	testrig.Check(t, os.Mkdir(blockPath(dir, 2), 0o700)) // Reading it fails, as on a bad disk.
	got := s.readAll(events.Options{})
	got.wantGap(t, events.CauseDamage, 400-len(got.texts))
	if len(got.texts) == 400 || got.texts[len(got.texts)-1] != "399" {
		t.Errorf("it got %d lines, up to %s", len(got.texts), got.texts[len(got.texts)-1])
	}
}

func TestABadRecordStopsNoReaderAndNoWriter(t *testing.T) {
	t.Parallel()
	dir := testrig.Dir(t)
	s := openStore(t, dir, roomy)
	s.say("tab", 0, 3)
	for _, record := range []string{`{"v":1,"ordinal":4,"da`, `null`, `{"v":1,"data":{"text":7}}`} {
		_, err := s.JetStream().Publish(t.Context(), "cdp.in.a.tab.console", []byte(record))
		testrig.Check(t, err)
	}
	s.close()
	s = openStore(t, dir, roomy)
	s.say("tab", 3, 5)
	wantTexts(t, s.follow(events.Options{NoFollow: true}), 0, 5)
	s.readAll(events.Options{}).wantGap(t, events.CauseDamage, 3)
	page, err := s.Read(t.Context(), buffers.Query{TargetID: "tab", Kind: events.KindConsole, Limit: 9})
	if len(page.Events) != 5 || err != nil {
		t.Errorf("a read gave %d lines (%v)", len(page.Events), err)
	}
}

func TestAStoreOutlivesDamageToItsDescription(t *testing.T) {
	t.Parallel()
	dir := testrig.Dir(t)
	s := openStore(t, dir, roomy)
	s.say("tab", 0, 3)
	saved := s.readAll(events.Options{}).cursor
	s.close()
	for _, path := range []string{streamPath("", "meta.inf"), streamPath("", "msgs", "index.db"), filepath.Join("ledgers", "EVENTS.json")} {
		harmed := killed(t, dir)
		edit(t, filepath.Join(harmed, path), func(data []byte) []byte { return data[:len(data)/2] })
		s := openStore(t, harmed, roomy)
		s.say("tab", 3, 5)
		wantTexts(t, s.follow(events.Options{After: saved}), 3, 5)
		wantTexts(t, s.follow(events.Options{NoFollow: true}), 0, 5)
		s.readAll(events.Options{}).wantGap(t, "", 0)
	}
}

func TestTheNoisiestSubjectGivesWayOnDisk(t *testing.T) {
	t.Parallel()
	dir := testrig.Dir(t)
	retention := buffers.Retention{Bytes: 1 << 20, Age: time.Hour, PerSubject: 100_000}
	s := openStore(t, dir, retention)
	s.openLane("quiet")
	s.logIn("quiet", "first")
	saved := s.readAll(ofLane("quiet")).cursor
	const lines = 200
	// The second flood comes after a restart, and has to find the first.
	for _, loud := range []string{"loud", "louder"} {
		s.openLane(loud)
		for range lines {
			s.logIn(loud, strings.Repeat("x", 10_000))
		}
		s.logIn("quiet", loud)
		s.close()
		s = openStore(t, dir, retention)
	}
	quiet := s.readAll(ofLane("quiet"))
	quiet.wantGap(t, "", 0)
	if !slices.Equal(quiet.texts, []string{"first", "loud", "louder"}) {
		t.Errorf("the quiet lane has %q", quiet.texts)
	}
	s.readAll(events.Options{Filter: events.Filter{Lane: "quiet"}, After: saved}).wantGap(t, "", 0)
	for _, loud := range []string{"loud", "louder"} {
		got := s.readAll(ofLane(loud))
		got.wantGap(t, events.CauseRetention, lines-len(got.texts))
		if len(got.texts) < 30 || len(got.texts) > 60 {
			t.Errorf("%s has %d lines, not about half of the room", loud, len(got.texts))
		}
	}
}

func TestWithNoNoisySubjectTheOldestGiveWay(t *testing.T) {
	t.Parallel()
	s := openStore(t, testrig.Dir(t), smallBlocks)
	s.openLane("old")
	for i := range 800 {
		s.say(fmt.Sprint("tab", i), i, i+1)
	}
	s.logIn("old", "still here")
	s.openLane("new")
	all := s.readAll(events.Options{})
	all.wantGap(t, events.CauseRetention, 802-len(all.texts))
	s.readAll(ofLane("old")).wantGap(t, events.CauseRetention, -1)
	s.readAll(ofLane("new")).wantGap(t, "", 0)
}

func TestAnOverrunIsToldWhateverTheFilterFetches(t *testing.T) {
	t.Parallel()
	s := openStore(t, testrig.Dir(t), roomy)
	s.logIn("a", "before")
	s.logIn("b", "other")
	s.inLane("a", events.KindTarget, events.TypeGap, &events.Target{Dropped: 7})
	for _, kinds := range []string{"", "console", "network,call"} {
		filter := events.Filter{Kinds: events.ParseKinds(kinds), Lane: "a"}
		s.readAll(events.Options{Filter: filter}).wantGap(t, events.CauseOverrun, 7)
	}
	s.readAll(ofLane("b")).wantGap(t, "", 0)
	s.readAll(events.Options{Filter: events.Filter{Kinds: []events.Kind{events.KindCall}}}).wantGap(t, "", 0)
}

func TestRefusedEventsAreToldAndLeaveNoRequestPending(t *testing.T) {
	t.Parallel()
	s := openStore(t, testrig.Dir(t), roomy)
	s.logIn("a", "before")
	s.inLane("a", events.KindNetwork, events.TypeRequest, &events.Request{RequestID: "1", Pending: true, InFlight: 1})
	s.SetOutage(os.ErrPermission)
	s.logIn("a", "lost")
	s.inLane("a", events.KindNetwork, events.TypeFinished, &events.Request{RequestID: "1", Status: 200})
	if got := s.Unstored(); len(got) != 1 || got[0].Missed != 2 {
		t.Errorf("during the outage it tells %+v", got)
	}
	s.SetOutage(nil)
	s.logIn("a", "after")
	s.readAll(events.Options{Filter: events.Filter{Kinds: []events.Kind{events.KindConsole}}}).wantGap(t, events.CauseStoreFailure, 2)
	page, err := s.Read(t.Context(), buffers.Query{TargetID: "tab-a", Kind: events.KindNetwork, Limit: 9})
	if err != nil || len(page.Events) != 1 || page.Events[0].Data.(*events.Request).Status != 200 || s.Unstored() != nil {
		t.Errorf("the requests are %+v (%v)", page.Events, err)
	}
}

func TestRefusedEventsAreToldAfterOneWhoseAckWasLost(t *testing.T) {
	t.Parallel()
	s := openStore(t, testrig.Dir(t), roomy)
	s.logIn("a", "before")
	// The store takes an event of which the writer never hears, and a reader gets it.
	const subject = "a.tab-a.console"
	stored, err := streams.Client{Conn: s.conn}.Last(t.Context(), events.Stream, "cdp.events."+subject)
	testrig.Check(t, err)
	_, err = s.conn.Request("cdp.in."+subject, stored.Data, testrig.Patience)
	testrig.Check(t, err)
	earlier := s.readAll(events.Options{})
	if len(earlier.texts) != 2 {
		t.Fatalf("the reader got %q", earlier.texts)
	}

	s.SetOutage(os.ErrPermission)
	s.logIn("a", "lost")
	s.SetOutage(nil)
	s.logIn("a", "after")
	s.readAll(events.Options{After: earlier.cursor}).wantGap(t, events.CauseStoreFailure, 1)
}

func TestSequenceOfAFailedWriteIsNotGivenOutAgain(t *testing.T) {
	t.Parallel()
	s := openStore(t, testrig.Dir(t), roomy)
	s.logIn("a", "before")
	// The server counts a write that fails, so a reader's cursor may pass it. Started anew, the server has forgotten it.
	cursor := s.readAll(events.Options{}).cursor
	cursor[0].Seq++

	s.SetOutage(os.ErrPermission)
	s.logIn("a", "lost")
	s.SetOutage(nil)
	s.logIn("a", "after")
	later := s.readAll(events.Options{After: cursor})
	later.wantGap(t, events.CauseStoreFailure, 1)
	if !slices.Equal(later.texts, []string{"after"}) {
		t.Errorf("the reader got %q", later.texts)
	}
}
