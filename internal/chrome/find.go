// Package chrome finds, starts and reaches a browser. It hands back a
// transport, and speaks no DevTools protocol itself.
package chrome

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// install is where one browser keeps its program and its default profile.
type install struct{ program, profile string }

// installs lists the usual browsers of a system, most wanted first.
func installs(system string, env func(string) string) []install {
	var all []install
	switch system {
	case "darwin":
		for _, app := range [][2]string{{"Google Chrome", "Google/Chrome"}, {"Chromium", "Chromium"}, {"Microsoft Edge", "Microsoft Edge"}} {
			for _, root := range []string{"/", env("HOME")} {
				all = append(all, install{
					filepath.Join(root, "Applications", app[0]+".app/Contents/MacOS", app[0]),
					filepath.Join(env("HOME"), "Library/Application Support", app[1]),
				})
			}
		}
	case "windows":
		for _, app := range [][2]string{{"Google/Chrome", "chrome.exe"}, {"Chromium", "chrome.exe"}, {"Microsoft/Edge", "msedge.exe"}} {
			for _, root := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				all = append(all, install{
					filepath.Join(env(root), app[0], "Application", app[1]),
					filepath.Join(env("LocalAppData"), app[0], "User Data"),
				})
			}
		}
	default:
		config := env("XDG_CONFIG_HOME")
		if config == "" {
			config = filepath.Join(env("HOME"), ".config")
		}
		for _, app := range [][2]string{
			{"google-chrome", "google-chrome"}, {"google-chrome-stable", "google-chrome"}, {"/opt/google/chrome/chrome", "google-chrome"},
			{"chromium", "chromium"}, {"chromium-browser", "chromium"},
			{"microsoft-edge", "microsoft-edge"}, {"microsoft-edge-stable", "microsoft-edge"},
		} {
			all = append(all, install{app[0], filepath.Join(config, app[1])})
		}
		all = append(all, install{"/snap/bin/chromium", filepath.Join(env("HOME"), "snap/chromium/common/chromium")})
	}
	return all
}

// Find returns the browser at path, or the first one installed if path is empty.
func Find(path string) (string, error) {
	if path != "" {
		found, err := exec.LookPath(path)
		if err != nil {
			return "", fault.New(fault.NotConnected, "chrome-path is not a program: %v", err).
				Next("point chrome-path at the executable of Chrome, Chromium or Edge")
		}
		return found, nil
	}
	for _, browser := range installs(runtime.GOOS, os.Getenv) {
		if found, err := exec.LookPath(browser.program); err == nil {
			return found, nil
		}
	}
	return "", fault.New(fault.NotConnected, "no Chrome, Chromium or Edge was found").
		Next("install one, or set chrome-path, or attach to a running one with cdp-url")
}

// HasDisplay reports whether a window could be shown to a person.
func HasDisplay() bool {
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

// defaultProfiles lists the folders of the person's everyday browsers.
func defaultProfiles() []string {
	var profiles []string
	for _, browser := range installs(runtime.GOOS, os.Getenv) {
		profiles = append(profiles, browser.profile)
	}
	return profiles
}
