package traffic

import (
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/mask"
)

// The bounds of a tab's in-memory tail of WebSocket payloads.
const (
	maxSocketFrames = 500
	maxSocketText   = 4 << 10
)

// SocketFrame is a WebSocket message, with its payload.
type SocketFrame struct {
	Time      time.Time `json:"time"`
	Direction string    `json:"direction"`
	events.WebSocket
}

// FrameEvent is Network.webSocketFrameSent or Network.webSocketFrameReceived.
type FrameEvent struct {
	RequestID string `json:"requestId"`
	Frame     struct {
		Opcode  int    `json:"opcode"`
		Payload string `json:"payloadData"`
	} `json:"response"`
}

// Message gives the frame as the log has it, with its payload masked and cut.
func (e *FrameEvent) Message() events.WebSocket {
	const textOpcode = 1
	payload := e.Frame.Payload
	message := events.WebSocket{RequestID: e.RequestID, Size: len(payload), Binary: e.Frame.Opcode != textOpcode}
	if message.Binary {
		message.Size = base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(payload, "=")))
	}
	message.Payload = mask.TextUpTo(payload, maxSocketText)
	return message
}

// SocketCreated takes Network.webSocketCreated. loaderID is that of the document whose end closes the socket, if any.
func (t *Table) SocketCreated(from Sender, event *Event, loaderID string) {
	event.Type = "WebSocket"
	event.LoaderID = loaderID
	event.Request.URL = event.URL
	event.Request.Method = http.MethodGet
	t.WillBeSent(from, event)
}

// SocketFailed takes Network.webSocketFrameError.
func (t *Table) SocketFailed(event *Event) {
	if r := t.open[event.RequestID]; r != nil {
		r.ErrorText = mask.Text(event.ErrorMessage)
	}
}

// KeepFrame adds a message to the tail.
func (t *Table) KeepFrame(direction string, message events.WebSocket) {
	kept := t.frames[max(0, len(t.frames)-maxSocketFrames+1):]
	t.frames = append(kept, SocketFrame{Time: time.Now().UTC(), Direction: direction, WebSocket: message})
}

// Frames gives those frames of one socket that are in the tail.
func (t *Table) Frames(requestID string) (frames []SocketFrame) {
	for _, frame := range t.frames {
		if frame.RequestID == requestID {
			frames = append(frames, frame)
		}
	}
	return frames
}
