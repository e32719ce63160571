package streams

import (
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

func TestARequestThatGetsNoAnswerIsSentAgain(t *testing.T) {
	s, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true})
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	defer s.Shutdown()
	conn, err := nats.Connect("", nats.InProcessServer(s))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	// As a store that is being opened anew, it takes the first request and never answers it.
	var requests atomic.Int32
	_, err = conn.Subscribe("$JS.API.STREAM.LIST", func(request *nats.Msg) {
		if requests.Add(1) > 1 {
			_ = request.Respond([]byte(`{"total": 0, "streams": []}`))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := (Client{Conn: conn}).List(t.Context()); err != nil {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}
