package events

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/segmentio/encoding/json"
)

// maxLearned bounds the values that a Redactor picks up while it runs.
const maxLearned = 256

// Redactor hides values that are known to be secret, wherever they turn up:
// as they are, or escaped for JSON or a URL. Its zero value hides nothing.
type Redactor struct {
	mu       sync.RWMutex
	set      []string
	learned  []string
	plain    []string // Every spelling.
	encoded  [][]byte // Every spelling, as it looks inside a JSON string.
	replacer *strings.Replacer
}

// Set replaces the standing list of secrets.
func (r *Redactor) Set(values []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.set = values
	r.rebuild()
}

// Learn adds one secret, forgetting the oldest past a bound.
func (r *Redactor) Learn(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if value != "" && !slices.Contains(r.learned, value) {
		r.learned = append(r.learned[max(0, len(r.learned)-maxLearned+1):], value)
		r.rebuild()
	}
}

func (r *Redactor) rebuild() {
	var spellings []string
	for _, value := range slices.Concat(r.set, r.learned) {
		query := url.QueryEscape(value)
		// Forms, encodeURIComponent and Go each leave other characters unescaped.
		form := strings.NewReplacer("%2A", "*", "~", "%7E").Replace(query)
		component := strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(query)
		spellings = append(spellings, value, inJSON(value), query, form, component, strings.ReplaceAll(component, "'", "%27"), url.PathEscape(value))
		if len(value) >= 8 {
			spellings = append(spellings, base64.RawStdEncoding.EncodeToString([]byte(value)))
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return len(b) - len(a) }) // A secret may contain another.
	var pairs []string
	r.encoded, r.plain = nil, slices.Compact(spellings)
	for _, spelling := range r.plain {
		pairs = append(pairs, spelling, Masked)
		r.encoded = append(r.encoded, []byte(inJSON(spelling)))
	}
	r.replacer = strings.NewReplacer(pairs...)
}

func inJSON(text string) string {
	quoted := json.AppendEscape(nil, text, 0)
	return string(quoted[1 : len(quoted)-1])
}

// Text hides the secrets in text.
func (r *Redactor) Text(text string) string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if len(r.encoded) == 0 {
		return text
	}
	return r.replacer.Replace(text)
}

// JSON hides the secrets in the string values of encoded JSON, and reports
// whether there were any. Values under the keys in keep are left alone, so
// that a short secret cannot spoil an id or a time.
func (r *Redactor) JSON(data []byte, keep ...string) ([]byte, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	// Chrome's own JSON escapes all that is not ASCII, which no spelling would match.
	if len(r.encoded) == 0 || !bytes.Contains(data, []byte(`\u`)) &&
		!slices.ContainsFunc(r.encoded, func(spelling []byte) bool { return bytes.Contains(data, spelling) }) {
		return data, false
	}
	var out []byte
	key, changed := "", false
	for t := json.NewTokenizer(data); t.Next(); {
		if t.Kind().Class() == json.String {
			text := string(t.String())
			if t.IsKey {
				key = text
			} else if hidden := r.replacer.Replace(text); hidden != text && !slices.Contains(keep, key) {
				out, changed = json.AppendEscape(out, hidden, 0), true
				continue
			}
		}
		out = append(out, t.Value...)
	}
	return out, changed
}

// Identifiers are the keys whose values the node or Chrome makes up.
var Identifiers = []string{"id", "targetId", "requestId", "callId", "frameId", "loaderId", "openerId", "time", "startedAt", "at", "node", "kind", "type", "code", "level", "tool", "outcome"}
