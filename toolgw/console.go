package toolgw

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/events"
)

// modelFrames is how much of a stack a model gets, under the line that has its top.
const modelFrames = 4

type consoleArgs struct {
	Level string `json:"level,omitempty" enum:"log|info|warning|error|debug"`
	Text  string `json:"text,omitempty" private:""`
	paging
	place
}

type consoleEntry struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	*events.Console
	TargetID string `json:"targetId"`
}

type consoleSummary struct {
	pageEnd
	// Workers are the site's service workers and shared workers, whose logs are their own.
	Workers []string `json:"workers,omitempty"`
}

type consoleResult struct {
	Entries []consoleEntry `json:"entries"`
	consoleSummary
}

func readConsole(ctx context.Context, c *Call, args *consoleArgs) (*consoleResult, error) {
	text := strings.ToLower(args.Text)
	lastURL := ""
	found, end, err := c.readLog(ctx, events.KindConsole, args.paging, func(event *events.Event) bool {
		line := event.Data.(*events.Console)
		return (args.Level == "" || line.Level == args.Level) && containsFold(line.Text, text)
	}, func(event *events.Event) int {
		var scratch [256]byte
		return len(appendConsoleLine(scratch[:0], event.Seq, event.Data.(*events.Console), &lastURL))
	})
	if err != nil {
		return nil, err
	}
	result := &consoleResult{Entries: make([]consoleEntry, len(found)), consoleSummary: consoleSummary{pageEnd: end}}
	for i, event := range found {
		result.Entries[i] = consoleEntry{event.Seq, event.Time, event.Data.(*events.Console), event.TargetID}
	}
	if c.tab != nil {
		for i, line := range c.tab.OriginalLines(ctx, found) {
			result.Entries[i].Console = line
		}
	}
	if c.tab != nil && c.tab.IsPage() {
		for _, worker := range c.gateway.Lanes.Browser.Workers(c.tab) {
			result.Workers = append(result.Workers, worker.ID)
		}
	}
	return result, nil
}

func (r *consoleResult) forModel() (any, string) {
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
	text = append(append(strconv.AppendUint(text, seq, 10), ' '), line.Level...)
	if line.Source != "" {
		text = append(append(append(text, " ["...), line.Source...), ']')
	}
	text = append(append(text, ' '), oneLine(line.Text)...)
	if line.URL != "" && (line.Line > 0 || line.URL != *lastURL) {
		if text = append(text, " ("...); line.URL != *lastURL {
			text = append(text, oneLine(events.Cut(line.URL, 300))...)
		}
		if line.Line > 0 {
			text = strconv.AppendInt(append(text, ':'), int64(line.Line), 10)
		}
		text, *lastURL = append(text, ')'), line.URL
	}
	for i, frame := range line.Stack[:min(len(line.Stack), modelFrames)] {
		if i > 0 && line.Level != "warning" {
			text = fmt.Appendf(text, "\n    at %s %s:%d:%d", oneLine(frame.Function), oneLine(events.Cut(frame.URL, 300)), frame.Line, frame.Column)
		}
	}
	return append(text, '\n')
}
