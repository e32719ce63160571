package tools

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	Register(toolgw.Tool{
		Name: "chrome_console", Group: groupDiagnostics, Position: 1, Timeout: wire.SetupTime,
		Traits: toolgw.Traits{ReadOnly: true, ReadsLog: toolgw.TabLog},
		Description: "Read a tab's console and uncaught errors, kept across navigation and after it closes. " +
			"Gives the newest; pass nextCursor as cursor for what follows, or 0 for all.",
	}, readConsole)
}

// modelFrames is how much of a stack a model gets, under the line that has its top.
const modelFrames = 4

type consoleArgs struct {
	Level string `json:"level,omitempty" enum:"log|info|warning|error|debug"`
	Text  string `json:"text,omitempty" private:""`
	paging
	wire.Place
}

type consoleEntry struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	*events.Console
	TargetID string `json:"targetId" mask:"-"`
}

type consoleSummary struct {
	pageEnd
	// Workers are the site's service workers and shared workers, whose logs are their own.
	Workers []string `json:"workers,omitempty" mask:"-"`
}

type consoleResult struct {
	Entries []consoleEntry `json:"entries"`
	consoleSummary
}

func readConsole(ctx context.Context, c *Call, args *consoleArgs) (*consoleResult, error) {
	text := strings.ToLower(args.Text)
	matches := func(event *events.Event) bool {
		line := event.Data.(*events.Console)
		return (args.Level == "" || line.Level == args.Level) && containsFold(line.Text, text)
	}
	lastURL := ""
	weight := func(event *events.Event) int {
		var scratch [256]byte
		return len(appendConsoleLine(scratch[:0], event.Seq, event.Data.(*events.Console), &lastURL))
	}
	found, end, err := c.readLog(ctx, events.KindConsole, args.paging, matches, weight)
	if err != nil {
		return nil, err
	}
	result := &consoleResult{Entries: make([]consoleEntry, len(found)), consoleSummary: consoleSummary{pageEnd: end}}
	for i, event := range found {
		result.Entries[i] = consoleEntry{Seq: event.Seq, Time: event.Time, Console: event.Data.(*events.Console), TargetID: event.TargetID}
	}
	if c.Tab == nil {
		return result, nil
	}
	for i, line := range c.Tab.Debugger().OriginalLines(ctx, found) {
		result.Entries[i].Console = line
	}
	if c.Tab.IsPage() {
		for _, worker := range c.Browser().Workers(c.Tab) {
			result.Workers = append(result.Workers, worker.ID)
		}
	}
	return result, nil
}

func (r *consoleResult) ForModel() (any, string) {
	var text []byte
	lastURL := ""
	for _, entry := range r.Entries {
		text = appendConsoleLine(text, entry.Seq, entry.Console, &lastURL)
	}
	return struct {
		Count int `json:"count"`
		consoleSummary
	}{len(r.Entries), r.consoleSummary}, strings.TrimSuffix(string(text), "\n")
}

// appendConsoleLine writes "12 error text (url:line)". A URL that repeats the last one is left out.
func appendConsoleLine(text []byte, seq uint64, line *events.Console, lastURL *string) []byte {
	text = strconv.AppendUint(text, seq, 10)
	text = appendAll(text, " ", line.Level)
	if line.Source != "" {
		text = appendAll(text, " [", line.Source, "]")
	}
	text = appendAll(text, " ", oneLine(line.Text))
	if line.URL != "" && (line.Line > 0 || line.URL != *lastURL) {
		text = appendPlace(text, line, *lastURL)
		*lastURL = line.URL
	}
	if line.Level != "warning" && len(line.Stack) > 1 {
		for _, frame := range line.Stack[1:min(len(line.Stack), modelFrames)] {
			url := oneLine(events.Cut(frame.URL, 300))
			text = fmt.Appendf(text, "\n    at %s %s:%d:%d", oneLine(frame.Function), url, frame.Line, frame.Column)
		}
	}
	return append(text, '\n')
}

func appendPlace(text []byte, line *events.Console, lastURL string) []byte {
	text = append(text, " ("...)
	if line.URL != lastURL {
		text = append(text, oneLine(events.Cut(line.URL, 300))...)
	}
	if line.Line > 0 {
		text = append(text, ':')
		text = strconv.AppendInt(text, int64(line.Line), 10)
	}
	return append(text, ')')
}

func appendAll(text []byte, parts ...string) []byte {
	for _, part := range parts {
		text = append(text, part...)
	}
	return text
}
