// Package jsonx fixes the JSON options that the node uses everywhere.
package jsonx

import "github.com/segmentio/encoding/json"

// Raw is JSON that is passed on without being decoded.
type Raw = json.RawMessage

// Marshal encodes v compactly. It leaves <, > and & alone: the readers are
// programs and models, for which an escape costs tokens.
func Marshal(v any) ([]byte, error) { return Append(nil, v) }

// Append is Marshal onto the end of b.
func Append(b []byte, v any) ([]byte, error) { return json.Append(b, v, json.SortMapKeys) }

// Unmarshal decodes data into v, ignoring unknown fields.
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

// Merge joins two encoded objects that share no key.
func Merge(a, b []byte) []byte {
	if len(a) <= len("{}") {
		return b
	}
	if len(b) <= len("{}") {
		return a
	}
	return append(append(a[:len(a)-1:len(a)-1], ','), b[1:]...)
}
