package testrig

import "testing"

// verdict notes a failure in place of reporting it.
type verdict struct {
	testing.TB
	failed bool
}

func (v *verdict) Errorf(string, ...any) { v.failed = true }

func TestWantOfNilNeedsAPathThatCouldBeThere(t *testing.T) {
	const reply = `{"url": "a", "title": null, "requests": [{"status": 200}], "text": "{\"url\": \"b\"}"}`
	for path, passes := range map[string]bool{
		"title": true, "effects": true, "effects.navigated": true, "requests.0.mocked": true, "requests.1": true,
		"requests.#(status==500)": true, "text|@fromstr|title": true,
		"url": false, "efects": false, "efects.navigated": false, "effects.navigatd": false, "requests.1.mocked": false,
		"requests.mocked": false, "reqests.1": false, "reqests.#(status==500)": false, "url.title": false,
	} {
		v := &verdict{TB: t}
		Parse(v, []byte(reply)).Want(path, nil)
		if v.failed == passes {
			t.Errorf("Want(%q, nil) passed: %v, want %v", path, !v.failed, passes)
		}
	}
	v := &verdict{TB: t}
	Reply{t: v}.Want("error", nil)
	if !v.failed {
		t.Error("no reply at all passed for one with no error")
	}
}

func TestLacksNeedsAReplyAndSeesThroughEscapes(t *testing.T) {
	for reply, passes := range map[string]bool{
		`{"text": "other"}`: true, `{"count": 0}`: true,
		`{"text": "a <b> c"}`: false, `[{"text": "a \u003cb\u003e c"}]`: false, `{"<b>": 1}`: false,
		`{}`: false, `[]`: false, `null`: false, `""`: false, `{"entries": []}`: false,
	} {
		v := &verdict{TB: t}
		Parse(v, []byte(reply)).Lacks("<b>")
		if v.failed == passes {
			t.Errorf("Lacks passed on %s: %v, want %v", reply, !v.failed, passes)
		}
	}
}
