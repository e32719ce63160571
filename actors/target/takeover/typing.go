package takeover

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/keys"
	"github.com/cdp-node/cdp-node/internal/mask"
)

// fieldLimit is how long a page gets to say whether a field is a secret one. Without an answer it is taken to be.
const fieldLimit = time.Second

// typing follows what a person types, so that a secret among it is hidden from then on.
type typing struct {
	watched []*target.Document // Those that have been given the helper.
	lastKey time.Time

	// These are of the text that has gone in since the caret was last put somewhere.
	tab     *target.Tab
	text    []rune
	field   *page.Element // Where it began, if that is a secret field.
	unknown bool          // The page did not say where it began.
}

// watch loads the helper into each new document. It notes the password fields before "show password" changes them.
func (t *typing) watch(ctx context.Context, tab *target.Tab) {
	ctx, cancel := context.WithTimeout(page.ForPerson(ctx), fieldLimit)
	defer cancel()
	documents, err := tab.Frames().Present(ctx)
	if err != nil || tab.Status().Blocker(target.WhileHeld) != nil {
		return
	}
	var loading sync.WaitGroup
	for _, d := range documents {
		if !slices.Contains(t.watched, d) {
			loading.Go(func() { _, _ = page.Document{Document: d}.IsolatedWorld(ctx) })
		}
	}
	loading.Wait()
	t.watched = documents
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

// noteText looks at the field before its first key, since the page may move on at the last.
func (t *typing) noteText(ctx context.Context, tab *target.Tab, text string) {
	if t.tab != tab {
		t.learnTyped(ctx)
		ctx, cancel := context.WithTimeout(page.ForPerson(ctx), fieldLimit)
		defer cancel()
		field, err := focusedSecretField(ctx, tab)
		t.tab = tab
		t.field = field
		t.unknown = err != nil
	}
	t.text = append(t.text, []rune(text)...)
	t.lastKey = time.Now()
}

// noteAnswer learns the answer to a prompt that asks for a password.
func (t *typing) noteAnswer(tab *target.Tab, answer string) {
	t.lastKey = time.Now()
	if dialog := tab.Status().Dialog; dialog != nil && (mask.Field{Names: []string{dialog.Message}}).MayBeSecret() {
		tab.Env.Log.Secrets.Learn(answer)
	}
}

// learnTyped runs before the caret may leave a field. It learns the keys, since the page may be gone, and also
// the values of the first field and the last: the keys may have been edits, and the page may have moved the caret.
func (t *typing) learnTyped(ctx context.Context) {
	if t.tab == nil {
		return
	}
	ctx, cancel := context.WithTimeout(page.ForPerson(ctx), fieldLimit)
	defer cancel()
	last, err := focusedSecretField(ctx, t.tab)
	if t.field != nil || t.unknown && err != nil {
		t.tab.Env.Log.Secrets.Learn(string(t.text))
	}
	for _, field := range []*page.Element{t.field, last} {
		if field == nil {
			continue
		}
		var state fieldState
		if field.Call(ctx, &state, "read") == nil && mask.IsLegible(state.text()) {
			_ = field.Protect(ctx, state.text()) // It fails only if the field is gone.
		}
		field.Release()
	}
	t.tab = nil
	t.text = nil
	t.field = nil
}

type fieldState struct {
	Value   any        `json:"value"`
	Secrecy mask.Field `json:"secrecy"`
}

func (f fieldState) text() string {
	text, _ := f.Value.(string)
	return strings.TrimSpace(text)
}

// focusedSecretField gives the field that has the caret, or nil if that is no secret one. The caller releases it.
func focusedSecretField(ctx context.Context, tab *target.Tab) (*page.Element, error) {
	field, err := page.Focused(ctx, tab)
	if _, noFocus := errors.AsType[*page.Problem](err); noFocus {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var state fieldState
	if err := field.Call(ctx, &state, "read"); err != nil || !state.Secrecy.IsSecret() {
		field.Release()
		return nil, err
	}
	return field, nil
}
