package events

import (
	"strconv"
	"strings"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Error is a refusal, with a stable Code and a Hint. A bad filter or cursor has
// the code invalid_argument, and a cursor from another store has conflict.
type Error = fault.Error

// Position is a place in one node's store: after the event numbered Seq.
type Position struct {
	// Node may be empty in a cursor that has one position.
	Node string
	Seq  uint64
	// Epoch names the store. Without it, a cursor from a deleted store is
	// noticed only until the new store has grown past it.
	Epoch string
}

// Cursor is a place in a feed. Its text is [NODE:]SEQ[@EPOCH] for each node,
// with commas between. A node that it leaves out is read from the beginning.
type Cursor []Position

// Beginning is the cursor before the oldest stored event.
func Beginning() Cursor { return Cursor{{}} }

// ParseCursor reads a cursor's text. Empty text gives nil.
func ParseCursor(text string) (Cursor, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	var cursor Cursor
	for part := range strings.SplitSeq(text, ",") {
		p, valid := parsePosition(part)
		_, repeated := cursor.of(p.Node)
		if !valid || repeated || p.Node == "" && part != text {
			return nil, fault.New(fault.InvalidArgument, "cursor %.200q is not a cursor", text).
				Next("give an event's cursor or seq, or 0 for the beginning; across nodes it looks like a:12,b:40")
		}
		cursor = append(cursor, p)
	}
	return cursor, nil
}

func parsePosition(text string) (p Position, valid bool) {
	if node, rest, hasNode := strings.Cut(text, ":"); hasNode {
		if !IsToken(node) {
			return p, false
		}
		p.Node, text = node, rest
	}
	digits, epoch, hasEpoch := strings.Cut(text, "@")
	seq, err := strconv.ParseUint(digits, 10, 63)
	p.Seq, p.Epoch = seq, epoch
	return p, err == nil && (!hasEpoch || IsToken(epoch))
}

func (c Cursor) of(node string) (Position, bool) {
	for _, p := range c {
		if p.Node == node {
			return p, true
		}
	}
	return Position{}, false
}

func (c Cursor) String() string {
	var text []byte
	for i, p := range c {
		if i > 0 {
			text = append(text, ',')
		}
		text = p.append(text)
	}
	return string(text)
}

func (p Position) append(text []byte) []byte {
	if p.Node != "" {
		text = append(append(text, p.Node...), ':')
	}
	text = strconv.AppendUint(text, p.Seq, 10)
	if p.Epoch != "" {
		text = append(append(text, '@'), p.Epoch...)
	}
	return text
}
