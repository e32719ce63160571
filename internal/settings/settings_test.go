package settings

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func openWith(t *testing.T, file string, given Given) (*Store, error) {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, FileName), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	homeValue, _ := json.Marshal(home)
	return Open(given.Over(Given{"home": homeValue}))
}

func TestFlagsThenVariablesThenFile(t *testing.T) {
	for variable, value := range map[string]string{
		"CDP_NODE_MAX_LANES": "2", "CDP_NODE_NAME": "from-variable", "CDP_NODE_HEADLESS": "1", "CDP_NODE_ALLOW_HOST": "a.example, *.b.example",
		"CDP_NODE_CHROME_ARG": "--window-size=1,2", "CDP_NODE_RETAIN_BYTES": "2MiB", "BU_CDP_URL": "http://127.0.0.1:1", "TYPESAFE_API_KEY": "from-variable",
	} {
		t.Setenv(variable, value)
	}
	variables, err := FromEnvironment(true)
	if err != nil {
		t.Fatal(err)
	}
	flags, _ := Pick(&Settings{MaxLanes: 1, Name: "not flagged"}, []string{"max-lanes"})
	store, err := openWith(t, `{"max-lanes": 3, "name": "from-file", "laneIdle": "2d", "userDataDir": "mine", "typesafeKey": "saved"}`, flags.Over(variables))
	if err != nil {
		t.Fatal(err)
	}
	s := store.Get()
	key, _ := s.AutopilotKeys()
	got := []any{s.MaxLanes, s.Name, *s.Headless, s.AllowHost, s.ChromeArg, s.RetainBytes, s.Endpoint(), s.LaneIdle, s.Profile(), key}
	want := []any{1, "from-variable", true, []string{"a.example", "*.b.example"}, []string{"--window-size=1,2"}, Size(2 << 20),
		"http://127.0.0.1:1", Duration(48 * time.Hour), s.InHome("mine"), "saved"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	const clean = "{\n  \"mode\": \"system\",\n  \"groups\": {\"raw\": false}\n}\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, file := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), wide, `{"Mode": " System ", "GROUPS": "Raw=False"}`} {
		if store, err := openWith(t, file, nil); err != nil || store.Get().Mode != System || store.Get().Groups.Callable("raw") {
			t.Errorf("%q gave %+v (%v)", file, store.Get(), err)
		}
	}
	if store, err := openWith(t, `{"label": [" eu "]}`, nil); err != nil || store.Get().Label[0] != "eu" {
		t.Errorf("a label with spaces gave %+v (%v)", store.Get(), err)
	}
	for file, says := range map[string]string{
		"{\n\"mode\": \"system\",\n}": "line 3", `[]`: "not a JSON object", `{"mdoe": 1}`: `"mdoe"`, `{"max-lanes": "many"}`: "max-lanes",
		`{"mode": "shared"}`:        "dedicated or system",
		`{"retain-bytes": "1,5GB"}`: "has a comma", `{"retain-bytes": "1,500MB"}`: "has a comma", `{"retain-bytes": "lots"}`: "not a size",
		"{\"label\": [\"gr\xf6\xdfe\"]}": "not UTF-8", `{"label": ["a"], "label": ["b"]}`: "label is given twice",
		`{"retain-age": "1,5d"}`: "not a time", `{"retain-age": "1,5h"}`: "not a time",
		`{"max-lanes": 7.5}`: "7.5 is not a whole number", `{"headless": "yes"}`: `"yes" is not true or false`, `{"lane-idle": 24}`: "a time with its unit",
		`{"allow-host": ["https://a.example"]}`: "without scheme", `{"cdpUrl": "x", "cdp-url": "y"}`: "twice",
		`{"secrets": {"a": {"value": "v"}}}`: "hosts", `{"home": "/"}`: "home cannot",
	} {
		if _, err := openWith(t, file, nil); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gave %v, want it to say %s", file, err, says)
		}
	}
}

func TestSaveAndRefresh(t *testing.T) {
	store, err := openWith(t, `{"port": 9000}`, Given{"max-lanes": []byte("5")})
	if err != nil {
		t.Fatal(err)
	}
	if store.Save(Given{"port": []byte("70000")}) == nil || store.Save(Given{"maxLanes": []byte("7"), "port": []byte("null")}) != nil {
		t.Fatal("Save took a bad value, or refused a good one")
	}
	if saved, _ := os.ReadFile(store.path); string(saved) != "{\n  \"max-lanes\": 7\n}\n" || store.Get().MaxLanes != 7 || !store.Get().Launches() {
		t.Errorf("the file is %s, and the settings %+v", saved, store.Get())
	}
	for _, edit := range []string{`{"max-lanes": 9, "record-inputs": true}`, `{"broken`} {
		if err := os.WriteFile(store.path, []byte(edit), 0o600); err != nil {
			t.Fatal(err)
		}
		if store.Refresh(); store.Get().MaxLanes != 9 || store.Get().RecordInputs {
			t.Errorf("after %s the settings are %+v", edit, store.Get())
		}
	}
}

func TestAGroupStaysOffWhenAnotherIsSwitched(t *testing.T) {
	store, err := openWith(t, `{"groups": {"raw": false, "debug": false}}`, Given{"groups": []byte(`"emulate=true"`)})
	if err == nil {
		err = store.Apply(Given{"groups": []byte(`"pdf=true,debug=true"`)}, false)
	}
	if g := store.Get().Groups; err != nil || g.Callable("raw") || !g.Listed("emulate") || !g.Listed("pdf") || !g.Listed("debug") {
		t.Errorf("the groups are %v (%v)", g, err)
	}
}

func TestMatchHost(t *testing.T) {
	for host, want := range map[string]bool{"Example.com.": true, "a.example.com": false, "x.y.cdn.example": true, "cdn.example": false,
		"evilcdn.example": false, "": false} {
		if MatchHost([]string{"example.com", "*.CDN.example"}, host) != want {
			t.Errorf("%q: want %v", host, want)
		}
	}
}
