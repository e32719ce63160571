package target

import (
	"cmp"
	"context"
	"encoding/base64"

	"github.com/cdp-node/cdp-node/actors/target/traffic"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Network reads what a tab's requests carried, and waits for them.
type Network struct{ tab *Tab }

// Network gives the handle on the tab's requests.
func (t *Tab) Network() Network { return Network{t} }

// ResponseBody fetches a body from Chrome, which holds it only for a while. Text is in UTF-8, as the page read it.
func (n Network) ResponseBody(ctx context.Context, r *events.Request) ([]byte, error) {
	body, err := n.body(ctx, "Network.getResponseBody", r.RequestID)
	if err != nil {
		return nil, err
	}
	return traffic.AsThePageRead(body, r), nil
}

// RequestBody is ResponseBody for what was sent.
func (n Network) RequestBody(ctx context.Context, requestID string) ([]byte, error) {
	return n.body(ctx, "Network.getRequestPostData", requestID)
}

func (n Network) body(ctx context.Context, method, requestID string) ([]byte, error) {
	var reply struct {
		Body     string `json:"body"`
		PostData string `json:"postData"`
		Base64   bool   `json:"base64Encoded"`
	}
	if err := n.askAnySession(ctx, method, requestID, &reply); err != nil {
		return nil, err
	}
	content := cmp.Or(reply.Body, reply.PostData)
	if reply.Base64 {
		return base64.StdEncoding.DecodeString(content)
	}
	return []byte(content), nil
}

// askAnySession asks each session in turn, until one knows the request.
func (n Network) askAnySession(ctx context.Context, method, requestID string, reply any) error {
	sessions, err := n.tab.Sessions(ctx)
	if err != nil {
		return cmp.Or(n.tab.Status().Gone, err)
	}
	for _, to := range sessions {
		err := n.tab.Call(ctx, to.Session, WhilePaused, method, cdpconn.Args{"requestId": requestID}, reply)
		if !fault.Is(err, fault.Protocol) {
			return err
		}
	}
	return fault.New(fault.NotFound, "Chrome does not hold it: the page moved on or never read it, or it is over the limit of 256 MiB").
		Next("repeat the request, and ask before the page moves on")
}

// SocketFrames returns the latest frames of one socket that are still in memory.
func (n Network) SocketFrames(ctx context.Context, requestID string) (frames []traffic.SocketFrame, err error) {
	err = n.tab.ask(ctx, func(s *state) { frames = s.traffic.Frames(requestID) })
	return frames, err
}
