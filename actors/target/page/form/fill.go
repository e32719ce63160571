package form

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// Entry is what one field is to hold: Values, Files or a Secret.
type Entry struct {
	page.Locator
	Values []string // One, or any number where several can be chosen. A toggle takes true or false.
	Files  []files.Upload
	Secret *settings.Secret
}

// Filled is what became of one field.
type Filled struct {
	page.Locator
	OK    bool `json:"ok"`
	Value any  `json:"value,omitempty"` // As read back from the page.
	Doubt
	*fault.Error
}

const noteUnread = "the page moved on or stopped before the field could be read back"

// fillCount numbers the fills, so that the helper knows when to forget the fields of an earlier one.
var fillCount atomic.Int64

// filler is one call of Fill.
type filler struct {
	action *target.Action
	id     int64
	names  nameIndex
	// openRange is a range of dates that has its start, and whose calendar waits for the end.
	openRange *step
}

// step is the filling of one field.
type step struct {
	Entry
	filler   *filler
	number   int           // By which the helper knows the field.
	followed bool          // Another field comes after it.
	document page.Document // Set once the field has been begun.
	before   fieldState
	after    fieldState // The latest read-back. It is empty if there has been none.
	code     fieldState // What a code editor gave as its text.
	judge    judge
	left     bool // The field has left the page since it was read.
	value    any  // Of an upload, which is judged at once.
	note     string
	err      error
}

// Fill sets fields in order, and reads all back once the page has reacted to the last. A field that
// fails does not stop the others; the error is that of the first.
func Fill(ctx context.Context, tab *target.Tab, entries []Entry) (results []Filled, effects *target.Effects, err error) {
	effects, err = tab.Act(ctx, 0, func(a *target.Action) error {
		f := &filler{action: a, id: fillCount.Add(1), names: newNameIndex(tab, entries)}
		steps := make([]*step, len(entries))
		for i, entry := range entries {
			steps[i] = &step{Entry: entry, filler: f, number: i, followed: i < len(entries)-1}
			steps[i].err = steps[i].run(ctx)
		}
		closedRange := f.closeRange(ctx)
		waited, failure := awaitWork(ctx, a) // Reading the last field back was the round trip.
		if waited || closedRange || len(steps) > 1 {
			rereadAll(ctx, steps)
		}
		for _, s := range steps {
			result := s.result()
			results = append(results, result)
			if failure == nil && result.Error != nil {
				failure = result.Error
			}
		}
		return failure
	})
	return results, effects, err
}

// awaitWork waits for what the action has started so far, and reports whether there was any.
func awaitWork(ctx context.Context, a *target.Action) (waited bool, err error) {
	err = page.SettleAfter(ctx, a, func(ctx context.Context) error {
		return a.AwaitWork(ctx, func(ctx context.Context, tab *target.Tab) {
			waited = true
			page.RoundTrip(ctx, tab)
		})
	})
	return waited, err
}

func (s *step) tab() *target.Tab { return s.filler.action.Tab }

func (s *step) run(ctx context.Context) (err error) {
	if s.Files != nil {
		s.value, s.note, err = giveFiles(ctx, s.filler.action, s.Locator, s.Files)
		return err
	}
	// A failure after the first input must not make WithElement try again, so it is kept apart.
	var failure error
	use := func(el *page.Element, name string) error {
		if err := s.begin(ctx, el, name); err != nil {
			if fault.Is(err, fault.Covered) {
				s.filler.closeRange(ctx)
			}
			return err
		}
		err := s.enter(ctx, el)
		if s.before.Kind == "toggle" || s.before.Kind == "radios" {
			return err // Their one click says itself whether it may be tried again.
		}
		failure = page.About(s.Locator, err)
		return nil
	}
	if el := s.filler.names.element(ctx, s.Name); el != nil {
		el.Patient = true
		err = page.About(s.Locator, use(el, s.Name))
		el.Release()
		if _, isProblem := errors.AsType[*page.Problem](err); !isProblem && !fault.Is(err, fault.StaleRef) {
			return errors.Join(err, failure)
		}
	}
	err = page.WithElement(ctx, s.tab(), s.Locator, takesInput, func(el *page.Element) error { return use(el, "") })
	return errors.Join(err, failure)
}

// fillRequest is the helper's Request.
type fillRequest struct {
	Fill   int64    `json:"fill"`
	Number int      `json:"number"`
	Values []string `json:"values"`
	Dated  bool     `json:"dated"`
	Secret bool     `json:"secret"`
	Name   string   `json:"name,omitempty"`
}

