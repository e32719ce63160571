package form

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/internal/input"
)

const (
	// calendarWaitMs is how long a page that has reacted to a date has to show a calendar.
	calendarWaitMs = 150
	// closeWaitMs is how long a list or a calendar may take to fade, while it covers the fields below.
	closeWaitMs = 600
)

var (
	datePattern = regexp.MustCompile(`(?i)^(\d{4}([-/.]\d\d?){1,2}|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d(:\d\d)?|` +
		`\pL{3,9}\.? \d\d?,? \d{4}|\d\d?\.? \pL{3,9}\.? \d{4})($|[ T]\d\d?:| ?[ap]m$)`)
	isoMoment = regexp.MustCompile(`^(?:(\d{4})-(\d\d)(?:-(\d\d))?)?[T ]?(?:(\d\d?):(\d\d)(?::(\d\d))?)?$`)
	datePart  = regexp.MustCompile(`\d+|\pL+`)
)

func looksLikeDate(text string) bool { return datePattern.MatchString(text) }

// setDate types a date, or the two of a range, into a field that may open a calendar, and reads it back.
func (s *step) setDate(ctx context.Context) error {
	field, err := s.field(ctx)
	if err != nil {
		return err
	}
	defer field.Release()
	s.judge = holdsText(s.Values[0])
	if err := s.replaceText(ctx, field, s.Values[0]); err != nil {
		return err
	}
	var opened bool
	if field.Call(ctx, &opened, "awaitCalendar", calendarWaitMs) != nil {
		return ctx.Err() // The page has moved on or stopped.
	}
	if !opened && len(s.Values) == 1 {
		return s.finishText(ctx, s.Values[0])
	}
	if err := s.workPicker(ctx, field); err != nil && !isGone(err) {
		return err
	}
	return s.finish(ctx)
}

// workPicker goes on from a date that has been typed: it confirms it, or gives its range the end.
func (s *step) workPicker(ctx context.Context, field *page.Element) error {
	if err := restPointerOn(ctx, field); err != nil {
		return err
	}
	end, err := field.Related(ctx, "rangeEnd")
	if err != nil {
		return err
	}
	if end == nil {
		s.filler.openRange = nil
		return confirmDate(ctx, field)
	}
	defer end.Release()
	if len(s.Values) == 2 {
		return s.setRangeEnd(ctx, end)
	}
	s.filler.openRange = s // To close the calendar now would drop the start.
	s.judge = func(after fieldState) verdict {
		found := holdsText(s.Values[0])(after)
		if after.LacksEnd && !found.refused {
			found.doubt = "the range has no end, so the page may not have taken its start; give both dates as a list"
		}
		return found
	}
	return nil
}

// restPointerOn keeps the pointer off a field's calendar, which would put the day under it into the field.
func restPointerOn(ctx context.Context, field *page.Element) error {
	at, err := pointer.PointOn(ctx, field)
	if err != nil {
		return ctx.Err() // The calendar covers the field, and there is no better place.
	}
	return page.Dispatch(ctx, field.Document.Tab, 0, input.Mouse(input.NewMouseEvent("mouseMoved", at)))
}

// confirmDate has a picker take what was typed, and close. Until then it shows the text without holding it.
func confirmDate(ctx context.Context, field *page.Element) error {
	if err := confirmByEnter(ctx, field.Document.Tab); err != nil {
		return err
	}
	var closed bool
	if field.Call(ctx, &closed, "leaveCalendar", closeWaitMs) != nil || closed {
		return ctx.Err()
	}
	if err := pressKey(ctx, field.Document.Tab, "Escape", 1); err != nil {
		return err
	}
	return field.Call(ctx, nil, "leaveCalendar", closeWaitMs)
}

// setRangeEnd fills the second field of a range, and judges both.
func (s *step) setRangeEnd(ctx context.Context, field *page.Element) error {
	end := s.inner(s.Values[1:])
	if err := end.fill(ctx, field); err != nil {
		return err
	}
	s.judge = func(after fieldState) verdict {
		refused := !sameText(after.text(), s.Values[0]) || end.judge(end.after).refused
		return verdict{holds: []string{after.text(), end.after.text()}, refused: refused}
	}
	return nil
}

