package daemon

import (
	"bufio"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/cdp-node/cdp-node/actors"
	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

const (
	// overTCP is the harness's own choice where Python has no Unix sockets.
	overTCP    = runtime.GOOS == "windows"
	maxRequest = 4<<20 + 4096
	// transferLimit bounds the reading of a request, and the writing of its reply.
	transferLimit = 30 * time.Second
)

func endpoint(dir, name string) string {
	if overTCP {
		return filepath.Join(dir, "bu-"+name+".port")
	}
	return filepath.Join(dir, "bu-"+name+".sock")
}

// keepSocket sees to the socket until the daemon or its lane ends, and then removes it.
func (d *Daemon) keepSocket() {
	defer close(d.unbound)
	defer d.unlisten()
	defer d.cancel()
	for {
		select {
		case result := <-d.checks:
			result <- d.listen()
		case <-d.lane.Done():
			return
		case <-d.ctx.Done():
			return
		}
	}
}

// ensureListening returns once the daemon listens on a socket that is its own.
func (d *Daemon) ensureListening() error {
	result := make(chan error, 1)
	select {
	case d.checks <- result:
		return <-result
	case <-d.ctx.Done():
		return fault.New(fault.Canceled, "lane %q was closed", d.lane.CallerName()).Next("call again to open it anew")
	}
}

// listen makes the socket anew unless it is intact: a harness client deletes it
// after a shutdown, and one that started a daemon of its own has replaced it.
func (d *Daemon) listen() (err error) {
	path := endpoint(d.dir, d.name)
	if now, err := os.Stat(path); err == nil && d.file != nil && os.SameFile(now, d.file) && now.ModTime().Equal(d.file.ModTime()) {
		return nil
	}
	d.unlisten()
	if err = os.MkdirAll(d.dir, 0o700); err == nil {
		d.listener, err = d.bind(path)
	}
	if err == nil {
		d.file, err = os.Stat(path)
	}
	if err != nil {
		return fault.New(fault.Internal, "cannot make the lane's harness socket: %v", err).Next("check that the home is writable")
	}
	listener := d.listener
	d.serving.Go(func() { d.accept(listener) })
	return nil
}

func (d *Daemon) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(10 * time.Millisecond) // The process is out of descriptors.
		default:
			d.serving.Go(func() { d.serve(conn) })
		}
	}
}

func (d *Daemon) bind(path string) (net.Listener, error) {
	network, address := "unix", path
	if overTCP {
		network, address = "tcp", "127.0.0.1:0"
	}
	listener, err := new(net.ListenConfig).Listen(d.ctx, network, address)
	if err != nil {
		return nil, err
	}
	if overTCP {
		return listener, atomicfile.Write(path, fmt.Appendf(nil, `{"port":%d,"token":%q}`, listener.Addr().(*net.TCPAddr).Port, d.token))
	}
	return listener, os.Chmod(path, 0o600)
}

func (d *Daemon) unlisten() {
	if d.listener != nil {
		_ = d.listener.Close()
	}
	d.listener, d.file = nil, nil
	_ = os.Remove(endpoint(d.dir, d.name))
}

// serve answers a connection's one request. It always answers: a client takes silence for success.
func (d *Daemon) serve(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(d.ctx, func() { _ = conn.Close() })()
	var reply any
	r, err := d.read(conn)
	if err == nil {
		if panicked := actors.Contain("daemon "+d.name, func() { reply, err = d.answer(r) }); panicked != nil {
			err = panicked
		}
	}
	if err != nil {
		reply = failure(err)
	}
	data, _ := jsonx.Marshal(reply)
	_ = conn.SetWriteDeadline(time.Now().Add(transferLimit))
	_, _ = conn.Write(append(data, '\n'))
}

func (d *Daemon) read(conn net.Conn) (*request, error) {
	_ = conn.SetReadDeadline(time.Now().Add(transferLimit))
	line, _ := bufio.NewReader(io.LimitReader(conn, maxRequest)).ReadBytes('\n')
	if len(line) == maxRequest && line[maxRequest-1] != '\n' {
		// The client reads only after it has written everything.
		skipLine(bufio.NewReader(conn))
		return nil, fault.New(fault.TooLarge, "the request is over the limit of 4 MiB").Next("send less at a time, or use a file")
	}
	r := &request{}
	if err := jsonx.Unmarshal(line, r); err != nil {
		return nil, fault.New(fault.InvalidArgument, "the request is not a JSON object of the harness protocol").
			Next("send one object, and a line end")
	}
	if overTCP && subtle.ConstantTimeCompare([]byte(r.Token), []byte(d.token)) != 1 {
		return nil, fault.New(fault.Unauthorized, "unauthorized").Next("send the token of the port file")
	}
	return r, nil
}

func skipLine(from *bufio.Reader) {
	for {
		if _, err := from.ReadSlice('\n'); !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// failure spells Chrome's refusals as the harness does, since scripts match on that text.
func failure(err error) *fault.Error {
	known := *fault.From(err)
	if refusal, ok := errors.AsType[*cdpconn.Error](err); ok {
		known.Hint = ""
		known.Message = fmt.Sprintf("{'code': %d, 'message': %q", refusal.Code, refusal.Message)
		if refusal.Data != "" {
			known.Message += fmt.Sprintf(", 'data': %q", refusal.Data)
		}
		known.Message += "}"
	}
	return &known
}
