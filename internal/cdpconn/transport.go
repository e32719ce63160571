package cdpconn

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/coder/websocket"
)

// Pipe frames messages as --remote-debugging-pipe does: each ends in a NUL.
func Pipe(from io.ReadCloser, to io.WriteCloser) Transport {
	return &pipe{from: from, to: to, reader: bufio.NewReaderSize(from, 64<<10)}
}

type pipe struct {
	from   io.Closer
	to     io.WriteCloser
	reader *bufio.Reader
}

func (p *pipe) Read() ([]byte, error) {
	message, err := p.reader.ReadBytes(0)
	return bytes.TrimSuffix(message, []byte{0}), err
}

func (p *pipe) Write(message []byte) error {
	_, err := p.to.Write(append(message, 0))
	return err
}

func (p *pipe) Close() error { return errors.Join(p.to.Close(), p.from.Close()) }

// WebSocket sends each message as one unfragmented text frame, as Chrome demands.
func WebSocket(conn *websocket.Conn) Transport {
	conn.SetReadLimit(-1)
	return socket{conn}
}

// A socket needs no contexts: Close unblocks both directions.
type socket struct{ conn *websocket.Conn }

func (s socket) Read() ([]byte, error) {
	_, message, err := s.conn.Read(context.Background())
	return message, err
}

func (s socket) Write(message []byte) error {
	return s.conn.Write(context.Background(), websocket.MessageText, message)
}

func (s socket) Close() error { return s.conn.CloseNow() }
