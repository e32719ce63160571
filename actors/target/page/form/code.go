package form

import (
	"context"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// A code editor indents and completes what is typed, and draws only some lines. So its text
// is set by a paste and read by a copy, both as events that leave the clipboard alone.

var codeSpelling = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// setCode replaces all the text of a code editor.
func (s *step) setCode(ctx context.Context, field *page.Element) (judge, error) {
	text := s.Values[0]
	if err := protect(ctx, field, s.before, text); err != nil {
		return nil, err
	}
	if err := selectAllCode(ctx, field); err != nil {
		return nil, err
	}
	if err := replaceCode(ctx, field, text); err != nil {
		return nil, err
	}
	var err error
	s.code, err = readCode(ctx, field)
	if err != nil && !isGone(err) {
		return nil, err
	}
	return func(fieldState) verdict { return judgeCode(s.code, text) }, nil
}

// replaceCode puts text in place of an editor's selection.
func replaceCode(ctx context.Context, field *page.Element, text string) error {
	if len(text) > 1 {
		_, err := paste(ctx, field, text)
		return err
	}
	// An editor may take a lone bracket for a key, and close it. So it comes with a letter, which is then deleted.
	if text != "" {
		if _, err := paste(ctx, field, text+"x"); err != nil {
			return err
		}
	}
	return pressKey(ctx, field.Document.Tab, "Backspace", 1)
}

func selectAllCode(ctx context.Context, field *page.Element) error {
	if err := field.Call(ctx, nil, "takeFocus"); err != nil {
		return err
	}
	return pressShortcut(ctx, field, "a")
}

func pressShortcut(ctx context.Context, field *page.Element, key string) error {
	var modifier string
	if err := field.Document.Call(ctx, &modifier, "shortcutKey"); err != nil {
		return err
	}
	return pressKey(ctx, field.Document.Tab, modifier+"+"+key, 1)
}

// readCode gives an editor's text, and leaves the caret at its end.
func readCode(ctx context.Context, field *page.Element) (code fieldState, err error) {
	if err := selectAllCode(ctx, field); err != nil {
		return code, err
	}
	if err := field.Call(ctx, &code, "copyCode"); err != nil {
		return code, err
	}
	return code, pressKey(ctx, field.Document.Tab, "ArrowRight", 1)
}

// rereadCode reads an editor again if it draws other text than it did. That takes the focus, so it is not done without cause.
func (s *step) rereadCode(ctx context.Context, now fieldState) {
	if now.Drawn == s.after.Drawn {
		return
	}
	field, err := s.field(ctx)
	if err != nil {
		return
	}
	defer field.Release()
	if code, err := readCode(ctx, field); err == nil {
		s.code = code
	}
}

func judgeCode(code fieldState, given string) verdict {
	held := codeSpelling.Replace(code.text())
	given = codeSpelling.Replace(given)
	if !code.Whole {
		held = strings.ReplaceAll(held, "\u00a0", " ")
		given = strings.ReplaceAll(given, "\u00a0", " ")
	}
	if given == "" && held == "\n" { // With nothing selected, an editor copies the caret's line.
		held = ""
	}
	found := verdict{holds: held}
	switch {
	case held == given:
	case code.Whole:
		found.refused = true
		found.hint = "the editor is read-only, or rewrites what is pasted"
	case code.Kind == "editor" && (held == "" || !strings.Contains(given, held)):
		found.refused = true
	default:
		found.doubt = "the editor does not give out its text, and the value is only what it draws"
	}
	return found
}

// typeCode types into an editor that keeps its text apart from the field that takes its keys.
func typeCode(ctx context.Context, a *target.Action, el *page.Element, text string, atEnd bool) (ReadBack, error) {
	if atEnd {
		if err := el.Call(ctx, nil, "focus"); err != nil {
			return ReadBack{}, err
		}
		if err := moveToEnd(ctx, el); err != nil {
			return ReadBack{}, err
		}
	}
	return watchCode(ctx, a, el, text, func() error { return sendText(ctx, a.Tab, text) })
}

func moveToEnd(ctx context.Context, el *page.Element) error {
	if err := pressShortcut(ctx, el, "a"); err != nil {
		return err
	}
	return pressKey(ctx, el.Document.Tab, "ArrowRight", 1)
}

// watchCode runs send, and judges by what the editor draws whether it has taken text. To select and copy would move the caret.
func watchCode(ctx context.Context, a *target.Action, el *page.Element, text string, send func() error) (ReadBack, error) {
	var before, after string
	if err := el.Call(ctx, &before, "drawnCode"); err != nil {
		return ReadBack{}, err
	}
	if err := send(); err != nil {
		return ReadBack{}, err
	}
	var unread error
	err := page.SettleAfter(ctx, a, func(ctx context.Context) error {
		unread = el.Call(ctx, &after, "drawnCode")
		return nil
	})
	switch {
	case err != nil:
		return ReadBack{}, err
	case unread == nil && after == before && essence(text) != "" && !strings.Contains(essence(after), essence(text)) && essence(before) != "":
		return ReadBack{}, fault.New(fault.Rejected, "the text was sent, but the editor has not changed").Next("it may be read-only")
	}
	return ReadBack{Doubt: Unverified("a code editor may indent or complete its input; chrome_snapshot shows it, and chrome_fill sets it exactly")}, nil
}
