package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// stdout is where commands print. They need not check each write: the first that fails makes the program fail.
var stdout = &checkedFile{file: os.Stdout}

// checkedFile remembers the first write that failed.
type checkedFile struct {
	file *os.File
	err  error
}

func (c *checkedFile) Write(data []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	n, err := c.file.Write(data)
	if err != nil {
		c.err = fault.New(fault.From(err).Code, "the output is incomplete: %v", err).
			Next("what the command did stands; send its output somewhere else, or make room there")
	}
	return n, c.err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// drivesTerminal reports whether a terminal would obey a character, and not show it.
func drivesTerminal(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// printable keeps text from pages and users from driving the terminal.
func printable(text string) string { return printableExcept(text, "") }

// printableExcept is printable, but lets the controls in kept through.
func printableExcept(text, kept string) string {
	return strings.Map(func(r rune) rune {
		if drivesTerminal(r) && !strings.ContainsRune(kept, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// printJSON indents for a person, and escapes the controls that JSON allows but a terminal obeys.
func printJSON(data []byte) {
	var indented bytes.Buffer
	if !isTerminal(os.Stdout) || json.Indent(&indented, data, "", "  ") != nil {
		_, _ = stdout.Write(append(data, '\n'))
		return
	}
	var safe strings.Builder
	for _, r := range indented.String() {
		if r != '\n' && drivesTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	fmt.Fprintln(stdout, safe.String())
}
