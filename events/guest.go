package events

import (
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const guestSuffix = ".guest"

// GuestInbox is the inbox prefix for connections to the node of a farm's client
// or observer. Only replies under it come back from the hub.
func GuestInbox(node string) string { return "_INBOX_" + node + guestSuffix }

// Streams gives the JetStream that has the events behind a connection: its
// node's own, or the hub's if the connection has a GuestInbox.
func Streams(conn *nats.Conn) (jetstream.JetStream, error) {
	if strings.HasSuffix(conn.Opts.InboxPrefix, guestSuffix) {
		return jetstream.NewWithDomain(conn, "hub")
	}
	return jetstream.New(conn)
}
