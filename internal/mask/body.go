package mask

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"
)

// multipartValue is a short field of a multipart form, from the end of its headers to the next boundary.
var multipartValue = regexp.MustCompile(`(\r\n)(\r\n)([^\r\n]{1,32})\r\n--`)

// Body hides the secrets in a body, or any other content. What is not text keeps its length, so that its offsets hold.
func (s *Secrets) Body(body []byte) []byte {
	x := s.index.Load()
	if x == nil {
		return body
	}
	if utf8.Valid(body) {
		return []byte(x.text(string(body)))
	}
	spans, _ := x.find(string(body))
	if len(spans) > 0 {
		body = bytes.Clone(body)
	}
	for _, found := range spans {
		copy(body[found.start:], bytes.Repeat([]byte("*"), found.end-found.start))
	}
	return body
}

// SentBody is Body for what a page sent. It also hides a short secret that is all of it, or a whole value of a form or of JSON.
func (s *Secrets) SentBody(body []byte) []byte {
	if x := s.index.Load(); x != nil && len(x.short) > 0 {
		body = []byte(x.hideWholeValues(string(body)))
	}
	return s.Body(body)
}

func (x *index) hideWholeValues(sent string) string {
	hideWhole := func(value string) string {
		if x.short[value] {
			return Masked
		}
		return value
	}
	switch {
	case x.short[sent]:
		return Masked
	case json.Valid([]byte(sent)):
		return rewriteJSON(sent, func(value string, _ bool) string { return hideWhole(value) })
	case strings.HasPrefix(sent, "--"):
		return rewriteValues(multipartValue, sent, func(_, value string) string { return hideWhole(value) })
	}
	return hideInQuery(sent, x.isShortParameter)
}

func (x *index) isShortParameter(_, value string) bool {
	decoded, _ := url.QueryUnescape(value)
	return x.short[value] || x.short[decoded]
}
