package takeover

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/keys"
)

// What a person enters is hidden in later events if its length is within
// these. Hiding a shorter value would blank ordinary words.
const minEntered, maxEntered = 4, 1000

// focusedField reads the field that has the caret, through open shadow roots and frames of the same origin.
const focusedField = `(() => {
  let at = document.activeElement;
  for (let inner; (inner = (at?.shadowRoot ?? at?.contentDocument)?.activeElement); ) at = inner;
  const secret = at?.type === "password" || /cc-|password|one-time-code/.test(at?.autocomplete);
  return { value: at?.isContentEditable ? at.innerText : at?.selectionStart === undefined ? "" : at.value, secret };
})()`

// typing follows what a person types, so that it can be hidden from then on.
type typing struct {
	learn   func(value string, secret bool)
	tab     *target.Tab // Where text went that has not been learned yet.
	text    []rune
	lastKey time.Time
}

func (t *typing) noteKey(ctx context.Context, tab *target.Tab, stroke keys.Stroke) {
	switch {
	case stroke.Key == "Enter" || stroke.Key == "Tab":
		t.learnTyped(ctx)
		t.lastKey = time.Now()
	case stroke.Key == "Backspace":
		t.noteText(ctx, tab, "")
		t.text = t.text[:max(0, len(t.text)-1)]
	case stroke.Key == "Delete":
		t.noteText(ctx, tab, "")
	case stroke.Text != "":
		t.noteText(ctx, tab, stroke.Text)
	}
}

func (t *typing) noteText(ctx context.Context, tab *target.Tab, text string) {
	if t.tab != tab {
		t.learnTyped(ctx)
	}
	t.tab = tab
	t.text = append(t.text, []rune(text)...)
	t.lastKey = time.Now()
}

type fieldValue struct {
	Value  string
	Secret bool
}

// learnTyped runs before the caret may leave a field. It learns the keys, since the
// page may be gone, and also the field's value, since the keys may have been edits.
func (t *typing) learnTyped(ctx context.Context) {
	if t.tab == nil {
		return
	}
	anySecret, anyRead := false, false
	for _, field := range readEach[fieldValue](ctx, t.tab, focusedField) {
		if field.Value != "" {
			t.entered(field.Value, field.Secret)
			anySecret = anySecret || field.Secret
			anyRead = true
		}
	}
	t.entered(string(t.text), anySecret || !anyRead) // A field that cannot be read may have been a password's.
	t.tab = nil
	t.text = nil
}

func (t *typing) entered(value string, secret bool) {
	value = strings.TrimSpace(value)
	// The lower bound counts bytes, as two Chinese characters say as much as four letters.
	if len(value) >= minEntered && utf8.RuneCountInString(value) <= maxEntered {
		t.learn(value, secret)
	}
}
