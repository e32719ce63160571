package farm

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
)

// Config is what every part of a farm needs from its node.
type Config struct {
	Conn     *nats.Conn
	Name     string
	Version  string
	Settings *settings.Store
	// Local is the node's own gateway.
	Local *toolgw.Gateway
}

// service is what a server offers to one caller.
type service struct {
	// inbox is the start of that caller's reply subjects.
	inbox   string
	begin   func(context.Context, call, toolgw.Request) func() toolgw.Result
	control func(ctx context.Context, name string, data []byte) toolgw.Result
}

// server is the serving end of links, and the life of a node's part in the farm.
type server struct {
	Config
	boot    string
	started time.Time
	ctx     context.Context
	halt    context.CancelCauseFunc
	work    sync.WaitGroup

	mu      sync.Mutex
	running map[string]*served // By the caller's inbox and the call's id.
}

type served struct {
	cancel context.CancelCauseFunc
	expiry *time.Timer
	acked  chan struct{}
}

var errAbandoned = fault.New(fault.NodeLost, "the call was stopped because its caller could no longer be heard").Next("check what it did before repeating it")

func newServer(config Config) *server {
	s := &server{Config: config, boot: rand.Text()[:8], started: time.Now(), running: map[string]*served{}}
	s.ctx, s.halt = context.WithCancelCause(context.Background())
	return s
}

func (s *server) lease() lease { return lease{s.boot, time.Since(s.started)} }

// spawn starts work that Close waits for, unless it is too late.
func (s *server) spawn(work func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.work.Go(func() { _ = actors.Contain("farm", work) })
	}
	return s.ctx.Err() == nil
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
	s.halt(fault.New(fault.NodeLost, "node %s stopped during the call, which may or may not have acted", s.Name).Next("check what it did before repeating it"))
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
	switch verb {
	case verbPut, verbGet:
		s.spawn(func() { s.reply(message, s.movePiece(verb, message)) })
	case verbPoll, verbAck, verbCancel:
		s.mu.Lock()
		running := s.running[to.inbox+string(message.Data)]
		s.mu.Unlock()
		if running != nil {
			running.signal(verb)
			_ = message.Respond(message.Data)
		}
	default:
		_ = actors.Contain("farm", func() { s.admit(to, verb, message) })
	}
}

func (r *served) signal(verb string) {
	r.expiry.Reset(lostAfter)
	switch verb {
	case verbCancel:
		r.cancel(context.Canceled)
	case verbAck:
		select {
		case r.acked <- struct{}{}:
		default:
		}
	}
}

func (s *server) admit(to service, verb string, message *nats.Msg) {
	var c call
	if jsonx.Unmarshal([]byte(message.Header.Get(headerCall)), &c) != nil || c.Lease.Boot != s.boot || s.lease().Clock-c.Lease.Clock >= lostAfter || s.ctx.Err() != nil {
		_ = message.RespondMsg(&nats.Msg{Header: nats.Header{headerRefused: {"stale"}}})
		return
	}
	ctx, cancel := context.WithCancelCause(s.ctx)
	running := &served{cancel, time.AfterFunc(lostAfter, func() { cancel(errAbandoned) }), make(chan struct{}, 1)}
	s.mu.Lock()
	s.running[to.inbox+c.ID] = running
	s.mu.Unlock()

	work := func() toolgw.Result { return to.control(ctx, strings.TrimPrefix(verb, verbControl), message.Data) }
	if tool, isCall := strings.CutPrefix(verb, verbTools); isCall {
		request := toolgw.Request{Tool: tool, Args: message.Data, ID: c.ID, Caller: c.Caller, Lane: c.Lane, Timeout: c.Timeout, ForModel: c.ForModel}
		if c.Streams {
			request.Output = running.streamer(ctx, message)
		}
		work = to.begin(ctx, c, request)
	}
	finish := func() {
		defer func() {
			running.expiry.Stop()
			cancel(nil)
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.running, to.inbox+c.ID)
		}()
		s.replyWithFiles(message, work())
	}
	if !s.spawn(finish) {
		finish() // Its context has ended, so this is quick.
	}
}

// streamer sends output one piece at a time, each once the last was taken.
func (r *served) streamer(ctx context.Context, message *nats.Msg) func(string, []byte) {
	var one sync.Mutex
	return func(stream string, text []byte) {
		one.Lock()
		defer one.Unlock()
		if ctx.Err() == nil && message.RespondMsg(&nats.Msg{Header: nats.Header{headerStream: {stream}}, Data: text}) == nil {
			select {
			case <-r.acked:
			case <-ctx.Done():
			}
		}
	}
}

func (s *server) reply(message *nats.Msg, result toolgw.Result) {
	header, body := result.Encode()
	s.send(message, header, body)
}

func (s *server) send(message *nats.Msg, header nats.Header, body []byte) {
	if err := message.RespondMsg(&nats.Msg{Header: header, Data: body}); err != nil {
		slog.Warn("a reply was not sent", "subject", message.Subject, "error", err)
	}
}

func refuse(err error) func() toolgw.Result {
	return func() toolgw.Result { return toolgw.Failure(err) }
}

func answer(value any, err error) toolgw.Result {
	data, encodeErr := jsonx.Marshal(value)
	if err != nil || encodeErr != nil {
		return toolgw.Failure(cmp.Or(err, encodeErr))
	}
	return toolgw.Result{JSON: data}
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
