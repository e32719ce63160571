package events

import "encoding/json"

// Kind is the last token of a subject, and says which payload an event has.
type Kind string

// The kinds of event.
const (
	KindConsole   Kind = "console"
	KindNetwork   Kind = "network"
	KindWebSocket Kind = "websocket"
	KindPage      Kind = "page"
	KindTarget    Kind = "target"
	KindCall      Kind = "call"
	KindLane      Kind = "lane"
	KindNode      Kind = "node"
)

// kinds has a row for each kind. Filters, decoding, the store, holds, summaries and the timeline all follow from it.
var kinds = []kindRow{
	row[Console]{kind: KindConsole, droppable: true, withhold: withholdConsole, summarize: summarizeConsole, weigh: weighConsole},
	row[Request]{kind: KindNetwork, droppable: true, withhold: withholdRequest, summarize: summarizeRequest, weigh: weighRequest},
	row[WebSocket]{kind: KindWebSocket, droppable: true, withhold: withholdFrame, summarize: summarizeFrame},
	row[Page]{kind: KindPage, withhold: withholdPage, summarize: summarizePage, weigh: weighPage},
	row[Target]{kind: KindTarget, withhold: withholdTarget, summarize: summarizeTarget, weigh: weighTarget},
	row[Call]{kind: KindCall, summarize: summarizeCall},
	row[Lane]{kind: KindLane, summarize: summarizeLane},
	row[Node]{kind: KindNode, summarize: summarizeNode},
}

// row describes a kind whose payload is a *T. Every field but kind may be left out, and then errs on the safe side.
type row[T any] struct {
	kind Kind
	// droppable events come at a page's pace. When there is no room for them they are counted, and not stored.
	droppable bool
	// withhold gives what may be recorded while a person holds the tab. Without it, nothing of the payload is.
	withhold func(T) T
	// summarize writes the line that tail and the timeline show. Without it, the line is the type.
	summarize func(s *summary, eventType string, data *T)
	// weigh ranks an event for the timeline. Without it, the timeline does not read the kind.
	weigh func(eventType string, data *T) Weight
}

// kindRow is a row of any payload type.
type kindRow interface{ traits() kindTraits }

// kindTraits is a row with its payload type erased. Each function takes a payload of the wrong type for an empty one.
type kindTraits struct {
	kind       Kind
	droppable  bool
	inTimeline bool
	newData    func() any
	withhold   func(data any) any
	summarize  func(s *summary, eventType string, data any)
	weigh      func(eventType string, data any) Weight
}

func (r row[T]) traits() kindTraits {
	payload := func(data any) *T {
		if typed, ok := data.(*T); ok && typed != nil {
			return typed
		}
		return new(T)
	}
	return kindTraits{
		kind:       r.kind,
		droppable:  r.droppable,
		inTimeline: r.weigh != nil,
		newData:    func() any { return new(T) },
		withhold: func(data any) any {
			if r.withhold == nil {
				return new(T)
			}
			return new(r.withhold(*payload(data)))
		},
		summarize: func(s *summary, eventType string, data any) {
			if r.summarize == nil {
				s.add(eventType)
				return
			}
			r.summarize(s, eventType, payload(data))
		},
		weigh: func(eventType string, data any) Weight {
			if r.weigh == nil {
				return Unlisted
			}
			return r.weigh(eventType, payload(data))
		},
	}
}

var (
	traitsByKind = indexKinds(kinds)
	// unknownKind stands in for a kind that has no row, such as one that a later version wrote.
	unknownKind = row[json.RawMessage]{withhold: func(json.RawMessage) json.RawMessage { return json.RawMessage("{}") }}.traits()
)

func indexKinds(rows []kindRow) map[Kind]*kindTraits {
	index := map[Kind]*kindTraits{}
	for _, r := range rows {
		traits := r.traits()
		index[traits.kind] = &traits
	}
	return index
}

func (k Kind) traits() *kindTraits {
	if traits := traitsByKind[k]; traits != nil {
		return traits
	}
	return &unknownKind
}

// Kinds lists every kind of event.
func Kinds() []Kind {
	names := make([]Kind, len(kinds))
	for i, r := range kinds {
		names[i] = r.traits().kind
	}
	return names
}

// NewData returns an empty payload for a kind.
func NewData(kind Kind) any { return kind.traits().newData() }

// Droppable reports whether a node that is overrun may count events of this kind instead of storing them.
func (k Kind) Droppable() bool { return k.traits().droppable }

// InTimeline reports whether an event of this kind can be listed under a call.
func (k Kind) InTimeline() bool { return k.traits().inTimeline }

// Withhold gives a payload as it is recorded while a person holds the tab: without the text that the page chose.
// No list of secrets could do that, since a page may report each key by itself, in any encoding. data is not changed.
func Withhold(kind Kind, data any) any { return kind.traits().withhold(data) }
