package events

import (
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	inboxPrefix  = "_INBOX_"
	guestSuffix  = ".guest"
	clientSuffix = ".client" + guestSuffix
)

// GuestInbox is the inbox prefix for connections to the node of a farm's client
// or observer. Only replies under it come back from the hub.
func GuestInbox(node string, isClient bool) string {
	if isClient {
		return inboxPrefix + node + clientSuffix
	}
	return inboxPrefix + node + guestSuffix
}

// Streams gives the JetStream that has the events behind a connection: its
// node's own, or the hub's if the connection has a GuestInbox. The hub lets a
// guest only list streams and read those of events, and gives a client only its own.
func Streams(conn *nats.Conn) (jetstream.JetStream, error) {
	if !strings.HasSuffix(conn.Opts.InboxPrefix, guestSuffix) {
		return jetstream.New(conn)
	}
	guest, _, _ := strings.Cut(strings.TrimPrefix(conn.Opts.InboxPrefix, inboxPrefix), ".")
	return jetstream.NewWithAPIPrefix(conn, "cdp.client."+guest+".js")
}

// lanePrefix is what the names of a client's lanes start with in events. It is empty for anyone else.
func lanePrefix(conn *nats.Conn) string {
	if inbox, isClient := strings.CutSuffix(conn.Opts.InboxPrefix, clientSuffix); isClient {
		return strings.TrimPrefix(inbox, inboxPrefix) + "/"
	}
	return ""
}
