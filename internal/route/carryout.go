package route

import (
	"cmp"
	"encoding/base64"
	"net/http"

	"github.com/mafredri/cdp/protocol/fetch"
	"github.com/mafredri/cdp/protocol/network"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
)

// CarryOut blocks, answers or continues a request that Chrome has intercepted. It ignores Delay, and does not wait.
func (v Verdict) CarryOut(in cdpconn.Session, requestID string) {
	var headers []fetch.HeaderEntry
	for name := range v.Headers {
		headers = append(headers, fetch.HeaderEntry{Name: name, Value: v.Headers.Get(name)})
	}
	switch id := fetch.RequestID(requestID); {
	case v.Block:
		in.Send("Fetch.failRequest", fetch.NewFailRequestArgs(id, network.ErrorReasonBlockedByClient))
	case v.Status != 0:
		// Chrome refuses a status that it has no phrase for, and takes a missing body to mean the server's.
		in.Send("Fetch.fulfillRequest", cdpconn.Args{
			"requestId":       id,
			"responseCode":    v.Status,
			"responsePhrase":  cmp.Or(http.StatusText(v.Status), "Mocked"),
			"responseHeaders": headers,
			"body":            base64.StdEncoding.EncodeToString(v.Body),
		})
	default:
		in.Send("Fetch.continueRequest", fetch.NewContinueRequestArgs(id).SetHeaders(headers))
	}
}
