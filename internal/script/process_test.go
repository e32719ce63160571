//go:build unix

package script_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// family prints the pids of the script, a child, and a child in a session of its own.
const family = `
import subprocess
sleeper = [sys.executable, "-c", "import time; time.sleep(100)"]
print(" ".join(map(str, [os.getpid(), subprocess.Popen(sleeper).pid, subprocess.Popen(sleeper, start_new_session=True).pid])))
`

func awaitGone(t *testing.T, pids string, count int) {
	t.Helper()
	if len(strings.Fields(pids)) != count {
		t.Fatalf("want %d pids, got %q", count, pids)
	}
	for _, pid := range strings.Fields(pids) {
		number, err := strconv.Atoi(pid)
		rig.Check(t, err)
		rig.Eventually(t, "process "+pid+" has ended", func() bool {
			stat, _ := os.ReadFile("/proc/" + pid + "/stat") // A container may have no one to reap an orphan.
			return syscall.Kill(number, 0) != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestFailuresShowTheScriptsOwnLines(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	for _, tt := range []struct {
		code         string
		exit         int
		stderr, hint string
	}{
		{"print('no')\nif True\n", 1, `"<script>", line 2`, "not valid Python"},
		{"\r\n\r\nevaluate('1')", 1, "line 3, in <module>\n    evaluate('1')", "js (not evaluate)"},
		{"def f():\n  1 / 0\nf()", 1, "line 2, in f", "traceback"},
		{"import no_such_package", 1, "line 1", "not installed"},
		{"sys.exit('gave up')", 1, "gave up", "stderr"},
		{"raise SystemExit(7)", 7, "", "stderr"},
		{"os.kill(os.getpid(), 9)", 137, "", "stderr"},
		{"input()", 1, "EOFError", "traceback"},
		{"js('1' * 5_000_000)", 1, "too_large", "traceback"},
	} {
		c.Fails("exception", "browser_run", rig.Map{"code": tt.code}).Want("ok", false).Want("exitCode", tt.exit).Want("stdout", "").
			Has("stderr", tt.stderr).Has("hint", tt.hint).Lacks("runner.py", "helpers.py")
	}
	c.Fails("invalid_argument", "browser_run", rig.Map{"code": ""})
}

func TestEachScriptIsAFreshAndWholePython(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	c.WorkDir = rig.Dir(t)
	wantPrinted(c, "left = json.left = 1; os.environ['LEFT'] = '1'\ndef f(): pass\nunclosed = open('a', 'w'); unclosed.write('kept')\n"+
		"print(__name__)", "__main__")
	wantPrinted(c, "print('left' in globals(), hasattr(json, 'left'), 'LEFT' in os.environ, open('a').read())", "False False False kept")
	wantPrinted(c, "import threading; threading.Timer(.05, print, ['thread']).start()", "thread")
	wantPrinted(c, "import atexit; atexit.register(print, 'at exit')", "at exit")
	wantPrinted(c, "sys.stdout = open(1, 'w'); print('own buffer')", "own buffer")
	wantPrinted(c, "import multiprocessing\ndef double(n): return 2 * n\nprint(multiprocessing.get_context('fork').Pool(2).map(double, [1, 2]))", "[2, 4]")
	wantPrinted(c, `print("\ud83d"); os.write(1, b"\xff|\xe4\xbd"); wait(.02); os.write(1, b"\xa0")`, "\\ud83d\n\uFFFD|你")
	wantPrinted(c, "print(tool('browser_run', code='print(js(\"1 + 1\"))')['stdout'])", "2")
	const random = "import random; print(random.random())"
	if first := prints(c, random); prints(c, random) == first {
		t.Error("two scripts drew the same random number")
	}
	// What a script leaves running neither holds up its result nor outlives it.
	awaitGone(t, prints(c, `import subprocess; print(subprocess.Popen(["sleep", "100"]).pid)`), 1)
	c.Call("browser_status", nil).Want(fmt.Sprintf("lanes.active.#(name==%q).calls", c.Lane), 11)
}

func TestTimeoutEndsTheScriptAndFreesThePage(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "<title>alive</title>")
	reply := c.Fails("timeout", "browser_run", rig.Map{"timeoutMs": 1, "code": family + `cdp("Runtime.evaluate", expression="for (;;);")`})
	awaitGone(t, reply.Want("exitCode", nil).Has("error", "5s").Has("hint", "timeoutMs").Text("stdout"), 3)
	wantPrinted(c, "print(page_info()['title'])", "alive")
}

func TestWaitEndsInTimeToBeCaught(t *testing.T) {
	t.Parallel()
	rig.Open(t, "").Call("browser_run", rig.Map{"timeoutMs": 5000, "code": "try: wait_url_change()\nexcept TimeoutError as e: print(e)"}).
		Has("stdout", "raise timeoutMs")
}

func TestCancellationEndsTheScriptAndItsCalls(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "<title>alive</title>")
	ctx, cancel := context.WithCancel(t.Context())
	printed := make(chan string, 100)
	request := c.Request("browser_run", rig.Map{"code": family + fmt.Sprintf(`subprocess.run([%q, "call", "chrome_evaluate", `+
		`"timeoutMs=500000", "expression=console.log('in'); new Promise(() => {})"])`, rig.Binary(t))})
	request.Output = func(_ context.Context, _ string, text []byte) error { printed <- string(text); return nil }
	done := make(chan wire.Reply)
	go func() { done <- c.Client.Call(ctx, request) }()
	rig.Eventually(t, "the script's own call has begun", func() bool { return strings.Contains(c.Call("chrome_console", nil).Raw, `"in"`) })
	cancel()
	rig.Parse(t, (<-done).JSON).Failed("canceled")
	awaitGone(t, <-printed, 3)
	wantPrinted(c, "print(page_info()['title'])", "alive")
}

func TestLongOutputKeepsItsHeadAndTail(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	const code = `print("first" + '长"' * 1_500_000 + "last"); raise ValueError("the cause")`
	whole := c.Fails("exception", "browser_run", rig.Map{"code": code}).Text("stdout")
	if size := utf8.RuneCountInString(whole); size > 400_000 || size < 399_000 || !strings.HasPrefix(whole, "first长") || !strings.HasSuffix(whole, `"last`) ||
		!strings.Contains(whole, "[truncated 2600070 chars]") || strings.ContainsRune(whole, utf8.RuneError) {
		t.Errorf("got %d characters: %.20s…%s", size, whole, whole[len(whole)-20:])
	}
	request := c.Request("browser_run", rig.Map{"code": code})
	request.ForModel = true
	result := c.Send(request)
	rig.Parse(t, result.JSON).Has("stdout", "first", "truncated", "last").Has("stderr", "Traceback", "the cause")
	if size := utf8.RuneCount(result.JSON); size > wire.ModelChars || size < wire.ModelChars/2 {
		t.Errorf("a model got %d characters", size)
	}
	request = c.Request("browser_run", rig.Map{"code": "while True: print('x' * 999)"})
	request.Timeout = 2 * time.Second
	rig.Parse(t, c.Send(request).JSON).Failed("timeout").Has("stdout", "truncated")
	wantPrinted(c, "print(1)", "1")
}

func TestMissingPythonIsNamedAndMended(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Map{"python": "/no/such/python", "chrome-path": "/no/such/chrome"}).Lane(t, "a")
	c.Fails("not_found", "browser_run", rig.Map{"code": "pass"}).Has("error", "/no/such/python").Has("hint", "Python 3").Want("ok", false)
	c.Call("browser_status", nil).Want("ok", false).Want("failedChecks.#", 2).
		Has("doctor", "[FAIL] browser", "[FAIL] python", "fix: install Python").Has("hint", "chrome-path")
	c.Control(wire.ControlSettings, rig.Map{"python": "false"})
	c.Fails("not_found", "browser_run", rig.Map{"code": "pass"}).Has("error", "cannot run the harness")
	c.Control(wire.ControlSettings, rig.Map{"python": ""})
	wantPrinted(c, "print('no browser needed')", "no browser needed")
	c.Fails("exception", "browser_run", rig.Map{"code": "page_info()"}).Has("error", "chrome-path")

	// The fork server is this node's own, and may be lost as any process may.
	reply := c.Fails("crashed", "browser_run", rig.Map{"code": "print(os.getpid()); wait(.1); os.kill(os.getppid(), 9); wait(100)"})
	awaitGone(t, reply.Text("stdout"), 1)
	wantPrinted(c, "print('again')", "again")
}

func TestRunCommand(t *testing.T) {
	t.Parallel()
	const key = `ts-"key"-0123456789`
	// The home is too long for a socket, and the locale is not UTF-8.
	p := rig.NewProgram(t, "TYPESAFE_API_KEY="+key, "DEEPSEEK_API_KEY=sk-other", "GITHUB_TOKEN=gh-other", "DB=postgres://u:db-other@127.0.0.1/x",
		"PLAIN=passed",
		"LC_ALL=C", "PYTHONUTF8=0", "PYTHONCOERCECLOCALE=0", "PYTHONIOENCODING=gbk")
	p.Home = filepath.Join(p.Home, strings.Repeat("长", 40))
	p.Env = append(p.Env, "CDP_NODE_HOME="+p.Home)
	run := func(code string, args ...string) rig.Output {
		cmd := p.Command(append([]string{"run"}, args...)...)
		cmd.Stdin = strings.NewReader(code)
		return rig.Finish(cmd)
	}
	want := func(got, want rig.Output) {
		t.Helper()
		if got != want {
			t.Errorf("got %.500v, want %.500v", got, want)
		}
	}
	want(run(`js("document.title = '你好'"); os.system("cdp-node call chrome_evaluate expression=document.title | cut -d, -f2"); `+
		`print("错", file=sys.stderr); sys.exit(3)`, "--lane", "甲"),
		rig.Output{Stdout: `"value":"你好"` + "\n", Stderr: "错\n", Code: 3})
	want(run("print('x' * 3_000_000)"), rig.Output{Stdout: strings.Repeat("x", 3_000_000) + "\n"})
	rig.Check(t, os.WriteFile(filepath.Join(p.WorkDir, "utf16.py"), []byte("\xff\xfep\x00r\x00i\x00n\x00t\x00(\x00'\x00\x60\x4f'\x00)\x00\r\x00\n\x00"), 0o600))
	want(run("", "utf16.py"), rig.Output{Stdout: "你\n"})
	for input, cause := range map[string]string{"\n": "empty", "pass\nprint('\xc4\xe3')": "line 2 of stdin is not UTF-8"} {
		if got := run(input); got.Code != 2 || !strings.Contains(got.Stderr, cause) {
			t.Errorf("%q gave %+v", input, got)
		}
	}

	env := run("print(*os.environ.values(), open(f'/proc/{os.getppid()}/environ').read() if sys.platform == 'linux' else '')").Stdout
	if !strings.Contains(env, "passed") || strings.Contains(env, "-other") || strings.Contains(env, "***") || strings.Contains(env, p.Address().Token) {
		t.Errorf("a script's environment is %s", env)
	}
	want(run(fmt.Sprintf("for c in 'a %s b ts-': os.write(1, c.encode()); wait(.002)", key)), rig.Output{Stdout: "a *** b ts-"})

	if doctor := p.Run("doctor"); doctor.Code != 0 || !strings.Contains(doctor.Stdout, "[ok  ] python: 3.") || !strings.Contains(doctor.Stdout,
		"lane 甲: 1 calls") {
		t.Errorf("doctor: %+v", doctor)
	}
	if doctor := p.Run("doctor", "--command", "/no/such/harness"); doctor.Code != 1 || !strings.Contains(doctor.Stdout, "fix: correct the command setting") {
		t.Errorf("doctor: %+v", doctor)
	}
}

func TestScriptEndsWithItsReader(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	cmd := p.Command("run")
	cmd.Stdin = strings.NewReader("while True: print('x' * 1000)")
	output, err := cmd.StdoutPipe()
	rig.Check(t, err)
	rig.Check(t, cmd.Start())
	_, err = output.Read(make([]byte, 1))
	rig.Check(t, errors.Join(err, output.Close())) // As head does.
	_ = cmd.Wait()
	c := p.Lane("default")
	rig.Eventually(t, "the script was stopped", func() bool { return c.Call("chrome_timeline", nil).Text("events.0.outcome") == "canceled" })
}

func TestScriptsDieWithTheNode(t *testing.T) {
	t.Parallel()
	p := rig.NewProgram(t)
	cmd := p.Command("run")
	cmd.Stdin = strings.NewReader(family + "print(os.getppid(), end='.'); wait(100)")
	output, err := cmd.StdoutPipe()
	rig.Check(t, err)
	rig.Check(t, cmd.Start())
	pids := ""
	for next := make([]byte, 1); !strings.HasSuffix(pids, "."); pids += string(next) { // It comes while the script runs.
		_, err := io.ReadFull(output, next)
		rig.Check(t, err)
	}
	p.Kill()
	awaitGone(t, strings.TrimSuffix(pids, "."), 4)
	if cmd.Wait() == nil {
		t.Error("cdp-node run reported success")
	}
	p.Lane("default").Call("browser_run", rig.Map{"code": "print(daemon_alive())"}).Want("stdout", "True")
}

// BenchmarkWarmRun reports a warm script's time, and its share of the time that it takes to start Python.
func BenchmarkWarmRun(b *testing.B) {
	c := rig.Open(b, "<title>bench</title>")
	python := prints(c, "print(sys.executable)")
	var warm, cold []time.Duration
	for b.Loop() {
		began := time.Now()
		prints(c, "print(page_info())")
		warm = append(warm, time.Since(began))
		began = time.Now()
		rig.Check(b, exec.CommandContext(b.Context(), python, "-c", "import json, socket, urllib.request").Run())
		cold = append(cold, time.Since(began))
	}
	slices.Sort(warm)
	slices.Sort(cold)
	b.ReportMetric(float64(warm[len(warm)/2]), "ns/op")
	b.ReportMetric(float64(cold[len(cold)/2]), "python-ns")
	b.ReportMetric(float64(warm[len(warm)/2])/float64(cold[len(cold)/2]), "share")
}

// BenchmarkEightLanes runs a script that sleeps for a second in each of eight lanes.
func BenchmarkEightLanes(b *testing.B) {
	for b.Loop() {
		var running sync.WaitGroup
		for i := range 8 {
			running.Go(func() {
				rig.Shared(b).Lane(b, fmt.Sprint(i)).Try("browser_run", rig.Map{"code": "wait(1)"}).Want("ok", true)
			})
		}
		running.Wait()
	}
}
