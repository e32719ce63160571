package mask

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// truncated starts the note that ends a text which the node has cut.
	truncated = "…[truncated "
	// lookPastCut is how far beyond a cut a credential that straddles it is still recognised.
	lookPastCut = 4096
	maxHeader   = 2048
)

var (
	// secretName matches a name that is reduced to lower-case letters and digits.
	secretName = regexp.MustCompile(`(token|secret|password|passwd|passphrase|apikey|accesskey|privatekey|secretkey|authkey|` +
		`subscriptionkey|signature|credentials?|authorization|authentication|cookie|sessionid|sessid|assertion|codeverifier|cardnumber)\d*$|` +
		`^(x?(auth|csrf|xsrf|jwt|session)|pass|pwd?|otp|sig|sid|cvv|cvc|ccnumber|samlresponse|passwordconfirm(ation)?)$`)
	// nameHints are in every name that counts in free text, where "sig" or "sid" may mean anything.
	nameHints = []string{"token", "secret", "pass", "pwd", "key", "auth", "cookie", "sess", "credential", "card", "cvv", "cvc"}
	// switches say whether credentials are used, as in Access-Control-Allow-Credentials or the options of fetch.
	switches = []string{"true", "false", "null", "undefined", "include", "omit", "same-origin"}
	// plainHeaders describe a message, and never carry what was entered.
	plainHeaders = []string{"user-agent", "accept", "content-type", "content-length", "date"}

	urlInText = regexp.MustCompile(`(?:https?|wss?)://[^\s"'<>]+`)
	bareToken = regexp.MustCompile(`\bBearer [\w.~+/=-]{8,}|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	// leadingValue is in escaped quotes, in quotes, or bare.
	leadingValue = regexp.MustCompile(`^(?:\\"(?:[^\\]|\\[^"])*\\"|"(?:[^"\\]|\\.)*"|'[^']*'|(?i:Bearer |Basic )?[^\s,;&"'{}\[\])]+)`)
	// A parameter is name=value after a separator. Those of a URL nested in a value are percent-encoded.
	parameter       = regexp.MustCompile(`(^|[?#&;])([^?#&;=]+)=([^#&;?]*)`)
	nestedParameter = regexp.MustCompile(`(?i)(%3F|%26|%23)([\w.-]+)%3D((?:[^%]|%[^2]|%2[^36])*)`)
)

// IsSecretName reports whether a header, parameter or key of this name holds a credential.
func IsSecretName(name string) bool {
	return secretName.MatchString(strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name)))
}

func isCredential(name, value string) bool {
	return value != "" && !slices.Contains(switches, value) && IsSecretName(name)
}

// URL hides a URL's password and its credential parameters, in the query and the fragment. All else stays as it was written.
func URL(url string) string {
	return hideParameters(hideUserInfo(url), func(name, value string) bool {
		name = strings.TrimSuffix(strings.ToLower(name), "%5d") // user[password], encoded.
		// OAuth's code and many APIs' key share their names with harmless short values.
		return isCredential(name, value) || (name == "code" || name == "key") && len(value) >= 12
	})
}

func hideUserInfo(url string) string {
	scheme, rest, found := strings.Cut(url, "://")
	if !found {
		return url
	}
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return url
	}
	user, _, hasPassword := strings.Cut(authority[:at], ":")
	if !hasPassword { // A lone user name is how tokens are put in URLs.
		return scheme + "://" + Masked + rest[at:]
	}
	return scheme + "://" + user + ":" + Masked + rest[at:]
}

// secretParameter judges a parameter, whose name and value are still encoded.
type secretParameter func(name, value string) bool

func hideParameters(url string, isSecret secretParameter) string {
	start := strings.IndexAny(url, "?#;")
	if start < 0 {
		return url
	}
	return url[:start] + hideInQuery(url[start:], isSecret)
}

func hideInQuery(query string, isSecret secretParameter) string {
	hide := func(name, value string) string {
		if isSecret(name, value) {
			return Masked
		}
		return value
	}
	return rewriteValues(parameter, query, func(name, value string) string {
		return hide(name, rewriteValues(nestedParameter, value, hide))
	})
}

