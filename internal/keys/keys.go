// Package keys turns text and key chords into the events that a US keyboard sends.
package keys

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mafredri/cdp/protocol/input"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// Modifier bits, as the DevTools protocol numbers them.
const (
	Alt = 1 << iota
	Control
	Meta
	Shift
)

// Stroke is one key pressed and released, with modifiers held.
type Stroke struct {
	Key       string // KeyboardEvent.key
	Code      string // KeyboardEvent.code
	KeyCode   int
	Text      string // What it types, if anything.
	Modifiers int
}

var (
	byRune  = map[rune]Stroke{}
	byName  = map[string]Stroke{} // Lower-case.
	shifted = map[string]rune{}   // By code.

	modifierKeys = []struct {
		bit     int
		name    string
		keyCode int
	}{{Control, "Control", 17}, {Alt, "Alt", 18}, {Meta, "Meta", 91}, {Shift, "Shift", 16}}

	aliases = map[string]string{
		"ctrl": "control", "cmd": "meta", "command": "meta", "win": "meta", "option": "alt", "esc": "escape", "return": "enter",
		"del": "delete", "up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright",
	}

	// editing names the command behind a shortcut. macOS handles these in the
	// menu bar, which synthetic keys never reach; sending the command works on
	// every system, for Control and Meta alike.
	editing = map[string]string{"KeyA": "selectAll", "KeyC": "copy", "KeyX": "cut", "KeyV": "paste", "KeyZ": "undo", "KeyY": "redo"}
)

func init() {
	printable := func(code string, keyCode int, plain, withShift rune) {
		byRune[withShift] = Stroke{string(withShift), code, keyCode, string(withShift), Shift}
		byRune[plain] = Stroke{string(plain), code, keyCode, string(plain), 0}
		byName[strings.ToLower(code)] = byRune[plain]
		shifted[code] = withShift
	}
	for r := 'A'; r <= 'Z'; r++ {
		printable("Key"+string(r), int(r), unicode.ToLower(r), r)
	}
	for i, r := range ")!@#$%^&*(" {
		printable(fmt.Sprint("Digit", i), '0'+i, rune('0'+i), r)
	}
	for code, key := range map[string]struct {
		keyCode int
		runes   string
	}{
		"Space": {32, "  "}, "Semicolon": {186, ";:"}, "Equal": {187, "=+"}, "Comma": {188, ",<"}, "Minus": {189, "-_"},
		"Period": {190, ".>"}, "Slash": {191, "/?"}, "Backquote": {192, "`~"}, "BracketLeft": {219, "[{"},
		"Backslash": {220, `\|`}, "BracketRight": {221, "]}"}, "Quote": {222, `'"`},
	} {
		printable(code, key.keyCode, rune(key.runes[0]), rune(key.runes[1]))
	}
	named := func(name, code string, keyCode int) {
		byName[strings.ToLower(name)] = Stroke{Key: name, Code: code, KeyCode: keyCode}
	}
	for name, keyCode := range map[string]int{
		"Backspace": 8, "Tab": 9, "Pause": 19, "CapsLock": 20, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46, "ContextMenu": 93,
	} {
		named(name, name, keyCode)
	}
	for i := 1; i <= 12; i++ {
		named(fmt.Sprint("F", i), fmt.Sprint("F", i), 111+i)
	}
	for _, key := range modifierKeys {
		named(key.name, key.name+"Left", key.keyCode)
	}
	byName["enter"] = Stroke{Key: "Enter", Code: "Enter", KeyCode: 13, Text: "\r"}
	byRune['\n'], byRune['\r'], byRune['\t'] = byName["enter"], byName["enter"], byName["tab"]
}

// Run is a stretch of text: keys to press, or else Text that has no key.
type Run struct {
	Strokes []Stroke
	Text    string
}

