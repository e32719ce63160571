// Package events is the public contract of a node's event stream: subjects, the
// envelope, typed payloads, and reading the stream.
//
// Every event is stored in the JetStream stream EVENTS, under the subject
// cdp.events.NODE.TARGET.KIND, and its stream sequence is its cursor. The
// events of one tab are in the order in which Chrome reported them.
package events

import (
	"fmt"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/internal/streams"
)

const (
	// Version is the envelope's version.
	Version = 1
	// Stream is the name of the JetStream stream.
	Stream = streams.Events
	// NoTarget stands in a subject for an event that belongs to no tab.
	NoTarget = "_"
	// MaxText is the most bytes that one piece of text in an event keeps.
	MaxText = 16 << 10
)

// Event is the envelope.
type Event struct {
	V int `json:"v"`
	// Seq is the cursor. It is not stored in the event; readers fill it in.
	Seq uint64 `json:"seq,omitempty"`
	// Ordinal counts the events of one subject from 1, so a jump shows a loss.
	Ordinal  uint64    `json:"ordinal"`
	ID       string    `json:"id" mask:"-"`
	Time     time.Time `json:"time"`
	Node     string    `json:"node" mask:"-"`
	TargetID string    `json:"targetId,omitempty" mask:"-"`
	Lane     string    `json:"lane,omitempty" mask:"-"`
	// CallID names the tool call during which the event began, if any.
	CallID string `json:"callId,omitempty" mask:"-"`
	Kind   Kind   `json:"kind" mask:"-"`
	Type   string `json:"type" mask:"-"`
	// Data points to the payload of the kind, such as *Console. For a kind
	// that this version does not know it is a *json.RawMessage.
	Data any `json:"data"`
}

// Subject is where events of a kind are published. Any token may be "*".
func Subject(node, targetID string, kind Kind) string {
	if targetID == "" {
		targetID = NoTarget
	}
	return "cdp.events." + node + "." + targetID + "." + string(kind)
}

// IsToken reports whether text can be one token of a subject, with no wildcard.
func IsToken(text string) bool {
	return text != "" && len(text) <= 128 && !strings.ContainsFunc(text, func(r rune) bool {
		return r <= ' ' || r > '~' || r == '.' || r == '*' || r == '>'
	})
}

// Cut shortens text to about limit bytes, on a character's edge, and says so.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%s…[truncated %d bytes]", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
}
