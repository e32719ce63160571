package farm

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// Config is what every part of a farm needs from its node.
type Config struct {
	Conn *nats.Conn
	// Events carries guests' events, so that a flood of them never queues ahead of a call.
	Events   *nats.Conn
	Name     string
	Version  string
	Settings *settings.Store
	// Local is the node's own gateway.
	Local *toolgw.Gateway
}

// service is what a server offers to one caller.
type service struct {
	// inbox is the start of that caller's reply subjects.
	inbox string
	begin func(context.Context, wire.Request) func() wire.Result
}

// server is the serving end of links, and the life of a node's part in the farm.
type server struct {
	Config
	boot    string
	started time.Time
	ctx     context.Context
	halt    context.CancelCauseFunc
	work    sync.WaitGroup
	// startSharing runs shareEvents, once.
	startSharing func()

	mu      sync.Mutex
	running map[string]*served // By the caller's inbox and the call's id.
}

// served is a call that a server runs for a peer.
type served struct {
	cancel context.CancelCauseFunc
	expiry *time.Timer // Cancels it once its caller is not heard.
	acked  chan struct{}
}

var errAbandoned = fault.New(fault.NodeLost, "the call was stopped because its caller could no longer be heard").
	Next("check what it did before repeating it")

func newServer(config Config) *server {
	s := &server{Config: config, boot: rand.Text()[:8], started: time.Now(), running: map[string]*served{}}
	s.ctx, s.halt = context.WithCancelCause(context.Background())
	s.startSharing = sync.OnceFunc(s.shareEvents)
	s.resumeSharing()
	return s
}

func (s *server) lease() lease { return lease{s.boot, time.Since(s.started)} }

// spawn starts work that Close waits for, unless it is too late.
func (s *server) spawn(work func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.work.Go(func() { _ = actors.Contain("farm", work) })
	return true
}

// every runs work now and at each beat.
func (s *server) every(work func()) {
	s.spawn(func() {
		for ticks := time.Tick(beat); s.ctx.Err() == nil; {
			_ = actors.Contain("farm", work)
			select {
			case <-ticks:
			case <-s.ctx.Done():
			}
		}
	})
}

// Close fails the calls under way, and waits for them.
func (s *server) Close() {
	s.mu.Lock()
	s.halt(fault.New(fault.NodeLost, "node %s stopped during the call, which may or may not have acted", s.Name).
		Next("check what it did before repeating it"))
	s.mu.Unlock()
	s.work.Wait()
	_ = s.Conn.FlushTimeout(time.Second)
}

// handle takes one message for a service. Calls are admitted in the order of arrival.
func (s *server) handle(to service, verb string, message *nats.Msg) {
	// Permissions do not cover reply subjects, so one member can make another's
	// answer land here. An answer has no reply subject of its own.
	if !strings.HasPrefix(message.Reply, to.inbox) {
		return
	}
	if verb == verbPut || verb == verbGet {
		s.spawn(func() { s.movePiece(verb, message) })
		return
	}
	for _, signal := range []string{verbPoll, verbAck, wire.CancelVerb} {
		if id, isSignal := strings.CutPrefix(verb, signal); isSignal {
			s.signal(to.inbox, id, signal, message)
			return
		}
	}
	_ = actors.Contain("farm", func() { s.admit(to, verb, message) })
}

// signal takes a caller's word about a call, and answers with the call's id if it is still running.
func (s *server) signal(inbox, id, verb string, message *nats.Msg) {
	s.mu.Lock()
	running := s.running[inbox+id]
	s.mu.Unlock()
	if running == nil {
		return
	}
	running.expiry.Reset(lostAfter)
	switch verb {
	case wire.CancelVerb:
		running.cancel(context.Canceled)
	case verbAck:
		select {
		case running.acked <- struct{}{}:
		default:
		}
	}
	_ = message.Respond([]byte(id))
}

// honours reports whether a call's lease proves that its caller still waits for it.
func (s *server) honours(message *nats.Msg) bool {
	var given lease
	if jsonx.Unmarshal([]byte(message.Header.Get(headerLease)), &given) != nil {
		return false
	}
	return given.Boot == s.boot && s.lease().Clock-given.Clock < lostAfter && s.ctx.Err() == nil
}

func (s *server) admit(to service, verb string, message *nats.Msg) {
	request, err := wire.ReadRelayed(verb, message.Header, message.Data)
	if err != nil || !events.IsToken(request.ID) || !s.honours(message) {
		s.send(message, nats.Header{headerRefused: {"stale"}}, nil)
		return
	}
	// These mean something only on the node that took the call. A folder would be a file root here.
	request.WorkDir = ""
	request.Turn = ""
	request.IdempotencyKey = ""

	ctx, cancel := context.WithCancelCause(s.ctx)
	running := &served{cancel: cancel, expiry: time.AfterFunc(lostAfter, func() { cancel(errAbandoned) }), acked: make(chan struct{}, 1)}
	key := to.inbox + request.ID
	s.mu.Lock()
	s.running[key] = running
	s.mu.Unlock()
	if request.OutputInbox != "" {
		request.Output = running.outputTo(message)
	}
	run := to.begin(ctx, request)
	finish := func() {
		defer s.forget(key, running)
		s.reply(message, run())
	}
	if !s.spawn(finish) {
		finish() // Its context has ended, so this is quick.
	}
}

func (s *server) forget(key string, ended *served) {
	ended.expiry.Stop()
	ended.cancel(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, key)
}

// outputTo sends output one piece at a time, each once the last was taken.
func (r *served) outputTo(call *nats.Msg) wire.Output {
	var oneAtATime sync.Mutex
	return func(ctx context.Context, stream string, text []byte) error {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := call.RespondMsg(&nats.Msg{Header: nats.Header{wire.HeaderStream: {stream}}, Data: text}); err != nil {
			return err
		}
		select {
		case <-r.acked:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// reply sends a result. One that is too large for a message is parked in a file, which the caller pulls.
func (s *server) reply(message *nats.Msg, result wire.Result) {
	header, body := result.Encode()
	if len(body) <= wire.MaxInline {
		s.send(message, header, body)
		return
	}
	path, err := files.Write(s.Settings.Get(), "result-*", body)
	if err != nil {
		s.reply(message, wire.Failure(err))
		return
	}
	header.Set(headerParked, "true")
	s.send(message, header, []byte(path))
}

func (s *server) send(message *nats.Msg, header nats.Header, body []byte) {
	if err := message.RespondMsg(&nats.Msg{Header: header, Data: body}); err != nil {
		slog.Warn("a reply was not sent", "subject", message.Subject, "error", err)
	}
}

// cancelAll stops the calls of the caller with this inbox.
func (s *server) cancelAll(inbox string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, running := range s.running {
		if strings.HasPrefix(key, inbox) {
			running.cancel(errAbandoned)
		}
	}
}
