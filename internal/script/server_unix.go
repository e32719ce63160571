//go:build unix

package script

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	startLimit = 20 * time.Second
	// killLimit is how long the fork server gets to end a job.
	killLimit = 5 * time.Second
	// A process that has left the job's group may hold its pipes for ever. So once the job has
	// ended, a pipe gets as many reads as empty it, and each may wait only a moment.
	lastReads     = 16
	lastReadLimit = 100 * time.Millisecond
	readSize      = 64 << 10
)

var pythonNames = []string{"python3", "python"}

// server is a warm Python; cdp_harness/forkserver.py has the protocol.
type server struct {
	Python
	setting settings.Program
	control *net.UnixConn
	retired bool
	exited  chan struct{}
}

func socketPair() (near *net.UnixConn, far *os.File, err error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	own := os.NewFile(uintptr(pair[0]), "near")
	far = os.NewFile(uintptr(pair[1]), "far")
	defer own.Close()
	conn, err := net.FileConn(own)
	if err != nil {
		return nil, nil, errors.Join(err, far.Close())
	}
	return conn.(*net.UnixConn), far, nil
}

func startServer(ctx context.Context, s *settings.Settings, python, folder string) (*server, error) {
	control, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	said := NewOutput(2000)
	program := bootstrap(folder, "from cdp_harness.forkserver import main; main()")
	cmd := exec.Command(python, "-c", program) //nolint:noctx // It outlives the call that starts it.
	cmd.Dir = folder
	cmd.Env = Environment(s)
	cmd.Stdin = far
	cmd.Stdout, cmd.Stderr = said, said
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = lastReadLimit
	err = cmd.Start()
	_ = far.Close()
	if err != nil {
		_ = control.Close()
		return nil, errBadPython(python, err.Error())
	}
	started := &server{Python: Python{Path: python}, setting: s.Python, control: control, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(started.exited)
	}()
	_ = control.SetReadDeadline(time.Now().Add(startLimit))
	defer context.AfterFunc(ctx, func() { _ = control.SetReadDeadline(time.Now()) })()
	version, err := bufio.NewReader(control).ReadString('\n')
	if err == nil {
		started.Version = strings.TrimSpace(version)
		return started, nil
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	started.retire()
	started.wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, errBadPython(python, said.String())
}

func (s *server) serves(wanted *settings.Settings) bool {
	select {
	case <-s.exited:
		return false
	default:
		return !s.retired && s.setting == wanted.Python
	}
}

// retire lets the server exit after its last job.
func (s *server) retire() {
	s.retired = true
	_ = s.control.Close()
}

func (s *server) wait() {
	select {
	case <-s.exited:
	case <-time.After(killLimit):
	}
}

var errServerLost = fault.New(fault.Crashed, "the Python process that supervises scripts has ended").
	Next("call again to start a new one; what the script had done stands")

// jobEnds are the node's ends of a job's connections.
type jobEnds struct {
	// lifeline gives the job's pid and then its exit code. Closing it ends the job.
	lifeline *net.UnixConn
	streams  []*os.File // The job's stdin, stdout and stderr.
}

func (e *jobEnds) close() {
	_ = e.lifeline.Close()
	for _, stream := range e.streams {
		_ = stream.Close()
	}
}

// fork hands the server the far ends of a new job's lifeline and streams.
func (s *server) fork() (*jobEnds, error) {
	lifeline, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	ends := &jobEnds{lifeline: lifeline}
	descriptors := []int{int(far.Fd())}
	for number := range 3 {
		own, theirs, err := os.Pipe()
		if err != nil {
			ends.close()
			return nil, err
		}
		if number == syscall.Stdin {
			own, theirs = theirs, own
		}
		defer theirs.Close()
		ends.streams = append(ends.streams, own)
		descriptors = append(descriptors, int(theirs.Fd()))
	}
	if _, _, err := s.control.WriteMsgUnix([]byte{0}, syscall.UnixRights(descriptors...), nil); err != nil {
		ends.close()
		return nil, errServerLost
	}
	return ends, nil
}

func (s *server) run(ctx context.Context, job *Job) (exitCode int, err error) {
	ends, err := s.fork()
	if err != nil {
		return 0, err
	}
	defer ends.close()
	var copying sync.WaitGroup
	ended := make(chan struct{})
	copying.Go(func() {
		_, _ = ends.streams[0].Write(append(job.header(), job.Stdin...))
		_ = ends.streams[0].Close()
	})
	copying.Go(func() { drain(job.Stdout, ends.streams[1], ended) })
	copying.Go(func() { drain(job.Stderr, ends.streams[2], ended) })
	stop := context.AfterFunc(ctx, func() {
		_ = ends.lifeline.CloseWrite()
		_ = ends.lifeline.SetReadDeadline(time.Now().Add(killLimit))
	})
	var pid int
	if _, lost := fmt.Fscanf(bufio.NewReader(ends.lifeline), "%d\n%d\n", &pid, &exitCode); lost != nil {
		err = errServerLost
		if pid > 0 {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
		}
		s.wait() // So that the next job finds it gone.
	}
	if !stop() {
		err = context.Cause(ctx)
	}
	close(ended)
	for _, stream := range ends.streams {
		_ = stream.SetDeadline(time.Now().Add(lastReadLimit))
	}
	copying.Wait()
	return exitCode, err
}

// drain copies a job's stream until it closes, or is empty after the job has ended.
func drain(to io.Writer, from *os.File, ended <-chan struct{}) {
	buffer := make([]byte, 4096)
	for left := lastReads; left > 0; {
		last := false
		select {
		case <-ended:
			left--
			last = true
			_ = from.SetReadDeadline(time.Now().Add(lastReadLimit))
		default:
		}
		n, err := from.Read(buffer)
		if n > 0 {
			_, _ = to.Write(buffer[:n])
		}
		if err != nil && (last || !errors.Is(err, os.ErrDeadlineExceeded)) {
			return
		}
		if n == len(buffer) && n < readSize {
			buffer = make([]byte, readSize)
		}
	}
}
