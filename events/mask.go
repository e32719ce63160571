package events

import (
	"fmt"
	"regexp"
	"strings"
)

// Masked stands in for a secret.
const Masked = "***"

var (
	// secretName matches a parameter, header or field name once it is reduced
	// to lower-case letters and digits.
	secretName = regexp.MustCompile(`(token|secret|password|passwd|passphrase|apikey|accesskey|privatekey|secretkey|authkey|subscriptionkey|` +
		`signature|credentials?|authorization|authentication|cookie|sessionid|sessid|assertion|codeverifier|cardnumber)\d*$|` +
		`^(x?(auth|csrf|xsrf|jwt|session)|pass|pwd?|otp|sig|sid|cvv|cvc|ccnumber|samlresponse|passwordconfirm(ation)?)$`)

	urlInText  = regexp.MustCompile(`\b(?:https?|wss?)://[^\s"'<>]+`)
	namedValue = regexp.MustCompile(`(?i)([a-z][\w-]*)(\\?["']?\s*[:=]\s*)(\\"(?:[^\\]|\\[^"])*\\"|"(?:[^"\\]|\\.)*"|'[^']*'|(?:Bearer |Basic )?[^\s,;&"'{}\[\])]+)`)
	bareToken  = regexp.MustCompile(`\bBearer [\w.~+/=-]{8,}|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	// secretHints are in every name that MaskText masks; most text has none and skips the patterns.
	secretHints = []string{"token", "secret", "pass", "pwd", "key", "auth", "cookie", "sess", "credential", "card", "cvv", "cvc"}
)

// IsSecretName reports whether a header, parameter or field of this name holds a credential.
func IsSecretName(name string) bool {
	return secretName.MatchString(strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name)))
}

// MaskURL hides a URL's password and its credential parameters, in the query
// and the fragment. All else stays exactly as it was written.
func MaskURL(url string) string {
	if scheme, rest, ok := strings.Cut(url, "://"); ok {
		authority := rest[:strings.IndexAny(rest+"/", "/?#")]
		if at := strings.LastIndexByte(authority, '@'); at >= 0 {
			user, _, hasPassword := strings.Cut(authority[:at], ":")
			if user += ":"; !hasPassword {
				user = "" // A lone user name is how tokens are put in URLs.
			}
			url = scheme + "://" + user + Masked + rest[at:]
		}
	}
	start := strings.IndexAny(url, "?#;")
	if start < 0 {
		return url
	}
	return url[:start] + maskParameters(url[start:])
}

// parameter is name=value after a separator; those of a URL nested in a value are percent-encoded.
var (
	parameter       = regexp.MustCompile(`(^|[?#&;])([^?#&;=]+)=([^#&;?]*)`)
	nestedParameter = regexp.MustCompile(`(?i)(%3F|%26|%23)([\w.-]+)%3D((?:[^%]|%[^2]|%2[^36])*)`)
)

func maskParameters(query string) string {
	return maskMatches(parameter, query, func(name, value string) string {
		return maskParameter(name, maskMatches(nestedParameter, value, maskParameter))
	})
}

func maskParameter(name, value string) string {
	name = strings.TrimSuffix(strings.ToLower(name), "%5d") // user[password], encoded.
	// OAuth's code and many APIs' key share their names with harmless short values.
	if value != "" && (IsSecretName(name) || (name == "code" || name == "key") && len(value) >= 12) {
		return Masked
	}
	return value
}

// maskMatches rewrites the third group of each match, given the second.
func maskMatches(pattern *regexp.Regexp, text string, rewrite func(name, value string) string) string {
	var out strings.Builder
	done := 0
	for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[done:m[6]])
		out.WriteString(rewrite(text[m[4]:m[5]], text[m[6]:m[7]]))
		done = m[7]
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// MaskHeaders hides credential headers, and the secrets in headers that hold URLs.
func MaskHeaders(headers map[string]string) map[string]string {
	masked := make(map[string]string, len(headers))
	for name, value := range headers {
		switch strings.ToLower(name) {
		case "referer", "location", "content-location", ":path":
			value = MaskURL(value)
		case "user-agent", "accept", "content-type", "content-length", "date":
		default:
			if value = MaskText(value); IsSecretName(name) {
				value = Masked
			}
		}
		masked[name] = Cut(value, 2048)
	}
	return masked
}

// MaskText hides what can be recognised in free text: secrets in URLs, bearer
// tokens, JWTs, and values that follow a credential's name, as in JSON.
func MaskText(text string) string {
	if strings.Contains(text, "://") {
		text = urlInText.ReplaceAllStringFunc(text, MaskURL)
	}
	if strings.Contains(text, "Bearer ") || strings.Contains(text, "eyJ") {
		text = bareToken.ReplaceAllString(text, Masked)
	}
	if !strings.ContainsAny(text, ":=") || !hasHint(strings.ToLower(text)) {
		return text
	}
	var out strings.Builder
	for {
		m := namedValue.FindStringSubmatchIndex(text)
		if m == nil {
			return out.String() + text
		}
		name, joint, value := text[m[2]:m[3]], text[m[4]:m[5]], text[m[6]:m[7]]
		quote := value[:len(value)-len(strings.TrimLeft(value, `\"'`))]
		out.WriteString(text[:m[6]])
		text = text[m[6]:]
		// In prose, "token: expired" is a message; a value is quoted, assigned or not a plain word.
		isValue := quote != "" || strings.Contains(joint, "=") || len(value) >= 6 && strings.ContainsAny(value, "0123456789")
		// A parser's token is a character or two, and "pass" is more often a count.
		if isValue && len(value) > 2*len(quote)+2 && name != "pass" && IsSecretName(name) && hasHint(strings.ToLower(name)) {
			out.WriteString(quote + Masked + quote)
			text = text[len(value):]
		}
	}
}

// MaskAndCut is MaskText and Cut. It looks a little past the cut, to recognise a secret that straddles it.
func MaskAndCut(text string, limit int) string {
	if seen := limit + 4096; len(text) > seen {
		head := MaskText(text[:seen])
		head = strings.ToValidUTF8(head[:min(len(head), limit)], "")
		return fmt.Sprintf("%s…[truncated %d bytes]", head, len(text)-limit)
	}
	return Cut(MaskText(text), limit)
}

func hasHint(lower string) bool {
	for _, hint := range secretHints {
		if strings.Contains(lower, hint) {
			return true
		}
	}
	return false
}
