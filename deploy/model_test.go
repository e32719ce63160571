package deploy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

type (
	Map = testrig.Map
	// toolCall is what the model asks for. Its id names the result.
	toolCall struct {
		id, tool string
		args     Map
	}
	// message is the calls that the model makes at once.
	message []toolCall
)

// model is a mock of DeepSeek's API. For each prompt it sends the messages of a script, then a final answer.
type model struct {
	url     string
	t       testing.TB
	mu      sync.Mutex
	scripts map[string]*script
}

type script struct {
	prompt   string
	messages []message
	last     chan []byte // The request that holds every result.
	t        testing.TB
}

const finalAnswer = "The script is done."

func startModel(t testing.TB) *model {
	m := &model{t: t, scripts: map[string]*script{}}
	m.url = testrig.Serve(t, testrig.Routes{"/chat/completions": m.complete}).URL
	return m
}

func (m *model) script(messages ...message) *script {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &script{fmt.Sprintf("Follow script %d.", len(m.scripts)), messages, make(chan []byte, 1), m.t}
	m.scripts[s.prompt] = s
	return s
}

func (m *model) complete(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := testrig.Parse(m.t, body)
	delta, reason := Map{"content": finalAnswer}, "stop"
	m.mu.Lock()
	defer m.mu.Unlock()
	for prompt, s := range m.scripts {
		// A request without tools asks for the session's title.
		if !request.Get("tools").Exists() || !strings.Contains(request.Text("messages"), prompt) {
			continue
		}
		step := len(request.Get(`messages.#(role=="assistant")#`).Array())
		if step >= len(s.messages) {
			s.last <- body
			break
		}
		var calls []Map
		for i, call := range s.messages[step] {
			args, _ := json.Marshal(call.args)
			calls = append(calls, Map{"index": i, "id": call.id, "type": "function", "function": Map{"name": call.tool, "arguments": string(args)}})
		}
		delta, reason = Map{"tool_calls": calls}, "tool_calls"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, choice := range []Map{{"index": 0, "delta": delta}, {"index": 0, "delta": Map{}, "finish_reason": reason}} {
		event, _ := json.Marshal(Map{"choices": []Map{choice}})
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// transcript is what the model was sent at the end of a script.
type transcript struct {
	testrig.Reply
	t testing.TB
}

func (s *script) finish() transcript {
	s.t.Helper()
	select {
	case body := <-s.last:
		return transcript{testrig.Parse(s.t, body), s.t}
	case <-time.After(testrig.Patience):
		s.t.Fatalf("the host did not get to the end of %q", s.prompt)
		return transcript{}
	}
}

// result gives a call's first line, which is JSON, and the lines after it.
func (r transcript) result(id string) (testrig.Reply, string) {
	r.t.Helper()
	fields, lines, _ := strings.Cut(r.text(id), "\n")
	return testrig.Parse(r.t, []byte(fields)), lines
}

func (r transcript) fields(id string) testrig.Reply {
	r.t.Helper()
	fields, _ := r.result(id)
	return fields
}

func (r transcript) text(id string) string {
	return r.Text(fmt.Sprintf(`messages.#(tool_call_id==%q).content`, id))
}
