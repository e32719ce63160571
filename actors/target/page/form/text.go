package form

import (
	"context"
	"fmt"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target/page"
)

// maxRetyped bounds the text that is tried again key by key.
const maxRetyped = 200

var errNoFocus = page.Problem{Kind: "not_editable", Detail: "it does not keep the focus"}

// setText replaces the text that the helper has selected, and reads the field back.
func (s *step) setText(ctx context.Context, el *page.Element) error {
	text := s.Values[0]
	s.judge = holdsText(text)
	if err := s.replaceText(ctx, el, text); err != nil {
		return err
	}
	return s.finishText(ctx, text)
}

// finishText reads a text field back. If it has ignored the text, that is typed again: an input mask may take nothing but keys.
func (s *step) finishText(ctx context.Context, text string) error {
	if err := s.finish(ctx); err != nil {
		return err
	}
	ignored := s.after.Kind != "editor" && s.after.text() == s.before.text() && s.judge(s.after).refused
	if !ignored || !s.after.Focused || text == "" || len(text) > maxRetyped || strings.ContainsAny(text, "\r\n\t") {
		return nil
	}
	if err := checkKeysArrive(ctx, s.tab()); err != nil {
		return err
	}
	field, err := s.field(ctx)
	if err != nil {
		return err
	}
	defer field.Release()
	if err := field.Call(ctx, nil, "selectText"); err != nil {
		return err
	}
	if err := sendText(ctx, s.tab(), text); err != nil {
		return err
	}
	return s.finish(ctx)
}

func (s *step) replaceText(ctx context.Context, el *page.Element, text string) error {
	if !s.before.Focused {
		return new(errNoFocus)
	}
	if err := protect(ctx, el, s.before, text); err != nil {
		return err
	}
	return replaceSelection(ctx, s.tab(), text)
}

// setBoxes types a code into a row of boxes, one character in each.
func (s *step) setBoxes(ctx context.Context, row *page.Element) (judge, error) {
	code := []rune(s.Values[0])
	if len(code) != s.before.Boxes {
		code = []rune(strings.NewReplacer(" ", "", "-", "").Replace(s.Values[0])) // As codes are printed.
	}
	if len(code) > s.before.Boxes {
		return nil, &page.Problem{Kind: "value", Detail: fmt.Sprintf("it takes at most %d characters", s.before.Boxes)}
	}
	if err := s.protectBoxes(ctx, row, string(code)); err != nil {
		return nil, err
	}
	for i := min(s.before.Boxes, len([]rune(s.before.text()))) - 1; i >= len(code); i-- {
		if err := s.typePart(ctx, row, i, ""); err != nil {
			return nil, err
		}
	}
	for i, character := range code {
		if err := s.typePart(ctx, row, i, string(character)); err != nil {
			return nil, err
		}
	}
	return func(after fieldState) verdict {
		if s.before.Secrecy.IsSecret() && essence(after.text()) == "" && after.text() != "" {
			return verdict{holds: after.Value, doubt: "the boxes do not show what they hold"}
		}
		return verdict{holds: after.Value, refused: !strings.EqualFold(after.text(), string(code))}
	}, nil
}

// protectBoxes hides a secret code, and each box that will hold a character of it.
func (s *step) protectBoxes(ctx context.Context, row *page.Element, code string) error {
	if !s.before.Secrecy.IsSecret() {
		return nil
	}
	s.tab().Env.Log.Secrets.Learn(code)
	for i := range s.before.Boxes {
		if err := withRelated(ctx, row, func(box *page.Element) error { return box.MarkSecret(ctx) }, "partOf", i); err != nil {
			return err
		}
	}
	return nil
}

// typePart types into one box of a row, or one segment of a date. Empty text clears it.
func (s *step) typePart(ctx context.Context, whole *page.Element, index int, text string) error {
	if err := whole.Call(ctx, nil, "focusPart", index); err != nil {
		return err
	}
	if text == "" {
		return pressKey(ctx, s.tab(), "Delete", 1)
	}
	for _, character := range text { // A segment redraws itself after each.
		if err := sendText(ctx, s.tab(), string(character)); err != nil {
			return err
		}
	}
	return nil
}

// withRelated runs use on the element that a function of the helper gives for el.
func withRelated(ctx context.Context, el *page.Element, use func(*page.Element) error, function string, args ...any) error {
	related, err := el.Related(ctx, function, args...)
	if err != nil {
		return err
	}
	if related == nil {
		return &page.Problem{Kind: "detached"}
	}
	defer related.Release()
	return use(related)
}
