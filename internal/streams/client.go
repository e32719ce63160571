// Package streams asks JetStream about a node's streams: which there are, what their ledgers say, and batches of their messages.
// It uses only STREAM.LIST and DIRECT.GET, which a farm's guests may call too, and makes no consumer.
package streams

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// batchBytes keeps one answer from holding up a connection or a link.
	batchBytes = 1 << 20
	// defaultPatience allows for a scan of a full store that finds nothing.
	defaultPatience = 30 * time.Second
	fallbackAfter   = 500 * time.Millisecond
	// repeatAfter is when a request with one reply is sent again. One that arrives as the store is opened anew gets no answer.
	repeatAfter = 2 * time.Second

	headerStatus   = "Status"
	headerPending  = "Nats-Num-Pending"
	headerPrevious = "Nats-Last-Sequence"
	statusEnd      = "204"
	statusNotFound = "404"
)

// Client reaches one JetStream.
type Client struct {
	Conn *nats.Conn
	// API starts the subjects of its requests. Empty means the connection's own server.
	API string
	// Inbox starts the reply subjects. Empty means the connection's own prefix.
	Inbox string
	// Patience bounds the wait for each part of an answer. Zero means 30 seconds.
	Patience time.Duration
}

// Of gives a client for the same JetStream as js.
func Of(js jetstream.JetStream) Client {
	options := js.Options()
	if options.Domain != "" {
		return Client{Conn: js.Conn(), API: DomainAPI(options.Domain)}
	}
	return Client{Conn: js.Conn(), API: strings.TrimSuffix(options.APIPrefix, ".")}
}

// DomainAPI is the API of the JetStream in a domain.
func DomainAPI(domain string) string { return "$JS." + domain + ".API" }

// Message is one stored message.
type Message struct {
	Subject string
	Seq     uint64
	Data    []byte
}

// Batch is the answer to one Fetch.
type Batch struct {
	Messages []Message
	// Counted is how many messages the server's index had for the request. It sends none that it cannot load,
	// so Counted may exceed what all batches bring. It is unknown, and zero, in an empty batch.
	Counted uint64
	// Full is set if the batch ended at a limit, and not for want of messages.
	Full bool
}

// Remaining is how many counted messages the batch does not have.
func (b Batch) Remaining() uint64 { return b.Counted - min(b.Counted, uint64(len(b.Messages))) }

// LastSeq is the sequence of the last message, or zero.
func (b Batch) LastSeq() uint64 {
	if len(b.Messages) == 0 {
		return 0
	}
	return b.Messages[len(b.Messages)-1].Seq
}

// Fetch gives up to limit messages after a sequence. subject may have wildcards. An empty batch does
// not prove the end: the server gives the same answer when it fails to load the next message.
func (c Client) Fetch(ctx context.Context, stream, subject string, after uint64, limit int) (Batch, error) {
	single := nextRequest(subject, after)
	request := maps.Clone(single)
	request["batch"], request["max_bytes"] = limit, batchBytes
	var batch Batch
	var size int
	var dropped bool
	// A server that cannot load a block cannot count either, and then leaves a batch unanswered. It still answers for one message.
	err := c.ask(ctx, "DIRECT.GET."+stream, request, single, func(reply *nats.Msg) (bool, error) {
		status := reply.Header.Get(headerStatus)
		switch {
		case status == statusNotFound:
			return false, nil
		case status != "" && status != statusEnd:
			return false, refusal(reply)
		case reply.Header.Get(headerPending) == "": // The fallback's reply. Through a hub it may come amid the batch.
			dropped = len(batch.Messages) == 0
			return !dropped, nil
		case number(reply, headerPrevious) != batch.LastSeq():
			return false, errors.New("part of the answer was lost on the way")
		case status == statusEnd:
			return false, nil
		}
		if len(batch.Messages) == 0 {
			batch.Counted = number(reply, headerPending) + 1
		}
		message := messageOf(reply)
		batch.Messages = append(batch.Messages, message)
		size += len(message.Subject) + len(message.Data)
		return true, nil
	})
	if err != nil {
		return Batch{}, fmt.Errorf("reading %s: %w", stream, err)
	}
	if dropped {
		return c.fetchSingly(ctx, stream, subject, after, limit)
	}
	// The server counts stored headers too, which cannot be told here from those that it adds.
	const headerAllowance = 128
	batch.Full = len(batch.Messages) == limit || size+headerAllowance*len(batch.Messages) >= batchBytes
	return batch, nil
}

