package webstate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/net/idna"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lastSecond is the end of the year 9999. A later expiry is in milliseconds by mistake.
const lastSecond = 253402300799

func quote(text string) string { return fmt.Sprintf("%.100q", text) }

// Parse reads and checks a state file. skipped names what the file holds beyond cookies and local storage.
func Parse(file []byte) (state *State, skipped []string, err error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil || !utf8.Valid(data) {
		return nil, nil, errors.New("it is not UTF-8 text")
	}
	var read struct {
		Cookies []struct {
			Cookie
			Name  *string `json:"name"`
			Value *string `json:"value"`
			URL   string  `json:"url"`
		} `json:"cookies"`
		Origins []Origin `json:"origins"`
	}
	if err := json.Unmarshal(data, &read); err != nil {
		return nil, nil, explain(data, err)
	}
	if read.Cookies == nil && read.Origins == nil {
		return nil, nil, errors.New("it has neither cookies nor origins")
	}
	state = &State{Origins: read.Origins}
	for i, c := range read.Cookies {
		if c.Name == nil || c.Value == nil {
			return nil, nil, fmt.Errorf("cookies[%d] needs a name and a value", i)
		}
		c.Cookie.Name, c.Cookie.Value = *c.Name, *c.Value
		if err := c.Complete(c.URL); err != nil {
			return nil, nil, fmt.Errorf("cookies[%d]: %w", i, err)
		}
		state.Cookies = append(state.Cookies, c.Cookie)
	}
	for i := range state.Origins {
		if err := state.Origins[i].check(); err != nil {
			return nil, nil, fmt.Errorf("origins[%d]: %w", i, err)
		}
	}
	whole := gjson.ParseBytes(data)
	skipped = otherFields(whole, "the file", "cookies", "origins")
	for _, origin := range whole.Get("origins").Array() {
		skipped = append(skipped, otherFields(origin, quote(origin.Get("origin").Str), "origin", "localStorage")...)
	}
	return state, skipped, nil
}

// otherFields describes each field of an object, beyond the two that are loaded, that holds something.
func otherFields(object gjson.Result, owner, first, second string) (names []string) {
	object.ForEach(func(key, value gjson.Result) bool {
		if !strings.EqualFold(key.Str, first) && !strings.EqualFold(key.Str, second) && len(value.Array()) > 0 {
			names = append(names, quote(key.Str)+" of "+owner+": only cookies and local storage are loaded")
		}
		return true
	})
	return names
}

func explain(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		found, _, _ := strings.Cut(wrong.Value, " ")
		field := cmp.Or(strings.ReplaceAll(wrong.Field, "Cookie.", ""), "the whole")
		return fmt.Errorf("line %d: %s cannot be a JSON %s", line(wrong.Offset), field, found)
	}
	if wrong, ok := errors.AsType[*json.SyntaxError](err); ok && int(wrong.Offset) < len(data) {
		return fmt.Errorf("line %d is not valid JSON", line(wrong.Offset))
	}
	return errors.New("it ends before its JSON does")
}

func (o *Origin) check() error {
	origin := OriginOf(o.Origin)
	if origin == "" {
		return fmt.Errorf("%s is not an http or https origin", quote(o.Origin))
	}
	o.Origin = origin
	for i, item := range o.LocalStorage {
		if !bytes.HasPrefix(item.Value, []byte(`"`)) {
			return fmt.Errorf("the value of localStorage[%d], %s, is not a string", i, quote(item.Name))
		}
	}
	return nil
}

// OriginOf gives the origin of a web address as Chrome spells it, or "" for any other.
func OriginOf(address string) string {
	parts := strings.SplitN(strings.TrimSpace(address), "/", 4) // Chrome allows paths that Go does not.
	parsed, err := url.Parse(strings.Join(parts[:min(3, len(parts))], "/"))
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	defaultPort := ":80"
	if parsed.Scheme == "https" {
		defaultPort = ":443"
	}
	return parsed.Scheme + "://" + strings.TrimSuffix(canonicalHost(parsed.Host), defaultPort)
}

func canonicalHost(host string) string {
	name, port, hasPort := strings.Cut(strings.ToLower(host), ":")
	name, _ = idna.ToASCII(name)
	if hasPort {
		return name + ":" + port
	}
	return name
}

var sameSiteSpellings = map[string]string{"": "Lax", "lax": "Lax", "strict": "Strict", "none": "None"}

// Complete checks a cookie, and fills in what it leaves out. With no domain, it is for the host of address.
func (c *Cookie) Complete(address string) error {
	if c.Domain == "" {
		origin := OriginOf(address)
		c.Domain = HostOf(origin)
		c.Secure = c.Secure || strings.HasPrefix(origin, "https:")
	}
	c.Domain = canonicalHost(strings.TrimSpace(c.Domain))
	c.Path = cmp.Or(c.Path, "/")
	c.Expires = cmp.Or(c.Expires, Session)
	sameSite, known := sameSiteSpellings[strings.ToLower(c.SameSite)]
	switch {
	case c.Domain == "":
		return fmt.Errorf("cookie %s has no domain", quote(c.Name))
	case strings.ContainsAny(c.Domain, "/ ") || strings.Contains(c.Domain, ":") && !strings.HasPrefix(c.Domain, "["):
		return fmt.Errorf("%s: a domain is only a host's name, with no scheme or port", c.Label())
	case !strings.HasPrefix(c.Path, "/"):
		return fmt.Errorf("%s: its path must begin with /", c.Label())
	case !known:
		return fmt.Errorf("%s: sameSite must be Strict, Lax or None, not %s", c.Label(), quote(c.SameSite))
	case c.Expires != Session && (c.Expires < 0 || c.Expires > lastSecond):
		return fmt.Errorf("%s: expires must be seconds since 1970, or -1", c.Label())
	}
	c.SameSite = sameSite
	return nil
}
