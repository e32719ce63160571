package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/harness"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const exitInterrupted = 130

type runCommand struct {
	File string `arg:"" optional:"" help:"The script (default, or -: stdin)."`
	Lane string `help:"The lane to run in."`
}

func (c *runCommand) Run(in *invocation) error {
	code, err := c.read()
	if err != nil {
		return usageError{err}
	}
	client, err := in.remote.Client(in.ctx)
	if err != nil {
		return err
	}
	args, _ := jsonx.Marshal(map[string]string{"code": code})
	call := request("browser_run", args, c.Lane)
	call.Output = passOn
	result := client.Call(in.ctx, call)
	var ran harness.ScriptResult
	_ = jsonx.Unmarshal(result.JSON, &ran)
	switch err := result.Decode(&ran); {
	case err == nil:
		return nil
	case in.ctx.Err() != nil:
		return exitCode(exitInterrupted)
	case ran.ExitCode == nil:
		return err
	case strings.Contains(ran.Stderr, `File "`): // A script that only exits with a code needs no advice.
		fmt.Fprintln(os.Stderr, "hint:", printable(fault.From(err).Hint))
	}
	return exitCode(*ran.ExitCode)
}

// read takes the script as editors save it: as UTF-8, or UTF-16 behind a byte-order mark.
func (c *runCommand) read() (string, error) {
	name := "stdin"
	source := os.Stdin
	if c.File != "" && c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return "", fault.New(fault.InvalidArgument, "%v", err).Next("give the path of a Python file")
		}
		defer file.Close()
		name = c.File
		source = file
	}
	code, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), wire.MaxArguments+1))
	switch {
	case err != nil:
		return "", fault.New(fault.InvalidArgument, "%v", err).Next("give the path of a Python file")
	case len(code) > wire.MaxArguments:
		return "", fault.New(fault.TooLarge, "%s is over the limit of 4 MiB", name).Next("keep data in files of its own")
	case strings.TrimSpace(string(code)) == "":
		return "", fault.New(fault.InvalidArgument, "%s is empty", name).Next("try: echo 'print(page_info())' | cdp-node run")
	}
	for i, line := range strings.Split(string(code), "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fault.New(fault.InvalidArgument, "line %d of %s is not UTF-8 text", i+1, name).Next("save the file as UTF-8")
		}
	}
	return string(code), nil
}

// passOn prints a script's output as it is, except that a page's text cannot drive a terminal.
func passOn(_ context.Context, stream string, text []byte) error {
	file, to := os.Stdout, io.Writer(stdout)
	if stream == "stderr" {
		file, to = os.Stderr, os.Stderr
	}
	if isTerminal(file) {
		text = []byte(printableExcept(string(text), "\n\t\r"))
	}
	_, _ = to.Write(text) // A lost write fails the command when it ends.
	return nil
}
