package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestTrimSaysEachCutInPlace(t *testing.T) {
	list := "[" + strings.Repeat("1,", maxItems+4) + "1]"
	deep := strings.Repeat("[", maxDepth+2) + strings.Repeat("]", maxDepth+2)
	for name, c := range map[string]struct {
		value      string
		budget     int
		path, want string
	}{
		"nothing to cut": {`{"z":1,"a":[true,null,"<"]}`, 100, "@this", `{"z":1,"a":[true,null,"<"]}`},
		"a long list":    {list, maxValueChars, "200.detail", "5 more omitted"},
		"a deep value":   {deep, maxValueChars, strings.Repeat("0.", maxDepth) + "reason", "depth"},
		"a long text":    {`"` + strings.Repeat("名", 150) + `"`, 120, "@this", strings.Repeat("名", 120) + "…[truncated 30 chars]"},
		"a spent budget": {`{"a":"` + strings.Repeat("x", 100) + `","b":1,"c":2}`, 50, "[b.reason,c]", `["budget"]`},
	} {
		trimmed := trimTo([]byte(c.value), c.budget)
		if got := gjson.GetBytes(trimmed, c.path).String(); !json.Valid(trimmed) || got != c.want {
			t.Errorf("%s: %s is %.200q in %.200s", name, c.path, got, trimmed)
		}
	}
}
