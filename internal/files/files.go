// Package files decides which local files a page may be given.
package files

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// MaxBytes is the largest file or body that a tool moves.
const MaxBytes = 256 << 20

// The folders, in the home, of what pages gave and what tools wrote. They are
// the only part of the home that a page may be given.
const (
	Downloads = "downloads"
	Output    = "output"
)

// Policy is the folders that one caller may read from.
type Policy struct {
	Roots    []string
	workDir  string
	settings *settings.Settings
}

// For gives the policy of a caller working in workDir, which may be empty.
func For(s *settings.Settings, workDir string) Policy {
	var roots []string
	for _, root := range s.FileRoot {
		roots = append(roots, string(root))
	}
	if roots == nil && isSafeRoot(workDir) {
		roots = []string{workDir}
	}
	return Policy{Roots: roots, workDir: workDir, settings: s}
}

// isSafeRoot reports whether a working folder may stand in for file-root. One that holds the user's whole home holds their keys too.
func isSafeRoot(workDir string) bool {
	home, _ := os.UserHomeDir()
	return filepath.IsAbs(workDir) && filepath.Dir(workDir) != workDir && !within(resolved(home), workDir)
}

// Within gives the policy that has exactly these roots.
func Within(s *settings.Settings, roots []string) Policy { return Policy{Roots: roots, settings: s} }

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	if target, err := followLinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

// within compares folders by identity, which holds whatever the letter case.
func within(path, folder string) bool {
	root, err := os.Stat(folder)
	if err != nil {
		return false
	}
	for {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, root) {
			return true
		}
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
}

// Resolve returns the real path behind path, which need not exist, if it is allowed.
func (p Policy) Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		if p.workDir == "" {
			return "", fault.New(fault.InvalidArgument, "%q is not an absolute path", path).Next("give the whole path")
		}
		path = filepath.Join(p.workDir, path)
	}
	target := resolved(filepath.Clean(path))
	inside := func(folder string) bool { return within(target, folder) }
	switch {
	case inside(p.settings.InHome(Downloads)), inside(p.settings.InHome(Output)):
	case inside(p.settings.InHome()), inside(p.settings.Profile()):
		return "", fault.New(fault.Blocked, "%s is among the node's own files", path).
			Next("these are never given to a page; use another file")
	case !slices.ContainsFunc(p.Roots, inside):
		return "", fault.New(fault.Blocked, "%s is outside the allowed folders %q", path, p.Roots).
			Next("move the file into one, call from its folder, or add that to the file-root setting")
	}
	return target, nil
}

// Readable is Resolve for a plain file that must exist, and gives its size too.
func (p Policy) Readable(path string) (string, int64, error) {
	target, err := p.Resolve(path)
	if err != nil {
		return "", 0, err
	}
	info, err := os.Stat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", 0, fault.New(fault.NotFound, "there is no file %s", path).Next("check the path")
	case err != nil || !info.Mode().IsRegular():
		return "", 0, fault.New(fault.InvalidArgument, "%s is not a readable file", path).Next("give the path of a plain file")
	case info.Size() > MaxBytes:
		return "", 0, fault.New(fault.TooLarge, "%s is over the limit of 256 MiB", path).Next("use a smaller file")
	}
	return target, info.Size(), nil
}

// CheckURL checks the path of a file: URL.
func (p Policy) CheckURL(address *url.URL) error {
	if address.Host != "" && address.Host != "localhost" || address.Opaque != "" || strings.Contains(address.Path, `\`) {
		return fault.New(fault.Blocked, "%s is not a plain local path", address).Next("write it like file:///path/to/page.html")
	}
	_, err := p.Resolve(PathOf(address))
	return err
}

// PathOf is the local path of a file: URL.
func PathOf(address *url.URL) string {
	path := address.Path
	if runtime.GOOS == "windows" {
		path = strings.TrimPrefix(path, "/")
	}
	return filepath.FromSlash(path)
}

// Create makes a new owner-only file in the home's output folder. The last *
// in pattern becomes a random string.
func Create(s *settings.Settings, pattern string) (*os.File, error) {
	if err := os.MkdirAll(s.InHome(Output), 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(s.InHome(Output), pattern)
}

// Write is Create for content that is at hand. It returns the path.
func Write(s *settings.Settings, pattern string, content []byte) (string, error) {
	file, err := Create(s, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}
