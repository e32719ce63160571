package script

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/cdp-node/cdp-node/internal/settings"
)

var pythonNames = []string{"py", "python", "python3"}

// server is a Python that is started anew for each job, since Windows cannot fork.
type server struct {
	Python
	setting settings.Program
	folder  string
	env     []string
}

func startServer(ctx context.Context, s *settings.Settings, python, folder string) (*server, error) {
	started := &server{Python: Python{Path: python}, setting: s.Python, folder: folder, env: Environment(s)}
	said := NewOutput(2000)
	check := bootstrap(folder, "import cdp_harness.runner; print(sys.version.split()[0])")
	code, err := started.run(ctx, &Job{Argv: []string{python, "-c", check}, Dir: folder, Stdout: said, Stderr: said})
	if err != nil {
		return nil, err
	}
	if code != 0 {
		return nil, errBadPython(python, said.String())
	}
	started.Version = strings.TrimSpace(said.String())
	return started, nil
}

func (s *server) serves(wanted *settings.Settings) bool { return s.setting == wanted.Python }
func (*server) retire()                                 {}
func (*server) wait()                                   {}

// newJobObject makes a group whose processes end when its handle closes, as it does when the node dies.
func newJobObject() (windows.Handle, error) {
	group, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	size := uint32(unsafe.Sizeof(limits))
	_, err = windows.SetInformationJobObject(group, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), size)
	if err != nil {
		return 0, errors.Join(err, windows.CloseHandle(group))
	}
	return group, nil
}

func (s *server) run(ctx context.Context, job *Job) (int, error) {
	argv := job.Argv
	stdin := io.Reader(strings.NewReader(job.Stdin))
	if argv == nil {
		const statement = `from cdp_harness import runner; runner.install(); runner.run(runner.read_job()["code"])`
		argv = []string{s.Path, "-c", bootstrap(s.folder, statement)}
		stdin = bytes.NewReader(job.header())
	}
	group, err := newJobObject()
	if err != nil {
		return 0, err
	}
	defer func() { _ = windows.CloseHandle(group) }()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = job.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, job.Stdout, job.Stderr
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	cmd.Env = slices.Clone(s.env)
	for name, value := range job.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Cancel = func() error { return errors.Join(windows.TerminateJobObject(group, 1), cmd.Process.Kill()) }
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(group, windows.Handle(process)) })
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode(), context.Cause(ctx)
}
