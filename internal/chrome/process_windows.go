package chrome

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// start runs the browser on a loopback port, since Go cannot hand a Windows
// child the descriptors of a pipe.
func (p *Process) start(ctx context.Context, cmd *exec.Cmd, port int) error {
	closeLeftover(ctx, p.profile)
	_ = os.Remove(filepath.Join(p.profile, portFile))
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-port=%d", port))
	if err := p.run(cmd); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-p.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := probe(ctx, func() bool {
		endpoint, known := announced(p.profile)
		if port != 0 {
			endpoint, _ = ParseEndpoint(fmt.Sprintf("http://127.0.0.1:%d", port))
		}
		if known || port != 0 {
			p.Transport, _ = endpoint.Dial(ctx)
		}
		return p.Transport != nil
	})
	if err != nil {
		p.Stop(0)
		return p.StartFailure()
	}
	return nil
}

// closeLeftover closes a browser that an earlier node left running. The profile's own port file proves that it is ours.
func closeLeftover(ctx context.Context, profile string) {
	leftover, known := announced(profile)
	if !known {
		return
	}
	transport, err := leftover.Dial(ctx)
	if err != nil {
		return
	}
	defer transport.Close()
	stop := context.AfterFunc(ctx, func() { _ = transport.Close() })
	defer stop()
	// The connection ends when the browser has.
	err = transport.Write([]byte(`{"id":1,"method":"Browser.close"}`))
	for err == nil {
		_, err = transport.Read()
	}
}

// killWithParent puts a browser in a job that ends with its only handle, and so with this process.
func killWithParent(leader *os.Process) (release func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	release = func() { _ = windows.CloseHandle(job) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, limitErr := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))) //nolint:gosec // The call takes a pointer and a size.
	var assignErr error
	handleErr := leader.WithHandle(func(process uintptr) { assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	if err := errors.Join(limitErr, handleErr, assignErr); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// killTree ends the main process; Chrome's job object takes the rest with it.
func killTree(leader *os.Process) { _ = leader.Kill() }

// lockHolder is always 0: the lock names no process here. A second browser on
// a held profile exits at once, which start reports.
func lockHolder(string) int { return 0 }
