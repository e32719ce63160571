package outline

import (
	"strings"

	"github.com/cdp-node/cdp-node/internal/mask"
)

// PasswordFields lists the fields of the type password, so that a later Capture can name them once the page shows their text.
func (p *Page) PasswordFields() []Key {
	var keys []Key
	for _, d := range p.docs {
		keys = append(keys, d.passwords...)
	}
	return keys
}

func hideValue(value string) string {
	if value == "" {
		return ""
	}
	return Masked
}

// isSecret reports whether a field may hold a password or card data, and notes it among the password fields if it is one.
func isSecret(n *Node) bool {
	field := mask.Field{
		Type:         n.InputType(),
		Autocomplete: n.keyword("autocomplete"),
		Suggests:     n.Tag != "select" && n.Role == "combobox" || n.has("aria-autocomplete") && n.keyword("aria-autocomplete") != "none",
		Concealed:    strings.Contains(n.attr("style"), "text-security"),
		Marked:       n.doc.secretFields[n.Key.Node],
	}
	if field.Type == "password" {
		n.doc.passwords = append(n.doc.passwords, n.Key)
	}
	// An empty field has nothing to hide, and is not worth the reading of its labels.
	if n.Value != "" || n.first != nil {
		field.Names = namesOfField(n)
	}
	return field.MayBeSecret()
}

func namesOfField(n *Node) []string {
	names := []string{n.attr("name"), n.attr("id"), n.attr("aria-label"), n.attr("placeholder")}
	for _, label := range n.Labels() {
		names = append(names, sourceText(label))
	}
	for id := range strings.FieldsSeq(n.attr("aria-labelledby")) {
		if label := n.byID(id); label != nil {
			names = append(names, sourceText(label))
		}
	}
	return names
}
