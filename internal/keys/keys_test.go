package keys

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for chord, want := range map[string]Stroke{
		"enter":        {"Enter", "Enter", 13, "\r", 0},
		"A":            {"A", "KeyA", 65, "A", Shift},
		"ctrl+A":       {"a", "KeyA", 65, "", Control},
		"Cmd+Shift+z":  {"Z", "KeyZ", 90, "", Meta | Shift},
		"Shift+1":      {"!", "Digit1", 49, "!", Shift},
		"Control++":    {"+", "Equal", 187, "", Control | Shift},
		"Space":        {" ", "Space", 32, " ", 0},
		"Shift+Tab":    {"Tab", "Tab", 9, "", Shift},
		"é":            {"é", "", 0, "é", 0},
		"Alt + Escape": {"Escape", "Escape", 27, "", Alt},
	} {
		if got, err := Parse(chord); got != want || err != nil {
			t.Errorf("%s gave %+v (%v), want %+v", chord, got, err, want)
		}
	}
	for _, chord := range []string{"", "Control+", "Hyper+a", "ab", "\xff"} {
		if got, err := Parse(chord); err == nil {
			t.Errorf("%q gave %+v", chord, got)
		}
	}
}

func FuzzTextAndChords(f *testing.F) {
	for _, seed := range []string{"ąč 你好 🙂 abc\r\n\t~", "Control+Shift++", "\x00\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var typed strings.Builder
		for _, run := range Split(text) {
			typed.WriteString(run.Text)
			for _, stroke := range run.Strokes {
				if typed.WriteString(stroke.Text); stroke.Key == "Tab" {
					typed.WriteByte('\t')
				}
			}
		}
		if want := strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text); typed.String() != want {
			t.Errorf("typed %q, want %q", typed.String(), want)
		}
		if stroke, err := Parse(text); err == nil && len(stroke.Chord())%2 != 0 {
			t.Errorf("%q leaves a key down", text)
		}
	})
}
