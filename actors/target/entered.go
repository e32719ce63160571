package target

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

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

func (h *Hold) noteKey(ctx context.Context, t *Tab, stroke keys.Stroke) {
	switch {
	case stroke.Key == "Enter" || stroke.Key == "Tab":
		h.learnTyped(ctx)
		h.lastKey = time.Now()
	case stroke.Key == "Backspace" || stroke.Key == "Delete":
		if h.noteText(ctx, t, ""); stroke.Key == "Backspace" {
			h.typed = h.typed[:max(0, len(h.typed)-1)]
		}
	case stroke.Text != "":
		h.noteText(ctx, t, stroke.Text)
	}
}

func (h *Hold) noteText(ctx context.Context, t *Tab, text string) {
	if h.typing != t {
		h.learnTyped(ctx)
	}
	h.typing, h.typed, h.lastKey = t, append(h.typed, []rune(text)...), time.Now()
}

// learnTyped runs before the caret may leave a field. It takes both the keys,
// since the page may be gone, and the field's value, since they may have been edits.
func (h *Hold) learnTyped(ctx context.Context) {
	t, typed := h.typing, string(h.typed)
	if h.typing, h.typed = nil, nil; t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	secret, read := false, false
	for _, in := range t.sessions() {
		var reply struct {
			Result struct {
				Value struct {
					Value  string
					Secret bool
				}
			}
		}
		if in.hasDocuments() && t.call(ctx, in.Session, whileHeld, "Runtime.evaluate", quietly(focusedField), &reply) == nil && reply.Result.Value.Value != "" {
			field := reply.Result.Value
			h.entered(field.Value, field.Secret)
			secret, read = secret || field.Secret, true
		}
	}
	h.entered(typed, secret || !read)
}

func (h *Hold) entered(value string, secret bool) {
	// Two Chinese characters say as much as four letters.
	if value = strings.TrimSpace(value); len(value) >= minEntered && utf8.RuneCountInString(value) <= maxEntered {
		h.learn(value, secret)
	}
}
