package form

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// pathSeparator divides the levels of a list in which one option opens the next list.
var pathSeparator = regexp.MustCompile(` [/>] `)

// choice makes a combobox or a listbox hold the wanted options, and no others.
type choice struct {
	dropDown
	wanted []string
	before []string // What the field showed.
	chosen []string // The labels of the wanted options.
	// several is set once the field shows that it holds more than one option.
	several bool
	// dropped is what the field held, and was to lose.
	dropped []string
	// unlisted says what the list offered, if the text stays in the field without being one of its options.
	unlisted string
	// wasShown is set if the field showed all that was chosen when its list had closed.
	wasShown bool
}

func (s *step) setChoice(ctx context.Context, field *page.Element) (judge, error) {
	c := &choice{
		dropDown: dropDown{action: s.filler.action, field: field},
		wanted:   slices.DeleteFunc(slices.Clone(s.Values), func(text string) bool { return text == "" }),
		before:   s.before.Shown,
		several:  len(s.Values) != 1,
	}
	for _, text := range c.wanted {
		if err := protect(ctx, field, s.before, text); err != nil {
			return nil, err
		}
	}
	err := c.set(ctx)
	if isGone(err) && len(c.chosen) == len(c.wanted) {
		return c.judge, nil
	}
	if problem, ok := errors.AsType[*page.Problem](err); ok && problem.Kind == "option" && len(c.chosen) > 0 {
		return nil, fault.New(fault.InvalidArgument, "%s: %s", s.Locator, problem.Detail).
			Next("it has taken %q so far; give the whole list again, of options that it offers", c.chosen)
	}
	return c.judge, err
}

func (c *choice) set(ctx context.Context) error {
	for _, text := range c.wanted {
		if err := c.add(ctx, text); err != nil {
			_ = c.close(ctx) // The list must not cover the next field.
			return err
		}
	}
	if err := c.dropOthers(ctx); err != nil {
		_ = c.close(ctx)
		return err
	}
	err := c.close(ctx)
	c.wasShown = !slices.ContainsFunc(c.chosen, func(label string) bool { return !mentions(c.view.Shown, label) })
	return err
}

func indexOf(texts []string, text string) int {
	return slices.IndexFunc(texts, func(other string) bool { return strings.EqualFold(other, text) })
}

// add chooses one option, unless the field has it: a second click would take it out again.
func (c *choice) add(ctx context.Context, text string) error {
	if i := indexOf(c.before, text); i >= 0 {
		c.chosen = append(c.chosen, c.before[i])
		return nil
	}
	if err := c.open(ctx, text); err != nil {
		return err
	}
	if path := pathSeparator.Split(text, -1); c.view.Match == nil && len(path) > 1 && indexOf(c.view.Offered, path[0]) >= 0 {
		return c.addPath(ctx, path)
	}
	if err := c.search(ctx, text); err != nil {
		return err
	}
	match := c.view.Match
	switch {
	case match == nil:
		return c.keepAsText(ctx, text)
	case match.Disabled:
		return &page.Problem{Kind: "option", Detail: fmt.Sprintf("its option %q is disabled", match.Label)}
	}
	c.several = c.several || c.view.Multiple
	c.chosen = append(c.chosen, match.Label)
	if match.Selected && c.view.Multiple || indexOf(c.before, match.Label) >= 0 {
		return nil
	}
	if err := c.pick(ctx, text); err != nil {
		c.chosen = c.chosen[:len(c.chosen)-1]
		return err
	}
	return c.look(ctx, "awaitListGone", closeWaitMs)
}

// addPath chooses an option at each level in turn.
func (c *choice) addPath(ctx context.Context, path []string) error {
	for _, text := range path {
		if err := c.await(ctx, text); err != nil {
			return err
		}
		if c.view.Match == nil || c.view.Match.Disabled {
			return &page.Problem{Kind: "option", Detail: c.offers(text, c.view)}
		}
		if err := c.pick(ctx, text); err != nil {
			return err
		}
	}
	c.chosen = append(c.chosen, path[len(path)-1])
	return c.look(ctx, "awaitListGone", closeWaitMs)
}

// keepAsText settles a text that is no option. A field that only suggests keeps it when it is left; one that must be chosen from does not.
func (c *choice) keepAsText(ctx context.Context, text string) error {
	if !c.view.Drawn && !c.typed {
		return &page.Problem{Kind: "not_editable", Detail: "it takes no text, and neither a click nor the down arrow opens a list"}
	}
	offers := c.offers(text, c.view)
	if err := c.close(ctx); err != nil {
		return err
	}
	if indexOf(c.view.Shown, strings.Join(strings.Fields(text), " ")) < 0 {
		return &page.Problem{Kind: "option", Detail: offers}
	}
	c.chosen = append(c.chosen, text)
	c.unlisted = offers
	return nil
}

