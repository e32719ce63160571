package mask

import (
	"io"
	"strings"
	"unicode/utf8"
)

// maxHeld bounds what a Writer holds back. Only an endless chain of overlapping secrets reaches it.
const maxHeld = 256 << 10

// Writer hides secrets in a stream of text, also where a write ends inside one.
// It passes on whole characters only, and replaces what is not UTF-8.
type Writer struct {
	secrets *Secrets
	to      io.Writer
	held    string
}

// Writer returns a writer to to. It holds back only what may be the start of a secret, until Close.
func (s *Secrets) Writer(to io.Writer) *Writer { return &Writer{secrets: s, to: to} }

func (w *Writer) Write(data []byte) (int, error) {
	text := w.held + string(data)
	end := wholeCharacters(text)
	x := w.secrets.index.Load()
	if x == nil {
		w.held = text[end:]
		return len(data), w.pass(text[:end])
	}
	spans, open := x.find(text[:end])
	if end-open < maxHeld {
		end = open
	}
	for len(spans) > 0 && spans[len(spans)-1].end > end {
		last := spans[len(spans)-1]
		if len(text)-last.start > maxHeld {
			end = last.end
			break
		}
		end = min(end, last.start)
		spans = spans[:len(spans)-1]
	}
	w.held = text[end:]
	return len(data), w.pass(x.hide(text[:end], spans))
}

// Close passes on what was held back.
func (w *Writer) Close() error {
	text := w.held
	w.held = ""
	return w.pass(w.secrets.Text(text))
}

func (w *Writer) pass(text string) error {
	if text == "" {
		return nil
	}
	_, err := io.WriteString(w.to, strings.ToValidUTF8(text, "\uFFFD"))
	return err
}

// wholeCharacters is the length of text without a last character that is still incomplete.
func wholeCharacters(text string) int {
	for at := max(0, len(text)-utf8.UTFMax+1); at < len(text); at++ {
		if !utf8.FullRuneInString(text[at:]) {
			return at
		}
	}
	return len(text)
}
