package mcp

import (
	"context"
	"net/http"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	// returnLimit is how long a client that has closed its listening stream gets to show that it is still there.
	returnLimit = 10 * time.Second
	// pingEvery keeps a client from closing that stream only because it is silent.
	pingEvery = 30 * time.Second
)

// Handler serves streamable HTTP. A session ends when its client says so, after idle,
// or when its client has gone: the official ones close without a word.
func (s *Server) Handler(idle time.Duration) http.Handler {
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.sdk },
		&sdk.StreamableHTTPOptions{JSONResponse: true, SessionTimeout: idle, MaxRequestBodyBytes: 2 * wire.MaxArguments})
	var leaving sync.Map // For each session whose stream has closed, the request that had it.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("Mcp-Session-Id")
		leaving.Delete(id)
		if r.Method != http.MethodGet {
			handler.ServeHTTP(w, r)
			return
		}
		session := s.session(id)
		if session != nil {
			go keepTalking(r.Context(), session)
		}
		handler.ServeHTTP(w, r)
		if session != nil && r.Context().Err() != nil {
			leaving.Store(id, r)
			time.AfterFunc(returnLimit, func() {
				if leaving.CompareAndDelete(id, r) {
					_ = session.Close()
				}
			})
		}
	})
}

func (s *Server) session(id string) *sdk.ServerSession {
	for session := range s.sdk.Sessions() {
		if session.ID() == id {
			return session
		}
	}
	return nil
}

func keepTalking(ctx context.Context, session *sdk.ServerSession) {
	for tick := time.Tick(pingEvery); ; {
		select {
		case <-tick:
			ping, cancel := context.WithTimeout(ctx, pingEvery)
			_ = session.Ping(ping, nil)
			cancel()
		case <-ctx.Done():
			return
		}
	}
}
