package roster

import (
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"reflect"
	"testing"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// A code is refused with a next step, or else is whole: its name is safe in a subject, and no cut of it is taken.
func FuzzCode(f *testing.F) {
	for _, body := range []string{
		`{"n":"w1","r":"worker","a":"hub:7422","s":"secret","p":"AAEC"}`, `{"n":"c","r":"client","a":"tls://u:p@a:1,tls://b"}`,
		`{"n":"a.>","r":"worker"}`, `{"n":"w","r":"hub"}`, `null`, `{"p":7}`, "",
	} {
		f.Add([]byte(body), uint(20))
	}
	f.Fuzz(func(t *testing.T, body []byte, cut uint) {
		text := fmt.Sprintf("%s%s.%08x", codePrefix, base64.RawURLEncoding.EncodeToString(body), crc32.ChecksumIEEE(body))
		at := cut % uint(len(text))
		for _, damaged := range []string{text[:at], string(body)} {
			if _, err := ParseCode(damaged); !fault.Is(err, fault.InvalidArgument) || fault.From(err).Hint == "" {
				t.Errorf("%q gave %v", damaged, err)
			}
		}
		code, err := ParseCode(text)
		if err != nil {
			return
		}
		_, _ = code.Link("1", "home")
		if wrapped, err := ParseCode(" " + text[:at] + "\r\n" + text[at:] + "\n"); err != nil || !reflect.DeepEqual(wrapped,
			code) || !events.IsToken(code.Name) {
			t.Errorf("%+v, when wrapped, is %+v (%v)", code, wrapped, err)
		}
	})
}
