package outline

import (
	"slices"
	"strings"
)

var (
	controlRoles = set(`button link textbox searchbox combobox listbox option checkbox radio switch slider spinbutton
		menuitem menuitemcheckbox menuitemradio tab treeitem`)

	// structureRoles have a line, though they are not controls.
	structureRoles = set(`alert alertdialog application article banner blockquote cell columnheader complementary contentinfo
		dialog document feed figure form grid gridcell group heading image list listitem log main marquee math menu menubar meter
		navigation note progressbar radiogroup region row rowheader search status table tablist tabpanel timer toolbar
		tooltip tree treegrid`)

	// plainRoles are valid, but tell a reader nothing that the text does not.
	plainRoles = set(`caption code definition deletion emphasis generic insertion mark paragraph rowgroup scrollbar
		separator strong subscript superscript term time`)

	globalAttributes = strings.Fields(`aria-label aria-labelledby aria-describedby aria-description aria-details aria-controls
		aria-current aria-flowto aria-keyshortcuts aria-live aria-owns aria-roledescription aria-atomic aria-busy aria-relevant`)

	roleAliases = map[string]string{
		"img": "image", "directory": "list", "graphics-symbol": "image",
		"doc-backlink": "link", "doc-biblioref": "link", "doc-glossref": "link", "doc-noteref": "link",
	}

	tagRoles = map[string]string{
		"article": "article", "aside": "complementary", "audio": "audio", "blockquote": "blockquote", "button": "button",
		"canvas": "canvas", "dialog": "dialog", "fieldset": "group", "figure": "figure", "form": "form", "frame": "iframe",
		"h1": "heading", "h2": "heading", "h3": "heading", "h4": "heading", "h5": "heading", "h6": "heading",
		"iframe": "iframe", "main": "main", "menu": "list", "meter": "meter", "nav": "navigation", "ol": "list",
		"option": "option", "output": "status", "progress": "progressbar", "search": "search", "section": "region",
		"svg": "image", "table": "table", "textarea": "textbox", "ul": "list", "video": "video",
	}

	// inputRoles has every type of input.
	inputRoles = map[string]string{
		"button": "button", "submit": "button", "reset": "button", "image": "button", "file": "button",
		"checkbox": "checkbox", "radio": "radio", "range": "slider", "number": "spinbutton", "search": "searchbox",
		"text": "textbox", "email": "textbox", "tel": "textbox", "url": "textbox", "password": "textbox",
		"date": "textbox", "datetime-local": "textbox", "month": "textbox", "week": "textbox", "time": "textbox",
		"color": "textbox", "hidden": "",
	}
)

// InputType returns the type of an input element as the browser reads it, and
// "" for any other node.
func (n *Node) InputType() string {
	if n.Tag != "input" {
		return ""
	}
	kind := n.keyword("type")
	if _, known := inputRoles[kind]; !known {
		return "text"
	}
	return kind
}

func isNativeField(n *Node) bool { return n.Tag == "input" || n.Tag == "select" || n.Tag == "textarea" }

// inherit takes over what a node's ancestors decide about it.
func (n *Node) inherit() {
	p := n.Parent
	n.flags |= p.flags & (editable | ariaHidden | inert | inDisabled | inAriaDisabled | inSection | inControl | inButton)
	if p.Interactive && p.Role != "listbox" {
		n.flags |= inControl
	}
	if p.Role == "button" || p.Role == "checkbox" || p.Role == "radio" || p.Role == "switch" {
		n.flags |= inButton
	}
	switch p.Tag {
	case "article", "aside", "main", "nav", "section":
		n.flags |= inSection
	case "fieldset", "optgroup":
		if p.has("disabled") && n.Tag != "legend" {
			n.flags |= inDisabled
		}
	}
	if n.is(topLayer) && isModal(n) {
		n.flags &^= inert | ariaHidden
	}
	if n.Tag == "body" && inDesignMode(n) {
		n.flags |= editable
	}
	if len(n.attrs) == 0 {
		return
	}
	if n.has("inert") {
		n.flags |= inert
	}
	if n.keyword("aria-hidden") == "true" && n.Tag != "html" && n.Tag != "body" {
		n.flags |= ariaHidden | saysAriaHidden
	}
	if mode, ok := n.Attr("contenteditable"); ok {
		switch strings.ToLower(mode) {
		case "", "true", "plaintext-only":
			n.flags |= editable
		case "false":
			n.flags &^= editable
		}
	}
}

