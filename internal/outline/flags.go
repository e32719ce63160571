package outline

import (
	"regexp"
	"strings"

	"github.com/cdp-node/cdp-node/internal/outline/snapshot"
)

// flag is a set of things that are known of a node.
type flag uint64

const (
	// From the snapshot.
	isText flag = 1 << iota
	isPseudo
	laidOut // Has a layout object of its own.
	listens
	picked // Is a checked input or a selected option.
	shadowOpen
	shadowClosed

	// From styles.
	block
	inlineBlock
	invisible // Shows nothing itself, though a descendant may.
	pointer
	textCursor
	overflows // Has overflow auto or scroll.
	clips
	topLayer
	skipsContent  // Has content-visibility:hidden.
	defersContent // Has content-visibility:auto.
	zeroOpacity
	positioned
	absolute
	fixed
	ignoresPointer
	preformatted
	struck
	raised
	lowered
	hasAltText // Is generated content whose text is its alternative text.

	// What is there; see presence.go.
	holdsLayout      // Has content that is laid out.
	rendered         // Is laid out, or something inside it is.
	guessed          // Is deferred content, taken to be rendered.
	unseen           // Is rendered, but nobody can see it.
	revealable       // Is unseen only for its opacity, and takes the pointer.
	awaitsScroll     // Is transparent and out of view, as what fades in when it is scrolled to.
	forScreenReaders // Is clipped to a pixel.
	blocked          // Is behind a modal dialog or menu.
	inert
	ariaHidden
	saysAriaHidden // Has the attribute itself.

	// From ancestors and descendants.
	editable
	inDisabled // Is inside a disabled fieldset or optgroup.
	inAriaDisabled
	inSection
	inControl
	inButton  // Is inside a control that has no parts to click.
	delegates // Listens on behalf of its rows or items.
	delegated // Is such a row or item.
	drawsCode // Takes the keys of an editor that draws its text elsewhere.
	holdsControl
	holdsText // Has text that no control inside it accounts for.

	// From naming.
	nameIsContent // Is named by what it contains.
	nameIsEcho    // Is named by a heading that has a line of its own.
	nameHasText   // Is named, at least in part, by text nodes.
)

const inheritedStyles = invisible | textCursor | ignoresPointer | preformatted

func (n *Node) is(f flag) bool { return n.flags&f != 0 }

// styleRow holds the string indexes of a layout object's styles.
type styleRow [snapshot.StyleCount]int32

// keywordFlags gives the flags that a style's value stands for.
var keywordFlags = [snapshot.StyleCount]map[string]flag{
	snapshot.Visibility:        {"hidden": invisible, "collapse": invisible},
	snapshot.Cursor:            {"pointer": pointer, "text": textCursor},
	snapshot.Overflow:          {"auto": overflows | clips, "scroll": overflows | clips, "hidden": clips, "clip": clips},
	snapshot.ContentVisibility: {"hidden": skipsContent, "auto": defersContent},
	snapshot.Overlay:           {"auto": topLayer},
	snapshot.Opacity:           {"0": zeroOpacity},
	snapshot.Position:          {"relative": positioned, "sticky": positioned, "absolute": positioned | absolute, "fixed": positioned | fixed},
	snapshot.PointerEvents:     {"none": ignoresPointer},
	snapshot.WhiteSpace:        {"preserve": preformatted, "break-spaces": preformatted},
	snapshot.VerticalAlign:     {"super": raised, "sub": lowered},
}

func (d *document) styleFlags(styles styleRow) flag {
	var f flag
	for style, flags := range keywordFlags {
		f |= flags[d.str(styles[style])]
	}
	if strings.Contains(d.str(styles[snapshot.TextDecoration]), "line-through") {
		f |= struck
	}
	switch display := d.str(styles[snapshot.Display]); {
	case display == "inline" || display == "contents" || strings.HasPrefix(display, "ruby"):
		return f &^ (skipsContent | defersContent) // They have no effect on an inline box.
	case strings.Contains(display, "inline") || display == "math":
		return f | inlineBlock
	}
	return f&^(raised|lowered) | block
}

// contentToken matches a string of a computed content value, or the slash before its alternative text.
var contentToken = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"|/`)

var cssEscapes = strings.NewReplacer(`\a `, " ", `\"`, `"`, `\\`, `\`)

// readAltText takes the text of generated content from a value such as "✕" / "Close".
func (n *Node) readAltText(content string) {
	if !strings.Contains(content, " / ") {
		return
	}
	for _, token := range contentToken.FindAllStringSubmatch(content, -1) {
		if token[0] == "/" {
			n.flags |= hasAltText
			n.text = ""
		} else if n.is(hasAltText) {
			n.text += cssEscapes.Replace(token[1])
		}
	}
}
