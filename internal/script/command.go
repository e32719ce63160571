package script

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// BuiltIn is the source, and the name, of the harness that comes with the node.
const BuiltIn = "built-in"

// Command is the harness that runs scripts.
type Command struct {
	Path string `json:"command"`
	// Source is built-in, config, uv-tool, uv-tool-alt or path.
	Source string `json:"commandSource"`
}

// FindCommand follows the command setting.
func FindCommand(s *settings.Settings) (Command, error) {
	const hint = "correct the command setting, or unset it to use the built-in harness"
	if s.Command == "" {
		return Command{Path: BuiltIn, Source: BuiltIn}, nil
	}
	if s.Command != "auto" {
		path, err := exec.LookPath(string(s.Command))
		if err != nil {
			failure := fault.New(fault.NotFound, "the command setting names no program: %v", err).Next(hint)
			return Command{Path: string(s.Command), Source: "config"}, failure
		}
		return Command{Path: path, Source: "config"}, nil
	}
	home, _ := os.UserHomeDir()
	for _, name := range []string{"browser-use", "browser-harness"} {
		for _, place := range []Command{
			{Path: filepath.Join(home, ".local", "bin", name), Source: "uv-tool"},
			{Path: filepath.Join(os.Getenv("APPDATA"), "uv", "tools", name, "Scripts", name), Source: "uv-tool-alt"},
			{Path: name, Source: "path"},
		} {
			if path, err := exec.LookPath(place.Path); err == nil && filepath.IsAbs(path) {
				return Command{Path: path, Source: place.Source}, nil
			}
		}
	}
	failure := fault.New(fault.NotFound, "neither browser-use nor browser-harness is in ~/.local/bin, among uv's tools or on the node's PATH")
	return Command{Path: "auto", Source: "path"}, failure.Next(hint)
}

var word = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)

// FindAutopilot splits the autopilot-command setting into words, of which a quoted one may hold spaces.
func FindAutopilot(s *settings.Settings) ([]string, error) {
	argv := word.FindAllString(s.AutopilotCommand, -1)
	if len(argv) == 0 {
		return nil, fault.New(fault.NotFound, "no autopilot-command is set").
			Next("set it to a program that takes --url and --goal, such as: " +
				"uv run --project /path/to/jev-ultrafast /path/to/jev-ultrafast/examples/run.py")
	}
	home, _ := os.UserHomeDir()
	for i, arg := range argv {
		if last := len(arg) - 1; last > 0 && arg[0] == arg[last] && strings.ContainsAny(arg[:1], `"'`) {
			argv[i] = arg[1:last]
		}
		if rest, ok := strings.CutPrefix(argv[i], "~/"); ok {
			argv[i] = filepath.Join(home, rest)
		}
	}
	path, err := exec.LookPath(argv[0])
	if err == nil {
		argv[0], err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fault.New(fault.NotFound, "autopilot-command names no program: %v", err).
			Next("give the program's whole path, in quotes if it has spaces")
	}
	return argv, nil
}

// ExternalEnv gives the variables that keep an installed Browser Harness to this node. It never
// needs the browser's address; but a daemon of its own that had none would look for the person's Chrome.
func ExternalEnv(s *settings.Settings) (map[string]string, error) {
	env := map[string]string{"BH_CONFIG_DIR": s.InHome("harness", "config"), "BU_CDP_URL": "http://127.0.0.1:0"}
	switch endpoint := s.Endpoint(); {
	case strings.HasPrefix(endpoint, "ws"):
		env["BU_CDP_WS"] = endpoint
	case endpoint != "":
		env["BU_CDP_URL"] = endpoint
	case s.Launches():
		env["BU_CDP_URL"] = fmt.Sprintf("http://127.0.0.1:%d", s.CdpPort)
	}
	return env, skipUpdateCheck(env["BH_CONFIG_DIR"])
}

// skipUpdateCheck keeps the version cache of Browser Harness fresh. Its version 0.1.9 has no switch for the check, but skips it then.
func skipUpdateCheck(configDir string) error {
	path := filepath.Join(configDir, "version-cache.json")
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < time.Minute {
		return nil
	}
	if err := os.MkdirAll(configDir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, fmt.Appendf(nil, `{"tag":"0.0.0","fetched_at":%d}`, time.Now().Unix()))
}