// Split cuts text into runs, in order. A line end is one Enter however it is spelled.
func Split(text string) []Run {
	var runs []Run
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for text != "" {
		var run Run
		end := strings.IndexFunc(text, func(r rune) bool { _, ok := byRune[r]; return ok })
		if end < 0 {
			end = len(text)
		}
		run.Text, text = text[:end], text[end:]
		for run.Text == "" && text != "" {
			stroke, ok := byRune[rune(text[0])]
			if !ok {
				break
			}
			run.Strokes, text = append(run.Strokes, stroke), text[1:]
		}
		runs = append(runs, run)
	}
	return runs
}

// Parse reads a chord such as "Enter", "Control+A" or "Shift++". Names take any case.
func Parse(chord string) (Stroke, error) {
	modifiers, name := 0, chord
	for {
		head, rest, found := strings.Cut(name, "+")
		bit := modifierBit(head)
		if !found || rest == "" || bit == 0 {
			return Named(name, modifiers)
		}
		modifiers, name = modifiers|bit, rest
	}
}

func canonical(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if full, ok := aliases[name]; ok {
		return full
	}
	return name
}

func modifierBit(name string) int {
	for _, key := range modifierKeys {
		if strings.EqualFold(key.name, canonical(name)) {
			return key.bit
		}
	}
	return 0
}

// Named is the stroke for one character or key name, with modifiers held.
func Named(name string, modifiers int) (Stroke, error) {
	shortcut := modifiers&^Shift != 0
	stroke, known := byName[canonical(name)]
	if r, size := utf8.DecodeRuneInString(name); r != utf8.RuneError && size == len(name) {
		if shortcut {
			r = unicode.ToLower(r) // Control+A names the key, not the capital.
		}
		if stroke, known = byRune[r]; !known && unicode.IsPrint(r) {
			stroke, known = Stroke{Key: string(r), Text: string(r)}, true
		}
	}
	if !known {
		return Stroke{}, fault.New(fault.InvalidArgument, "%q is not a key", name).
			Next("give one character or a name such as Enter, Tab, Escape or ArrowDown, after any of Control+, Alt+, Meta+ and Shift+")
	}
	if r, ok := shifted[stroke.Code]; ok && modifiers&Shift != 0 {
		stroke = byRune[r]
	}
	stroke.Modifiers |= modifiers
	if shortcut {
		stroke.Text = ""
	}
	return stroke, nil
}

// Events are the key's own down and up. Only the first carries text.
func (s Stroke) Events() []*input.DispatchKeyEventArgs {
	down := s.event("rawKeyDown")
	if s.Text != "" {
		down = s.event("keyDown").SetText(s.Text)
	}
	if command, ok := editing[s.Code]; ok && s.Modifiers&(Control|Meta) != 0 && s.Modifiers&Alt == 0 {
		if s.Modifiers&Shift == 0 {
			down.SetCommands([]string{command})
		} else if command == "undo" {
			down.SetCommands([]string{"redo"})
		}
	}
	return []*input.DispatchKeyEventArgs{down, s.event("keyUp")}
}

// Chord is Events, inside the presses and releases of the modifier keys.
func (s Stroke) Chord() []*input.DispatchKeyEventArgs {
	var before, after []*input.DispatchKeyEventArgs
	held := 0
	for _, modifier := range modifierKeys {
		if s.Modifiers&modifier.bit != 0 {
			key := byName[strings.ToLower(modifier.name)]
			after = append([]*input.DispatchKeyEventArgs{key.event("keyUp").SetModifiers(held)}, after...)
			held |= modifier.bit
			before = append(before, key.event("rawKeyDown").SetModifiers(held))
		}
	}
	return append(append(before, s.Events()...), after...)
}

func (s Stroke) event(kind string) *input.DispatchKeyEventArgs {
	return input.NewDispatchKeyEventArgs(kind).SetKey(s.Key).SetCode(s.Code).SetWindowsVirtualKeyCode(s.KeyCode).SetModifiers(s.Modifiers)
}
