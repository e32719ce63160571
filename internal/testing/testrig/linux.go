package testrig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const insideVariable = "CDP_TEST_IN_NAMESPACE"

// InNamespace runs the test again under unshare with a flag such as --net, and reports whether this is that run.
func InNamespace(t *testing.T, flag string) bool {
	if os.Getenv(insideVariable) != "" {
		return true
	}
	own := slices.DeleteFunc(slices.Clone(os.Args), func(arg string) bool { return strings.HasPrefix(arg, "-test.") })
	args := slices.Concat([]string{flag}, own, []string{"-test.v", "-test.run", "^" + t.Name() + "$"})
	if os.Geteuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", args...)
	cmd.Env = append(os.Environ(), insideVariable+"=1")
	output := Finish(cmd)
	t.Log(output.Stdout, output.Stderr)
	if output.Code != 0 || !strings.Contains(output.Stdout, "--- PASS") {
		t.Fail()
	}
	return false
}

// Shell runs a script, and ends the test if it fails.
func Shell(t testing.TB, script string) {
	t.Helper()
	if output := Finish(exec.Command("sh", "-ec", script)); output.Code != 0 { //nolint:noctx // Cleanups use it too.
		t.Fatalf("%s: %+v", script, output)
	}
}

// Running reports whether a process exists, and is not a zombie.
func Running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

// Processes lists, with their command lines, those that have a mark in that or in their environment.
func Processes(mark string) map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		if bytes.Contains(append(environment, line...), []byte(mark)) && Running(pid) {
			found[pid] = strings.ReplaceAll(string(line), "\x00", " ")
		}
	}
	return found
}
