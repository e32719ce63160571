package toolgw

import (
	"cmp"
	"context"
	"time"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/mask"
)

// maxJournaledArgs bounds a call's arguments in the journal. Of longer ones it keeps only the length.
const maxJournaledArgs = 4 * events.MaxText

// JournalArgs are the arguments as JSON values, from which the journal's entry is made when the call ends.
// A handler may replace a value that it has found to be secret.
func (c *Call) JournalArgs() map[string]any { return c.plain }

// WithholdArgs keeps all of the call's arguments out of the journal.
func (c *Call) WithholdArgs() { c.plain = nil }

// Journaled gives valid arguments as the journal may keep them.
func (p Parsed) Journaled(recordInputs bool) map[string]any {
	if len(p.plain) == 0 {
		return nil
	}
	return p.Tool.Schema().journaledMembers(p.plain, recordInputs)
}

func (c *Call) journalStarted() {
	targetID := ""
	if c.Place.TargetID == "" {
		targetID = c.Lane.Record().Current
	}
	c.Gateway.Log.Append(c.journalEvent(events.TypeStarted, targetID, &events.Call{}))
}

// journalFinished returns once the entry would survive a kill, so that no call answers and is then forgotten.
func (c *Call) journalFinished(ctx context.Context, outcome string) {
	entry := &events.Call{
		DurationMs: float64(time.Since(c.began).Microseconds()) / 1000,
		Outcome:    outcome,
		Elements:   c.Elements,
	}
	if args := c.Journaled(c.Settings.RecordInputs); args != nil {
		entry.Args, _ = jsonx.Marshal(args)
	}
	if len(entry.Args) > maxJournaledArgs {
		entry.Args, _ = jsonx.Marshal(lengthOnly{len(entry.Args)})
	}
	// The call has acted, so it answers even if the store fails. The log counts that loss and tells of it.
	_ = c.Gateway.Log.Commit(ctx, c.journalEvent(events.TypeFinished, c.TargetID, entry))
}

func (c *Call) journalEvent(eventType, targetID string, entry *events.Call) events.Event {
	entry.Tool = events.Cut(c.Request.Tool, 100)
	entry.Caller = events.Cut(c.Request.Caller, 200)
	entry.Acts = &c.Acts
	if !c.HasOwnTurn() && events.IsToken(c.Request.Turn) {
		entry.Within = c.Request.Turn
	}
	laneName := events.Cut(c.Place.Lane, 200)
	if c.Lane != nil {
		laneName = c.Lane.Name
	}
	return events.Event{
		Kind:     events.KindCall,
		Type:     eventType,
		Lane:     laneName,
		TargetID: targetID,
		CallID:   c.Request.ID,
		Data:     entry,
	}
}

// lengthOnly stands in the journal for a value that is not kept.
type lengthOnly struct {
	Length int `json:"length"`
}

func lengthOf(value any) lengthOnly {
	if text, isText := value.(string); isText {
		return lengthOnly{utf8.RuneCountInString(text)}
	}
	encoded, _ := jsonx.Marshal(value)
	return lengthOnly{utf8.RuneCount(encoded)}
}

// keepsOnlyLength reports whether a value is too private for the journal.
func (s *Schema) keepsOnlyLength(value any, recordInputs bool) bool {
	if value == mask.Masked { // The mask's length is not the value's.
		return false
	}
	_, isToggle := value.(bool)
	return s.alwaysPrivate || s.private && !recordInputs && !isToggle
}

func (s *Schema) journaled(value any, recordInputs bool) any {
	if s.keepsOnlyLength(value, recordInputs) {
		return lengthOf(value)
	}
	switch value := value.(type) {
	case string:
		return mask.TextUpTo(value, events.MaxText)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = cmp.Or(s.Items, &Schema{}).journaled(item, recordInputs)
		}
		return items
	case map[string]any:
		return s.journaledMembers(value, recordInputs)
	}
	return value
}

func (s *Schema) journaledMembers(members map[string]any, recordInputs bool) map[string]any {
	kept := map[string]any{}
	for name, member := range members {
		described := s.Property(name)
		if described == nil && mask.IsSecretName(name) {
			kept[name] = mask.Masked
		} else {
			kept[name] = cmp.Or(described, &Schema{}).journaled(member, recordInputs)
		}
	}
	return kept
}
