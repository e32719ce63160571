// Command cdp-node gives AI agents a real Chrome, and remembers what happened in it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

type commandLine struct {
	Settings settings.Settings `embed:"" group:"Settings (also as CDP_NODE_ variables, or in config.json in the home):"`

	Serve   serveCommand   `cmd:"" help:"Run a node in the foreground. Chrome starts on first need."`
	Start   startCommand   `cmd:"" help:"Start a background node unless one is running, and print its addresses and token as JSON."`
	Call    callCommand    `cmd:"" help:"Call one tool, and print its result as JSON."`
	Run     runCommand     `cmd:"" help:"Run a Python script from a file or stdin, with the browser functions."`
	MCP     mcpCommand     `cmd:"" help:"Serve MCP over stdio."`
	Tail    tailCommand    `cmd:"" help:"Follow events as they happen, or print those that are stored."`
	Export  exportCommand  `cmd:"" help:"Write recorded history to stdout."`
	Tools   toolsCommand   `cmd:"" help:"List the tools, or describe one."`
	Status  statusCommand  `cmd:"" help:"Show the node, its browser and its lanes."`
	Doctor  doctorCommand  `cmd:"" help:"Check the browser, Python and the store, and say how to fix what fails."`
	Invite  inviteCommand  `cmd:"" help:"On a farm's hub, print the join code for a new member."`
	Revoke  revokeCommand  `cmd:"" help:"On a farm's hub, put a member out at once."`
	Drain   drainCommand   `cmd:"" help:"On a farm's hub, give a worker no new lanes."`
	Panel   panelCommand   `cmd:"" help:"Print a link that signs a browser in to the panel, once and within two minutes, and open the panel."`
	Stop    stopCommand    `cmd:"" help:"Stop the node, and the Chrome that it launched."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

// invocation is what every command gets.
type invocation struct {
	ctx    context.Context
	remote *node.Remote
}

// exitCode ends the program quietly, after the command has said what there is to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit ", int(e)) }

// usageError is a mistake in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func main() {
	err := run(os.Args[1:])
	if stdout.err != nil {
		err = stdout.err
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "cdp-node:", printable(err.Error()))
	if known, ok := errors.AsType[fault.Faulter](err); ok && known.Fault().Hint != "" {
		fmt.Fprintln(os.Stderr, "hint:", printable(known.Fault().Hint))
	}
	if _, ok := errors.AsType[usageError](err); ok {
		os.Exit(exitUsage)
	}
	os.Exit(exitFailure)
}

func run(args []string) error {
	var line commandLine
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := kong.Must(&line,
		kong.Name("cdp-node"),
		kong.Description("Gives AI agents a real Chrome, and remembers what happened in it."),
		kong.Vars{"kinds": kindNames()},
		kong.WithHyphenPrefixedParameters(true),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	parsed, err := parser.Parse(args)
	if err != nil {
		return usageError{fault.New(fault.InvalidArgument, "%v", err).Next("see cdp-node --help")}
	}
	var flagged []string
	for _, step := range parsed.Path {
		if step.Flag != nil {
			flagged = append(flagged, step.Flag.Name)
		}
	}
	flags, err := settings.Pick(&line.Settings, flagged)
	if err != nil {
		return usageError{err}
	}
	// A script's environment has the harness's variables, which say where it may not go.
	variables, err := settings.FromEnvironment(os.Getenv(turnVariable) == "")
	if err != nil {
		return usageError{err}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return parsed.Run(&invocation{ctx: ctx, remote: &node.Remote{Given: flags.Over(variables)}})
}

type versionCommand struct{}

func (versionCommand) Run(*invocation) error {
	fmt.Fprintln(stdout, "cdp-node", node.Version)
	return nil
}
