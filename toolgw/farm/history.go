package farm

import (
	"context"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/streams"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file reads the hub's event streams for its guests. They cannot ask JetStream themselves: it would
// give a client everyone's events, and send its answer to any subject, those of the hub's streams among them.

const (
	// verbHistory, and then a request of JetStream's API, is how a guest asks. See events.Streams.
	verbHistory = "js."
	// historyPatience bounds the wait for each part of JetStream's answer.
	historyPatience = 30 * time.Second
)

// readsEvents reports whether a request of JetStream's API only lists streams, or reads one of events.
func readsEvents(api string) bool {
	stream, isRead := strings.CutPrefix(api, "DIRECT.GET.")
	if !isRead {
		return api == "STREAM.LIST"
	}
	return events.IsToken(stream) && (stream == streams.Events || strings.HasPrefix(stream, streams.Events+"_"))
}

// relayHistory passes a guest's request to JetStream, and the answer back. tenant is empty for an observer.
// A guest that gets no answer, or only a part, finds that out as it would from JetStream.
func (h *Hub) relayHistory(tenant, api string, request *nats.Msg) {
	if !readsEvents(api) {
		return
	}
	replies, err := h.Events.SubscribeSync(h.Events.NewInbox())
	if err != nil {
		return
	}
	defer func() { _ = replies.Unsubscribe() }()
	if h.Events.PublishRequest(jetstream.DefaultAPIPrefix+api, replies.Subject, request.Data) != nil {
		return
	}
	isBatch := gjson.GetBytes(request.Data, "batch").Int() > 0
	for {
		ctx, cancel := context.WithTimeout(h.ctx, historyPatience)
		reply, err := replies.NextMsgWithContext(ctx)
		cancel()
		if err != nil {
			return
		}
		isStored := reply.Header.Get(jetstream.SequenceHeader) != ""
		passed := &nats.Msg{Subject: request.Reply, Header: reply.Header, Data: reply.Data}
		if isStored && tenant != "" {
			passed.Data = asSeenBy(tenant, reply.Data)
		}
		if h.Events.PublishMsg(passed) != nil || !isStored || !isBatch {
			return
		}
	}
}

// asSeenBy gives a stored event as a client may see it. Of one that is not its own, that is only its place
// in its subject: without that, the client's feed would take the jump in ordinals for a loss.
func asSeenBy(tenant string, stored []byte) []byte {
	var event struct {
		V        int         `json:"v"`
		Ordinal  uint64      `json:"ordinal"`
		Node     string      `json:"node"`
		TargetID string      `json:"targetId,omitempty"`
		Lane     string      `json:"lane,omitempty"`
		Kind     events.Kind `json:"kind"`
	}
	if jsonx.Unmarshal(stored, &event) != nil {
		return nil // A damaged record, which may be anyone's.
	}
	if _, isOwn := wire.ShownLane(tenant, event.Lane); isOwn || event.Kind == events.KindNode {
		return stored
	}
	event.Lane = ""
	place, _ := jsonx.Marshal(event)
	return jsonx.Merge(place, []byte(`{"type":"withheld","data":{}}`))
}
