package panel_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestSigningIn(t *testing.T) {
	t.Parallel()
	n := testrig.Start(t, nil)
	link, base := ticket(t, n.Address), n.Address.HTTP+"/panel/"
	_, header, _ := fetch(t, "GET", link, "")
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	testrig.Check(t, err)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode {
		t.Errorf("the cookie is %v", cookie)
	}
	if _, again, _ := fetch(t, "GET", link, ""); again.Get("Set-Cookie") != "" {
		t.Error("a link worked twice")
	}
	if policy := header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	_, key, _ := strings.Cut(header.Get("Location"), "#key=")
	withCookie, withKey := []string{"Cookie", cookie.Name + "=" + cookie.Value}, []string{"Cdp-Panel-Key", key}
	both := []string{withCookie[0], withCookie[1], withKey[0], withKey[1]}
	for _, tt := range []struct {
		name, url, body string
		headers         []string
		want            int
	}{
		{"signed in", base + "api/save", "{}", both, http.StatusOK},
		{"a stranger", base + "api/save", "{}", nil, http.StatusUnauthorized},
		{"the cookie alone", base + "api/save", "{}", withCookie, http.StatusUnauthorized},
		{"the key alone", base + "api/save", "{}", withKey, http.StatusUnauthorized},
		{"another origin", base + "api/save", "{}", append([]string{"Origin", "http://127.0.0.1:1"}, both...), http.StatusForbidden},
		{"no request of the panel's", base + "api/stop", "{}", both, http.StatusNotFound},
		{"not JSON", base + "api/save", "{", both, http.StatusBadRequest},
		{"a tool", n.Address.HTTP + "/v1/tools/browser_status", "{}", both, http.StatusUnauthorized},
		{"a new link", n.Address.HTTP + "/v1/panel", "", both, http.StatusUnauthorized},
	} {
		if status, _, text := fetch(t, "POST", tt.url, tt.body, tt.headers...); status != tt.want {
			t.Errorf("%s: %d %s; want %d", tt.name, status, text, tt.want)
		}
	}
	for _, path := range []string{"api/stream", "api/har"} {
		if status, _, _ := fetch(t, "GET", base+path, "", withCookie...); status != http.StatusUnauthorized {
			t.Errorf("%s gave a stranger %d", path, status)
		}
	}
	for _, body := range []string{`{"chrome-path": "/bin/true"}`, `{"port": 70000}`, `{"reconnect-delay-seconds": 601}`} {
		_, _, text := fetch(t, "POST", base+"api/save", body, both...)
		testrig.Parse(t, []byte(text)).Failed("invalid_argument")
	}

	p := openPanel(t, ticket(t, n.Address)+"&view=settings")
	p.Sees("[location.href, document.cookie]", []string{base + "?view=settings", ""})
	p.Call("chrome_navigate", Map{"action": "reload"})
	p.sees("#settings", "Autopilot keys")
	for _, requested := range p.Call("chrome_network", nil).Get("requests.#.url").Array() {
		if address, err := url.Parse(requested.Str); err != nil || address.Scheme != "data" && !strings.HasPrefix(requested.Str, base) {
			t.Errorf("the panel loaded %s", requested)
		}
	}
	p.Eval("localStorage.clear()")
	p.Visit(link)
	p.sees(".empty", "Not signed in", "cdp-node panel")
	p.Visit(ticket(t, n.Address))
	p.sees("#connection", "Not connected")
	n.Close()
	p.sees(".empty", "The node does not answer", "cdp-node panel")
}
