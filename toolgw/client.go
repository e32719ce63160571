package toolgw

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/buffers"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	// maxWork is the longest that any tool works, and the longest that it waits for its turn.
	maxWork = 10 * time.Minute
	// callLimit is a last resort: the gateway answers every call within its bounds, and a lost node ends the wait.
	callLimit    = 2*(maxWork+setupTime) + time.Minute
	controlLimit = 45 * time.Second
)

var errNodeLost = fault.New(fault.NodeLost, "the node went away; an action that was under way may or may not have happened").
	Next("check the page before repeating it; the next call starts a new node")

// Client calls a node's gateway. It is safe for concurrent use.
type Client struct {
	// Conn should not reconnect: a call then fails as soon as its node is gone, and is never sent twice.
	Conn *nats.Conn
}

// Call runs a tool. Ending ctx stops the work.
func (c *Client) Call(ctx context.Context, request Request) Result {
	if _, err := Lookup(request.Tool); err != nil {
		return Failure(err)
	}
	if len(request.Args) > MaxArguments {
		return Failure(errTooLarge())
	}
	request.ID = cmp.Or(request.ID, uuid.NewString())
	if request.Output != nil {
		request.outputInbox = c.Conn.NewInbox()
		output, err := c.Conn.Subscribe(request.outputInbox, func(piece *nats.Msg) {
			request.Output(piece.Header.Get(headerStream), piece.Data)
			_ = piece.Respond(nil)
		})
		if err != nil {
			return Failure(errNodeLost)
		}
		defer func() { _ = output.Unsubscribe() }()
	}
	result := c.request(ctx, max(callLimit, request.Timeout), request.message())
	// A call with a key is meant to be asked for again, and so runs to its end.
	if ctx.Err() != nil && request.IdempotencyKey == "" && c.Conn.Publish(cancelPrefix+request.ID, nil) == nil {
		_ = c.Conn.FlushTimeout(time.Second) // The process may be about to exit.
	}
	return result
}

func (c *Client) request(ctx context.Context, limit time.Duration, message *nats.Msg) Result {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply, err := c.Conn.RequestMsgWithContext(ctx, message)
	if err == nil && reply.Header.Get(headerObject) != "" {
		reply.Data, err = c.fetch(ctx, reply.Data)
	}
	if errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrNoResponders) {
		return Failure(errNodeLost)
	}
	if err != nil {
		return Failure(err)
	}
	return DecodeResult(reply.Header, reply.Data)
}

func (c *Client) fetch(ctx context.Context, pointer []byte) ([]byte, error) {
	var object buffers.Object
	js, err := jetstream.New(c.Conn)
	if err = cmp.Or(err, jsonx.Unmarshal(pointer, &object)); err != nil {
		return nil, err
	}
	return object.Take(ctx, js)
}

// Sync waits until a reader would get all that has been recorded. It fails only for a reader that wants a whole history.
func (c *Client) Sync(ctx context.Context, whole bool) error {
	if result := c.Control(ctx, ControlSync, SyncArgs{Whole: whole}); whole {
		return result.Decode(new(struct{}))
	}
	return nil
}

// Control asks the node itself for something; control.go lists what.
func (c *Client) Control(ctx context.Context, name string, args any) Result {
	data, err := jsonx.Marshal(args)
	if err != nil {
		return Failure(err)
	}
	return c.request(ctx, controlLimit, &nats.Msg{Subject: controlPrefix + name, Data: data})
}
