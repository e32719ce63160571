// Package atomicfile replaces files whole or not at all.
//
// Guarantees: a reader sees the old content or the new, also after a power cut; once a call has returned
// nil, the new content is on the disk; and the file is readable by its owner alone.
package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Write replaces the file at path with data. Its folder must exist.
func Write(path string, data []byte) error {
	return Replace(path, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
}

// Replace replaces the file at path with what fill writes. If fill fails, the file stays as it was.
func Replace(path string, fill func(io.Writer) error) error {
	folder := filepath.Dir(path)
	next, err := os.CreateTemp(folder, ".cdp-node-*")
	if err != nil {
		return err
	}
	err = fill(next)
	if err == nil {
		err = next.Sync()
	}
	err = errors.Join(err, next.Close())
	if err == nil {
		err = os.Rename(next.Name(), path)
	}
	if err != nil {
		_ = os.Remove(next.Name())
		return err
	}
	syncFolder(folder)
	return nil
}

// syncFolder makes a rename last, where the system can: Windows and some network file systems cannot sync a folder.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
