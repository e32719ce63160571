package mask

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func knowing(values ...string) *Secrets {
	s := &Secrets{}
	for _, value := range values {
		s.Learn(value)
	}
	return s
}

func unquoted(literal string) string { return literal[1 : len(literal)-1] }

// eachSymbol escapes all but letters and digits.
func eachSymbol(spell func(rune) string) func(string) string {
	return func(text string) string {
		var out strings.Builder
		for _, r := range text {
			if r < 128 && isAlphanumeric(byte(r)) {
				out.WriteRune(r)
			} else {
				out.WriteString(spell(r))
			}
		}
		return out.String()
	}
}

func formatted(format string) func(string) string {
	return eachSymbol(func(r rune) string { return fmt.Sprintf(format, r) })
}

func inUTF16(format string) func(string) string {
	return eachSymbol(func(r rune) (out string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			out += fmt.Sprintf(format, unit)
		}
		return out
	})
}

var escapers = map[string]func(string) string{
	"query": url.QueryEscape,
	"path":  url.PathEscape,
	"html":  html.EscapeString,
	"json": func(text string) string {
		literal, _ := json.Marshal(text)
		return unquoted(string(literal))
	},
	"go":              func(text string) string { return unquoted(strconv.QuoteToASCII(text)) },
	"script":          template.JSEscapeString,
	"php":             strings.NewReplacer(`\`, `\\`, `/`, `\/`, `'`, `\'`).Replace,
	"named entities":  strings.NewReplacer("&", "&amp;", "é", "&eacute;", `"`, "&quot;", "'", "&apos;", "!", "&excl;").Replace,
	"decimal":         formatted("&#%03d;"),
	"hex entities":    formatted("&#x%X;"),
	"css":             formatted(`\%x `),
	"code points":     formatted(`\u{%x}`),
	"code units":      inUTF16(`\u%04x`),
	"old escape":      inUTF16(`%%u%04X`),
	"lower-case path": eachSymbol(func(r rune) string { return strings.ReplaceAll(fmt.Sprintf(" % x", string(r)), " ", "%") }),
}

var (
	// Some pieces look like escapes themselves.
	anySecret = rapid.Custom(func(t *rapid.T) string {
		piece := rapid.OneOf(rapid.StringMatching(`[ -~é你😀]`), rapid.SampledFrom([]string{"%41", "&amp;", `\n`, `\`, "+", "%"}))
		return "Z" + strings.Join(rapid.SliceOfN(piece, 6, 16).Draw(t, "pieces"), "") + "Q"
	})
	around = rapid.StringMatching(`[a-y %&\\+;#"é]{0,12}`)
)

func escaped(t *rapid.T, text string) string {
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(escapers))), 0, maxLayers).Draw(t, "escapers") {
		text = escapers[name](text)
	}
	return text
}

func TestASecretIsHiddenUnderAnyEscapes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := anySecret.Draw(t, "secret")
		before, after := around.Draw(t, "before"), around.Draw(t, "after")
		text := before + escaped(t, secret) + after
		s := knowing(secret, "Zanother one")
		if got := s.Text(text); got != before+Masked+after {
			t.Fatalf("%q gave %q", text, got)
		}
	})
}

func TestAStreamIsMaskedLikeTheWholeText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := anySecret.Draw(t, "secret")
		text := around.Draw(t, "before") + escaped(t, secret) + around.Draw(t, "between") + secret + string([]rune(secret)[:3])
		s := knowing(secret)
		var out strings.Builder
		w := s.Writer(&out)
		for chunk := range slices.Chunk([]byte(text), rapid.IntRange(1, 20).Draw(t, "size")) {
			_, _ = w.Write(chunk)
		}
		if err := w.Close(); err != nil || out.String() != s.Text(text) {
			t.Fatalf("%q gave %q (%v)", text, out.String(), err)
		}
	})
}