// inDesignMode goes by the only sign of it: every node takes clicks, which
// no page arranges by hand.
func inDesignMode(body *Node) bool {
	for c := body.first; c != nil; c = c.next {
		if c.is(laidOut) && (c.is(isText) || c.Tag == "br" || c.Tag == "p") {
			return c.is(listens) && body.is(listens) && body.Parent.is(listens)
		}
	}
	return false
}

// isEditingHost reports whether n is the root of editable content.
func (n *Node) isEditingHost() bool { return n.is(editable) && !n.Parent.is(editable) }

func roleOf(n *Node) string {
	native := nativeRole(n)
	if n.Tag == "iframe" || n.Tag == "frame" {
		return native
	}
	for role := range strings.FieldsSeq(n.keyword("role")) {
		if alias, ok := roleAliases[role]; ok {
			role = alias
		}
		switch {
		case controlRoles[role]:
			return role
		case n.isEditingHost():
		case structureRoles[role]:
			return role
		case plainRoles[role]:
			return ""
		case role == "none" || role == "presentation":
			if resistsPresentation(n, native) {
				return native
			}
			return ""
		}
	}
	return native
}

// resistsPresentation reports whether role=none is void, as it is on what takes the focus or has a global ARIA attribute.
func resistsPresentation(n *Node, native string) bool {
	takesFocus := (controlRoles[native] || n.has("tabindex")) && !n.has("disabled")
	return takesFocus || slices.ContainsFunc(globalAttributes, n.has)
}

func nativeRole(n *Node) string {
	switch n.Tag {
	case "a", "area":
		// Chrome also takes an anchor with only a listener for a link.
		if n.has("href") || n.has("xlink:href") || n.is(listens) && !n.is(editable) {
			return "link"
		}
	case "input":
		return inputRole(n)
	case "select":
		if size := n.Number("size"); size > 1 || size == 0 && n.has("multiple") {
			return "listbox"
		}
		return "combobox"
	case "summary":
		if n.Parent.Tag == "details" {
			return "button"
		}
	}
	if n.isEditingHost() && !controlRoles[tagRoles[n.Tag]] {
		return "textbox"
	}
	return structureRole(n)
}

func structureRole(n *Node) string {
	switch p := n.Parent; n.Tag {
	case "img":
		if alt, ok := n.Attr("alt"); !ok || alt != "" || resistsPresentation(n, "image") {
			return "image"
		}
	case "header":
		if !n.is(inSection) {
			return "banner"
		}
	case "footer":
		if !n.is(inSection) {
			return "contentinfo"
		}
	case "li":
		if p.Role == "list" {
			return "listitem"
		}
	case "tr":
		if p.Role != "" || p.Parent != nil && p.Tag != "table" && p.Parent.Role != "" {
			return "row"
		}
	case "td":
		if p.Role == "row" {
			return "cell"
		}
	case "th":
		if p.Role == "row" {
			return "columnheader"
		}
	}
	return tagRoles[n.Tag]
}

func inputRole(n *Node) string {
	kind := n.InputType()
	switch kind {
	case "text", "search", "email", "tel", "url", "number":
		if list := n.byID(n.attr("list")); list != nil && list.Tag == "datalist" {
			return "combobox"
		}
	case "checkbox":
		if n.has("switch") {
			return "switch"
		}
	}
	return inputRoles[kind]
}
