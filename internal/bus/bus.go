// Package bus runs the node's embedded NATS server, with JetStream.
package bus

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	// MaxPayload leaves room for the largest arguments; past it a reply would look like a timeout.
	MaxPayload = 8 << 20
	// startLimit allows for recovering a full store after a kill.
	startLimit = time.Minute
	// The streams bound themselves. The server's default, a share of the
	// free space, would keep a node from starting on a nearly full disk.
	unbounded = math.MaxInt64 / 2
	// syncEvery bounds what a power cut can cost.
	syncEvery = time.Second
)

// Config describes a server.
type Config struct {
	Name, Listen, Token, StoreDir string

	// In a farm: the JetStream domain, the links, and who may open one.
	Domain   string
	Leaf     server.LeafNodeOpts
	LeafAuth server.Authentication
	// Inbox, if set, is the start of the reply subjects that a link lets through.
	Inbox string
}

// Check implements server.Authentication: a client needs the token.
func (c Config) Check(who server.ClientAuthentication) bool {
	if who.Kind() == server.LEAF {
		return c.LeafAuth != nil && c.LeafAuth.Check(who)
	}
	return subtle.ConstantTimeCompare([]byte(who.GetOpts().Token), []byte(c.Token)) == 1
}

// Bus is a running server.
type Bus struct {
	server   *server.Server
	config   Config
	own      atomic.Int32
	log      *logger
	closing  chan struct{}
	watching sync.WaitGroup
}

// Start returns once the server takes connections.
func Start(config Config) (*Bus, error) {
	host, portText, err := net.SplitHostPort(config.Listen)
	if err != nil {
		return nil, err
	}
	port, _ := strconv.Atoi(portText)
	s, err := server.NewServer(&server.Options{
		ServerName:                 config.Name,
		Host:                       host,
		Port:                       cmp.Or(port, server.RANDOM_PORT),
		Authorization:              config.Token,
		CustomClientAuthentication: config,
		LeafNode:                   config.Leaf,
		JetStreamDomain:            config.Domain,
		MaxPayload:                 MaxPayload,
		NoSigs:                     true,
		DisableJetStreamBanner:     true,
		JetStream:                  true,
		StoreDir:                   config.StoreDir,
		JetStreamMaxStore:          unbounded,
		JetStreamMaxMemory:         unbounded,
		SyncInterval:               syncEvery,
	})
	if err != nil {
		return nil, err
	}
	log := &logger{trouble: make(chan struct{}, 1)}
	s.SetLogger(log, false, false)
	s.Start()
	if fatal := log.fatal.Load(); fatal != nil {
		s.Shutdown()
		return nil, errors.New(*fatal)
	}
	if !s.ReadyForConnections(startLimit) {
		s.Shutdown()
		return nil, errors.New("NATS did not become ready")
	}
	b := &Bus{server: s, config: config, log: log, closing: make(chan struct{})}
	if err := b.askFirst(); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// askFirst makes the first request of JetStream, alone. The server sets up the way
// back for replies during that one, and loses the reply to any that overtakes it.
func (b *Bus) askFirst() error {
	conn, err := nats.Connect("", nats.InProcessServer(b.server), nats.Token(b.config.Token))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Request(server.JSApiAccountInfo, nil, startLimit)
	return err
}

// URL is where other processes connect.
func (b *Bus) URL() string { return "nats://" + b.server.Addr().String() }

// Connect opens an in-process connection.
func (b *Bus) Connect(name string) (*nats.Conn, error) {
	b.own.Add(1)
	return nats.Connect("", nats.InProcessServer(b.server), nats.Token(b.config.Token), nats.CustomInboxPrefix(cmp.Or(b.config.Inbox, "_INBOX")),
		nats.Name(name), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond))
}

// Disconnect drops a connection or a link by the server's id for it.
func (b *Bus) Disconnect(id uint64) { _ = b.server.DisconnectClientByID(id) }

// Clients counts the connections of other processes.
func (b *Bus) Clients() int { return b.server.NumClients() - int(b.own.Load()) }

// Close flushes the store and stops the server.
func (b *Bus) Close() {
	close(b.closing)
	b.watching.Wait()
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// logger passes on the server's troubles, and keeps what it could not start for.
type logger struct {
	fatal   atomic.Pointer[string]
	trouble chan struct{} // Signalled at each error.
}

func (l *logger) Fatalf(format string, args ...any) { l.fatal.Store(new(fmt.Sprintf(format, args...))) }
func (l *logger) Errorf(format string, args ...any) {
	slog.Error("nats: " + fmt.Sprintf(format, args...))
	select {
	case l.trouble <- struct{}{}:
	default:
	}
}
func (*logger) Warnf(format string, args ...any) { slog.Warn("nats: " + fmt.Sprintf(format, args...)) }
func (*logger) Noticef(string, ...any)           {}
func (*logger) Debugf(string, ...any)            {}
func (*logger) Tracef(string, ...any)            {}
