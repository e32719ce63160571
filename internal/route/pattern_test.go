package route

import "testing"

func TestPattern(t *testing.T) {
	for _, tt := range []struct {
		pattern, url string
		want         bool
	}{
		{"*", "http://a.test/", true},
		{"**/api/*", "https://a.test/v1/api/x/y?z", true},
		{"/api", "https://a.test/api?page=2", true},
		{"/api", "https://a.test/v1/api", false},
		{"/api", "https://a.test/apis", false},
		{"/api?page=2", "https://a.test/api?page=3", false},
		{"*.{png,jpg}", "https://a.test/b.jpg?v=1", true},
		{"*.{png,jpg}", "https://a.test/bxpng", false},
		{"HTTPS://A.test:443", "https://a.test/any/path", true},
		{"https://a.test", "https://a.test.b.test/", false},
		{"https://a.test", "https://a.test:8443/", false},
		{"https://a.test", "https://ada:pw@a.test/", true},
		{"https://*.a.test/*", "https://www.a.test/", true},
		{"https://*.a.test/*", "https://b.test/www.a.test/", false},
		{"*://a.test/*", "https://b.test/?to=https://a.test/", false},
		{"/é b", "http://a.test/%C3%A9%20b", true},
	} {
		p, err := Compile(tt.pattern)
		if err != nil || p.Match(tt.url) != tt.want {
			t.Errorf("%q on %q: want %v (error: %v)", tt.pattern, tt.url, tt.want, err)
		}
	}
	for _, bad := range []string{"", "a.test/*", "^https://.*$", `*\.png`, "*{a,{b}}", "*}", "https://", "https://{a/b}", "/a#b", "ws://a.test/"} {
		if _, err := Compile(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
