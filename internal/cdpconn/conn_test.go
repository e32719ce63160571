package cdpconn

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"testing"
	"time"
)

// Whatever a browser sends, the connection lives, and the messages after it arrive in their order.
func FuzzFrames(f *testing.F) {
	for _, seed := range []string{
		``, `null`, `[]`, `{`, `{"id":"1"}`, `{"id":1e99}`, `{"id":7,"result":{}}`, `{"id":1,"error":"text"}`, `{"id":1,"error":{"code":-32001}}`,
		`{"id":1,"error":{"code":1,"data":{}}}`, `{"method":7}`, `{"method":"A.b","params":[1],"sessionId":"s"}`, "{\"method\":\"A.b\",\"params\":\"\xff\\ud800\"}",
		`{"method":"Target.detachedFromTarget","params":{"sessionId":"s"}}`, `{"method":"Target.detachedFromTarget"}`, "a\x00b",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		from, browser := io.Pipe()
		commands, to := io.Pipe()
		var last Event
		conn := New(Pipe(from, to), func(event Event) { last = event })
		defer conn.Close()
		conn.Session("s").Send("First.command", nil)
		second := conn.Session("").Send("Second.command", nil)
		go func() {
			reader := bufio.NewReader(commands)
			_, _ = reader.ReadBytes(0)
			_, _ = reader.ReadBytes(0)
			frame := bytes.ReplaceAll(frame, []byte("2"), []byte("3")) // It must not be the answer.
			_, _ = browser.Write(append(frame, "\x00"+`{"method":"Last.event"}`+"\x00"+`{"id":2,"result":{"Value":42}}`+"\x00"...))
		}()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var reply struct{ Value int }
		if err := second.Wait(ctx, &reply); err != nil || reply.Value != 42 || last.Method != "Last.event" {
			t.Errorf("the reply is %v (%v), after the event %q", reply, err, last.Method)
		}
	})
}
