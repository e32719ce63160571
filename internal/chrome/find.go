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
	switch system {
	case "darwin":
		return macInstalls(env)
	case "windows":
		return windowsInstalls(env)
	}
	return linuxInstalls(env)
}

func macInstalls(env func(string) string) []install {
	apps := []struct{ name, folder string }{
		{"Google Chrome", "Google/Chrome"}, {"Chromium", "Chromium"}, {"Microsoft Edge", "Microsoft Edge"},
	}
	var all []install
	for _, app := range apps {
		for _, root := range []string{"/", env("HOME")} {
			all = append(all, install{
				program: filepath.Join(root, "Applications", app.name+".app/Contents/MacOS", app.name),
				profile: filepath.Join(env("HOME"), "Library/Application Support", app.folder),
			})
		}
	}
	return all
}

func windowsInstalls(env func(string) string) []install {
	apps := []struct{ folder, program string }{
		{"Google/Chrome", "chrome.exe"}, {"Chromium", "chrome.exe"}, {"Microsoft/Edge", "msedge.exe"},
	}
	var all []install
	for _, app := range apps {
		for _, root := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
			all = append(all, install{
				program: filepath.Join(env(root), app.folder, "Application", app.program),
				profile: filepath.Join(env("LocalAppData"), app.folder, "User Data"),
			})
		}
	}
	return all
}

func linuxInstalls(env func(string) string) []install {
	config := env("XDG_CONFIG_HOME")
	if config == "" {
		config = filepath.Join(env("HOME"), ".config")
	}
	return []install{
		{"google-chrome", filepath.Join(config, "google-chrome")},
		{"google-chrome-stable", filepath.Join(config, "google-chrome")},
		{"/opt/google/chrome/chrome", filepath.Join(config, "google-chrome")},
		{"chromium", filepath.Join(config, "chromium")},
		{"chromium-browser", filepath.Join(config, "chromium")},
		{"microsoft-edge", filepath.Join(config, "microsoft-edge")},
		{"microsoft-edge-stable", filepath.Join(config, "microsoft-edge")},
		{"/snap/bin/chromium", filepath.Join(env("HOME"), "snap/chromium/common/chromium")},
	}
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
