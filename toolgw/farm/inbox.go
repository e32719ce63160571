package farm

import (
	"crypto/rand"
	"sync"

	"github.com/nats-io/nats.go"
)

// inbox takes the replies of all of a node's peers on one subscription.
type inbox struct {
	conn   *nats.Conn
	prefix string

	mu      sync.Mutex
	waiting map[string]chan *nats.Msg
}

func openInbox(conn *nats.Conn, owner string) (*inbox, error) {
	in := &inbox{conn: conn, prefix: "_INBOX_" + owner + ".", waiting: map[string]chan *nats.Msg{}}
	_, err := conn.Subscribe(in.prefix+"*.link.*", func(reply *nats.Msg) {
		in.mu.Lock()
		defer in.mu.Unlock()
		select {
		case in.waiting[reply.Subject] <- reply:
		default: // Nobody waits for it any more.
		}
	})
	return in, err
}

// expect gives a reply subject that only this peer may publish to.
func (in *inbox) expect(peerName string) (subject string, replies chan *nats.Msg, forget func()) {
	subject = in.prefix + peerName + ".link." + rand.Text()
	replies = make(chan *nats.Msg, 16)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.waiting[subject] = replies
	return subject, replies, func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		delete(in.waiting, subject)
	}
}
