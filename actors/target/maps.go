package target

import (
	"context"
	"fmt"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/sourcemap"
)

const (
	// mapBudget bounds the maps that one session keeps.
	mapBudget = 128 << 20
	// mapLoads is how many maps a tab loads at once.
	mapLoads = 4
)

// parsedScript is Chrome's announcement of a script.
type parsedScript struct {
	ScriptID    string `json:"scriptId"`
	URL         string `json:"url"`
	StartLine   int    `json:"startLine"`
	StartColumn int    `json:"startColumn"`
	EndLine     int    `json:"endLine"`
	ContextID   int    `json:"executionContextId"`
	MapURL      string `json:"sourceMapURL"`
}

type mapPhase int

const (
	unlisted mapPhase = iota // Only a stack has named the script.
	listing
	unloaded
	loading
	settled // The map is loaded, or there is none to be had.
)

// mappedScript is a script and its source map. Both are looked for only once something needs them.
type mappedScript struct {
	parsedScript
	phase     mapPhase
	wantedAt  time.Time
	since     time.Time // Earlier messages with its URL came from another script.
	sourceMap *sourcemap.Map
	failure   error
	then      []func(*state) // Run once it is settled.
}

// mapTable is the scripts of one session's present document. It belongs to the tab's loop.
type mapTable struct {
	byID, byURL map[string]*mappedScript
	since       time.Time
	bytes       int
	listing     bool
}

func newMapTable(since time.Time) *mapTable {
	return &mapTable{byID: map[string]*mappedScript{}, byURL: map[string]*mappedScript{}, since: since}
}

// note makes a script the one that its URL means from a time on. It gives nil if the table is full.
func (m *mapTable) note(id, url string, at time.Time) *mappedScript {
	script := m.byID[id]
	if script == nil {
		if url == "" || url == helperURL || len(m.byID) == maxScripts {
			return nil
		}
		script = &mappedScript{parsedScript: parsedScript{ScriptID: id, URL: url}, since: m.since}
		m.byID[id] = script
	}
	shown := cleanURL(script.URL)
	if other := m.byURL[shown]; other == nil {
		m.byURL[shown] = script
	} else if other != script && !at.IsZero() {
		m.byURL[shown], script.since = script, at
	}
	return script
}

func (m *mapTable) announce(parsed *parsedScript) *mappedScript {
	script := m.note(parsed.ScriptID, parsed.URL, time.Time{})
	if script != nil && script.phase < unloaded {
		if script.parsedScript, script.phase = *parsed, unloaded; parsed.MapURL == "" || m.bytes+len(parsed.MapURL) > mapBudget {
			script.MapURL, script.phase = "", settled
		}
		m.bytes += len(script.MapURL)
	}
	return script
}

// wantMap starts whatever a script's map still needs.
func (s *state) wantMap(from *session, script *mappedScript) {
	if script.wantedAt.IsZero() {
		script.wantedAt = time.Now()
	}
	switch table := from.maps; {
	case table.byID[script.ScriptID] != script:
	case script.phase == unlisted && !table.listing:
		s.listScripts(from, table)
	case script.phase == unloaded:
		s.loadMap(from, table, script)
	}
}

// offLoop runs bounded work for a map, and then its sequel on the loop.
func (s *state) offLoop(work func(context.Context) func(*state)) {
	t := s.tab
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), fetchLimit)
		defer cancel()
		sequel := work(ctx)
		t.actor.Tell(func(s *state) { sequel(s); s.release(false) })
	}()
}

func (s *state) listScripts(from *session, table *mapTable) {
	table.listing = true
	for _, script := range table.byID {
		if script.phase == unlisted {
			script.phase = listing
		}
	}
	s.offLoop(func(ctx context.Context) func(*state) {
		scripts, err := listScripts(ctx, from)
		return func(s *state) {
			table.listing = false
			for _, parsed := range scripts {
				// After a navigation the list is of another document, whose ids mean other scripts.
				if known := table.byID[parsed.ScriptID]; from.maps == table || known != nil && known.URL == parsed.URL {
					table.announce(parsed)
				}
			}
			for _, script := range table.byID {
				switch {
				case script.phase == listing && err != nil: // The page was busy. The next need tries again, and nothing waits for that.
					script.phase = unlisted
				case script.phase == listing:
					script.phase = settled
				case !script.wantedAt.IsZero() && err == nil:
					s.wantMap(from, script)
				}
			}
		}
	})
}

func (s *state) loadMap(from *session, table *mapTable, script *mappedScript) {
	script.phase = loading
	if s.mapSlots == nil {
		s.mapSlots = make(chan struct{}, mapLoads)
	}
	fetcher, reference, slots := s.fetcherFor(from, script), script.MapURL, s.mapSlots
	s.offLoop(func(ctx context.Context) func(*state) {
		var loaded *sourcemap.Map
		var err error
		select {
		case slots <- struct{}{}:
			loaded, err = fetcher.sourceMap(ctx, reference)
			<-slots
		case <-ctx.Done():
			err = ctx.Err()
		}
		return func(s *state) {
			table.bytes -= len(reference)
			if script.phase, script.MapURL, script.failure = settled, "", err; err == nil && table.bytes+loaded.Size() > mapBudget {
				script.failure = fmt.Errorf("the page's maps are over the limit of %d MiB", mapBudget>>20)
			} else if err == nil {
				script.sourceMap, table.bytes = loaded, table.bytes+loaded.Size()
			}
			s.plantMapped(from, script, s.debugger.breakpoints...)
			for _, next := range script.then {
				next(s)
			}
			script.then = nil
		}
	})
}

// mapping is one pass over some frames, which learns how long the maps that are not there yet are worth waiting for.
type mapping struct {
	*state
	// patience counts from when a map was first wanted. If it is zero, none is asked for.
	patience time.Duration
	until    time.Time
}

func (m *mapping) pending() bool { return time.Now().Before(m.until) }

// original gives the frame in its source file, or as it is.
func (m *mapping) original(from *session, script *mappedScript, frame events.Frame) (events.Frame, *sourcemap.Source) {
	if script == nil || frame.Generated != "" {
		return frame, nil
	}
	if script.phase != settled && m.patience > 0 {
		m.wantMap(from, script)
		if until := script.wantedAt.Add(m.patience); until.After(m.until) {
			m.until = until
		}
	}
	if script.sourceMap == nil {
		return frame, nil
	}
	at := sourcemap.Position{Line: frame.Line - 1 - script.StartLine, Column: frame.Column - 1}
	if at.Line == 0 {
		at.Column -= script.StartColumn
	}
	source, at := script.sourceMap.Original(at)
	if source != nil {
		frame.Generated = fmt.Sprintf("%s:%d:%d", frame.URL, frame.Line, frame.Column)
		frame.URL, frame.Line, frame.Column = cleanURL(source.URL), at.Line+1, at.Column+1
	}
	return frame, source
}

// awaitMaps runs a pass on the loop until it lacks no map that is worth waiting for.
func (t *Tab) awaitMaps(ctx context.Context, patience time.Duration, pass func(*mapping)) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = t.actor.Until(ctx, func(s *state) bool {
		m := &mapping{state: s, patience: patience}
		pass(m)
		return !m.pending() || t.Status().Dialog != nil
	})
}
