package mask

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

const (
	// minEverywhere is the length, in characters, from which a secret is hidden wherever it turns up.
	minEverywhere = 6
	// minLearned keeps the boxes of a one-time code, a digit each, from blanking every ?page=1.
	minLearned = 3
	// maxLearned and maxLearnedBytes bound how many entered values are kept, and the size of each.
	maxLearned      = 1024
	maxLearnedBytes = 4096
)

// IsShort reports whether a secret is too like ordinary text to be hidden there.
// So are two favourite passwords that sign-in pages print themselves, where a blank would give them away.
func IsShort(secret string) bool {
	return utf8.RuneCountInString(secret) < minEverywhere || strings.EqualFold(secret, "password") || strings.EqualFold(secret, "secret")
}

// Secrets is the values that a node knows to be secret. The zero value knows none. It is safe for concurrent use.
type Secrets struct {
	index atomic.Pointer[index] // Nil while there are none.

	mu      sync.Mutex
	kept    []string
	learned []string // Oldest first.
}

// Keep adds secrets of the settings. None is ever forgotten: a page may hold one long after the settings have dropped it.
// A short one counts only once it has been entered; see Learn.
func (s *Secrets) Keep(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := len(s.kept)
	for _, value := range values {
		if !IsShort(value) && !slices.Contains(s.kept, value) {
			s.kept = append(s.kept, value)
		}
	}
	if len(s.kept) > known {
		s.index.Store(newIndex(slices.Concat(s.kept, s.learned)))
	}
}

// Learn adds a value that goes into a secret field. Call it before the page gets the value.
// Past a bound, the one that was entered longest ago is forgotten.
func (s *Secrets) Learn(value string) {
	value = strings.Trim(value[:min(len(value), maxLearnedBytes)], "\r\n\t") // Enter and Tab are keys, not part of the value.
	if utf8.RuneCountInString(value) < minLearned {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.Index(s.learned, value); at >= 0 {
		s.learned = append(slices.Delete(s.learned, at, at+1), value)
		return
	}
	if len(s.learned) == maxLearned {
		s.learned = slices.Delete(s.learned, 0, 1)
	}
	s.learned = append(s.learned, value)
	s.index.Store(newIndex(slices.Concat(s.kept, s.learned)))
}

// Text hides the secrets in text. A short one is hidden only as a parameter of a URL.
func (s *Secrets) Text(text string) string { return s.index.Load().text(text) }

func (x *index) text(text string) string {
	if x == nil {
		return text
	}
	spans, _ := x.find(text)
	return x.hide(text, spans)
}

// hide replaces the spans that find gave, and the short secrets in URLs.
func (x *index) hide(text string, spans []span) string {
	edit := editor{text: text}
	for _, found := range spans {
		edit.replace(found.start, found.end, Masked)
	}
	if len(x.short) == 0 {
		return edit.result()
	}
	return rewriteURLs(edit.result(), func(url string) string { return hideParameters(url, x.isShortParameter) })
}
