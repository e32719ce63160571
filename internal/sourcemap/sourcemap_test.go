package sourcemap

import (
	"net/url"
	"slices"
	"testing"
)

var base = &url.URL{Scheme: "http", Host: "localhost", Path: "/dist/app.js.map"}

// Columns 0, 16 and 20 of line 0 come from a.ts 0:0, from a.ts 2:1 and from nowhere; line 1 comes from a.ts 1:1.
const plain = `{"version":3,"sourceRoot":"../src","sources":["a b.ts"],"mappings":"AAAA,gBAEC,I;AADA"}`

func TestLookups(t *testing.T) {
	for text, shift := range map[string]int{
		plain: 0, "\ufeff)]}'\r\n" + plain: 0,
		`{"version":3,"sections":[{"offset":{"line":0,"column":0},"map":{"sources":["x"],"mappings":"AAAA"}},` +
			`{"offset":{"line":5,"column":0},"map":` + plain + `}]}`: 5,
	} {
		m, err := Parse([]byte(text), base)
		if err != nil {
			t.Fatal(err)
		}
		if source, at := m.Original(Position{shift, 19}); source.URL != "http://localhost/src/a%20b.ts" || at != (Position{2, 1}) {
			t.Errorf("got %v %v", source, at)
		}
		for _, unmapped := range []Position{{shift, 20}, {shift + 2, 0}} {
			if source, _ := m.Original(unmapped); source != nil {
				t.Errorf("%v is from %v", unmapped, source)
			}
		}
		for from, want := range map[Position][]Position{{2, 0}: {{shift, 16}}, {0, 1}: {{shift + 1, 0}}, {3, 0}: nil} {
			if got, named := m.Generated("src/a b.ts", from); !named || !slices.Equal(got, want) {
				t.Errorf("%v went to %v, want %v", from, got, want)
			}
		}
	}
}

func TestMalformedMappingsAreRefused(t *testing.T) {
	for _, mappings := range []string{"AA", "ACAA", "AADA", "AAAg", "AAA!", "AAAAAA", "gggggggggAAAA"} {
		if _, err := Parse([]byte(`{"version":3,"sources":["a"],"mappings":"`+mappings+`"}`), base); err == nil {
			t.Errorf("%q was taken", mappings)
		}
	}
}
