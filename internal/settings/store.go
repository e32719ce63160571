package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// FileName is the settings file in the home.
const FileName = "config.json"

// Store holds the settings of a running node.
type Store struct {
	path    string
	current atomic.Pointer[Settings]

	mu       sync.Mutex // Guards the fields below, and orders changes.
	given    Given      // From flags, the environment and clients.
	saved    Given      // From the file.
	seen     fs.FileInfo
	watchers []func(*Settings)
}

// Open lays given over the config file of the home that it names.
func Open(given Given) (*Store, error) {
	s := &Store{path: filepath.Join(given.Home(), FileName)}
	s.seen, _ = os.Stat(s.path)
	saved, err := s.readFile()
	if err != nil {
		return s, err
	}
	given, err = given.normalize(workingFolder())
	if err != nil {
		return s, err
	}
	return s, s.adopt(given, saved)
}

// Get returns the current settings, which the caller must not change.
func (s *Store) Get() *Settings { return s.current.Load() }

// Watch calls changed now and after each change. It must not call the store.
func (s *Store) Watch(changed func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers = append(s.watchers, changed)
	changed(s.Get())
}

// Refresh takes up an edit of the file. A broken edit is logged and changes nothing.
func (s *Store) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, _ := os.Stat(s.path)
	if sameVersion(info, s.seen) {
		return
	}
	s.seen = info
	saved, err := s.readFile()
	if err == nil {
		err = s.adopt(s.given, saved)
	}
	if err != nil {
		slog.Warn("keeping the earlier settings", "error", err)
	}
}

// sameVersion reports whether a file is unchanged. nil stands for no file.
func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

// Apply takes the settings that a client was given, or refuses them all,
// naming those that differ and cannot change now.
func (s *Store) Apply(given Given, connected bool) error {
	given, err := given.normalize(string(s.Get().Home))
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(given, "home") // It is how the client found this node.
	wanted, err := given.Over(s.given).Over(s.saved).resolve()
	if err != nil {
		return err
	}
	var refused []string
	for _, key := range Keys() {
		switch {
		case bytes.Equal(key.encode(wanted), key.encode(s.Get())):
			delete(given, key.Name)
		case given[key.Name] != nil && (key.Applies == "" || key.Applies == "connect" && connected):
			refused = append(refused, key.Name)
		}
	}
	if len(refused) > 0 {
		return fault.New(fault.Conflict, "the running node has another value for %s", strings.Join(refused, ", ")).
			Next("run cdp-node stop and try again, or leave the setting out, or use another home")
	}
	if len(given) == 0 {
		return nil
	}
	return s.adopt(given.Over(s.given), s.saved)
}

// Save writes settings to the file; null removes one. They then win over flags
// and variables until the node restarts.
func (s *Store) Save(patch Given) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	values, err := patch.normalize(filepath.Dir(s.path))
	if err != nil {
		return err
	}
	saved, err := s.readFile()
	if err != nil {
		return err
	}
	given := maps.Clone(s.given)
	for name := range patch {
		key, _ := keyNamed(name)
		if key.Name == "home" {
			return errHomeInFile
		}
		delete(saved, key.Name)
		delete(given, key.Name)
	}
	saved = values.Over(saved)
	if _, err := given.Over(saved).resolve(); err != nil {
		return err
	}
	data, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	if err := atomicfile.Write(s.path, append(data, '\n')); err != nil {
		return err
	}
	s.seen, _ = os.Stat(s.path)
	return s.adopt(given, saved)
}

// IsSaved reports whether the file has a setting, with the value that is in force.
func (s *Store) IsSaved(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	key, _ := keyNamed(name)
	return bytes.Equal(s.saved[key.Name], key.encode(s.Get()))
}

var errHomeInFile = fault.New(fault.InvalidArgument, "home cannot be set in %s", FileName).Next("use --home or CDP_NODE_HOME")

func (s *Store) readFile() (Given, error) {
	data, err := os.ReadFile(s.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.InvalidArgument, "cannot read the settings: %v", err).Next("make the file yours to read")
	}
	saved, err := parseFile(s.path, data)
	if err == nil {
		saved, err = saved.normalize(filepath.Dir(s.path))
	}
	if saved["home"] != nil {
		return nil, errHomeInFile
	}
	return saved, err
}

// adopt makes the layers current. Settings that need a restart keep their value.
func (s *Store) adopt(given, saved Given) error {
	next, err := given.Over(saved).resolve()
	if err != nil {
		return err
	}
	if running := s.Get(); running != nil {
		for _, key := range Keys() {
			if key.Applies == "" {
				key.field(next).Set(key.field(running))
			}
		}
	}
	s.given = given
	s.saved = saved
	s.current.Store(next)
	for _, changed := range s.watchers {
		changed(next)
	}
	return nil
}
