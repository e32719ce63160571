package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// callLimit bounds each wait.
const callLimit = 2 * time.Minute

// object is a JSON object.
type object = map[string]any

var cleanups struct {
	sync.Mutex
	steps []func()
}

// atEnd runs a step when the part ends, and returns it to be run earlier instead.
func atEnd(step func()) func() {
	cleanups.Lock()
	defer cleanups.Unlock()
	step = sync.OnceFunc(step)
	cleanups.steps = append(cleanups.steps, step)
	return step
}

func cleanUp() {
	cleanups.Lock()
	defer cleanups.Unlock()
	for _, step := range slices.Backward(cleanups.steps) {
		_ = attempt(step)
	}
	cleanups.steps = nil
}

func scratch() string {
	dir := must(os.MkdirTemp("", "bench"))
	atEnd(func() { _ = os.RemoveAll(dir) })
	return dir
}

// command prepares a program that has dir for a home, and none of the user's settings.
func command(dir string, env []string, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...) //nolint:noctx // The cleanup ends it.
	cmd.Dir = dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// talker is a program that reads and writes lines of JSON.
type talker struct {
	pid  int
	stop func()
	in   io.Writer
	out  *bufio.Reader
	late *time.Timer
}

func startTalker(cmd *exec.Cmd) *talker {
	t := &talker{in: must(cmd.StdinPipe()), out: bufio.NewReaderSize(must(cmd.StdoutPipe()), 1<<20)}
	check(cmd.Start())
	t.pid = cmd.Process.Pid
	t.stop = atEnd(func() {
		_ = syscall.Kill(-t.pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	t.late = time.AfterFunc(time.Hour, t.stop)
	return t
}

func (t *talker) say(message any) { must(t.in.Write(append(must(json.Marshal(message)), '\n'))) }

func (t *talker) hear() []byte {
	t.late.Reset(callLimit)
	defer t.late.Stop()
	return must(t.out.ReadBytes('\n'))
}

func readOrEmpty(path string) []byte {
	data, _ := os.ReadFile(path)
	return data
}

func statusField(pid int, name string) int {
	match := regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(readOrEmpty(fmt.Sprintf("/proc/%d/status", pid)))
	if match == nil {
		return 0
	}
	return must(strconv.Atoi(string(match[1])))
}

// megabytes sums a field of /proc/PID/status over processes and their descendants, other than Chrome and Python.
func megabytes(field string, pids ...int) (total float64) {
	for i := 0; i < len(pids); i++ {
		name := readOrEmpty(fmt.Sprintf("/proc/%d/comm", pids[i]))
		if i > 0 && (bytes.HasPrefix(name, []byte("python")) || bytes.HasPrefix(name, []byte("chromium")) || string(name) == "chrome\n") {
			continue
		}
		total += float64(statusField(pids[i], field)) / 1024
		for _, entry := range must(os.ReadDir("/proc")) {
			pid, err := strconv.Atoi(entry.Name())
			if err == nil && statusField(pid, "PPid") == pids[i] && !slices.Contains(pids, pid) {
				pids = append(pids, pid)
			}
		}
	}
	return total
}
