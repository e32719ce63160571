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

// start runs the browser with commands on descriptor 3 and replies on 4.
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

// watchdog waits for the end of its input, gives process $1 up to $2 seconds to exit, and kills its own process group.
// It ignores the hangup that an orphaned group gets if one of its processes is stopped.
const watchdog = `trap '' HUP
read -r _
left=$2
while [ "$left" -gt 0 ] && kill -0 "$1"; do sleep 1; left=$((left - 1)); done
kill -KILL 0`

// killWithParent starts a watchdog in a browser's process group, whose input ends when this process does.
// A parent-death signal would not do: it leaves no time to save cookies, and fires when the starting thread ends.
// release is to be called after killTree.
func killWithParent(leader *os.Process) (release func(), err error) {
	grace := strconv.Itoa(int(ExitGrace.Seconds()))
	cmd := exec.Command("/bin/sh", "-c", watchdog, "cdp-node-watchdog", strconv.Itoa(leader.Pid), grace) //nolint:noctx // It outlives us.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH") + ":/bin:/usr/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Pid}
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() { _ = cmd.Wait() }, nil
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
