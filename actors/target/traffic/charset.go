package traffic

import (
	"cmp"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/cdp-node/cdp-node/events"
)

// readAsUTF8 are the text types that Chrome does not take for Windows-1252 when they name no charset.
var readAsUTF8 = []string{"text/html", "text/xml", "text/xsl", "text/json", "text/javascript", "text/ecmascript"}

// AsThePageRead corrects the text that Network.getResponseBody gave for a response. Chrome decodes
// it by its charset, and by Windows-1252 if it has none. But XMLHttpRequest then reads UTF-8, and
// fetch does whatever the charset. Bytes that are not UTF-8 stay as Chrome decoded them.
func AsThePageRead(text []byte, r *events.Request) []byte {
	decodedBy := misappliedCharset(r)
	if decodedBy == nil || !utf8.Valid(text) {
		return text
	}
	original := make([]byte, 0, len(text))
	for _, c := range string(text) {
		b, ok := decodedBy.EncodeRune(c)
		if !ok && c >= 0x80 && c < 0xa0 { // Chrome reads a byte that the charset lacks as a control character.
			b, ok = byte(c), true
		}
		if !ok {
			return text
		}
		original = append(original, b)
	}
	if !utf8.Valid(original) {
		return text
	}
	return original
}

// misappliedCharset returns the charset by which Chrome decoded a response that the page read as UTF-8, or nil.
func misappliedCharset(r *events.Request) *charmap.Charmap {
	declared := ""
	for name, value := range r.ResponseHeaders {
		if strings.EqualFold(name, "Content-Type") {
			_, parameters, _ := mime.ParseMediaType(value)
			declared = parameters["charset"]
		}
	}
	switch {
	case r.ResourceType == "Script" || r.ResourceType == "Stylesheet": // Chrome gives these as the page has them.
		return nil
	case declared != "" && r.ResourceType != "Fetch" && r.ResourceType != "EventSource":
		return nil
	case declared == "" && (!strings.HasPrefix(r.MimeType, "text/") || slices.Contains(readAsUTF8, r.MimeType)):
		return nil
	}
	encoding, _ := htmlindex.Get(cmp.Or(declared, "windows-1252"))
	singleByte, _ := encoding.(*charmap.Charmap)
	return singleByte
}