// closeRange confirms a range whose end was not given, and reports whether there was one.
func (f *filler) closeRange(ctx context.Context) bool {
	start := f.openRange
	if start == nil {
		return false
	}
	f.openRange = nil
	if field, err := start.field(ctx); err == nil {
		if field.Call(ctx, nil, "takeFocus") == nil {
			_ = confirmDate(ctx, field) // The read-back tells what came of it.
		}
		field.Release()
	}
	return true
}

// segment is one spin button of a date or a time.
type segment struct {
	Text string  `json:"text"`
	Max  float64 `json:"max"`
	Now  float64 `json:"now"`
}

// unit is what a segment stands for. The order is that of isoMoment's groups.
type unit int

const (
	year unit = iota
	month
	day
	hour
	minute
	second
	dayHalf
)

// unitsOf tells segments apart by their ranges and order, since their names are in the page's language.
func unitsOf(segments []segment) []unit {
	units := make([]unit, len(segments))
	for i, part := range segments {
		beforeMinutes := i+1 < len(segments) && segments[i+1].Max == 59
		switch {
		case part.Max > 99:
			units[i] = year
		case part.Max == 59 && slices.Contains(units[:i], minute):
			units[i] = second
		case part.Max == 59:
			units[i] = minute
		case beforeMinutes:
			units[i] = hour
		case part.Max >= 28:
			units[i] = day
		case part.Max == 12 && !slices.Contains(units[:i], minute):
			units[i] = month
		default:
			units[i] = dayHalf
		}
	}
	return units
}

// segmentTexts gives what to type in each segment, for a value in ISO form or as the field shows it. It is nil if the value does not fit.
func segmentTexts(value string, units []unit) []string {
	texts := make([]string, len(units))
	if value == "" {
		return texts
	}
	iso := isoMoment.FindStringSubmatch(value)
	if iso == nil {
		texts = datePart.FindAllString(value, -1)
		if len(texts) != len(units) {
			return nil
		}
		return texts
	}
	byUnit := slices.Concat(iso[1:], []string{""})
	if hours, err := strconv.Atoi(byUnit[hour]); err == nil {
		if hours > 23 {
			return nil
		}
		if slices.Contains(units, dayHalf) {
			byUnit[dayHalf] = []string{"AM", "PM"}[hours/12]
			hours = (hours+11)%12 + 1
		}
		byUnit[hour] = fmt.Sprintf("%02d", hours)
		if byUnit[second] == "" && slices.Contains(units, second) {
			byUnit[second] = "00"
		}
	}
	for u, text := range byUnit {
		if (text != "") != slices.Contains(units, unit(u)) {
			return nil
		}
	}
	for i, u := range units {
		texts[i] = byUnit[u]
	}
	return texts
}

// setSegments types a date or a time into its spin buttons.
func (s *step) setSegments(ctx context.Context, field *page.Element) (judge, error) {
	units := unitsOf(s.before.Segments)
	texts := segmentTexts(s.Values[0], units)
	if texts == nil {
		return nil, &page.Problem{Kind: "value", Detail: fmt.Sprintf("it takes the form of %q, or of 2030-12-31 and 23:59", s.before.text())}
	}
	// The year and the month come first, since they bound the day.
	for u := year; u <= dayHalf; u++ {
		for i, text := range texts {
			if units[i] != u {
				continue
			}
			if u == dayHalf && text != "" {
				text = string([]rune(text)[:1])
			}
			if err := s.typePart(ctx, field, i, text); err != nil {
				return nil, err
			}
		}
	}
	return func(after fieldState) verdict {
		return verdict{holds: after.Value, refused: !slices.EqualFunc(after.Segments, texts, segment.shows)}
	}, nil
}

func (part segment) shows(text string) bool {
	held, isNumber := number(part.Text)
	if text == "" {
		return !isNumber
	}
	if wanted, ok := number(text); ok {
		return isNumber && held == wanted || !isNumber && part.Now == wanted // A month may be shown by its name.
	}
	return strings.EqualFold(essence(part.Text), essence(text))
}