func TestAStreamPassesOnAFinishedLineAtOnce(t *testing.T) {
	var out strings.Builder
	_, _ = knowing("made-up 1").Writer(&out).Write([]byte("50% & made-up 1 made\nmade"))
	if out.String() != "50% & *** made\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestASecretCannotBeDecodedFromWhatIsLeft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := anySecret.Draw(t, "secret")
		encode := rapid.SampledFrom([]func([]byte) string{
			base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString, hex.EncodeToString,
		}).Draw(t, "encoding")
		before, after := around.Draw(t, "before"), around.Draw(t, "after")
		text := escaped(t, encode([]byte(before+secret+after)))
		if got := knowing(secret).Text(text); strings.Count(got, Masked) != 1 || len(text)-len(got)+len(Masked) < len(secret) {
			t.Fatalf("%q gave %q", text, got)
		}
	})
}

func TestANumberIsHiddenHoweverItIsGrouped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.StringMatching(`[A-Z]{2}[0-9]{8,20}`).Draw(t, "number")
		grouped := func() string {
			var groups []string
			for group := range slices.Chunk([]byte(number), rapid.IntRange(2, 22).Draw(t, "size")) {
				groups = append(groups, string(group))
			}
			return strings.Join(groups, rapid.SampledFrom([]string{" ", "-", " - ", "\u00a0", "\u2009", "–"}).Draw(t, "separator"))
		}
		s := knowing(grouped())
		text := "to " + escaped(t, strings.ToLower(grouped())) + "."
		if got := s.Text(text); got != "to ***." {
			t.Fatalf("%q gave %q", text, got)
		}
	})
}

func TestWhatIsHiddenAndWhatStays(t *testing.T) {
	s := knowing("120", "admin", "password", "123456", "Summer", "made-up&Pass<9", "Pass<9-and-more", "line one\nline two", "1")
	for given, want := range map[string]string{
		"Total 1200.00, 120 left [e120] [e123456]":        "",
		"https://host/admin/120?page=1&n=1200":            "",
		"Forgot your password? Pages 1 2 3 4 5 6":         "",
		"summer made-up, and made…":                       "",
		"at https://host/pay?csc=120&p=admin#x=password":  "at https://host/pay?csc=***&p=***#x=***",
		"code 123 456, Summer":                            "code ***, ***",
		"made-up&Pass<9-and-more!":                        "***!",
		"a=line+one%0D%0Aline+two; line one line two":     "a=***; ***",
		"x made-up&Pa…[truncated 4 bytes]":                "x ***…[truncated 4 bytes]",
		"x made-up%2…[truncated 9 bytes], made-up&Pass…":  "x ***…[truncated 9 bytes], ***…",
		"&#109;&#97;&#100;&#101;%2d%75%70\\x26Pass\\0749": "***",
	} {
		if want == "" {
			want = given
		}
		if got := s.Text(given); got != want {
			t.Errorf("%q gave %q, want %q", given, got, want)
		}
	}
}

func TestOnlyLearnedSecretsAreForgotten(t *testing.T) {
	s := &Secrets{}
	s.Keep("first-key", "120")
	s.Keep("second-key")
	s.learned = slices.Repeat([]string{"filler"}, maxLearned)
	s.learned[0] = "oldest"
	s.Learn("newest\n")
	if got := s.Text("first-key second-key oldest newest http://h/?n=120"); got != "*** *** oldest *** http://h/?n=120" {
		t.Error(got)
	}
}

func BenchmarkText(b *testing.B) {
	for name, line := range map[string]string{
		"outline":     "- link \"Orders of the last 30 days\" [e1234] /orders?page=2&sort=date\n",
		"escapes":     `{\"next\":\"https%3A%2F%2Fhost%2Fa%3Fb%3D1&amp;c=\u00e9\"}`,
		"backslashes": `\`,
	} {
		text := strings.Repeat(line, 1<<16/len(line))
		for _, count := range []int{0, 3, 300} {
			s := &Secrets{}
			for i := range count {
				s.Keep(fmt.Sprintf("%c%x-Pass&9", 'a'+i%26, i*7919))
			}
			b.Run(fmt.Sprintf("%s/%d secrets", name, count), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					s.Text(text)
				}
			})
		}
	}
}
