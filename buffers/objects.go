package buffers

import (
	"context"
	"time"

	"github.com/google/uuid"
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

// Take fetches the object and frees it.
func (o Object) Take(ctx context.Context, js jetstream.JetStream) ([]byte, error) {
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
