package form

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/internal/fault"
)

const (
	// openWaitMs is how long a list has to open. One that can be typed into need not open before that.
	openWaitMs = 500
	// quietMs is how long a list must stay as it is to count as complete. It outlasts the usual delay before a search is sent.
	quietMs = 600
	// searchLimit bounds the wait for an option to arrive, and the scrolling for one.
	searchLimit = 8 * time.Second
)

// creation matches the option with which a list offers to add what was typed.
var creation = regexp.MustCompile(`(?i)^(?:create|add|new)\b[^"“]*["“](.+)["”]$`)

// listView is one look at a field's list, for one option.
type listView struct {
	Drawn    bool `json:"drawn"`
	Open     bool `json:"open"`  // It is drawn, and not fading.
	Fixed    bool `json:"fixed"` // It is part of the page, and never closes.
	Multiple bool `json:"multiple"`
	Filters  bool `json:"filters"` // There is a box in which to type.
	Match    *struct {
		Label    string `json:"label"`
		Disabled bool   `json:"disabled"`
		Selected bool   `json:"selected"`
	} `json:"match"`
	Offered    []string `json:"offered"`
	More       bool     `json:"more"`       // It offers more than those.
	Unfinished bool     `json:"unfinished"` // It was too long to scroll through.
	Selected   []string `json:"selected"`
	Shown      []string `json:"shown"` // What the field shows.
	Text       string   `json:"text"`  // The part of that which can be edited.
}

// dropDown works the list of a combobox, or a listbox, as a person does.
type dropDown struct {
	action *target.Action
	field  *page.Element
	view   listView // The latest look.
	// unfiltered is the look before anything was typed.
	unfiltered listView
	seen       []string // The labels of all looks.
	typed      bool
}

// look calls a function of the helper that gives a listView.
func (d *dropDown) look(ctx context.Context, function string, args ...any) error {
	d.view = listView{}
	err := d.field.Call(ctx, &d.view, function, args...)
	d.seen = append(d.seen, d.view.Offered...)
	return err
}

// clickWidget clicks a field, or else the box that is drawn around it.
func clickWidget(ctx context.Context, field *page.Element) error {
	click := func(el *page.Element) error { return pointer.ClickUnwatched(ctx, el, pointer.Press{}) }
	err := click(field)
	if _, isProblem := errors.AsType[*page.Problem](err); isProblem {
		return withRelated(ctx, field, click, "fieldBox")
	}
	return err
}

// open shows the list, by a click or else by the down arrow, and looks for an option in it.
func (d *dropDown) open(ctx context.Context, text string) error {
	if err := d.look(ctx, "lookAtList", text); err != nil || d.view.Open {
		return err
	}
	wait := openWaitMs
	if d.view.Filters {
		wait = 0
	}
	if err := clickWidget(ctx, d.field); err != nil {
		return err
	}
	if err := d.look(ctx, "awaitList", text, wait); err != nil || d.view.Drawn || d.view.Filters {
		return err
	}
	if d.field.Call(ctx, nil, "takeFocus") != nil {
		return ctx.Err()
	}
	if err := pressKey(ctx, d.action.Tab, "ArrowDown", 1); err != nil {
		return err
	}
	return d.look(ctx, "awaitList", text, wait)
}

// search brings an option into an open list, if it has one: by typing, by waiting for its requests, and by scrolling.
func (d *dropDown) search(ctx context.Context, text string) error {
	if d.view.Match != nil {
		return nil
	}
	if !d.typed {
		d.unfiltered = d.view
	}
	if d.view.Filters {
		if err := d.filter(ctx, text); err != nil {
			return err
		}
	} else if len(d.view.Offered) > 0 {
		if err := d.look(ctx, "scrollToOption", text, searchLimit.Milliseconds()); err != nil || d.view.Match != nil || d.view.Unfinished {
			return err
		}
	}
	if err := d.await(ctx, text); err != nil || d.view.Match != nil {
		return err
	}
	if err := d.look(ctx, "scrollToOption", text, searchLimit.Milliseconds()); err != nil || d.view.Match != nil {
		return err
	}
	for _, label := range d.view.Offered {
		if parts := creation.FindStringSubmatch(label); parts != nil && parts[1] == text {
			if err := d.look(ctx, "lookAtList", label); err != nil || d.view.Match == nil {
				return err
			}
			d.view.Match.Label = text
			break
		}
	}
	return nil
}

