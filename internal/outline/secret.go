package outline

import (
	"slices"
	"strings"
	"unicode"
)

var (
	secretAutocomplete = set("current-password new-password one-time-code cc-number cc-csc cc-exp cc-exp-month cc-exp-year")

	// Short words count only on their own: "pin" is also in "shipping".
	secretWords = set("pwd pin cvv cvv2 cvc cvc2 csc")
	secretParts = []string{"password", "passwd", "passphrase", "passcode", "cardnum", "ccnum", "creditcard", "securitycode"}
)

func mask(value string) string {
	if value == "" {
		return ""
	}
	return Masked
}

// isSecret reports whether a field holds a password or card data. The type is
// not enough: a "show password" button turns the field into plain text.
func isSecret(n *Node) bool {
	switch kind := n.InputType(); {
	case kind == "password":
		return true
	case n.Role == "button" || kind == "checkbox" || kind == "radio" || kind == "submit" || kind == "button":
		return false
	}
	for token := range strings.FieldsSeq(n.keyword("autocomplete")) {
		if secretAutocomplete[token] {
			return true
		}
	}
	if n.Value == "" && n.first == nil {
		return false // Nothing to hide, so not worth a guess.
	}
	if strings.Contains(n.attr("style"), "text-security") {
		return true
	}
	hints := []string{n.attr("name"), n.attr("id"), n.attr("aria-label"), n.attr("placeholder")}
	for _, label := range n.Labels() {
		hints = append(hints, sourceText(label))
	}
	for id := range strings.FieldsSeq(n.attr("aria-labelledby")) {
		if label := n.byID(id); label != nil {
			hints = append(hints, sourceText(label))
		}
	}
	return slices.ContainsFunc(hints, namesSecret)
}

func namesSecret(hint string) bool {
	words := strings.FieldsFunc(strings.ToLower(hint), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	joined := strings.Join(words, "")
	return slices.ContainsFunc(words, func(word string) bool { return secretWords[word] }) ||
		slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(joined, part) })
}
