package wire

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// callLimit is a last resort: the gateway answers every call within its bounds, and a lost node ends the wait.
const callLimit = 2*(MaxWork+SetupTime) + time.Minute

// ErrNodeLost fails the calls of a node that has stopped.
var ErrNodeLost = fault.New(fault.NodeLost, "the node went away; an action that was under way may or may not have happened").
	Next("check the page before repeating it; the next call starts a new node")

// Client calls a node's gateway. It is safe for concurrent use.
type Client struct {
	// Conn should not reconnect: a call then fails as soon as its node is gone, and is never sent twice.
	Conn *nats.Conn
}

// Call runs a tool. Ending ctx stops the work.
func (c *Client) Call(ctx context.Context, request Request) Reply {
	reply, err := c.call(ctx, request)
	if errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrNoResponders) {
		err = ErrNodeLost
	}
	if err != nil {
		return Failure(err).Reply()
	}
	return reply
}

func (c *Client) call(ctx context.Context, request Request) (Reply, error) {
	if !events.IsToken(request.Tool) { // It would not be one token of a subject.
		return Reply{}, fault.New(fault.NotFound, "there is no tool %.100q", request.Tool).Next("cdp-node tools lists them")
	}
	if len(request.Args) > MaxArguments {
		return Reply{}, ErrTooLarge
	}
	request.ID = cmp.Or(request.ID, uuid.NewString())
	ctx, cancel := context.WithTimeout(ctx, max(callLimit, request.Timeout))
	defer cancel()
	if request.Output != nil {
		request.OutputInbox = c.Conn.NewInbox()
		output, err := c.Conn.Subscribe(request.OutputInbox, func(piece *nats.Msg) {
			if request.Output(ctx, piece.Header.Get(HeaderStream), piece.Data) != nil {
				cancel()
				return
			}
			_ = piece.Respond(nil)
		})
		if err != nil {
			return Reply{}, err
		}
		defer func() { _ = output.Unsubscribe() }()
	}
	answer, err := c.Conn.RequestMsgWithContext(ctx, request.Message(NodePrefix))
	// A call with a key is meant to be asked for again, and so runs to its end.
	if ctx.Err() != nil && request.IdempotencyKey == "" {
		c.cancel(request.ID)
	}
	if err != nil {
		return Reply{}, err
	}
	body := answer.Data
	if answer.Header.Get(HeaderObject) != "" {
		body, err = takeObject(ctx, c.Conn, body)
	}
	return ReadReply(answer.Header, body), err
}

func (c *Client) cancel(id string) {
	if c.Conn.Publish(NodePrefix+CancelVerb+id, nil) == nil {
		_ = c.Conn.FlushTimeout(time.Second) // The process may be about to exit.
	}
}

// Control calls one of the node's internal tools, within ControlLimit.
func (c *Client) Control(ctx context.Context, name string, args any) Reply {
	data, err := jsonx.Marshal(args)
	if err != nil {
		return Failure(err).Reply()
	}
	ctx, cancel := context.WithTimeout(ctx, ControlLimit)
	defer cancel()
	return c.Call(ctx, Request{Tool: name, Internal: true, Args: data})
}

// Sync waits until a feed would get all that has been recorded, and returns the losses that it cannot know of yet.
// It fails only for a feed that wants a whole history.
func (c *Client) Sync(ctx context.Context, feed events.Options) ([]events.Gap, error) {
	var synced Synced
	err := c.Control(ctx, ControlSync, SyncArgs{Whole: feed.NoFollow, OfLane: feed.Lane, OfTab: feed.TargetID}).Decode(&synced)
	if !feed.NoFollow {
		return synced.Unstored, nil
	}
	return synced.Unstored, err
}