// filter puts text into the box that narrows the list.
func (d *dropDown) filter(ctx context.Context, text string) error {
	d.typed = true
	return withRelated(ctx, d.field, func(box *page.Element) error {
		var state fieldState
		if err := box.Call(ctx, &state, "selectText"); err != nil {
			return err
		}
		if !state.Focused {
			return new(errNoFocus)
		}
		if text == "" {
			return replaceSelection(ctx, d.action.Tab, "")
		}
		// The last character comes as a key, for the lists that search only after one.
		characters := []rune(strings.Join(strings.Fields(text), " "))
		last := max(len(characters)-1, 0)
		if last > 0 {
			if err := replaceSelection(ctx, d.action.Tab, string(characters[:last])); err != nil {
				return err
			}
		}
		return sendText(ctx, d.action.Tab, string(characters[last:]))
	}, "filterBox")
}

// await waits for an option until the list is quiet, with no request under way.
func (d *dropDown) await(ctx context.Context, text string) error {
	giveUp := time.Now().Add(searchLimit)
	for {
		if err := d.look(ctx, "awaitOption", text, quietMs, time.Until(giveUp).Milliseconds()); err != nil || d.view.Match != nil {
			return err
		}
		waited, err := awaitWork(ctx, d.action)
		if err != nil || !waited || time.Now().After(giveUp) {
			return err
		}
	}
}

// pick clicks the option that the latest look matched, or else the one that has since taken its place.
func (d *dropDown) pick(ctx context.Context, text string) error {
	return clickWhenStill(ctx, d.field, func() error { return d.look(ctx, "lookAtList", text) }, "matchedOption")
}

// clickWhenStill clicks the part of a field that a function of the helper gives. A part that is still
// appearing, or is drawn anew, is waited out; refresh, if set, runs before each further try.
func clickWhenStill(ctx context.Context, field *page.Element, refresh func() error, function string, args ...any) error {
	giveUp := time.Now().Add(page.Patience)
	for {
		patient := time.Now().Before(giveUp)
		err := withRelated(ctx, field, func(part *page.Element) error {
			part.Patient = patient
			return pointer.ClickElement(ctx, part)
		}, function, args...)
		if _, isProblem := errors.AsType[*page.Problem](err); !isProblem || !patient {
			return err
		}
		page.AwaitChange(ctx, field.Document.Tab)
		if refresh == nil {
			continue
		}
		if err := refresh(); err != nil {
			return err
		}
	}
}

// close puts the list away. Escape comes last, since with no list open it may close the dialog around the field.
func (d *dropDown) close(ctx context.Context) error {
	if err := d.look(ctx, "awaitListGone", closeWaitMs); err != nil || !d.view.Open && !d.typed {
		return err
	}
	// Leaving the field also shows whether it has taken what was typed.
	if err := d.field.Call(ctx, nil, "leaveField"); err != nil {
		return err
	}
	if err := d.look(ctx, "awaitListGone", closeWaitMs); err != nil {
		return err
	}
	if err := d.field.Call(ctx, nil, "returnToField"); err != nil || !d.view.Open || d.view.Fixed {
		return err
	}
	if err := pressKey(ctx, d.action.Tab, "Escape", 1); err != nil {
		return err
	}
	return d.look(ctx, "awaitListGone", closeWaitMs)
}

// offers says what a list has in place of text. narrowed is the look after the search.
func (d *dropDown) offers(text string, narrowed listView) string {
	view := narrowed
	if len(view.Offered) == 0 {
		view = d.unfiltered
	}
	if len(view.Offered) == 0 {
		return fmt.Sprintf("it offers no option for %q", text)
	}
	labels, _ := json.Marshal(view.Offered)
	told := fmt.Sprintf("it offers no %q, but %s", text, labels)
	switch {
	case view.Unfinished:
		told += " and more, too many to search"
	case view.More:
		told += " and more"
	}
	return told
}

// isGone reports whether an error says that the page has reacted by moving on or stopping.
func isGone(err error) bool {
	return target.Interrupted(err) || fault.Is(err, fault.StaleRef, fault.TabClosed)
}