// begin has the helper check the field and make it ready. If name is set, the field must still have it.
func (s *step) begin(ctx context.Context, el *page.Element, name string) error {
	if s.Secret != nil {
		if err := checkHost(ctx, el.Document, s.Secret); err != nil {
			return err
		}
		s.Values = []string{s.Secret.Value}
	}
	request := fillRequest{Fill: s.filler.id, Number: s.number, Values: append([]string{}, s.Values...), Name: name}
	request.Dated = len(s.Values) > 0 && looksLikeDate(s.Values[0])
	request.Secret = s.Secret != nil
	err := el.Call(ctx, &s.before, "beginFill", request)
	if target.Interrupted(err) && s.tab().Status().Dialog != nil {
		return fault.From(err).Next("the field may have been set; answer the dialog with chrome_dialog, then check it")
	}
	if err != nil {
		return err
	}
	s.document = el.Document
	s.before.Secrecy.Marked = s.before.Secrecy.Marked || s.Secret != nil
	return nil
}

// checkHost lets a secret go only to a document of its hosts.
func checkHost(ctx context.Context, d page.Document, secret *settings.Secret) error {
	var host string
	if err := d.Call(ctx, &host, "host"); err != nil {
		return err
	}
	if !settings.MatchHost(secret.Hosts, host) {
		return fault.New(fault.Blocked, "the secret is not for the host %q", host).
			Next("it may be typed only on %s", strings.Join(secret.Hosts, ", "))
	}
	return nil
}

// enter gives a field that has been begun its input, and reads it back.
func (s *step) enter(ctx context.Context, el *page.Element) (err error) {
	switch s.before.Kind {
	case "select":
		s.judge = holdsExactly(s.before.Value)
	case "picked":
		s.judge = holdsPicked(s.before.text(), s.Values[0])
	case "text", "editor":
		return s.setText(ctx, el)
	case "date":
		return s.setDate(ctx)
	default:
		s.judge, err = s.setWidget(ctx)
	}
	if err != nil {
		return err
	}
	return s.finish(ctx)
}

// setWidget sets the kinds of field that take more than one piece of text.
func (s *step) setWidget(ctx context.Context) (judge, error) {
	field, err := s.field(ctx)
	if err != nil {
		return nil, err
	}
	defer field.Release()
	switch s.before.Kind {
	case "toggle":
		return s.setToggle(ctx, field)
	case "radios":
		return s.setRadios(ctx, field)
	case "choice":
		return s.setChoice(ctx, field)
	case "code":
		return s.setCode(ctx, field)
	case "segments":
		return s.setSegments(ctx, field)
	case "boxes":
		return s.setBoxes(ctx, field)
	case "stepper":
		return s.setStepper(ctx, field)
	case "cell":
		return s.setCell(ctx, field)
	}
	return nil, fmt.Errorf("no way to fill a field of the kind %q", s.before.Kind)
}

// field gives a handle on the field itself, which the locator may have named by its label or its box. The caller releases it.
func (s *step) field(ctx context.Context) (*page.Element, error) {
	field, err := s.document.Element(ctx, "filledField", s.number)
	if err != nil {
		return nil, err
	}
	if field == nil {
		return nil, target.ErrMovedOn
	}
	return field, nil
}

// finish ends the input and reads the field. A page that cannot answer has reacted by moving on or stopping, which is no failure.
func (s *step) finish(ctx context.Context) error {
	var enough *string
	if s.followed && len(s.Values) == 1 {
		enough = &s.Values[0]
	}
	var after fieldState
	if s.document.Call(ctx, &after, "finishFill", s.number, enough) != nil {
		s.after = fieldState{}
		return ctx.Err()
	}
	s.record(after)
	return nil
}

// record keeps a read-back.
func (s *step) record(after fieldState) {
	after.Secrecy.Marked = after.Secrecy.Marked || s.before.Secrecy.IsSecret()
	protectResult(s.tab(), after)
	s.after = after
}

// result judges the field by its latest read-back.
func (s *step) result() Filled {
	result := Filled{Locator: s.Locator, Value: s.value, Doubt: Unverified(s.note)}
	err := s.err
	switch {
	case err != nil || s.judge == nil:
		if result.Value == nil {
			result.Value = shownUnread(s.before)
		}
	case s.after.Kind == "":
		result.Value = shownUnread(s.before)
		result.Doubt = Unverified(noteUnread)
	default:
		found := s.judge(s.after)
		result.Value = fieldState{Value: found.holds, Secrecy: s.after.Secrecy}.shown()
		result.Doubt = Unverified(found.doubt)
		if found.refused {
			err = found.failure(s.Locator, result.Value)
		} else if s.left && found.doubt == "" {
			result.Doubt = Unverified("the field held this, and has since left the page")
		}
	}
	result.OK = err == nil
	result.Error = fault.From(err)
	return result
}
