package testrig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cdp-node/cdp-node/internal/app/node"
)

// binaryVariable names a build of the program, so that a run of many packages links it once. make test sets it.
const binaryVariable = "CDP_TEST_BINARY"

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv(binaryVariable); path != "" {
		return path, nil
	}
	path := filepath.Join(scratch, "bin", "cdp-node")
	build := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-w", "-o", path, Path("cmd", "cdp-node"))
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// Binary is the path of the program.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	Check(t, err)
	return path
}

// Program runs the real binary on a home of its own. A node left running is stopped when the test ends.
type Program struct {
	Home, WorkDir string
	Env           []string
	t             testing.TB
}

// NewProgram makes a home. env adds variables, such as CDP_NODE_CDP_URL=….
func NewProgram(t testing.TB, env ...string) *Program {
	t.Helper()
	p := &Program{Home: Dir(t), WorkDir: Dir(t), t: t}
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "CDP_NODE_") })
	p.Env = slices.Concat(inherited, []string{"CDP_NODE_HOME=" + p.Home, "CDP_NODE_HEADLESS=true"}, env)
	t.Cleanup(func() { p.Run("stop") })
	return p
}

// Command prepares a run of the binary, bounded by Patience.
func (p *Program) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	p.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, Binary(p.t), args...)
	cmd.Env = p.Env
	cmd.Dir = p.WorkDir
	return cmd
}

// Output is what a run left.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the binary to its end.
func (p *Program) Run(args ...string) Output { return Finish(p.Command(args...)) }

// Finish runs a command to its end.
func Finish(cmd *exec.Cmd) Output {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Lane calls the home's node, which it starts if there is none. It does not outlive that node.
func (p *Program) Lane(name string) *Caller {
	p.t.Helper()
	if output := p.Run("call", "browser_lane", "action=list"); output.Code != 0 {
		p.t.Fatalf("no node started: %+v", output)
	}
	client, _, err := node.Dial(p.Home)
	Check(p.t, err)
	p.t.Cleanup(client.Conn.Close)
	return &Caller{T: p.t, Client: client, Lane: name, WorkDir: p.WorkDir}
}

// Address reads node.json.
func (p *Program) Address() (address node.Address) {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.Home, "node.json"))
	Check(p.t, err)
	Check(p.t, json.Unmarshal(data, &address))
	return address
}

// Kill ends the home's node as kill -9 does.
func (p *Program) Kill() {
	p.t.Helper()
	process, err := os.FindProcess(p.Address().Pid)
	Check(p.t, err)
	Check(p.t, process.Kill())
	Check(p.t, node.AwaitExit(p.t.Context(), p.Home))
}

// NotStored fails the test if a secret is in a file that the node wrote to a
// home. The profile is Chrome's, and config.json is where secrets are saved.
func NotStored(t testing.TB, home string, secrets ...string) {
	t.Helper()
	read := 0
	Check(t, filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "profile" {
			return filepath.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "config.json" {
			return nil //nolint:nilerr // The store may remove a file during the walk.
		}
		content, _ := os.ReadFile(path)
		read += bytes.Count(content, []byte("cdp.events."))
		for _, secret := range secrets {
			if at := bytes.Index(content, []byte(secret)); at >= 0 {
				t.Errorf("%q is stored in %s: %q", secret, path, content[max(0, at-200):at+len(secret)])
			}
		}
		return nil
	}))
	if read == 0 {
		t.Errorf("no stored event was found under %s, so the search proves nothing", home)
	}
}
