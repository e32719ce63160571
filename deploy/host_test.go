// These tests run the plugin in the real DSH, which deploy/setup.sh installs.
package deploy_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

func hostPath(name ...string) string {
	return filepath.Join(append([]string{testrig.Path(".tools", "dsh", "node_modules")}, name...)...)
}

// host is a user with a home folder of their own, DSH, and a model that follows scripts.
type host struct {
	*testrig.Program
	*model
	user string
	t    testing.TB
}

func newHost(t testing.TB) *host {
	t.Helper()
	if _, err := os.Stat(hostPath(".bin", "node")); err != nil {
		t.Fatalf("DSH is not installed; run deploy/setup.sh test: %v", err)
	}
	h := &host{model: startModel(t), user: testrig.Dir(t), t: t}
	h.Program = testrig.NewProgram(t, "HOME="+h.user, "DSH_HOME="+filepath.Join(h.user, ".dsh"), "DSH_TELEMETRY_DISABLED=1",
		"DEEPSEEK_BASE_URL="+h.url, "DEEPSEEK_API_KEY=mock", "TYPESAFE_API_KEY=", "npm_config_offline=true", "npm_config_update_notifier=false")
	h.putOnPath(hostPath(".bin"))
	return h
}

// newCheckoutHost has the checkout's plugin in a profile, and the checkout's binary.
func newCheckoutHost(t testing.TB, profile string) *host {
	t.Helper()
	h := newHost(t)
	h.Env = append(h.Env, "CDP_NODE_BIN="+testrig.Binary(t))
	h.addPlugin(profile, "file:"+testrig.Path("deploy", "dsh"))
	return h
}

func (h *host) putOnPath(folder string) {
	for i, entry := range h.Env {
		if rest, ok := strings.CutPrefix(entry, "PATH="); ok {
			h.Env[i] = "PATH=" + folder + string(os.PathListSeparator) + rest
		}
	}
}

func (h *host) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*testrig.Patience)
	h.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = slices.Clone(h.Env), h.WorkDir, 10*time.Second
	return cmd
}

func succeed(t testing.TB, cmd *exec.Cmd) testrig.Output {
	t.Helper()
	output := testrig.Finish(cmd)
	if output.Code != 0 {
		t.Fatalf("%s exited with %d:\n%s\n%s", cmd, output.Code, output.Stdout, output.Stderr)
	}
	return output
}

func (h *host) dsh(args ...string) testrig.Output {
	h.t.Helper()
	return succeed(h.t, h.command(hostPath(".bin", "dsh"), args...))
}

func (h *host) addPlugin(profile, spec string) {
	h.t.Helper()
	h.dsh("plugin", "--profile", profile, "add", spec)
}

// patch writes a profile's cordis.patch.yml, where users keep their config.
func (h *host) patch(profile, yaml string) {
	h.t.Helper()
	testrig.Check(h.t, os.WriteFile(filepath.Join(h.user, ".dsh", "profiles", profile, "cordis.patch.yml"), []byte(yaml), 0o600))
}

// turn runs a script in the headless profile, which must end well.
func (h *host) turn(messages ...message) transcript {
	h.t.Helper()
	s := h.script(messages...)
	if output := h.dsh("--profile", "headless", s.prompt); !strings.Contains(output.Stdout, finalAnswer) {
		h.t.Fatalf("DSH gave no final answer: %+v", output)
	}
	return s.finish()
}

// web is a running `dsh web`.
type web struct {
	*host
	address string
}

func (h *host) startWeb() *web {
	h.t.Helper()
	cmd := h.command(hostPath(".bin", "dsh"), "web", "--no-open", "--host", "127.0.0.1", "--port", "0")
	var stderr bytes.Buffer
	stdout, err := cmd.StdoutPipe()
	testrig.Check(h.t, err)
	cmd.Stderr = &stderr
	testrig.Check(h.t, cmd.Start())
	h.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if _ = cmd.Wait(); h.t.Failed() {
			h.t.Logf("dsh web said: %s", &stderr)
		}
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text()); address != "" {
			return &web{h, address}
		}
	}
	h.t.Fatal("dsh web printed no address")
	return nil
}

// request sends a request with headers, given as names and values.
func (w *web) request(method, path, body string, headers ...string) (status int, answer string) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), testrig.Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, w.address+path, strings.NewReader(body))
	testrig.Check(w.t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	testrig.Check(w.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	testrig.Check(w.t, err)
	return response.StatusCode, string(data)
}

func (w *web) api(method string, payload Map) testrig.Reply {
	w.t.Helper()
	body, _ := json.Marshal(Map{"type": "client-request", "rpcId": "1", "method": method, "payload": payload})
	_, answer := w.request(http.MethodPost, "/api/"+method, string(body), "Content-Type", "application/json")
	return testrig.Parse(w.t, []byte(answer)).Want("result.ok", true)
}

// session starts a script in a new session, and returns that session's id.
func (w *web) session(workspace string, messages ...message) (string, *script) {
	w.t.Helper()
	s := w.script(messages...)
	id := w.api("session.create", Map{"cwd": workspace}).Text("result.value.sessionId")
	w.api("session.prompt", Map{"sessionId": id, "mode": "queue", "content": []Map{{"type": "text", "text": s.prompt}}})
	return id, s
}
