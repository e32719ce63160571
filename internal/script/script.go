// Package script runs Python, and other programs, for lanes.
//
// Guarantees: each job has a fresh process; its output is handed over as it
// comes; and it ends, with its children, when its context does or the node
// dies. On Unix the process is forked from a warm Python, which also does the
// ending; on Windows a job object does.
package script

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/settings"
)

//go:embed cdp_harness/*.py
var source embed.FS

const (
	packageName = "cdp_harness"
	fixPython   = "install Python 3.9 or later, or point the python setting at one"
)

// Job is a script for the built-in harness, or else a program.
type Job struct {
	Code  string            `json:"code"`
	Argv  []string          `json:"argv,omitempty"` // The first is a path.
	Dir   string            `json:"dir"`
	Env   map[string]string `json:"env"` // On top of Environment.
	Stdin string            `json:"-"`

	Stdout, Stderr io.Writer `json:"-"`
}

// header is the job as the Python side reads it from stdin.
func (j *Job) header() []byte {
	data, _ := jsonx.Marshal(j)
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
}

// Python is an interpreter that works.
type Python struct {
	Path    string `json:"path"`
	Version string `json:"version"`
}

// Runner runs the jobs of one node. Its zero value is ready, and starts nothing until it is used.
type Runner struct {
	mu      sync.Mutex
	servers []*server // The last takes new jobs.
	folder  string
}

// Run returns the job's exit code, which is negative for a signal. If ctx ends first, the error is its cause.
func (r *Runner) Run(ctx context.Context, s *settings.Settings, job *Job) (int, error) {
	server, err := r.server(ctx, s)
	if err != nil {
		return 0, err
	}
	return server.run(ctx, job)
}

// Python starts the interpreter if need be, and describes it.
func (r *Runner) Python(ctx context.Context, s *settings.Settings) (Python, error) {
	server, err := r.server(ctx, s)
	if err != nil {
		return Python{}, err
	}
	return server.Python, nil
}

// Close waits until the processes have gone. No job may be running.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, server := range r.servers {
		server.retire()
		server.wait()
	}
	r.servers = nil
}

func (r *Runner) server(ctx context.Context, s *settings.Settings) (*server, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.servers) > 0 {
		last := r.servers[len(r.servers)-1]
		if last.serves(s) {
			return last, nil
		}
		last.retire()
	}
	path, err := findPython(string(s.Python))
	if err != nil {
		return nil, err
	}
	r.folder, err = unpack(s)
	if err != nil {
		return nil, err
	}
	started, err := startServer(ctx, s, path, r.folder)
	if err != nil {
		return nil, err
	}
	r.servers = append(r.servers, started)
	return started, nil
}

func findPython(given string) (string, error) {
	if given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			return "", fault.New(fault.NotFound, "the python setting names no program: %v", err).Next(fixPython)
		}
		return path, nil
	}
	for _, name := range pythonNames {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.NotFound, "Python 3 was not found: none of %q is on the node's PATH", pythonNames).Next(fixPython)
}

func errBadPython(path, said string) error {
	return fault.New(fault.NotFound, "the Python at %s cannot run the harness: %s", path, LastLine(said, "it said nothing")).Next(fixPython)
}

// unpack writes the package to a folder named for its content, and returns that.
func unpack(s *settings.Settings) (string, error) {
	names, _ := fs.Glob(source, packageName+"/*")
	digest := sha256.New()
	contents := map[string][]byte{}
	for _, name := range names {
		contents[name], _ = source.ReadFile(name)
		digest.Write(contents[name])
	}
	folder := s.InHome("harness", fmt.Sprintf("python-%.6x", digest.Sum(nil)))
	if err := os.MkdirAll(filepath.Join(folder, packageName), 0o700); err != nil {
		return "", err
	}
	for name, content := range contents {
		// An intact file is left alone, which keeps its compiled form valid.
		if present, _ := os.ReadFile(filepath.Join(folder, name)); string(present) != string(content) {
			if err := atomicfile.Write(filepath.Join(folder, name), content); err != nil {
				return "", err
			}
		}
	}
	return folder, nil
}

// bootstrap is one line of Python that imports the package from folder, and then runs statement.
func bootstrap(folder, statement string) string {
	return `import sys; sys.version_info >= (3, 9) or sys.exit("it is version " + sys.version.split()[0]); ` +
		`sys.path = [p for p in sys.path if p] + [` + strconv.QuoteToASCII(folder) + `]; ` + statement
}

// ForCommand gives the program that makes an external harness run code with
// the added functions, and with the code's own line numbers.
func (r *Runner) ForCommand(ctx context.Context, s *settings.Settings, code string) (string, error) {
	if _, err := r.server(ctx, s); err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return bootstrap(r.folder, `__import__("`+packageName+`.runner").runner.run_inside(globals(), `+strconv.QuoteToASCII(code)+")\n"), nil
}
