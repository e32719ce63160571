package form

import (
	"context"

	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
)

// editorWaitMs is how long a grid has to open or close a cell's editor.
const editorWaitMs = 400

// inner is the step for a field that is part of this one's.
func (s *step) inner(values []string) *step {
	entry := Entry{Locator: s.Locator, Values: values, Secret: s.Secret}
	return &step{Entry: entry, filler: s.filler, number: -1 - s.number}
}

// fill sets a field that is at hand.
func (s *step) fill(ctx context.Context, field *page.Element) error {
	if err := s.begin(ctx, field, ""); err != nil {
		return err
	}
	return s.enter(ctx, field)
}

// setCell edits a grid's cell: it opens the editor, fills that, and confirms it.
func (s *step) setCell(ctx context.Context, cell *page.Element) (judge, error) {
	if err := openCell(ctx, cell); err != nil {
		return nil, err
	}
	editor := s.inner(s.Values)
	failure := withRelated(ctx, cell, func(field *page.Element) error { return editor.fill(ctx, field) }, "cellEditor")
	var closed bool
	if err := cell.Call(ctx, &closed, "awaitCellEditor", false, 0); err != nil {
		return nil, err
	}
	if failure != nil {
		if !closed {
			_ = pressKey(ctx, s.tab(), "Escape", 1) // It leaves the cell as it was.
		}
		return nil, failure
	}
	if !closed {
		if err := confirmByEnter(ctx, s.tab()); err != nil {
			return nil, err
		}
		_ = cell.Call(ctx, &closed, "awaitCellEditor", false, editorWaitMs) // The page may have moved on or stopped.
	}
	return func(after fieldState) verdict {
		found := verdict{holds: after.Value}
		switch {
		case !closed:
			found.doubt = "the cell's editor has stayed open after Enter"
		case len(s.Values) == 1 && sameText(after.text(), s.Values[0]):
		case after.text() == s.before.text():
			found.refused = true
		default:
			found.doubt = "the cell has changed, but does not show the value as it was given"
		}
		return found
	}, nil
}

// openCell starts the editing of a cell by F2, as ARIA lays down, or else by a double click.
func openCell(ctx context.Context, cell *page.Element) error {
	if err := pointer.ClickElement(ctx, cell); err != nil {
		return err
	}
	tab := cell.Document.Tab
	ways := []func() error{
		func() error { return nil }, // The click may have been enough.
		func() error { return pressKey(ctx, tab, "F2", 1) },
		func() error { return pointer.ClickUnwatched(ctx, cell, pointer.Press{Count: 2}) },
	}
	for i, open := range ways {
		if err := open(); err != nil {
			return err
		}
		var editing bool
		if err := cell.Call(ctx, &editing, "awaitCellEditor", true, min(i, 1)*editorWaitMs); err != nil || editing {
			return err
		}
	}
	return &page.Problem{Kind: "not_editable", Detail: "neither F2 nor a double click opens an editor in the cell"}
}
