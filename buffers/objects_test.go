package buffers

import (
	"context"
	"errors"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func TestTakeEndsWithoutItsLastChunk(t *testing.T) {
	for _, want := range []error{context.Canceled, nats.ErrConnectionClosed} {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		log := logs(t, Retention{Bytes: 1 << 20, PerSubject: 10})()
		object, err := log.PutObject(t.Context(), make([]byte, 1<<20))
		must(err)
		stream, err := log.js.Stream(t.Context(), "OBJ_"+object.Bucket)
		must(err)
		must(stream.Purge(t.Context(), jetstream.WithPurgeSubject("$O.*.C.*")))
		log.Close()
		reading, err := log.js.Conn().SubscribeSync("$JS.EVENT.ADVISORY.CONSUMER.CREATED.>")
		must(err)
		ctx, cancel := context.WithCancel(t.Context())
		taken := make(chan error)
		go func() { _, err := object.Take(ctx, log.js); taken <- err }()
		_, err = reading.NextMsg(storeTimeout)
		if must(err); errors.Is(want, context.Canceled) {
			cancel()
		} else {
			log.js.Conn().Close()
		}
		if err := <-taken; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		cancel()
	}
}
