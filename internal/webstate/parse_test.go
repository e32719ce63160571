package webstate

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const sample = `{"cookies": [{"name": "sid", "value": "planted", "domain": ".example.com", "path": "/", "expires": -1, "sameSite": "Lax"}],
"origins": [{"origin": "https://example.com", "localStorage": [{"name": "t", "value": "é"}]}]}`

func TestParseTakesAFileAsPeopleSaveIt(t *testing.T) {
	want := &State{
		Cookies: []Cookie{{Name: "sid", Value: "planted", Domain: ".example.com", Path: "/", Expires: Session, SameSite: "Lax"}},
		Origins: []Origin{{"https://example.com", []Item{{"t", []byte(`"é"`)}}}},
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, file := range map[string]string{
		"clean": sample, "BOM": "\ufeff" + sample, "UTF-16": wide, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"),
		"letter case": strings.NewReplacer("example", "Example", "Lax", "lax", "cookies", "Cookies").Replace(sample),
		"a whole URL": strings.Replace(sample, "//example.com", "//example.com:443/app", 1),
		"defaults":    strings.Replace(sample, `, "path": "/", "expires": -1, "sameSite": "Lax"`, "", 1),
	} {
		got, skipped, err := Parse([]byte(file))
		if diff := cmp.Diff(want, got); diff != "" || skipped != nil || err != nil {
			t.Errorf("%s: error %v, skipped %v (-want +got):\n%s", name, err, skipped, diff)
		}
	}
}

func TestParseNamesTheFaultAndNoValue(t *testing.T) {
	with := func(from, to string) string { return strings.Replace(sample, from, to, 1) }
	for named, file := range map[string]string{
		"ends before": sample[:60], "neither": `{"name": "package"}`, "array": `[]`, "UTF-8": with("é", "\xe9"), "line 2": with(`"é"`, "planted"),
		"cookies.value cannot be a JSON number": with(`"planted"`, "7357"), "a value": with(`"value": "planted",`, ""),
		"a name": with(`"sid"`, "null"), "not a string": with(`"é"`, "7357"),
		"no domain": with(".example.com", ""), "port": with(".example.com", "example.com:80"), "seconds": with("-1", "1900000000000"),
		"Loose": with("Lax", "Loose"), "origins[0]": with("https://", ""),
	} {
		_, _, err := Parse([]byte(file))
		if err == nil || !strings.Contains(err.Error(), named) || strings.Contains(err.Error(), "planted") || strings.Contains(err.Error(), "7357") {
			t.Errorf("got %v, want an error with %q", err, named)
		}
	}
}

func TestSiteOf(t *testing.T) {
	for origin, want := range map[string]string{
		"https://a.b.example.co.uk:8443": "example.co.uk", "https://ada.github.io": "ada.github.io", "http://10.0.0.1": "10.0.0.1",
		"http://[::1]:81": "[::1]", "http://localhost": "localhost",
	} {
		if got := SiteOf(HostOf(origin)); got != want {
			t.Errorf("%s is of %s, want %s", origin, got, want)
		}
	}
}
