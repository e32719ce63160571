package wire

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	// An object is fetched at once by the caller it was made for, or not at all.
	objectLifetime = 2 * time.Minute
	maxObjectBytes = 512 << 20
)

// object names a result that is too large for one NATS message.
type object struct {
	Bucket string `json:"bucket"`
	Name   string `json:"object"`
}

// PutObject parks a body in a node's object store, and gives the body to send in its place, with HeaderObject.
// That store is kept in memory, since results are not masked as events are.
func PutObject(ctx context.Context, conn *nats.Conn, node string, body []byte) ([]byte, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	parked := object{Bucket: "BLOBS_" + node, Name: uuid.NewString()}
	store, err := js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
		Bucket: parked.Bucket, TTL: objectLifetime, MaxBytes: maxObjectBytes, Storage: jetstream.MemoryStorage,
	})
	if err != nil {
		return nil, err
	}
	if _, err := store.PutBytes(ctx, parked.Name, body); err != nil {
		return nil, err
	}
	return jsonx.Marshal(parked)
}

// takeObject fetches what PutObject parked, and frees it. If the connection closes meanwhile, the error is nats.ErrConnectionClosed.
func takeObject(ctx context.Context, conn *nats.Conn, pointer []byte) ([]byte, error) {
	var parked object
	if err := jsonx.Unmarshal(pointer, &parked); err != nil {
		return nil, err
	}
	// Between two chunks nats.go heeds only a deadline: neither a cancellation, nor the loss of the server.
	closed := conn.StatusChanged(nats.CLOSED)
	defer conn.RemoveStatusListener(closed)
	ctx, cancel := context.WithTimeout(ctx, objectLifetime)
	defer cancel()
	var body []byte
	done := make(chan error, 1)
	go func() {
		var err error
		body, err = parked.take(ctx, conn)
		done <- err
	}()
	select {
	case err := <-done:
		return body, err
	case <-closed:
		return nil, nats.ErrConnectionClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (o object) take(ctx context.Context, conn *nats.Conn) ([]byte, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	store, err := js.ObjectStore(ctx, o.Bucket)
	if err != nil {
		return nil, err
	}
	body, err := store.GetBytes(ctx, o.Name)
	if err != nil {
		return nil, err
	}
	return body, store.Delete(ctx, o.Name)
}
