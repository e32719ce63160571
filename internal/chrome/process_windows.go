package chrome

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// start runs the browser on a loopback port, since Go cannot hand a Windows
// child the descriptors of a pipe. A browser left by a killed node is closed
// first; the profile's own port file proves that it is ours.
func (p *Process) start(ctx context.Context, cmd *exec.Cmd, port int) error {
	if leftover, ok := announced(p.profile); ok {
		if transport, err := leftover.Dial(ctx); err == nil {
			stop := context.AfterFunc(ctx, func() { _ = transport.Close() })
			for err = transport.Write([]byte(`{"id":1,"method":"Browser.close"}`)); err == nil; {
				_, err = transport.Read()
			}
			stop()
			_ = transport.Close()
		}
	}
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

// killTree ends the main process; Chrome's job object takes the rest with it.
func killTree(leader *os.Process) { _ = leader.Kill() }

// lockHolder is always 0: the lock names no process here. A second browser on
// a held profile exits at once, which start reports.
func lockHolder(string) int { return 0 }
