//go:build apps

// These tests build the program as a user would, and install it with Go, Git and DSH. make test-apps runs them.

package deploy_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// runIn runs a build tool with the machine's own environment, which has Go's caches.
func runIn(t *testing.T, folder string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = folder
	return succeed(t, cmd).Stdout
}

// checkRanFrom checks which program the node runs.
func (h *host) checkRanFrom(t *testing.T, folder string) {
	t.Helper()
	folder, err := filepath.EvalSymlinks(folder)
	testrig.Check(t, err)
	if command := runIn(t, "", "ps", "-ww", "-o", "args=", "-p", fmt.Sprint(h.Address().Pid)); !strings.Contains(command, folder) {
		t.Errorf("the node is %q, which is not under %s", command, folder)
	}
}

func TestInstallFromARelease(t *testing.T) {
	t.Parallel()
	dist := testrig.Dir(t)
	runIn(t, testrig.Path(), "go", "run", "./deploy/dist", "-out", dist, runtime.GOOS+"/"+runtime.GOARCH)
	// The names also show that the plugin's version is the program's.
	name := fmt.Sprintf("cdp-node-%s-%s-%s", node.Version, runtime.GOOS, runtime.GOARCH)
	archive, tarball := name+".tar.gz", "dsh-"+name+".tgz"

	t.Run("checksums", func(t *testing.T) {
		want := ""
		for _, file := range []string{archive, tarball} {
			data, err := os.ReadFile(filepath.Join(dist, file))
			testrig.Check(t, err)
			want += fmt.Sprintf("%x  %s\n", sha256.Sum256(data), file)
		}
		if got, _ := os.ReadFile(filepath.Join(dist, "SHA256SUMS")); string(got) != want {
			t.Errorf("SHA256SUMS has\n%swant\n%s", got, want)
		}
	})

	t.Run("archive", func(t *testing.T) {
		h := newHost(t)
		runIn(t, h.user, "tar", "-xzf", filepath.Join(dist, archive))
		results := map[string]string{}
		for _, call := range mainJob(serveShop(t)) {
			args, _ := json.Marshal(call.args)
			results[call.id] = succeed(t, h.command(filepath.Join(h.user, name, "cdp-node"), "call", call.tool, string(args))).Stdout
		}
		checkMainJob(t, func(id string) testrig.Reply { return testrig.Parse(t, []byte(results[id])) })
		if licenses, _ := os.ReadFile(filepath.Join(h.user, name, "THIRD_PARTY_LICENSES")); !strings.Contains(string(licenses), "nats-server") {
			t.Errorf("the archive lacks the libraries' licenses: %.200s", licenses)
		}
	})

	t.Run("plugin tarball alone", func(t *testing.T) {
		h := newHost(t)
		h.addPlugin("headless", filepath.Join(dist, tarball))
		h.patch("headless", takesImages)
		checkSawShop(t, h.runMainJob(t))
		h.checkRanFrom(t, filepath.Join(h.user, ".dsh"))
		if output := h.dsh("plugin", "--profile", "headless", "exec", "cdp-node", "stop"); !strings.Contains(output.Stdout, "stopped") {
			t.Errorf("the bundled program did not stop the node: %+v", output)
		}
	})
}

func TestInstallFromGit(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	// The repository holds the work tree as it is now, less what Git ignores.
	origin, clone, bin := filepath.Join(h.user, "origin.git"), filepath.Join(h.user, "clone"), filepath.Join(h.user, "bin")
	runIn(t, h.user, "git", "init", "--bare", "--initial-branch=main", origin)
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--no-verify", "--no-gpg-sign", "-m", "Snapshot"}} {
		runIn(t, testrig.Path(), append([]string{"git", "-c", "user.name=test", "-c", "user.email=test@localhost", "--git-dir", origin,
			"--work-tree=."}, args...)...)
	}
	runIn(t, h.user, "git", "clone", "file://"+origin, clone)
	runIn(t, clone, "env", "GOBIN="+bin, "go", "install", "./cmd/cdp-node")
	h.putOnPath(bin)
	h.addPlugin("headless", "git+file://"+origin+"#main&path:/deploy/dsh")
	h.runMainJob(t)
	h.checkRanFrom(t, bin)
}
