package mask

import (
	"bufio"
	"errors"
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

// CopyJSON copies a file of Chrome's, such as a trace or a heap snapshot, one string at a time. It hides the secrets,
// and the credentials in URLs. Keys and numbers are Chrome's own and stay, so that the file still opens.
func (s *Secrets) CopyJSON(to io.Writer, from io.Reader) error {
	in := bufio.NewReaderSize(from, 64<<10)
	out := bufio.NewWriterSize(to, 64<<10)
	hide := func(value string) string { return rewriteURLs(s.Text(value), URL) }
	for {
		between, err := in.ReadSlice('"')
		if errors.Is(err, bufio.ErrBufferFull) || errors.Is(err, io.EOF) {
			_, _ = out.Write(between) // Flush reports a failure.
			if errors.Is(err, io.EOF) {
				return out.Flush()
			}
			continue
		}
		if err != nil {
			return err
		}
		_, _ = out.Write(between[:len(between)-1])
		literal, err := readLiteral(in)
		if err != nil {
			return err
		}
		if next, _ := in.Peek(1); string(next) != ":" {
			literal = rewriteString(literal, hide)
		}
		if _, err := out.WriteString(literal); err != nil {
			return err
		}
	}
}

// readLiteral reads a JSON string whose opening quote has been read, and gives it with both quotes.
func readLiteral(in *bufio.Reader) (string, error) {
	var literal strings.Builder
	literal.WriteByte('"')
	for {
		part, err := in.ReadString('"')
		if errors.Is(err, io.EOF) {
			return "", io.ErrUnexpectedEOF
		}
		if err != nil {
			return "", err
		}
		literal.WriteString(part)
		content := part[:len(part)-1]
		if backslashes := len(content) - len(strings.TrimRight(content, `\`)); backslashes%2 == 0 {
			return literal.String(), nil
		}
	}
}
