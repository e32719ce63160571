package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/events"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func startReading(t *testing.T, cmd *exec.Cmd) (stdout, stderr *bufio.Scanner) {
	out, err := cmd.StdoutPipe()
	rig.Check(t, err)
	diagnostics, err := cmd.StderrPipe()
	rig.Check(t, err)
	rig.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return bufio.NewScanner(out), bufio.NewScanner(diagnostics)
}

func TestTail(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;title\x07\u009b2J\u202e\rline\nnext"
	p := rig.NewProgram(t)
	p.Lane("a\u202e").Eval(`console.error("\x1b]0;title\x07\u009b2J\u202e\rline\nnext")`)
	readable, lines := p.Run("tail", "--no-follow").Stdout, p.Run("tail", "--no-follow", "--json", "--kind", "console")
	if strings.ContainsAny(readable+lines.Stdout, "\x1b\x07\u009b\u202e\r") || !strings.Contains(readable, "console error "+strconv.Quote(hostile)) {
		t.Errorf("got %q\nand %q", readable, lines.Stdout)
	}
	first := wantJSON(t, lines, 0).Want("data.text", hostile)
	wantJSON(t, p.Run("export", "jsonl", "--kind", "console"), 0).Want("id", first.Text("id"))
	wantJSON(t, p.Run("export", "har"), 0).Want("log.version", "1.2")
	for args, code := range map[string]int{"--kind logs": 2, "--cursor next": 2, "--target a.b": 2, "--cursor 1@gone": 1, "--node nobody": 1} {
		if output := p.Run(append([]string{"tail"}, strings.Fields(args)...)...); output.Code != code || !strings.Contains(output.Stderr,
			strings.Fields(args)[1]) {
			t.Errorf("%s: %+v", args, output)
		}
	}

	tail := p.Command("tail", "--json", "--kind", "console", "--cursor", first.Text("cursor"))
	out, diagnostics := startReading(t, tail)
	for _, text := range []string{"before", "after"} {
		p.Lane(text).Eval("console.log('" + text + "')")
		out.Scan()
		if rig.Parse(t, out.Bytes()).Want("data.text", text); text == "before" {
			p.Run("stop")
		}
	}
	rig.Check(t, tail.Process.Signal(os.Interrupt))
	last := ""
	for diagnostics.Scan() {
		last = diagnostics.Text()
	}
	if !strings.Contains(last, "resume with --cursor ") {
		t.Errorf("it ended with %q", last)
	}
}

func TestTailColoursOnlyItsOwnWords(t *testing.T) {
	t.Parallel()
	line := readable(&events.Event{Kind: events.KindConsole, Lane: "\x1b[5m", Data: &events.Console{Level: "error", Text: "\x1b[2J"}}, false, true)
	if !strings.Contains(line, "\x1b[31merror") || strings.Count(line, "\x1b") != 6 {
		t.Errorf("%q", line)
	}
}

// The outside client runs the manual's own examples.
func TestNATSClientForNode(t *testing.T) {
	t.Parallel()
	const total = 50_000
	manual, err := os.ReadFile(rig.Path("docs", "events.md"))
	rig.Check(t, err)
	p := rig.NewProgram(t)
	c := p.Lane("burst")
	example := func(name string) (*exec.Cmd, *bufio.Scanner) {
		code := regexp.MustCompile("(?s)// " + name + "\n(.*?)```").FindSubmatch(manual)[1]
		ctx, cancel := context.WithTimeout(t.Context(), 2*rig.Patience)
		t.Cleanup(cancel)
		cmd := exec.CommandContext(ctx, "node", "--input-type=module", "-e", string(code))
		cmd.Dir, cmd.Env = rig.NPM(), p.Env
		out, diagnostics := startReading(t, cmd)
		if diagnostics.Scan(); diagnostics.Text() != "listening" {
			t.Fatalf("%s says %q", name, diagnostics.Text())
		}
		return cmd, out
	}
	next := 0
	readTo := func(out *bufio.Scanner, end int) {
		for ; next < end && out.Scan(); next++ {
			if _, text, _ := strings.Cut(out.Text(), " "); text != strconv.Itoa(next) {
				t.Fatalf("got %q, want message %d", out.Text(), next)
			}
		}
	}
	live, out := example("live.mjs")
	c.Eval("console.log('0')")
	if readTo(out, 1); next != 1 {
		t.Fatal("no live event came")
	}
	rig.Check(t, live.Process.Kill())

	next = 0
	durable, out := example("durable.mjs")
	c.Eval("void setTimeout(() => { for (let i = 1; i < " + strconv.Itoa(total) + "; i++) console.log(String(i)) })")
	readTo(out, total/5)
	rig.Check(t, durable.Process.Signal(os.Interrupt))
	if readTo(out, total); next == total {
		t.Fatal("it did not stop in the middle")
	}
	_, out = example("durable.mjs")
	if readTo(out, total); next != total {
		t.Fatalf("it ended after %d messages", next)
	}
}
