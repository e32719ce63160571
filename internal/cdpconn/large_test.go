package cdpconn

import (
	"strings"
	"testing"
)

func TestOnlyALargeResultIsCutOut(t *testing.T) {
	large := `{"text":"` + strings.Repeat("x", largeReply) + `","sessionId":"inner"}`
	id, result, ok := cutLargeReply([]byte(`{"id":17,"result":` + large + `,"sessionId":"A1"}`))
	if !ok || id != 17 || string(result) != large {
		t.Errorf("got %t, id %d and %d bytes; want id 17 and %d bytes", ok, id, len(result), len(large))
	}
	for _, message := range []string{
		`{"id":17,"result":{},"sessionId":"A1"}`,
		`{"id":17,"result":` + large + `}`,
		`{"id":17,"error":` + large + `,"sessionId":"A1"}`,
		`{"method":"A.b","params":` + large + `,"sessionId":"A1"}`,
	} {
		if _, _, ok := cutLargeReply([]byte(message)); ok {
			t.Errorf("it took %.40s", message)
		}
	}
}