func nextRequest(subject string, after uint64) map[string]any {
	return map[string]any{"seq": after + 1, "next_by_subj": subject}
}

// fetchSingly has no count from the server, so it claims that one more message may follow.
func (c Client) fetchSingly(ctx context.Context, stream, subject string, after uint64, limit int) (Batch, error) {
	batch := Batch{Full: true}
	for len(batch.Messages) < limit {
		message, err := c.get(ctx, stream, nextRequest(subject, after))
		if err != nil || message.Seq == 0 {
			return batch, err
		}
		batch.Messages = append(batch.Messages, message)
		batch.Counted = uint64(len(batch.Messages)) + 1
		after = message.Seq
	}
	return batch, nil
}

// Last gives the newest message of a subject. Its Seq is zero if there is none, or if it cannot be loaded.
func (c Client) Last(ctx context.Context, stream, subject string) (Message, error) {
	return c.get(ctx, stream, map[string]any{"last_by_subj": subject})
}

func (c Client) get(ctx context.Context, stream string, request any) (Message, error) {
	var message Message
	err := c.ask(ctx, "DIRECT.GET."+stream, request, nil, func(reply *nats.Msg) (bool, error) {
		switch reply.Header.Get(headerStatus) {
		case "":
			message = messageOf(reply)
		case statusNotFound:
		default:
			return false, refusal(reply)
		}
		return false, nil
	})
	if err != nil {
		return Message{}, fmt.Errorf("reading %s: %w", stream, err)
	}
	return message, nil
}

// NextReadable is for when Fetch gave nothing. If the subject has a later message that can be loaded,
// it finds the first sequence, not below after, for which Fetch gives messages.
func (c Client) NextReadable(ctx context.Context, stream, subject string, after uint64) (resume uint64, found bool, err error) {
	last, err := c.Last(ctx, stream, subject)
	if err != nil || last.Seq <= after {
		return 0, false, err
	}
	low, high := after, last.Seq-1
	for middle := low; low < high; middle = low + (high-low)/2 {
		probe, err := c.get(ctx, stream, nextRequest(subject, middle))
		if err != nil {
			return 0, false, err
		}
		if probe.Seq > 0 {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low, true, nil
}

// ask sends a request, and gives each reply to take until that wants no more.
// A fallback, if any, is sent too when the answer is slow. The server answers in order,
// so the fallback's reply comes first only if the request gets none. A request without one must have a single reply.
func (c Client) ask(ctx context.Context, verb string, request, fallback any, take func(*nats.Msg) (more bool, err error)) error {
	inbox := c.Conn.NewInbox()
	if c.Inbox != "" {
		inbox = c.Inbox + "." + uuid.NewString()
	}
	replies, err := c.Conn.SubscribeSync(inbox)
	if err != nil {
		return err
	}
	defer func() { _ = replies.Unsubscribe() }()
	send := func(request any) error {
		body, err := json.Marshal(request)
		if err != nil {
			return err
		}
		return c.Conn.PublishRequest(cmp.Or(c.API, "$JS.API")+"."+verb, inbox, body)
	}
	if err := send(request); err != nil {
		return err
	}
	// If these cannot be sent, the wait below ends in an error.
	repeated := request
	if fallback != nil {
		repeated = fallback
		defer time.AfterFunc(fallbackAfter, func() { _ = send(fallback) }).Stop()
	}
	defer time.AfterFunc(repeatAfter, func() { _ = send(repeated) }).Stop()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := cmp.Or(c.Patience, defaultPatience)
	silence := time.AfterFunc(patience, func() { cancel(nats.ErrTimeout) })
	defer silence.Stop()
	for {
		reply, err := replies.NextMsgWithContext(ctx)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if more, err := take(reply); !more {
			return err
		}
		silence.Reset(patience)
	}
}

func messageOf(reply *nats.Msg) Message {
	return Message{Subject: reply.Header.Get(jetstream.SubjectHeader), Seq: number(reply, jetstream.SequenceHeader), Data: reply.Data}
}

func number(reply *nats.Msg, header string) uint64 {
	n, _ := strconv.ParseUint(reply.Header.Get(header), 10, 64)
	return n
}

func refusal(reply *nats.Msg) error {
	return fmt.Errorf("the server answered %s %s", reply.Header.Get(headerStatus), reply.Header.Get("Description"))
}
