// Package webstate is cookies and local storage, in the format of Playwright's storageState.
//
// No error of this package quotes a value.
package webstate

import (
	"encoding/json"
	"net"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// State is a sign-in state.
type State struct {
	Cookies []Cookie `json:"cookies"`
	Origins []Origin `json:"origins"`
}

// Cookie is a cookie. A Domain with a leading dot includes its subdomains.
type Cookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	Domain   string  `json:"domain"`
	Path     string  `json:"path"`
	Expires  float64 `json:"expires"` // In seconds since 1970, or Session.
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite"`
	// PartitionKey is the top-level site of a partitioned cookie.
	PartitionKey      string `json:"partitionKey,omitempty"`
	CrossSiteAncestor *bool  `json:"_crHasCrossSiteAncestor,omitempty"`
}

// Session is the Expires of a cookie that ends with the browser.
const Session = -1

// Origin is the local storage of one origin.
type Origin struct {
	Origin       string `json:"origin"`
	LocalStorage []Item `json:"localStorage"`
}

// Item is an entry of local storage.
type Item struct {
	Name string `json:"name"`
	// Value is a JSON string. Compressed values hold halves of surrogate pairs, which a Go string would lose.
	Value jsonx.Raw `json:"value"`
}

// Values gives the items' text by name. Of two with one name, the later counts.
func Values(items []Item) map[string]string {
	values := map[string]string{}
	for _, item := range items {
		var text string
		_ = json.Unmarshal(item.Value, &text)
		values[item.Name] = text
	}
	return values
}

// Host is the cookie's domain as a host's name.
func (c Cookie) Host() string { return strings.TrimPrefix(c.Domain, ".") }

// SentTo reports whether the cookie goes to a host, on any path.
func (c Cookie) SentTo(host string) bool {
	return host == c.Host() || strings.HasPrefix(c.Domain, ".") && strings.HasSuffix(host, c.Domain)
}

// Label names the cookie in a message.
func (c Cookie) Label() string { return "cookie " + quote(c.Name) + " of " + quote(c.Domain) }

// Missing lists the cookies of want that are not among got.
func Missing(want, got []Cookie) []Cookie {
	type key struct{ name, host, path, partition string }
	keyOf := func(c Cookie) key { return key{name: c.Name, host: c.Host(), path: c.Path, partition: c.PartitionKey} }
	present := map[key]bool{}
	for _, c := range got {
		present[keyOf(c)] = true
	}
	return slices.DeleteFunc(slices.Clone(want), func(c Cookie) bool { return present[keyOf(c)] })
}

// HostOf gives the host of an origin, as a cookie's domain spells it. A host stays as it is.
func HostOf(origin string) string {
	parsed, err := url.Parse(origin)
	if err != nil || parsed.Host == "" {
		return origin
	}
	return strings.TrimSuffix(parsed.Host, ":"+parsed.Port())
}

// SiteOf gives the part of a host's name that its owner registered, such as example.co.uk.
func SiteOf(host string) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(host) == nil {
		return site
	}
	return host
}
