package debug

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/internal/sourcemap"
)

const (
	// mapBudget bounds the maps that one session keeps.
	mapBudget = 128 << 20
	// maxMapLoads is how many maps a tab loads at once.
	maxMapLoads = 4
)

type mapPhase int

const (
	unlisted mapPhase = iota // Only a stack has named the script.
	listing                  // Chrome is being asked whether it has a map.
	unloaded
	loading
	settled // The map is loaded, or there is none to be had.
)

// mappedScript is a script and its source map. Both are looked for only once something needs them.
type mappedScript struct {
	ParsedScript
	phase       mapPhase
	wantedAt    time.Time
	since       time.Time // Earlier messages with its URL came from another script.
	sourceMap   *sourcemap.Map
	failure     error
	whenSettled []func()
}

// mapTable is the scripts of one session's present document.
type mapTable struct {
	byID    map[string]*mappedScript
	byURL   map[string]*mappedScript // By the URL as it is shown.
	showURL func(string) string
	since   time.Time
	bytes   int
	listing bool
}

// newMapTable makes the table for the console messages after lastMessage.
func newMapTable(lastMessage time.Time, showURL func(string) string) *mapTable {
	return &mapTable{
		byID:    map[string]*mappedScript{},
		byURL:   map[string]*mappedScript{},
		showURL: showURL,
		since:   lastMessage.Add(time.Microsecond),
	}
}

// note adds a script. If at is set, its URL means this script from then on. It gives nil for one that is not kept.
func (m *mapTable) note(id, url string, at time.Time) *mappedScript {
	script := m.byID[id]
	if script == nil {
		if url == "" || url == HelperURL || len(m.byID) == maxScripts {
			return nil
		}
		script = &mappedScript{ParsedScript: ParsedScript{ScriptID: id, URL: url}, since: m.since}
		m.byID[id] = script
	}
	shown := m.showURL(script.URL)
	switch other := m.byURL[shown]; {
	case other == nil:
		m.byURL[shown] = script
	case other != script && !at.IsZero():
		m.byURL[shown] = script
		script.since = at
	}
	return script
}

// announce adds a script with what Chrome says of its map.
func (m *mapTable) announce(parsed *ParsedScript) *mappedScript {
	script := m.note(parsed.ScriptID, parsed.URL, time.Time{})
	if script == nil || script.phase >= unloaded {
		return script
	}
	script.ParsedScript = *parsed
	script.phase = unloaded
	if parsed.MapURL == "" || m.bytes+len(parsed.MapURL) > mapBudget {
		script.MapURL = ""
		script.phase = settled
	}
	m.bytes += len(script.MapURL) // A data: URL holds the whole map.
	return script
}

// settle ends the loading of a script's map.
func (m *mapTable) settle(script *mappedScript, loaded *sourcemap.Map, err error) {
	m.bytes -= len(script.MapURL)
	script.MapURL = ""
	script.phase = settled
	switch {
	case err != nil:
		script.failure = err
	case m.bytes+loaded.Size() > mapBudget:
		script.failure = fmt.Errorf("the page's maps are over the limit of %d MiB", mapBudget>>20)
	default:
		script.sourceMap = loaded
		m.bytes += loaded.Size()
	}
}

// wantMap starts whatever a script's map still needs.
func (d *State) wantMap(from *Session, script *mappedScript) {
	if script.wantedAt.IsZero() {
		script.wantedAt = time.Now()
	}
	switch table := from.maps; {
	case table.byID[script.ScriptID] != script: // It is of an earlier document.
	case script.phase == unlisted && !table.listing:
		d.startListing(from, table)
	case script.phase == unloaded:
		d.startLoading(from, table, script)
	}
}

// inBackground runs bounded work off the loop, and then the function that it returns on the loop.
func (d *State) inBackground(work func(context.Context) (sequel func())) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), FetchLimit)
		defer cancel()
		sequel := work(ctx)
		d.config.Post(func() {
			sequel()
			d.config.MapsChanged()
		})
	}()
}

func (d *State) startListing(from *Session, table *mapTable) {
	table.listing = true
	for _, script := range table.byID {
		if script.phase == unlisted {
			script.phase = listing
		}
	}
	d.inBackground(func(ctx context.Context) func() {
		scripts, err := listScripts(ctx, from)
		return func() { d.finishListing(from, table, scripts, err) }
	})
}

func (d *State) finishListing(from *Session, table *mapTable, scripts []*ParsedScript, err error) {
	table.listing = false
	for _, parsed := range scripts {
		// After a navigation the list is of another document, whose ids mean other scripts.
		known := table.byID[parsed.ScriptID]
		if from.maps == table || known != nil && known.URL == parsed.URL {
			table.announce(parsed)
		}
	}
	for _, script := range table.byID {
		switch {
		case script.phase == listing && err != nil: // The page was busy. The next need tries again.
			script.phase = unlisted
		case script.phase == listing:
			script.phase = settled
		case !script.wantedAt.IsZero() && err == nil:
			d.wantMap(from, script)
		}
	}
}

func (d *State) startLoading(from *Session, table *mapTable, script *mappedScript) {
	script.phase = loading
	fetcher := d.fetcherFor(from, script)
	reference := script.MapURL
	load := func(ctx context.Context) (*sourcemap.Map, error) {
		select {
		case d.mapLoadSlots <- struct{}{}:
			defer func() { <-d.mapLoadSlots }()
			return fetcher.sourceMap(ctx, reference)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	d.inBackground(func(ctx context.Context) func() {
		loaded, err := load(ctx)
		return func() {
			table.settle(script, loaded, err)
			d.installThroughMap(from, script, d.breakpoints...)
			for _, next := range script.whenSettled {
				next()
			}
			script.whenSettled = nil
		}
	})
}

// LoadingMaps reports whether any source map is on its way.
func (d *State) LoadingMaps() bool {
	for _, s := range d.sessions {
		for _, script := range s.maps.byID {
			if script.phase == loading {
				return true
			}
		}
	}
	return false
}

// MapFailures says which source maps could not be used, and why.
func (d *State) MapFailures() (failures []string) {
	for _, s := range d.sessions {
		for _, script := range s.maps.byID {
			if script.failure != nil {
				failures = append(failures, fmt.Sprintf("%s: %v", d.config.ShowURL(script.URL), script.failure))
			}
		}
	}
	slices.Sort(failures)
	return failures
}