// dropOthers takes out what the field held before and still shows: by each tag's button, by the list, or by Backspace.
func (c *choice) dropOthers(ctx context.Context) error {
	if err := c.look(ctx, "lookAtList", ""); err != nil {
		return err
	}
	var rest []string
	for _, text := range c.view.Shown {
		if indexOf(c.before, text) < 0 || indexOf(c.chosen, text) >= 0 {
			continue
		}
		removed, err := c.removeTag(ctx, text)
		if err != nil {
			return err
		}
		if !removed {
			rest = append(rest, text)
		}
	}
	// A field may show all its options in one text, which then says nothing of what to drop.
	if c.view.Multiple || len(rest) > 0 && (c.several || len(c.wanted) == 0) {
		if err := c.unselect(ctx); err != nil {
			return err
		}
	}
	if len(c.wanted) > 0 || len(rest) == 0 || c.view.Multiple {
		return nil
	}
	return c.clear(ctx, rest)
}

// removeTag reports whether the text was a tag with a button of its own.
func (c *choice) removeTag(ctx context.Context, text string) (bool, error) {
	button, err := c.field.Related(ctx, "tagRemover", text)
	if button == nil {
		return false, err
	}
	button.Release()
	c.several = true
	c.dropped = append(c.dropped, text)
	if err := clickWhenStill(ctx, c.field, nil, "tagRemover", text); err != nil {
		return false, err
	}
	return true, c.field.Call(ctx, nil, "awaitChoiceGone", text, closeWaitMs)
}

// unselect clicks the selected options that are not wanted, in a list that takes several.
func (c *choice) unselect(ctx context.Context) error {
	if err := c.open(ctx, ""); err != nil || !c.view.Multiple {
		return err
	}
	c.several = true
	for _, label := range c.view.Selected {
		if indexOf(c.chosen, label) >= 0 {
			continue
		}
		c.dropped = append(c.dropped, label)
		if err := c.open(ctx, label); err != nil {
			return err
		}
		if err := c.pick(ctx, label); err != nil {
			return err
		}
	}
	return nil
}

// clear empties a field that holds one option. A text that it shows may be only its prompt, unless the list has it.
func (c *choice) clear(ctx context.Context, shown []string) error {
	for _, text := range shown {
		if err := c.open(ctx, text); err != nil {
			return err
		}
		if c.view.Match != nil || c.view.Text == text {
			c.dropped = append(c.dropped, text)
		}
	}
	if c.view.Filters {
		if err := c.filter(ctx, ""); err != nil {
			return err
		}
	}
	if err := c.close(ctx); err != nil || !mentionsAny(c.view.Shown, shown) {
		return err
	}
	button, err := c.field.Related(ctx, "clearButton")
	if err != nil {
		return err
	}
	if button != nil {
		button.Release()
		return clickWhenStill(ctx, c.field, nil, "clearButton")
	}
	if c.field.Call(ctx, nil, "takeFocus") != nil {
		return ctx.Err()
	}
	return pressKey(ctx, c.action.Tab, "Backspace", 1)
}

// mentions reports whether a field shows a label: as a text of its own, or as one of several in a text.
func mentions(shown []string, label string) bool {
	label = strings.ToLower(strings.Join(strings.Fields(label), " "))
	return slices.ContainsFunc(shown, func(text string) bool {
		text = pathSeparator.ReplaceAllString(strings.ToLower(text), ", ")
		return strings.Contains(", "+text+", ", ", "+pathSeparator.ReplaceAllString(label, ", ")+", ")
	})
}

func mentionsAny(shown, labels []string) bool {
	return slices.ContainsFunc(labels, func(label string) bool { return mentions(shown, label) })
}

// judge compares what the field shows with what was clicked. A field may show it in another form, or not at all.
func (c *choice) judge(after fieldState) verdict {
	shown := after.Shown
	found := verdict{holds: strings.Join(shown, ", ")}
	missing := slices.DeleteFunc(slices.Clone(c.chosen), func(label string) bool { return mentions(shown, label) })
	isOtherOption := func(text string) bool { return indexOf(c.chosen, text) < 0 && indexOf(c.seen, text) >= 0 }
	switch {
	case mentionsAny(shown, c.dropped), c.several && len(missing) == 0 && slices.ContainsFunc(shown, isOtherOption):
		found.refused = true
		found.hint = "it keeps an option that it was to lose; it may not allow that, or have a button for it in chrome_snapshot"
	case len(missing) == 0 && c.unlisted != "":
		found.doubt = "the text is in the field, but no option was chosen: " + c.unlisted
	case len(missing) == 0 && c.several:
		found.holds = append([]string{}, c.chosen...)
	case len(c.chosen) == 0 && mentionsAny(shown, c.before):
		found.doubt = "the field shows what it did before, which may be its prompt or an option"
	case len(c.chosen) == 0:
		found.holds = ""
	case len(missing) == 0:
	case len(missing) < len(c.chosen) && len(shown) == 1 && indexOf(c.chosen, shown[0]) >= 0:
		found.refused = true
		found.hint = "it takes one option, not a list"
	case len(shown) > 0 && slices.Equal(shown, c.before), slices.ContainsFunc(shown, isOtherOption), c.wasShown:
		found.refused = true
	default:
		found.doubt = fmt.Sprintf("%q was clicked, but the field does not show it", strings.Join(missing, ", "))
	}
	return found
}
