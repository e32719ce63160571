//go:build unix

package chrome

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
)

// start runs the browser with commands on descriptor 3 and replies on 4. No
// parent-death signal is set: it would fire when the starting thread ends.
func (p *Process) start(_ context.Context, cmd *exec.Cmd, port int) error {
	commandsOut, commandsIn, err := os.Pipe()
	if err != nil {
		return err
	}
	defer commandsOut.Close()
	repliesOut, repliesIn, err := os.Pipe()
	if err != nil {
		return errors.Join(err, commandsIn.Close())
	}
	defer repliesIn.Close()
	p.Transport = cdpconn.Pipe(repliesOut, commandsIn)

	cmd.Args = append(cmd.Args, "--remote-debugging-pipe")
	if port != 0 {
		cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-port=%d", port))
	}
	cmd.ExtraFiles = []*os.File{commandsOut, repliesIn}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.run(cmd); err != nil {
		_ = p.Transport.Close()
		return err
	}
	return nil
}

func killTree(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// lockHolder returns the pid of the live browser that holds the profile, or 0.
// A pid may have been reused since the lock was left, so the proof of life is
// the socket that the holder listens on.
func lockHolder(profile string) int {
	link, _ := os.Readlink(filepath.Join(profile, "SingletonLock"))
	pid, _ := strconv.Atoi(link[strings.LastIndex(link, "-")+1:])
	socket, _ := os.Readlink(filepath.Join(profile, "SingletonSocket"))
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return 0
	}
	_ = conn.Close()
	return pid
}
