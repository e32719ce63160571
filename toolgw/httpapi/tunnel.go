package httpapi

import (
	"bytes"
	"context"
	"crypto/subtle"
	"fmt"
	"net/http"

	"github.com/coder/websocket"
	"github.com/google/uuid"

	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// tunnel is an isolated lane's DevTools WebSocket. The token may be in the URL, which is all that some clients take.
func (a *API) tunnel(w http.ResponseWriter, r *http.Request) {
	if !a.HasToken(r) && subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(a.token)) != 1 {
		refuseStranger(w)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	pieces := make(chan []byte)
	ended := make(chan wire.Reply, 1)
	open := wire.Request{
		Tool:     wire.TunnelOpen,
		Internal: true,
		ID:       uuid.NewString(),
		Lane:     r.PathValue("lane"),
		Caller:   "cdp",
		Timeout:  wire.TunnelLimit,
	}
	open.Output = func(ctx context.Context, _ string, piece []byte) error {
		select {
		case pieces <- piece:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	go func() {
		ended <- a.client.Call(ctx, open)
		cancel()
	}()
	defer cancel()
	select {
	case <-pieces:
	case refusal := <-ended:
		Write(w, http.StatusConflict, refusal.JSON)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(wire.MaxArguments)
	go func() {
		defer cancel()
		a.passCommands(ctx, conn, open)
	}()
	var pending []byte
	for {
		select {
		case piece := <-pieces:
			pending = append(pending, piece...)
		case <-ctx.Done():
			return
		}
		if pending, err = writeLines(r.Context(), conn, pending); err != nil {
			return
		}
	}
}

// writeLines sends each whole line as a message, and returns what is left.
func writeLines(ctx context.Context, conn *websocket.Conn, text []byte) ([]byte, error) {
	for {
		line, rest, isWhole := bytes.Cut(text, []byte("\n"))
		if !isWhole {
			return text, nil
		}
		if err := conn.Write(ctx, websocket.MessageText, line); err != nil {
			return nil, err
		}
		text = rest
	}
}

// passCommands sends each command only after the last, which keeps their order.
func (a *API) passCommands(ctx context.Context, conn *websocket.Conn, open wire.Request) {
	for {
		_, message, err := conn.Read(context.WithoutCancel(ctx))
		if err != nil {
			return
		}
		args := fmt.Appendf(nil, `{"message":%s,"tunnel":%q}`, message, open.ID)
		result := a.client.Call(ctx, wire.Request{Tool: wire.TunnelSend, Internal: true, Lane: open.Lane, Args: args})
		if result.Code != "" {
			_ = conn.Close(websocket.StatusPolicyViolation, string(result.Code))
			return
		}
	}
}
