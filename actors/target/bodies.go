package target

import (
	"context"
	"encoding/base64"

	"github.com/mafredri/cdp/protocol/network"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// ResponseBody fetches a body from Chrome, which holds it only for a while.
func (t *Tab) ResponseBody(ctx context.Context, requestID string) ([]byte, error) {
	return t.body(ctx, "Network.getResponseBody", requestID)
}

// RequestBody is ResponseBody for what was sent.
func (t *Tab) RequestBody(ctx context.Context, requestID string) ([]byte, error) {
	return t.body(ctx, "Network.getRequestPostData", requestID)
}

func (t *Tab) body(ctx context.Context, method, requestID string) ([]byte, error) {
	var reply struct {
		Body     string `json:"body"`
		PostData string `json:"postData"`
		Base64   bool   `json:"base64Encoded"`
	}
	if err := t.askAnySession(ctx, method, requestID, &reply); err != nil {
		return nil, err
	}
	if reply.Base64 {
		return base64.StdEncoding.DecodeString(reply.Body + reply.PostData)
	}
	return []byte(reply.Body + reply.PostData), nil
}

func (t *Tab) askAnySession(ctx context.Context, method, requestID string, reply any) error {
	for _, to := range t.sessions() {
		err := t.call(ctx, to.Session, whilePaused, method, network.NewGetResponseBodyArgs(network.RequestID(requestID)), reply)
		if !fault.Is(err, fault.Protocol) {
			return err
		}
	}
	return fault.New(fault.NotFound, "Chrome does not hold it: the page moved on or never read it, or it is over the limit of 256 MiB").Next("repeat the request, and ask before the page moves on")
}
