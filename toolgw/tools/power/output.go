package power

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
)

// captureTime bounds a call that makes a large file.
const captureTime = 2 * time.Minute

// savedFile is a file that a tool wrote, by the path at which the caller has it.
type savedFile struct {
	Path  string `json:"path" mask:"-"`
	Bytes int64  `json:"bytes"`
}

// readFile reads a file that the caller named, of up to limit bytes.
func readFile(c *tools.Call, name string, limit int64) ([]byte, error) {
	path, size, err := c.Files().Readable(name)
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, fault.New(fault.TooLarge, "%s is over the limit of %d MiB", name, limit>>20).Next("use a smaller file")
	}
	return os.ReadFile(path)
}

// destination checks, before any work is done, where a caller wants a file. It is empty for the home's output folder.
func destination(c *tools.Call, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	resolved, err := c.Files().Resolve(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(resolved); err == nil && !info.Mode().IsRegular() {
		return "", toolgw.Invalid(path+" is not a plain file", "give the name of the file to write")
	}
	return resolved, nil
}

// save has write fill a new file, and moves it to path. pattern names it, as for files.Create, if path is empty.
func save(c *tools.Call, path, pattern string, write func(*os.File) error) (*savedFile, error) {
	to, err := destination(c, path)
	if err != nil {
		return nil, err
	}
	file, err := files.Create(c.Settings, pattern)
	if err != nil {
		return nil, err
	}
	writeErr := write(file)
	if err := errors.Join(writeErr, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return nil, err
	}
	return handOver(c, file.Name(), to)
}

// handOver moves a finished file to its destination, if it has one. What was there is replaced whole or not at all.
func handOver(c *tools.Call, from, to string) (*savedFile, error) {
	info, err := os.Stat(from)
	if err != nil {
		return nil, err
	}
	if to == "" {
		return &savedFile{Path: c.DeliverAsked(from), Bytes: info.Size()}, nil
	}
	if err := copyOver(from, to); err != nil {
		return nil, fault.New(fault.InvalidArgument, "%s cannot be written: %v", to, err).Next("the file is at %s", from)
	}
	_ = os.Remove(from)
	return &savedFile{Path: to, Bytes: info.Size()}, nil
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
	return atomicfile.Replace(to, func(file io.Writer) error {
		_, err := io.Copy(file, source)
		return err
	})
}
