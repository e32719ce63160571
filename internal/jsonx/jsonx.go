// Package jsonx fixes the JSON options that the node uses everywhere.
//
// Decoding, which is most of the work, is segmentio's. Encoding is the standard
// library's: segmentio's misreads omitempty behind an embedded pointer.
package jsonx

import (
	"bytes"
	"encoding/json"
	"slices"

	fast "github.com/segmentio/encoding/json"
)

// Raw is JSON that is passed on without being decoded.
type Raw = json.RawMessage

// Marshal encodes v compactly. It leaves <, > and & alone: the readers are
// programs and models, for which an escape costs tokens.
func Marshal(v any) ([]byte, error) { return Append(nil, v) }

// Append is Marshal onto the end of b.
func Append(b []byte, v any) ([]byte, error) {
	buffer := bytes.NewBuffer(b)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}

// Unmarshal decodes data into v, ignoring unknown fields.
func Unmarshal(data []byte, v any) error { return fast.Unmarshal(data, v) }

// Merge joins two encoded objects that share no key.
func Merge(a, b []byte) []byte {
	if len(a) <= len("{}") {
		return b
	}
	if len(b) <= len("{}") {
		return a
	}
	return slices.Concat(a[:len(a)-1], []byte(","), b[1:])
}
