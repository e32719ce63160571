package route

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/cdp-node/cdp-node/internal/fault"
)

const maxPattern = 2000

var (
	// withOrigin splits a pattern into its scheme, its host and port, and the rest.
	withOrigin  = regexp.MustCompile(`^((?i:https?|file)|\*|http\*)://([^/?]*)(.*)$`)
	defaultPort = regexp.MustCompile(`^(http://.*):80$|^(https://.*):443$`)
	stars       = regexp.MustCompile(`\*+`)
)

// Pattern matches whole URLs. * is any text, but never runs from a host into a
// path; {a,b} is either. With no path it takes any path, and with no ? any query.
type Pattern struct {
	form *regexp.Regexp
	// NamesHost is false if it matches on any site.
	NamesHost bool
}

// Compile reads a pattern.
func Compile(text string) (*Pattern, error) {
	bad := func(why string) (*Pattern, error) {
		return nil, fault.New(fault.InvalidArgument, "the pattern %.200q %s", text, why).
			Next("write it like https://example.com/api/*, /api/items or *.{png,jpg}; it is not a regular expression")
	}
	const anyOrigin = `[a-z]+://[^/]*`
	p := &Pattern{}
	origin := ""
	rest := text
	switch parts := withOrigin.FindStringSubmatch(text); {
	case len(text) > maxPattern || strings.ContainsFunc(text, unicode.IsControl):
		return bad("is not one line of up to 2000 characters")
	case strings.Contains(text, "#"):
		return bad("has a #, which no request has")
	case strings.Contains(text, `\`):
		return bad("has a backslash")
	case parts != nil && (strings.ContainsAny(parts[2], "@ ") || parts[2] == "" && !strings.EqualFold(parts[1], "file")):
		return bad("has no plain host")
	case parts != nil:
		host, _, _ := strings.Cut(parts[2], ":")
		p.NamesHost = strings.Trim(host, "*.") != ""
		rest = parts[3]
		canonical := defaultPort.ReplaceAllString(strings.ToLower(parts[1]+"://"+parts[2]), "$1$2")
		origin = translate(canonical, `[^/]*`)
		if origin == "" {
			return bad("has braces that do not pair")
		}
		if rest == "" {
			rest = "*"
		}
		if !strings.HasPrefix(rest, "/") {
			rest = "/" + rest
		}
	case strings.HasPrefix(text, "/"):
		origin = anyOrigin
	case !strings.HasPrefix(text, "*"):
		return bad("does not start with http://, https://, / or *")
	}
	path := translate(rest, `.*`)
	if path == "" {
		return bad("has braces that do not pair")
	}
	p.form = regexp.MustCompile(`^(?s:` + origin + path + `)$`)
	return p, nil
}

// translate gives the regular expression for a piece of a pattern, or "" if its braces do not pair.
func translate(piece, star string) string {
	var out strings.Builder
	inBraces := false
	for _, c := range stars.ReplaceAllString(piece, "*") {
		switch {
		case c == '*':
			out.WriteString(star)
		case c == '{' && !inBraces:
			inBraces = true
			out.WriteString("(?:")
		case c == '}' && inBraces:
			inBraces = false
			out.WriteString(")")
		case c == '{' || c == '}':
			return ""
		case c == ',' && inBraces:
			out.WriteString("|")
		default:
			out.WriteString(regexp.QuoteMeta(string(c)))
		}
	}
	if inBraces {
		return ""
	}
	return out.String()
}

// Match tries a URL with and without its query, and with what follows its host both as sent and decoded.
func (p *Pattern) Match(address string) bool {
	parts := withOrigin.FindStringSubmatch(address)
	if parts == nil {
		return false
	}
	origin := parts[1] + "://" + parts[2][strings.LastIndexByte(parts[2], '@')+1:]
	path, _, _ := strings.Cut(parts[3], "?")
	for _, rest := range []string{parts[3], path} {
		if p.form.MatchString(origin + rest) {
			return true
		}
		if decoded, err := url.PathUnescape(rest); err == nil && decoded != rest && p.form.MatchString(origin+decoded) {
			return true
		}
	}
	return false
}
