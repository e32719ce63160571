package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// The node's own files in a home.
const (
	addressFile  = "node.json"
	identityFile = "identity.json"
	lockFile     = "node.lock"  // Held for as long as a node runs: the lock, not a file, says who owns a home.
	startFile    = "start.lock" // Held by the client that starts one.
	LogFile      = "node.log"
	lockRetry    = 5 * time.Millisecond
)

// Address is the content of node.json, which exists while a node takes calls.
type Address struct {
	Pid     int    `json:"pid"`
	Version string `json:"version"`
	Name    string `json:"name"`
	HTTP    string `json:"http"`
	NATS    string `json:"nats"`
	Token   string `json:"token"`
	// Inbox is set on a farm's client or observer: a NATS client needs this inbox prefix to read the hub's streams.
	Inbox string `json:"inbox,omitempty"`
}

// identity outlasts a run. The name is in every stored subject, and the token in clients' settings.
type identity struct {
	Name  string `json:"name"`
	Token string `json:"token"`
}

func makeHome(home string) error {
	err := os.MkdirAll(home, 0o700)
	if err == nil {
		err = os.Chmod(home, 0o700)
	}
	if err != nil {
		return fault.New(fault.InvalidArgument, "cannot use the home: %v", err).Next("set home to a folder that is yours")
	}
	return nil
}

func lockHome(ctx context.Context, home string) (*flock.Flock, error) {
	if err := makeHome(home); err != nil {
		return nil, err
	}
	// A client's check, or a node that was just killed, holds it for a moment.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	lock := flock.New(filepath.Join(home, lockFile))
	if held, _ := lock.TryLockContext(ctx, lockRetry); !held {
		return nil, fault.New(fault.Conflict, "a node is running in %s already", home).
			Next("use it, or end it with cdp-node stop, or choose another home")
	}
	_ = os.Remove(filepath.Join(home, addressFile)) // Left by a node that was killed.
	return lock, nil
}

// inUse reports whether a node holds the home.
func inUse(home string) bool {
	lock := flock.New(filepath.Join(home, lockFile), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}

func loadIdentity(s *settings.Settings, name string) (self identity, err error) {
	path := s.InHome(identityFile)
	if err := readJSON(path, &self); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return self, fault.New(fault.InvalidArgument, "cannot read %s: %v", path, err).
			Next("delete it, and start once with the name that the node had")
	}
	if self.Name != "" && name != "" && name != self.Name {
		return self, fault.New(fault.Conflict, "this home's history is stored under the name %q, not %q", self.Name, name).
			Next("keep that name, or use another home")
	}
	if self.Name != "" && self.Token != "" {
		return self, nil
	}
	self = identity{Name: cmp.Or(self.Name, name, hostName(), "node"), Token: rand.Text()}
	return self, writeJSON(path, self)
}

// hostName is the machine's name, as far as it can stand in a subject.
func hostName() string {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	return regexp.MustCompile(`[^\w-]`).ReplaceAllString(host, "")
}

func readJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

func writeJSON(path string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'))
}
