package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const redialEvery = 250 * time.Millisecond

// eventFlags pick events, for tail and export.
type eventFlags struct {
	Kind   []string `placeholder:"K" help:"Only these kinds: console, network, websocket, page, target, call, lane, node."`
	Lane   string   `placeholder:"L" help:"Only this lane."`
	Target string   `placeholder:"T" help:"Only the tab with this id."`
	Node   string   `placeholder:"N" help:"Only this node of a farm."`
	Cursor string   `placeholder:"C" help:"Start after this cursor; 0 is the beginning."`
}

// open checks the flags, reaches the node, and waits until all that it has recorded can be read.
func (f *eventFlags) open(in *invocation, noFollow bool) (client *wire.Client, options events.Options, err error) {
	options.NoFollow = noFollow
	options.Filter = events.Filter{Kinds: events.ParseKinds(f.Kind...), Lane: f.Lane, TargetID: f.Target, Node: f.Node}
	options.OnGap = func(gap events.Gap) {
		fmt.Fprintf(os.Stderr, "cdp-node: retention removed %d events of %s before they were read\n", gap.Missed, printable(gap.Node))
	}
	options.After, err = events.ParseCursor(f.Cursor)
	if err = cmp.Or(err, options.Check()); err != nil {
		return nil, options, usageError{err}
	}
	if client, err = in.remote.Client(in.ctx); err == nil {
		err = client.Sync(in.ctx, noFollow)
	}
	return client, options, err
}

type tailCommand struct {
	eventFlags
	NoFollow bool `help:"Print what is stored, and end."`
	JSON     bool `help:"Print one envelope a line."`
}

func (c *tailCommand) Run(in *invocation) error {
	client, options, err := c.open(in, c.NoFollow)
	if err != nil {
		return err
	}
	for ; client != nil; client = redial(in) {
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
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	inert := &inertWriter{to: out}
	coloured := term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	var line []byte
	for entry, err := range feed.All(in.ctx) {
		if err != nil {
			return cmp.Or(out.Flush(), err)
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

// readable is "15:04:05.000 SEQ LANE TAB KIND what happened".
func readable(event *events.Event, withNode, coloured bool) string {
	const dim, red, yellow, cyan = "2", "31", "33", "36"
	paint := func(colour, text string) string {
		if text = printable(text); !coloured || colour == "" {
			return text
		}
		return "\x1b[" + colour + "m" + text + "\x1b[0m"
	}
	seq := fmt.Sprint(event.Seq)
	if withNode {
		seq = event.Node + ":" + seq
	}
	text, severity := event.Summary(events.MaxText)
	return paint(dim, fmt.Sprintf("%s %6s %s %-6.6s", event.Time.Local().Format("15:04:05.000"), seq, cmp.Or(event.Lane, "-"), cmp.Or(event.TargetID, "-"))) + " " +
		paint(cyan, fmt.Sprintf("%-7s", event.Kind)) + " " +
		paint(map[events.Severity]string{events.Failure: red, events.Warning: yellow}[severity], text) + "\n"
}

// inertWriter escapes the controls that JSON and Python allow in a string but a terminal obeys.
type inertWriter struct {
	to      io.Writer
	partial []byte // The start of a character that the last write cut.
}

func (w *inertWriter) Write(data []byte) (int, error) {
	rest, safe := append(w.partial, data...), make([]byte, 0, len(data))
	for len(rest) > 0 && utf8.FullRune(rest) {
		r, size := utf8.DecodeRune(rest)
		if r != '\n' && unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r) {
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
