package farm

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file moves one file over a link, a piece at a time.

// pieceBytes is how much of a file one message holds. It leaves room on a slow link for hellos and polls.
const pieceBytes = 512 << 10

const headerPiece = "Cdp-Piece"

// piece is a place in a file at the server.
type piece struct {
	// Path is the file to get. For a put it is relative, with slashes, to the folder of the Upload.
	Path   string `json:"path"`
	Upload string `json:"upload,omitempty"`
	Offset int64  `json:"offset"`
	// Remove frees a file once its last piece is read.
	Remove bool `json:"remove,omitempty"`
}

// movePiece serves a put or a get. Only the home's output and downloads are in reach.
func (s *server) movePiece(verb string, message *nats.Msg) {
	var at piece
	if err := jsonx.Unmarshal([]byte(message.Header.Get(headerPiece)), &at); err != nil {
		s.reply(message, wire.Failure(err))
		return
	}
	var answer []byte
	var err error
	if verb == verbPut {
		answer, err = s.putPiece(at, message.Data)
	} else {
		answer, err = s.getPiece(at)
	}
	if err != nil {
		s.reply(message, wire.Failure(err))
		return
	}
	s.send(message, nil, answer)
}

// putPiece answers with the path here of the first part of at.Path: the file, or the folder, that is being uploaded.
func (s *server) putPiece(at piece, data []byte) ([]byte, error) {
	local, err := filepath.Localize(at.Path)
	if err != nil || !events.IsToken(at.Upload) || !filepath.IsLocal(at.Upload) {
		return nil, fault.New(fault.InvalidArgument, "node %s cannot have a file named %.200q", s.Name, at.Path).Next("rename it")
	}
	if at.Offset+int64(len(data)) > files.MaxBytes {
		return nil, fault.New(fault.TooLarge, "the file is over the limit of 256 MiB").Next("use a smaller file")
	}
	folder := s.Settings.Get().InHome(files.Output, "upload-"+filepath.Base(at.Upload))
	path := filepath.Join(folder, local)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.WriteAt(data, at.Offset); err != nil {
		return nil, err
	}
	top, _, _ := strings.Cut(at.Path, "/")
	return []byte(filepath.Join(folder, top)), nil
}

func (s *server) getPiece(at piece) ([]byte, error) {
	path, _, err := files.Within(s.Settings.Get(), nil).Readable(at.Path)
	if err != nil {
		return nil, err
	}
	data, err := readPiece(path, at.Offset)
	if err == nil && at.Remove && len(data) < pieceBytes {
		_ = os.Remove(path) // Otherwise it ages out.
	}
	return data, err
}

// readPiece gives less than pieceBytes only at the file's end.
func readPiece(path string, offset int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, offset, pieceBytes))
}

// push copies a local file to the peer, and returns what putPiece answered.
func (p *peer) push(ctx context.Context, path string, at piece) (string, error) {
	for ; ; at.Offset += pieceBytes {
		data, err := readPiece(path, at.Offset)
		if err != nil {
			return "", err
		}
		stored, err := p.askPiece(ctx, verbPut, at, data)
		if err != nil || len(data) < pieceBytes {
			return string(stored), err
		}
	}
}

func (p *peer) pull(ctx context.Context, at piece, into io.Writer) error {
	for ; at.Offset <= files.MaxBytes; at.Offset += pieceBytes {
		data, err := p.askPiece(ctx, verbGet, at, nil)
		if err != nil {
			return err
		}
		if _, err := into.Write(data); err != nil || len(data) < pieceBytes {
			return err
		}
	}
	return fault.New(fault.TooLarge, "node %s sent more than the limit of 256 MiB", p.name).Next("ask for less")
}

// askPiece makes one short request, which is safe to lose.
func (p *peer) askPiece(ctx context.Context, verb string, at piece, data []byte) ([]byte, error) {
	subject, replies, forget := p.inbox.expect(p.name)
	defer forget()
	described, _ := jsonx.Marshal(at)
	header := nats.Header{headerPiece: {string(described)}}
	if err := p.inbox.conn.PublishMsg(&nats.Msg{Subject: p.prefix + verb, Reply: subject, Header: header, Data: data}); err != nil {
		return nil, fmt.Errorf("asking node %s for a piece of a file: %w", p.name, err)
	}
	select {
	case reply := <-replies:
		if answer := wire.ReadReply(reply.Header, reply.Data); answer.Code != "" {
			return nil, answer.Decode(nil)
		}
		if !noResponders(reply) {
			return reply.Data, nil
		}
	case <-time.After(lostAfter):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	return nil, fault.New(fault.NodeLost, "node %s was lost while a file was moved", p.name).Next("check what the call did before repeating it")
}
