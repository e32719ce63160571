package mask

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type inner struct {
	Text string `json:"text"`
}

type pointed struct {
	Path string `json:"path" mask:"file"`
}

type result struct {
	inner
	*pointed
	ID      string            `json:"id" mask:"-"`
	At      time.Time         `json:"at,omitzero"`
	Lines   []inner           `json:"lines"`
	Raw     json.RawMessage   `json:"raw"`
	Any     any               `json:"any"`
	Headers map[string]string `json:"headers" mask:"headers"`
}

func encoded(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func TestValueHidesThePagesDataAndSparesOurs(t *testing.T) {
	const secret = "100200"
	given := &result{
		inner: inner{secret}, pointed: &pointed{"/100200/100200"}, ID: secret, Lines: []inner{{"plain"}, {secret}},
		Raw:     json.RawMessage(`{"code":"\u003100200","100200":100200,"time":1791002003,"id":"120"}`),
		Any:     map[string]any{"id": []any{secret, 100200.0, 120.0, nil}, secret: inner{secret}},
		Headers: map[string]string{"X-Code": "120", "Content-Length": "120", ":path": "/?c=120"},
	}
	before := encoded(given)
	got := encoded(knowing(secret, "120").Value(given).(*result))
	want := `{"text":"***","path":"/100200/***","id":"100200","lines":[{"text":"plain"},{"text":"***"}],` +
		`"raw":{"code":"***","***":"***","time":1791002003,"id":"120"},"any":{"***":{"text":"***"},"id":["***","***",120,null]},` +
		`"headers":{":path":"/?c=***","Content-Length":"120","X-Code":"***"}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if encoded(given) != before {
		t.Errorf("the original became %s", encoded(given))
	}
	if byValue := encoded(knowing(secret, "120").Value(*given)); byValue != want {
		t.Errorf("a struct that is no pointer gave %s", byValue)
	}
	if knowing("another").Value(given) != any(given) {
		t.Error("a value with no secret was copied")
	}
	none := &Secrets{}
	if allocations := testing.AllocsPerRun(10, func() { none.Value(given) }); allocations > 0 {
		t.Errorf("%v allocations with no secret", allocations)
	}
}

func TestKeysThatAreMaskedAlikeKeepTheirEntries(t *testing.T) {
	got := knowing("secret-1", "secret-2").Value(map[string]int{"secret-1": 1, "secret-2": 2, Masked: 3}).(map[string]int)
	if len(got) != 3 || strings.Contains(encoded(got), "secret") {
		t.Error(got)
	}
}

func TestJSONStaysWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := anySecret.Draw(t, "secret")
		document := func(text, inURL string) string {
			return encoded(Map{"text": `\"<` + text + `>\`, "url": "?p=" + inURL, "n": 12, "id": "a12"})
		}
		s := knowing(secret)
		data := document(secret, url.QueryEscape(secret))
		for _, hidden := range [][]byte{s.Value(json.RawMessage(data)).(json.RawMessage), []byte(asFile(s, data, 1))} {
			var got Map
			if err := json.Unmarshal(hidden, &got); err != nil || encoded(got) != document(Masked, Masked) {
				t.Fatalf("%s gave %s (%v)", data, hidden, err)
			}
		}
	})
}

type Map = map[string]any

func asFile(s *Secrets, data string, chunkSize int) string {
	var out strings.Builder
	w := s.JSONWriter(&out)
	for chunk := range slices.Chunk([]byte(data), chunkSize) {
		_, _ = w.Write(chunk)
	}
	_ = w.Close()
	return out.String()
}

func TestAFileKeepsChromesKeysAndNumbers(t *testing.T) {
	numbers := strings.Repeat("100200,", 20_000)
	got := asFile(knowing("100200", "strings"), `{"nodes":[`+numbers+`1],"strings":["100200","http://h/?token=abc"]}`, 1000)
	if got != `{"nodes":[`+numbers+`1],"strings":["***","http://h/?token=***"]}` {
		t.Errorf("it ends in %s", got[len(numbers):])
	}
}

func TestBodies(t *testing.T) {
	s := knowing("120", "a&b", "made-up")
	for given, want := range map[string]string{
		"120":                                  "***",
		"csc=120&total=1200&p=a%26b&q=made-up": "csc=***&total=1200&p=***&q=***",
		`{"a":"120","b":120,"c":"120 left"}`:   `{"a":"***","b":"***","c":"120 left"}`,
		"--b\r\nName: csc\r\n\r\n120\r\n--b--": "--b\r\nName: csc\r\n\r\n***\r\n--b--",
		"\xff made-up 120":                     "\xff ******* 120",
	} {
		if got := string(s.SentBody([]byte(given))); got != want {
			t.Errorf("%q gave %q, want %q", given, got, want)
		}
	}
	if got := string(s.Body([]byte(`{"total":120,"p":"made-up"}`))); got != `{"total":120,"p":"***"}` {
		t.Errorf("a response gave %s", got)
	}
}
