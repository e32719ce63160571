package farm

import (
	"context"
	"log/slog"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file brings a client the live events of its own lanes. An event's subject does not say whose it is, and a
// link can be limited only by subject. So the node that records it sends a copy under its client's name, and the
// client's node publishes that under the event's own subject again.

// maxUnshared bounds the events that wait to be copied. Past it they are only stored, as for any slow subscriber.
const maxUnshared = 8 << 20

// tenantPrefix, and then an event's own subject, is where its client gets it.
func tenantPrefix(tenant string) string { return "cdp.tenant." + tenant + "." }

// shareEvents starts to copy the events of clients' lanes. It is called once, when the node first has such a lane.
func (s *server) shareEvents() {
	err := s.republish(events.Subject(s.Name, "*", "*"), func(event *nats.Msg) (string, bool) {
		tenant, _, isTenants := strings.Cut(gjson.GetBytes(event.Data, "lane").Str, "/")
		return tenantPrefix(tenant) + event.Subject, isTenants && events.IsToken(tenant)
	})
	if err != nil {
		slog.Error("clients get this node's events only from the store", "error", err)
	}
}

// beginHere runs, on this node, a call that the hub has placed here.
func (s *server) beginHere(ctx context.Context, request wire.Request) func() wire.Result {
	if request.Relay.Tenant != "" {
		s.startSharing()
	}
	return s.Local.Begin(ctx, request)
}

// resumeSharing is for a node that starts with lanes of clients.
func (s *server) resumeSharing() {
	for _, l := range s.Local.Lanes.All() {
		if l.Record().Tenant != "" {
			s.startSharing()
		}
	}
}

// receiveEvents publishes, on a client's node, the events that shareEvents sends it.
func (s *server) receiveEvents() error {
	prefix := tenantPrefix(s.Name)
	return s.republish(prefix+events.Subject("*", "*", "*"), func(event *nats.Msg) (string, bool) {
		return strings.CutPrefix(event.Subject, prefix)
	})
}

// republish sends each message of a subject on to the subject that rename gives it, if any.
func (s *server) republish(subject string, rename func(*nats.Msg) (to string, wanted bool)) error {
	subscription, err := s.Events.Subscribe(subject, func(message *nats.Msg) {
		if to, wanted := rename(message); wanted {
			_ = s.Events.PublishMsg(&nats.Msg{Subject: to, Header: message.Header, Data: message.Data})
		}
	})
	if err != nil {
		return err
	}
	if err := subscription.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, maxUnshared); err != nil {
		return err
	}
	return s.Events.Flush()
}
