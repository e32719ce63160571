package toolgw

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
)

// savedFile is a file that a tool wrote. A farm brings it to the caller.
type savedFile struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// destination checks, before any work is done, where a caller wants a file. It is empty for the home's output folder.
func (c *Call) destination(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	resolved, err := c.files().Resolve(path)
	if info, statErr := os.Stat(resolved); statErr == nil && !info.Mode().IsRegular() {
		return "", invalid(path+" is not a plain file", "give the name of the file to write")
	}
	return resolved, err
}

// save has write fill a new file, and delivers it. pattern names it, as for files.Create, if path is empty.
func (c *Call) save(path, pattern string, write func(*os.File) error) (savedFile, error) {
	to, err := c.destination(path)
	if err != nil {
		return savedFile{}, err
	}
	file, err := files.Create(c.settings, pattern)
	if err != nil {
		return savedFile{}, err
	}
	if err = errors.Join(write(file), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return savedFile{}, err
	}
	return deliver(file.Name(), to)
}

// deliver moves a finished file to its destination, if it has one. What was there is replaced whole or not at all.
func deliver(from, to string) (savedFile, error) {
	info, err := os.Stat(from)
	if err != nil {
		return savedFile{}, err
	}
	if to == "" {
		return savedFile{from, info.Size()}, nil
	}
	if err := copyOver(from, to); err != nil {
		return savedFile{}, fault.New(fault.InvalidArgument, "%s cannot be written: %v", to, err).Next("the file is at %s", from)
	}
	_ = os.Remove(from)
	return savedFile{to, info.Size()}, nil
}

// copyOver copies, since the home may be on another disk.
func copyOver(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(to), ".cdp-node-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = io.Copy(next, source)
	if err = errors.Join(err, next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), to)
}
