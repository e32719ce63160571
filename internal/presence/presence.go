// Package presence lets one process tell that another on the same machine has ended, however it ended.
//
// A process marks its presence by locking a file, and the system frees that lock when the process
// ends. Unlike a heartbeat, this mistakes neither a suspended process nor a restart of the watcher for a death.
package presence

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lockDelay is how long a new mark is left alone, since its file is made a moment before it is locked.
const lockDelay = 2 * time.Second

// Mark is one name's presence.
type Mark struct{ lock *flock.Flock }

// Announce marks a name as present in a folder, for as long as this process lives. The name must be fit for a file.
func Announce(folder, name string) (*Mark, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, name))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, errors.New(name + " is present already")
	}
	return &Mark{lock}, nil
}

// Abandon ends a mark as the end of its process would, so that Sweep finds it.
func (m *Mark) Abandon() error { return m.lock.Unlock() }

// Withdraw ends a mark and leaves nothing for Sweep.
func (m *Mark) Withdraw() error {
	if err := m.lock.Unlock(); err != nil {
		return err
	}
	return remove(m.lock.Path())
}

// Sweep calls cleanUp for each name whose process has ended. A name for which that reports false comes again at the next Sweep.
func Sweep(folder string, cleanUp func(name string) (done bool)) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if abandoned(path) && cleanUp(entry.Name()) {
			err = errors.Join(err, remove(path))
		}
	}
	return err
}

func abandoned(path string) bool {
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()).Abs() < lockDelay {
		return false
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	return err == nil && free && lock.Unlock() == nil
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
