package httpapi

import (
	"bytes"
	"context"
	"crypto/subtle"
	"fmt"
	"net/http"

	"github.com/coder/websocket"
	"github.com/google/uuid"

	"github.com/cdp-node/cdp-node/toolgw"
)

// tunnel is an isolated lane's DevTools WebSocket. The token may be in the URL, which is all that some clients take.
func (a *API) tunnel(w http.ResponseWriter, r *http.Request) {
	if !a.HasToken(r) && subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(a.token)) != 1 {
		refuseStranger(w)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	pieces, ended := make(chan []byte), make(chan toolgw.Result, 1)
	open := toolgw.Request{Tool: toolgw.TunnelOpen, ID: uuid.NewString(), Lane: r.PathValue("lane"), Caller: "cdp", Timeout: toolgw.TunnelLimit}
	open.Output = func(_ string, piece []byte) {
		select {
		case pieces <- piece:
		case <-ctx.Done():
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
	conn.SetReadLimit(toolgw.MaxArguments)
	go func() {
		defer cancel()
		a.passCommands(ctx, conn, open)
	}()
	for pending := []byte(nil); ; {
		select {
		case piece := <-pieces:
			pending = append(pending, piece...)
		case <-ctx.Done():
			return
		}
		for message, rest, whole := bytes.Cut(pending, []byte("\n")); whole; message, rest, whole = bytes.Cut(pending, []byte("\n")) {
			if pending = rest; conn.Write(r.Context(), websocket.MessageText, message) != nil {
				return
			}
		}
	}
}

// passCommands sends each command only after the last, which keeps their order.
func (a *API) passCommands(ctx context.Context, conn *websocket.Conn, open toolgw.Request) {
	for {
		_, message, err := conn.Read(context.WithoutCancel(ctx))
		if err != nil {
			return
		}
		args := fmt.Appendf(nil, `{"message":%s,"tunnel":%q}`, message, open.ID)
		if result := a.client.Call(ctx, toolgw.Request{Tool: toolgw.TunnelSend, Lane: open.Lane, Args: args}); result.Code != "" {
			_ = conn.Close(websocket.StatusPolicyViolation, string(result.Code))
			return
		}
	}
}
