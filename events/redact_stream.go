package events

import (
	"io"
	"strings"
	"unicode/utf8"
)

// RedactingWriter hides secrets in a stream, also where a write ends inside one.
// It passes on whole characters only, and replaces what is not UTF-8.
type RedactingWriter struct {
	redactor *Redactor
	to       io.Writer
	held     string
}

// Writer returns a writer to to. It holds back only what may be the start of a secret, until Close.
func (r *Redactor) Writer(to io.Writer) *RedactingWriter {
	return &RedactingWriter{redactor: r, to: to}
}

func (w *RedactingWriter) Write(data []byte) (int, error) {
	text := w.held + string(data)
	return len(data), w.pass(text, w.redactor.settled(text))
}

// Close passes on what was held back.
func (w *RedactingWriter) Close() error { return w.pass(w.held, len(w.held)) }

func (w *RedactingWriter) pass(text string, end int) (err error) {
	if w.held = text[end:]; end > 0 {
		_, err = io.WriteString(w.to, strings.ToValidUTF8(w.redactor.Text(text[:end]), "\uFFFD"))
	}
	return err
}

// settled gives the length of the part of text that nothing yet to come can make part of a secret or a character.
func (r *Redactor) settled(text string) int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	end := len(text)
	for at := max(0, end-utf8.UTFMax+1); at < end; at++ {
		if !utf8.FullRuneInString(text[at:]) {
			end = at
		}
	}
	// Moving the end to the start of one secret may put it inside another.
	for before := -1; before != end; {
		before = end
		for _, secret := range r.plain {
			for at := max(0, end-len(secret)+1); at < end; at++ {
				if strings.HasPrefix(secret, text[at:min(len(text), at+len(secret))]) {
					end = at
				}
			}
		}
		// A stream of overlapping secrets must not be held without end; each is hidden all the same.
		if len(text)-end > MaxText {
			break
		}
	}
	return end
}
