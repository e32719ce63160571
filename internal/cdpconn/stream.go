package cdpconn

import (
	"context"
	"encoding/base64"
	"io"
)

// pieceBytes is how much of a stream one command reads, so that other tabs' events pass in between.
const pieceBytes = 512 << 10

// Stream reads a file that Chrome holds. While Chrome is still writing it, a read may give nothing.
type Stream struct {
	ctx    context.Context
	from   Session
	handle string
	unread []byte
	ended  bool
}

// Stream opens the file behind an IO handle. ctx bounds every read.
func (s Session) Stream(ctx context.Context, handle string) *Stream {
	return &Stream{ctx: ctx, from: s, handle: handle}
}

// Next fetches the next piece. Use either it or Read.
func (s *Stream) Next() ([]byte, error) {
	var piece struct {
		Data   string `json:"data"`
		Base64 bool   `json:"base64Encoded"`
		EOF    bool   `json:"eof"`
	}
	if err := s.from.Call(s.ctx, "IO.read", Args{"handle": s.handle, "size": pieceBytes}, &piece); err != nil {
		return nil, err
	}
	s.ended = piece.EOF
	if piece.Base64 {
		return base64.StdEncoding.DecodeString(piece.Data)
	}
	return []byte(piece.Data), nil
}

func (s *Stream) Read(into []byte) (n int, err error) {
	if len(s.unread) == 0 && s.ended {
		return 0, io.EOF
	}
	if len(s.unread) == 0 {
		s.unread, err = s.Next()
	}
	n = copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, err
}

// Close lets Chrome drop the file. It does not wait.
func (s *Stream) Close() { s.from.Send("IO.close", Args{"handle": s.handle}) }
