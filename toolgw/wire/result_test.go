package wire

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// A page's data may have any of the envelope's names, and must neither change the envelope nor be changed.
func TestResultCrossesALinkWhole(t *testing.T) {
	names := rapid.SampledFrom([]string{"error", "code", "hint", "targetId", "node", "lost", "lane", "path", "", `"},{`})
	rapid.Check(t, func(t *rapid.T) {
		sent := Result{
			Origin: Origin{TargetID: rapid.SampledFrom([]string{"", "T1"}).Draw(t, "tab"), Node: rapid.SampledFrom([]string{"", "w"}).Draw(t, "node")},
			Text:   rapid.String().Draw(t, "text"),
		}
		if members := rapid.MapOf(names, rapid.String()).Draw(t, "data"); len(members) > 0 {
			sent.Data = Answer(members).Data
		}
		if rapid.Bool().Draw(t, "failed") {
			sent.Failure = fault.New(fault.Timeout, "%s", rapid.String().Draw(t, "message")).Next("wait")
			sent.NotRun = rapid.Bool().Draw(t, "notRun")
		}
		if rapid.Bool().Draw(t, "file") {
			sent.Files = []File{{Source: "/a\r\nb", Folder: "output", Unique: "u", Name: "名.png"}}
		}
		header, body := sent.Encode()
		if diff := cmp.Diff(sent, ReadResult(header, body)); diff != "" {
			t.Fatalf("the result changed:\n%s", diff)
		}
		reply := ReadReply(header, body)
		if !json.Valid(reply.JSON) || reply.Code != sent.Code() || reply.Text != sent.Text {
			t.Fatalf("the caller got %s, %q, %q", reply.JSON, reply.Code, reply.Text)
		}
	})
}

func TestReplyIsOneFlatObject(t *testing.T) {
	result := Failure(fault.New(fault.Covered, "a banner covers it").Next("close it"))
	result.Data = []byte(`{"effects":{"closed":true}}`)
	result.Origin = Origin{TargetID: "T", Node: "w"}
	want := `{"error":"a banner covers it","code":"covered","hint":"close it","effects":{"closed":true},"targetId":"T","node":"w"}`
	if got := string(result.Reply().JSON); got != want {
		t.Errorf("got %s", got)
	}
	if got := string(Result{}.Reply().JSON); got != "{}" {
		t.Errorf("an empty result is %s", got)
	}
}

func TestOnlyALinkCarriesTheRelay(t *testing.T) {
	sent := Request{
		Tool: "watch", Internal: true, Args: []byte("{}"), ID: "id", Lane: "a b\n名", Timeout: time.Second, ForModel: true,
		Relay: Relay{Guest: true, Tenant: "ada", Delivery: Delivery{Home: `C:\home`, Separator: `\`}},
	}
	message := sent.Message("")
	relayed, err := ReadRelayed(message.Subject, message.Header, message.Data)
	if diff := cmp.Diff(sent, relayed); err != nil || diff != "" {
		t.Errorf("the request changed (%v):\n%s", err, diff)
	}
	sent.Relay = Relay{}
	if diff := cmp.Diff(sent, ReadRequest(message.Subject, message.Header, message.Data)); diff != "" {
		t.Errorf("a caller's request was read as:\n%s", diff)
	}
}
