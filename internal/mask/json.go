package mask

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// json hides the secrets in the keys and values of encoded JSON. A number that is a secret becomes a string.
func (x *index) json(data string) string {
	return rewriteJSON(data, func(value string, isNumber bool) string {
		if isNumber {
			return x.number(value)
		}
		return x.text(value)
	})
}

// number hides only a whole number: any long one, such as a time, may contain a secret's digits by chance.
func (x *index) number(digits string) string {
	if len(digits) >= minEverywhere && x.text(digits) == Masked {
		return Masked
	}
	return digits
}

// rewriteJSON passes each string, decoded, and each number through rewrite. What that leaves alone keeps its bytes.
func rewriteJSON(data string, rewrite func(value string, isNumber bool) string) string {
	edit := editor{text: data}
	for at := 0; at < len(data); {
		end := at + 1
		switch c := data[at]; {
		case c == '"':
			for end < len(data) && data[end] != '"' {
				if data[end] == '\\' {
					end++
				}
				end++
			}
			end = min(end+1, len(data))
			edit.replace(at, end, rewriteString(data[at:end], func(value string) string { return rewrite(value, false) }))
		case c == '-' || c >= '0' && c <= '9':
			end = len(data) - len(strings.TrimLeft(data[at:], "0123456789+-.eE"))
			if rewritten := rewrite(data[at:end], true); rewritten != data[at:end] {
				edit.replace(at, end, quote(rewritten))
			}
		}
		at = end
	}
	return edit.result()
}

func rewriteString(literal string, rewrite func(string) string) string {
	value := gjson.Parse(literal).Str
	if rewritten := rewrite(value); rewritten != value {
		return quote(rewritten)
	}
	return literal
}

func quote(text string) string {
	literal, _ := jsonx.Marshal(text)
	return string(literal)
}

// JSONWriter hides the secrets, and the credentials in URLs, in a file of Chrome's, such as a trace or a heap snapshot.
// Keys and numbers are Chrome's own and stay, so that the file still opens. It holds one string at a time.
type JSONWriter struct {
	secrets *Secrets
	out     *bufio.Writer
	literal []byte // The string that is being read, from its opening quote.
	escaped bool   // It ends in a backslash that escapes the next byte.
	closed  bool   // It is whole. The next byte tells whether it is a key.
}

// JSONWriter returns a writer to to. The caller must Close it.
func (s *Secrets) JSONWriter(to io.Writer) *JSONWriter {
	return &JSONWriter{secrets: s, out: bufio.NewWriterSize(to, 64<<10)}
}

func (w *JSONWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		switch {
		case w.closed:
			w.passLiteral(rest[0] == ':')
		case len(w.literal) > 0:
			rest = w.readLiteral(rest)
		default:
			between, after, found := bytes.Cut(rest, []byte(`"`))
			if _, err := w.out.Write(between); err != nil {
				return 0, err
			}
			if found {
				w.literal = append(w.literal, '"')
			}
			rest = after
		}
	}
	return len(data), nil
}

// readLiteral takes the bytes of data that belong to the string, and returns the others.
func (w *JSONWriter) readLiteral(data []byte) []byte {
	end := 0
	for ; end < len(data) && !w.closed; end++ {
		w.closed = data[end] == '"' && !w.escaped
		w.escaped = data[end] == '\\' && !w.escaped
	}
	w.literal = append(w.literal, data[:end]...)
	return data[end:]
}

func (w *JSONWriter) passLiteral(isKey bool) {
	literal := string(w.literal)
	if !isKey {
		literal = rewriteString(literal, func(value string) string { return rewriteURLs(w.secrets.Text(value), URL) })
	}
	_, _ = w.out.WriteString(literal) // The next write, or Close, reports a failure.
	w.literal = w.literal[:0]
	w.closed = false
}

// Close writes what is buffered. A string that broke off is left out.
func (w *JSONWriter) Close() error {
	if w.closed {
		w.passLiteral(false)
	}
	return w.out.Flush()
}
