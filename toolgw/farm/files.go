package farm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
)

// pieceBytes is how much of a file one message holds. It leaves room on a slow link for hellos and polls.
const pieceBytes = 512 << 10

const headerPiece = "Cdp-Piece"

// piece is a place in a file at the server.
type piece struct {
	// Path is the file. The first piece of an upload has Name instead, and gets the path as its answer.
	Path   string `json:"path,omitempty"`
	Name   string `json:"name,omitempty"`
	Offset int64  `json:"offset"`
	// Remove frees a file once its last piece is read.
	Remove bool `json:"remove,omitempty"`
}

func (p piece) header() nats.Header {
	data, _ := jsonx.Marshal(p)
	return nats.Header{headerPiece: {string(data)}}
}

// createNamed makes a file in a new folder under one of the home's, so that it can keep its name.
func createNamed(s *settings.Settings, folder, name string) (*os.File, error) {
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		name = "file"
	}
	dir := s.InHome(folder, strings.ToLower(rand.Text()[:12]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
}

// movePiece serves a put or a get. Only the home's output and downloads are in reach.
func (s *server) movePiece(verb string, message *nats.Msg) toolgw.Result {
	var at piece
	var file *os.File
	current := s.Settings.Get()
	err := jsonx.Unmarshal([]byte(message.Header.Get(headerPiece)), &at)
	if err == nil && at.Path == "" && verb == verbPut {
		file, err = createNamed(current, files.Output, at.Name)
	} else if at.Path, err = files.Within(current, nil).Resolve(at.Path); err == nil {
		file, err = os.OpenFile(at.Path, map[string]int{verbPut: os.O_WRONLY, verbGet: os.O_RDONLY}[verb], 0)
	}
	if err != nil {
		return toolgw.Failure(err)
	}
	defer file.Close()
	if at.Offset+int64(len(message.Data)) > files.MaxBytes {
		return toolgw.Failure(fault.New(fault.TooLarge, "the file is over the limit of 256 MiB, and stays on node %s", s.Name).Next("fetch it from there: %s", at.Path))
	}
	data := []byte(file.Name())
	if verb == verbPut {
		_, err = file.WriteAt(message.Data, at.Offset)
	} else if data, err = io.ReadAll(io.NewSectionReader(file, at.Offset, pieceBytes)); at.Remove && len(data) < pieceBytes {
		_ = file.Close()
		_ = os.Remove(at.Path)
	}
	if err != nil {
		return toolgw.Failure(err)
	}
	return toolgw.Result{JSON: data}
}

var pathField = regexp.MustCompile(`"(?:path|\w+Path)":("(?:[^"\\]|\\.)*")`)

// replyWithFiles sends a result, and says which of this node's files it names.
func (s *server) replyWithFiles(message *nats.Msg, result toolgw.Result) {
	current := s.Settings.Get()
	header, body := result.Encode()
	if bytes.Contains(result.JSON, []byte(`ath":"`)) {
		for _, match := range pathField.FindAllSubmatch(result.JSON, -1) {
			var path string
			_ = jsonx.Unmarshal(match[1], &path)
			if _, _, err := files.Within(current, nil).Readable(path); err == nil && !slices.Contains(header[headerFiles], string(match[1])) {
				header.Add(headerFiles, string(match[1]))
			}
		}
	}
	if len(body) > 2*pieceBytes {
		path, err := files.Write(current, "result-*", body)
		if err != nil {
			s.reply(message, toolgw.Failure(err))
			return
		}
		header.Set(headerParked, "true")
		body = []byte(path)
	}
	s.send(message, header, body)
}

// push copies a local file to the peer, and returns its path there.
func (p *peer) push(ctx context.Context, path, name string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for at := (piece{Name: name}); ; at.Offset += pieceBytes {
		data, err := io.ReadAll(io.NewSectionReader(file, at.Offset, pieceBytes))
		if err != nil {
			return "", err
		}
		stored, err := p.ask(ctx, verbPut, at.header(), data)
		if at.Path = string(stored); err != nil || len(data) < pieceBytes {
			return at.Path, err
		}
	}
}

func (p *peer) pull(ctx context.Context, at piece, into io.Writer) error {
	for ; at.Offset <= files.MaxBytes; at.Offset += pieceBytes {
		data, err := p.ask(ctx, verbGet, at.header(), nil)
		if err == nil {
			_, err = into.Write(data)
		}
		if err != nil || len(data) < pieceBytes {
			return err
		}
	}
	return fault.New(fault.TooLarge, "node %s sent more than the limit of 256 MiB", p.name).Next("ask for less")
}

// result reads a reply, and brings home the files that it names. create, if set,
// makes a file for each, and gives the path that it is to have once it is whole.
func (p *peer) result(ctx context.Context, reply *nats.Msg, create func(remotePath string) (*os.File, string, error)) toolgw.Result {
	ctx = context.WithoutCancel(ctx) // The work is done, and each piece has its own bound.
	if reply.Header.Get(headerParked) != "" {
		var body bytes.Buffer
		if err := p.pull(ctx, piece{Path: string(reply.Data), Remove: true}, &body); err != nil {
			return toolgw.Failure(err)
		}
		reply.Data = body.Bytes()
	}
	result := toolgw.DecodeResult(reply.Header, reply.Data)
	for _, quoted := range reply.Header[headerFiles] {
		var remote string
		if create == nil || jsonx.Unmarshal([]byte(quoted), &remote) != nil {
			continue
		}
		file, path, err := create(remote)
		if err == nil {
			path = cmp.Or(path, file.Name())
			if err = errors.Join(p.pull(ctx, piece{Path: remote}, file), file.Close()); err == nil {
				err = os.Rename(file.Name(), path)
			}
			if err != nil {
				_ = os.Remove(file.Name())
			}
		}
		if err != nil {
			return toolgw.Failure(fault.New(fault.From(err).Code, "the call ran, but its file did not arrive: %v", err).Next("it is still at %s on node %s", remote, p.name))
		}
		local, _ := jsonx.Marshal(path)
		result.JSON = bytes.ReplaceAll(result.JSON, []byte(quoted), local)
	}
	return result
}

// forward runs a call on the peer. The files that it reads go there first, and those that it writes come back.
func (p *peer) forward(ctx context.Context, s *settings.Settings, c call, request toolgw.Request, sent func()) toolgw.Result {
	defer sent()
	policy, saveAs := files.For(s, request.WorkDir), ""
	args, err := toolgw.RewriteFiles(request, func(path string, written bool) (there string, err error) {
		if written {
			saveAs, err = policy.Resolve(path)
			return "", err
		}
		if there, _, err = policy.Readable(path); err != nil {
			return "", err
		}
		return p.push(ctx, there, filepath.Base(there))
	})
	if err != nil {
		return toolgw.Failure(err)
	}
	c.ID, c.Caller, c.Timeout, c.ForModel = request.ID, request.Caller, request.Timeout, request.ForModel
	reply, err := p.exchange(ctx, verbTools+request.Tool, c, args, request.Output, sent)
	if err != nil {
		return toolgw.Failure(err)
	}
	return p.result(ctx, reply, func(remote string) (*os.File, string, error) {
		if path := saveAs; path != "" {
			saveAs = ""
			_ = os.MkdirAll(filepath.Dir(path), 0o700) // If it fails, so does the next line.
			file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
			return file, path, err
		}
		// The peer may be of another system, with other separators.
		parts := strings.FieldsFunc("/"+files.Output+"/"+remote, func(r rune) bool { return r == '/' || r == '\\' })
		folder := files.Output
		if len(parts) > 2 && parts[len(parts)-3] == files.Downloads {
			folder = files.Downloads
		}
		file, err := createNamed(s, folder, parts[len(parts)-1])
		return file, "", err
	})
}