// rewriteValues rewrites the third group of each match, given the second.
func rewriteValues(pattern *regexp.Regexp, text string, rewrite func(name, value string) string) string {
	edit := editor{text: text}
	for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
		edit.replace(m[6], m[7], rewrite(text[m[4]:m[5]], text[m[6]:m[7]]))
	}
	return edit.result()
}

func rewriteURLs(text string, rewrite func(url string) string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlInText.ReplaceAllStringFunc(text, rewrite)
}

// Headers returns a copy without the values of credential headers, or the credentials inside other values. It cuts long ones.
func Headers(headers map[string]string) map[string]string {
	masked := make(map[string]string, len(headers))
	for name, value := range headers {
		switch lower := strings.ToLower(name); {
		case lower == "referer" || lower == "location" || lower == "content-location" || lower == ":path":
			value = URL(value)
		case slices.Contains(plainHeaders, lower):
		case isCredential(name, value):
			value = Masked
		default:
			value = Text(value)
		}
		masked[name] = cut(value, maxHeader, 0)
	}
	return masked
}

// Text hides what can be recognised in free text: credentials in URLs, bearer tokens, JWTs,
// and values that follow a credential's name, as in JSON.
func Text(text string) string {
	text = rewriteURLs(text, URL)
	if strings.Contains(text, "Bearer ") || strings.Contains(text, "eyJ") {
		text = bareToken.ReplaceAllString(text, Masked)
	}
	return hideNamedValues(text)
}

func hideNamedValues(text string) string {
	edit := editor{text: text}
	for at := 0; at < len(text); at++ {
		if text[at] != ':' && text[at] != '=' {
			continue
		}
		name := nameBefore(text[:at])
		// "pass" is more often a count.
		if name == "pass" || !hasNameHint(name) || !IsSecretName(name) {
			continue
		}
		rest := strings.TrimLeft(text[at+1:], whiteSpace)
		if text[at] == ':' && !startsWithValue(rest) {
			continue
		}
		value := leadingValue.FindString(rest)
		quote := value[:len(value)-len(strings.TrimLeft(value, `\"'`))]
		// A parser's token is a character or two.
		if len(value) > 2*len(quote)+2 && !slices.Contains(switches, strings.Trim(value, `\"'`)) {
			start := len(text) - len(rest)
			edit.replace(start, start+len(value), quote+Masked+quote)
			at = start + len(value) - 1
		}
	}
	return edit.result()
}

// startsWithValue tells a value after a colon, which is quoted or no plain word, from prose such as "token: expired".
// It looks only at the start, or a text of nothing but names and colons would be read again for each.
func startsWithValue(text string) bool {
	if strings.HasPrefix(text, "'") || strings.HasPrefix(strings.TrimPrefix(text, `\`), `"`) {
		return true
	}
	word := leadingValue.FindString(text[:min(len(text), 64)])
	return len(word) >= 6 && strings.ContainsAny(word, "0123456789")
}

// nameBefore gives the name, quoted or not, with which text ends.
func nameBefore(text string) string {
	text = strings.TrimRight(text, whiteSpace)
	if strings.HasSuffix(text, `"`) || strings.HasSuffix(text, "'") {
		text = strings.TrimSuffix(text[:len(text)-1], `\`)
	}
	start := len(text)
	for start > 0 && (isAlphanumeric(text[start-1]) || text[start-1] == '_' || text[start-1] == '-') {
		start--
	}
	return text[start:]
}

func hasNameHint(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(nameHints, func(hint string) bool { return strings.Contains(name, hint) })
}

// Content is Text for a body. One that is not text stays as it is.
func Content(body []byte) []byte {
	if !utf8.Valid(body) {
		return body
	}
	return []byte(Text(string(body)))
}

// TextUpTo is Text, cut to about limit bytes with a note that says so.
func TextUpTo(text string, limit int) string {
	seen := min(len(text), limit+lookPastCut)
	return cut(Text(text[:seen]), limit, len(text)-seen)
}

// cut shortens the start of a text, which has unseen more bytes, to limit.
func cut(start string, limit, unseen int) string {
	if len(start) <= limit && unseen == 0 {
		return start
	}
	kept := min(len(start), limit)
	return fmt.Sprintf("%s%s%d bytes]", strings.ToValidUTF8(start[:kept], ""), truncated, len(start)-kept+unseen)
}
