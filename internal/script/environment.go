package script

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/settings"
)

var (
	// withheld matches the node's own settings, those that would send a harness to another browser, and credentials.
	withheld = regexp.MustCompile(`(?i)^(CDP_NODE_|BU_)|TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|` +
		`(API|ACCESS|PRIVATE)KEY|(^|_)(KEYS?|PASS|PAT|AUTH|JWT|DSN)(_|$)|_PWD$`)
	urlPassword = regexp.MustCompile(`://[^/@\s]*:[^/@\s]+@`)
)

// Environment is what every job starts with: the node's variables less its
// secrets, and those that make Python write UTF-8 at once and a harness call no one.
func Environment(s *settings.Settings) []string {
	secrets := s.SecretValues()
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		isProxy := strings.HasSuffix(strings.ToLower(name), "_proxy") // Without its proxy a script could fetch nothing.
		return withheld.MatchString(name) || slices.Contains(secrets, value) || urlPassword.MatchString(value) && !isProxy
	})
	if program, err := os.Executable(); err == nil {
		folders := append(filepath.SplitList(os.Getenv("PATH")), filepath.Dir(program))
		env = append(env, "PATH="+strings.Join(folders, string(filepath.ListSeparator)))
	}
	return append(env, "CDP_NODE_HOME="+string(s.Home), "BH_AGENT_WORKSPACE="+Workspace(),
		"PYTHONUNBUFFERED=1", "PYTHONUTF8=1", "PYTHONIOENCODING=utf-8",
		"BH_TELEMETRY=0", "BROWSER_HARNESS_TELEMETRY=0", "ANONYMIZED_TELEMETRY=false", "BH_UPDATE_CHECK=0", "BH_TAB_MARKER=0")
}

// Workspace is the folder of agent_helpers.py. It is where Browser Harness has it, so that a person's helpers carry over.
func Workspace() string {
	home, _ := os.UserHomeDir()
	for _, place := range [][]string{
		{os.Getenv("BH_AGENT_WORKSPACE")},
		{os.Getenv("BH_HOME"), "agent-workspace"},
		{os.Getenv("BROWSER_HARNESS_HOME"), "agent-workspace"},
		{os.Getenv("XDG_CONFIG_HOME"), "browser-harness", "agent-workspace"},
	} {
		if place[0] != "" {
			folder, _ := filepath.Abs(filepath.Join(place...))
			return folder
		}
	}
	return filepath.Join(home, ".config", "browser-harness", "agent-workspace")
}
