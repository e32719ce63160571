package form

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// This file judges whether a field holds what it was given, though the page may have respelled it.

var (
	plainNumber = regexp.MustCompile(`^-?\d+([.,]\d{1,2}|\.\d+)?$`)
	// amount has a sign, a whole part that may be in groups, and a fraction, with any unit around them.
	amount   = regexp.MustCompile(`^[^\d−.-]*([−-]?)[^\d.]*(\d{1,3}(?:[,.'\p{Zs}]\d{3})+|\d+)(?:[.,](\d+))?\D*$`)
	nonDigit = regexp.MustCompile(`\D`)
)

// sameText reports whether held is given, but for formatting.
func sameText(held, given string) bool {
	if a, b, compared := amounts(held, given); compared {
		return a == b
	}
	if essence(given) == "" { // It is all punctuation, which then counts.
		return strings.TrimSpace(held) == strings.TrimSpace(given)
	}
	return essence(held) == essence(given)
}

// otherAmount reports whether a number has lost its sign or had its point moved.
func otherAmount(held, given string) bool {
	a, b, compared := amounts(held, given)
	return compared && a != b
}

// amounts spells two texts alike, if given is a plain number and held an amount. In these, punctuation counts.
func amounts(held, given string) (a, b string, compared bool) {
	parts := amount.FindStringSubmatch(held)
	if parts == nil || !plainNumber.MatchString(given) || held == given {
		return "", "", false
	}
	whole, fraction, _ := strings.Cut(strings.Replace(given, ",", ".", 1), ".")
	sign := strings.Replace(parts[1], "−", "-", 1)
	a = sign + nonDigit.ReplaceAllString(parts[2], "") + "." + strings.TrimRight(parts[3], "0")
	b = whole + "." + strings.TrimRight(fraction, "0")
	return a, b, true
}

// essence is what is left of text when a field's formatting is set aside: a
// page may add or drop spaces and punctuation, and change the case.
func essence(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsPunct(r) || r == '+' || r == '\u200b' || r == '\ufeff' {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// sameChoice allows for how Chrome respells a date, a colour or a number.
func sameChoice(held, given string) bool {
	var a, b float64
	if n, _ := fmt.Sscanf(held+" "+given+" ", "%g %g ", &a, &b); n == 2 {
		return a == b
	}
	return strings.HasPrefix(strings.ToLower(strings.Replace(given, " ", "T", 1)), strings.ToLower(held))
}

// pasteShows reports whether a field shows a text that was put in at its caret.
func pasteShows(before, after fieldState, text string) bool {
	if before.text() == "" {
		return sameText(after.text(), text)
	}
	if after.text() == before.text() { // The text may have replaced a selection of itself.
		return strings.Contains(after.text(), text)
	}
	return strings.Contains(essence(after.text()), essence(text))
}
