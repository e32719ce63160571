package mask

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	secretAutocomplete = []string{"current-password", "one-time-code", "cc-number", "cc-csc"}
	// doubtfulAutocomplete has new-password, which many a plain field carries only to keep the browser's suggestions away.
	doubtfulAutocomplete = []string{"new-password", "cc-exp", "cc-exp-month", "cc-exp-year"}
	plainTypes           = []string{"checkbox", "radio", "submit", "button", "reset", "image", "file", "email", "url", "search"}

	// secretWords count only on their own: "pin" is also in "shipping".
	secretWords = []string{"pwd", "pin", "cvv", "cvv2", "cvc", "cvc2", "csc"}
	secretParts = []string{"password", "passwd", "passphrase", "passcode", "cardnum", "ccnum", "creditcard", "securitycode"}
	// secretLabel matches words that end in what the field holds, unlike "Password hint" or "Name on credit card".
	secretLabel = regexp.MustCompile(`(pass ?(word|wd|phrase|code)|(card|cc) ?num(ber)?|security ?code|\b(pwd|pin|cvv|cvc|csc))` +
		`( ?(\d+|input|field|text|confirm|confirmation|again|repeat|new|required))*$`)
)

// Field is what a page tells of a form field. Keywords are in lower case.
type Field struct {
	Type         string `json:"type"` // Of an input element.
	Autocomplete string `json:"autocomplete"`
	// Suggests is set for a combobox, or any field that offers a list as one types.
	Suggests bool `json:"suggests"`
	// Concealed is set if a style draws the text as dots.
	Concealed bool `json:"concealed"`
	// Marked is set if it was a password field before "show password", or was given a secret.
	Marked bool `json:"marked"`
	// Names are its name, id, placeholder and labels.
	Names []string `json:"names"`
}

// IsSecret reports whether what goes into the field is a secret, to be hidden everywhere.
func (f Field) IsSecret() bool {
	if f.Type == "password" || f.Marked {
		return true
	}
	if slices.Contains(plainTypes, f.Type) {
		return false
	}
	return f.Concealed || f.completes(secretAutocomplete) || !f.Suggests && slices.ContainsFunc(f.Names, AsksForSecret)
}

// MayBeSecret reports whether the field's own value is to be hidden. A wrong guess costs little here, so it guesses more than IsSecret.
func (f Field) MayBeSecret() bool {
	if f.IsSecret() {
		return true
	}
	if slices.Contains(plainTypes, f.Type) || f.Suggests {
		return false
	}
	return f.completes(doubtfulAutocomplete) || slices.ContainsFunc(f.Names, mentionsSecret)
}

func (f Field) completes(tokens []string) bool {
	return slices.ContainsFunc(strings.Fields(f.Autocomplete), func(token string) bool { return slices.Contains(tokens, token) })
}

// AsksForSecret reports whether a label, or the question of a prompt, asks for a password or a card's data.
func AsksForSecret(label string) bool {
	return mentionsSecret(label) && secretLabel.MatchString(strings.Join(wordsOf(label), " "))
}

func mentionsSecret(label string) bool {
	words := wordsOf(label)
	joined := strings.Join(words, "")
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(secretWords, word) }) ||
		slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(joined, part) })
}

func wordsOf(label string) []string {
	return strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// IsLegible reports whether the value of a secret field says anything. Some pages keep the secret apart, and put dots in the field.
func IsLegible(value string) bool { return len(wordsOf(value)) > 0 }
