package testrig

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/app/node"
)

// Get sends a request with the node's token, and with headers given as name and value in turn.
func Get(t testing.TB, address node.Address, path string, headers ...string) *http.Response {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*Patience)
	t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.HTTP+path, nil)
	Check(t, err)
	request.Header.Set("Authorization", "Bearer "+address.Token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	Check(t, err)
	return response
}

// Body reads a response to its end, and closes it.
func Body(t testing.TB, response *http.Response) []byte {
	t.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Check(t, err)
	return body
}

// EventSource reads server-sent events as a browser does.
type EventSource struct {
	LastID string
	Close  func() error
	lines  *bufio.Reader
	t      testing.TB
}

// Subscribe opens /v1/events with a query, and returns once the node has said where the stream starts.
func Subscribe(t testing.TB, address node.Address, query, lastID string) *EventSource {
	t.Helper()
	response := Get(t, address, "/v1/events?"+query, "Last-Event-ID", lastID)
	t.Cleanup(func() { _ = response.Body.Close() })
	s := &EventSource{Close: response.Body.Close, lines: bufio.NewReader(response.Body), t: t}
	if _, _, ok := s.block(); !ok || response.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatalf("no stream for %s: %s", query, response.Status)
	}
	return s
}

func (s *EventSource) block() (name, data string, ok bool) {
	for id := s.LastID; ; {
		line, err := s.lines.ReadString('\n')
		field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		switch {
		case err != nil:
			return "", "", false
		case field == "":
			s.LastID = id
			return name, data, true
		case field == "id":
			id = value
		case field == "event":
			name = value
		case field == "data":
			data = value
		}
	}
}

// Next gives the next message and its name, which is empty for an event. ok is false once the stream has ended.
func (s *EventSource) Next() (name string, data Reply, ok bool) {
	s.t.Helper()
	for {
		name, text, ok := s.block()
		if !ok {
			return "", Reply{t: s.t}, false
		}
		if text != "" {
			return name, Parse(s.t, []byte(text)), true
		}
	}
}
