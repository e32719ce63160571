package target

import (
	"context"
	"encoding/base64"
	"io"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
)

// pieceBytes is how much of a stream one command reads, so that other tabs' events pass between.
const pieceBytes = 512 << 10

var errTooLarge = fault.New(fault.TooLarge, "the file would be over the limit of 256 MiB").Next("capture less at a time")

// stream reads a file that Chrome holds. While Chrome is still writing it, a read may give nothing.
type stream struct {
	ctx    context.Context
	from   cdpconn.Session
	handle string
	rest   []byte
	ended  bool
}

func (s *stream) next() ([]byte, error) {
	var piece struct {
		Data   string `json:"data"`
		Base64 bool   `json:"base64Encoded"`
		EOF    bool   `json:"eof"`
	}
	err := s.from.Call(s.ctx, "IO.read", cdpconn.Args{"handle": s.handle, "size": pieceBytes}, &piece)
	if s.ended = piece.EOF; err == nil && piece.Base64 {
		return base64.StdEncoding.DecodeString(piece.Data)
	}
	return []byte(piece.Data), err
}

func (s *stream) Read(into []byte) (n int, err error) {
	if len(s.rest) == 0 && s.ended {
		return 0, io.EOF
	}
	if len(s.rest) == 0 {
		s.rest, err = s.next()
	}
	n = copy(into, s.rest)
	s.rest = s.rest[n:]
	return n, err
}

func (s *stream) Close() { s.from.Send("IO.close", cdpconn.Args{"handle": s.handle}) }

// bounded refuses to write more than a tool may move.
type bounded struct {
	to      io.Writer
	written int
}

func (b *bounded) Write(data []byte) (int, error) {
	if b.written += len(data); b.written > files.MaxBytes {
		return 0, errTooLarge
	}
	return b.to.Write(data)
}
