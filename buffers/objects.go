package buffers

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// An object is fetched at once by the caller it was made for, or not at all.
	objectLifetime = 2 * time.Minute
	maxObjectBytes = 512 << 20
)

// Object names a result that is too large for one NATS message.
type Object struct {
	Bucket string `json:"bucket"`
	Name   string `json:"object"`
}

// PutObject parks data in the node's object store. That is kept in memory:
// results are not masked as events are.
func (l *Log) PutObject(ctx context.Context, data []byte) (Object, error) {
	object := Object{Bucket: "BLOBS_" + l.node, Name: uuid.NewString()}
	store, err := l.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
		Bucket: object.Bucket, TTL: objectLifetime, MaxBytes: maxObjectBytes, Storage: jetstream.MemoryStorage,
	})
	if err == nil {
		_, err = store.PutBytes(ctx, object.Name, data)
	}
	return object, err
}

// Take fetches the object and frees it. If the connection closes meanwhile, the error is nats.ErrConnectionClosed.
func (o Object) Take(ctx context.Context, js jetstream.JetStream) ([]byte, error) {
	// Between two chunks nats.go heeds only a deadline: neither a cancellation, nor the loss of the server.
	closed := js.Conn().StatusChanged(nats.CLOSED)
	defer js.Conn().RemoveStatusListener(closed)
	ctx, cancel := context.WithTimeout(ctx, objectLifetime)
	defer cancel()
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = o.take(ctx, js)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-closed:
		return nil, nats.ErrConnectionClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (o Object) take(ctx context.Context, js jetstream.JetStream) ([]byte, error) {
	store, err := js.ObjectStore(ctx, o.Bucket)
	if err != nil {
		return nil, err
	}
	data, err := store.GetBytes(ctx, o.Name)
	if err != nil {
		return nil, err
	}
	return data, store.Delete(ctx, o.Name)
}
