package wire

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/internal/bus"
)

func TestTakeEndsWithoutItsLastChunk(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := bus.Start(bus.Config{Name: "n", Listen: "127.0.0.1:0", Token: "token", StoreDir: t.TempDir()})
	must(err)
	defer server.Close()
	for _, want := range []error{context.Canceled, nats.ErrConnectionClosed} {
		conn, err := server.Connect("test")
		must(err)
		pointer, err := PutObject(t.Context(), conn, "n", make([]byte, 1<<20))
		must(err)
		js, err := jetstream.New(conn)
		must(err)
		stream, err := js.Stream(t.Context(), "OBJ_BLOBS_n")
		must(err)
		must(stream.Purge(t.Context(), jetstream.WithPurgeSubject("$O.*.C.*")))
		reading, err := conn.SubscribeSync("$JS.EVENT.ADVISORY.CONSUMER.CREATED.>")
		must(err)
		ctx, cancel := context.WithCancel(t.Context())
		taken := make(chan error)
		go func() {
			_, err := takeObject(ctx, conn, pointer)
			taken <- err
		}()
		_, err = reading.NextMsg(time.Minute)
		must(err)
		if errors.Is(want, context.Canceled) {
			cancel()
		} else {
			conn.Close()
		}
		if err := <-taken; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		cancel()
		conn.Close()
	}
}
