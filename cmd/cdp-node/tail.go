package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const redialEvery = 250 * time.Millisecond

// eventFlags pick events, for tail and export.
type eventFlags struct {
	Kind   []string `placeholder:"K" help:"Only these kinds: ${kinds}."`
	Lane   string   `placeholder:"L" help:"Only this lane."`
	Target string   `placeholder:"T" help:"Only the tab with this id."`
	Node   string   `placeholder:"N" help:"Only this node of a farm."`
	Cursor string   `placeholder:"C" help:"Start after this cursor; 0 is the beginning."`
}

// kindNames is for the help of --kind.
func kindNames() string {
	var names []string
	for _, kind := range events.Kinds() {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}

// eventSource is a node whose events are ready to be read.
type eventSource struct {
	client  *wire.Client
	options events.Options
	// unstored is the losses that a feed cannot know of yet.
	unstored []events.Gap
}

// open checks the flags, reaches the node, and waits until all that it has recorded can be read.
func (f *eventFlags) open(in *invocation, noFollow bool) (*eventSource, error) {
	after, err := events.ParseCursor(f.Cursor)
	if err != nil {
		return nil, usageError{err}
	}
	filter := events.Filter{Kinds: events.ParseKinds(f.Kind...), Lane: f.Lane, TargetID: f.Target, Node: f.Node}
	if err := filter.Check(); err != nil {
		return nil, usageError{err}
	}
	source := &eventSource{options: events.Options{Filter: filter, After: after, NoFollow: noFollow}}
	if source.client, err = in.remote.Client(in.ctx); err != nil {
		return nil, err
	}
	source.unstored, err = source.client.Sync(in.ctx, source.options)
	return source, err
}

func printGap(gap events.Gap) { fmt.Fprintln(os.Stderr, "cdp-node:", printable(gap.String())) }

type tailCommand struct {
	eventFlags
	NoFollow bool `help:"Print what is stored, and end."`
	JSON     bool `help:"Print one envelope a line."`
}

func (c *tailCommand) Run(in *invocation) error {
	source, err := c.open(in, c.NoFollow)
	if err != nil {
		return err
	}
	for _, gap := range source.unstored {
		printGap(gap)
	}
	options := source.options
	options.OnGap = printGap
	for client := source.client; client != nil; client = redial(in) {
		feed, err := events.Follow(in.ctx, client.Conn, options)
		if err == nil {
			err = c.print(in, feed)
			options.After = feed.Cursor()
		}
		if in.ctx.Err() != nil {
			break
		}
		if c.NoFollow || !client.Conn.IsClosed() && !fault.Is(err, fault.NodeLost) {
			return err
		}
		fmt.Fprintln(os.Stderr, "cdp-node: the node went away; waiting for it to come back")
	}
	if options.After != nil {
		fmt.Fprintln(os.Stderr, "cdp-node: resume with --cursor", options.After)
	}
	return nil
}

// redial waits for a node, and gives nil if interrupted. It starts none, which would undo a stop.
func redial(in *invocation) *wire.Client {
	for {
		select {
		case <-in.ctx.Done():
			return nil
		case <-time.After(redialEvery):
		}
		if client, _, err := node.Dial(in.remote.Given.Home()); err == nil {
			return client
		}
	}
}

func (c *tailCommand) print(in *invocation, feed *events.Feed) error {
	out := bufio.NewWriterSize(stdout, 64<<10)
	inert := &inertWriter{to: out}
	coloured := isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	var line []byte
	for entry, err := range feed.All(in.ctx) {
		if err != nil {
			_ = out.Flush() // A failed write is reported as the program ends.
			return err
		}
		if c.JSON {
			line = append(feed.AppendJSON(line[:0], entry), '\n')
			_, err = inert.Write(line)
		} else {
			_, err = out.WriteString(readable(&entry.Event, len(feed.Cursor()) > 1, coloured))
		}
		if err == nil && !feed.Buffered() {
			err = out.Flush()
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

// The codes of a terminal's colours.
const (
	dim    = "2"
	red    = "31"
	yellow = "33"
	cyan   = "36"
)

var severityColours = map[events.Severity]string{events.Failure: red, events.Warning: yellow}

// readable is "15:04:05.000 SEQ LANE TAB KIND what happened".
func readable(event *events.Event, withNode, coloured bool) string {
	paint := func(colour, text string) string {
		if !coloured || colour == "" {
			return printable(text)
		}
		return "\x1b[" + colour + "m" + printable(text) + "\x1b[0m"
	}
	seq := fmt.Sprint(event.Seq)
	if withNode {
		seq = event.Node + ":" + seq
	}
	clock := event.Time.Local().Format("15:04:05.000")
	place := fmt.Sprintf("%s %6s %s %-6.6s", clock, seq, cmp.Or(event.Lane, "-"), cmp.Or(event.TargetID, "-"))
	kind := fmt.Sprintf("%-7s", event.Kind)
	text, severity := event.Summary(events.MaxText)
	return paint(dim, place) + " " + paint(cyan, kind) + " " + paint(severityColours[severity], text) + "\n"
}

// inertWriter escapes the controls that JSON and Python allow in a string but a terminal obeys.
type inertWriter struct {
	to      io.Writer
	partial []byte // The start of a character that the last write cut.
}

func (w *inertWriter) Write(data []byte) (int, error) {
	rest := append(w.partial, data...)
	safe := make([]byte, 0, len(data))
	for len(rest) > 0 && utf8.FullRune(rest) {
		r, size := utf8.DecodeRune(rest)
		if r != '\n' && (r < ' ' || r > '~') && drivesTerminal(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
		rest = rest[size:]
	}
	w.partial = append(w.partial[:0], rest...)
	_, err := w.to.Write(safe)
	return len(data), err
}
