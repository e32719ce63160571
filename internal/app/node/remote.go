package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	// BackgroundIdle is how long a node that a client started waits to be needed again.
	BackgroundIdle = 30 * time.Minute
	// BackgroundFlag makes serve read its settings from stdin, and answer on
	// stdout, which it then closes: with nothing, or with why it cannot start.
	BackgroundFlag = "--background"
	maxLogBytes    = 10 << 20
	addressLimit   = 10 * time.Second
)

// ErrNotRunning says that a home has no node.
var ErrNotRunning = fault.New(fault.NodeLost, "no node is running").Next("start one with cdp-node serve, or just make a call")

var errNoAddress = fault.New(fault.NodeLost, "a node holds the home, but has given no address in %s", addressFile).
	Next("it may be starting or stopping, so try again; if that lasts, see %s in its home, and end that process", LogFile)

// findAddress reads the address of a home's node. It waits a moment for one that is starting or stopping, or has lost node.json.
func findAddress(home string) (Address, error) {
	giveUp := time.Now().Add(addressLimit)
	// The lock is checked first: a dead node's port may be anyone's by now, and must not be sent the token.
	for inUse(home) {
		var address Address
		if readJSON(filepath.Join(home, addressFile), &address) == nil {
			return address, nil
		}
		if time.Now().After(giveUp) {
			return Address{}, errNoAddress
		}
		time.Sleep(lockRetry)
	}
	return Address{}, ErrNotRunning
}

// Dial connects to the node that runs in a home.
func Dial(home string) (*wire.Client, Address, error) {
	address, err := findAddress(home)
	if err != nil {
		return nil, address, err
	}
	conn, err := nats.Connect(address.NATS, nats.Token(address.Token), nats.CustomInboxPrefix(cmp.Or(address.Inbox, "_INBOX")),
		nats.NoReconnect(), nats.PingInterval(5*time.Second), nats.MaxPingsOutstanding(3))
	if err != nil {
		return nil, address, fault.New(fault.NodeLost, "the node (pid %d) does not answer: %v", address.Pid, err).
			Next("see %s in its home, and end that process if it hangs", LogFile)
	}
	return &wire.Client{Conn: conn}, address, nil
}

// AwaitExit waits until the home has no node.
func AwaitExit(ctx context.Context, home string) error {
	lock := flock.New(filepath.Join(home, lockFile))
	_, err := lock.TryRLockContext(ctx, lockRetry)
	_ = lock.Unlock()
	return err
}

// Remote is a client's way to its home's node. It starts one where there is none, also after one has died.
type Remote struct {
	Given settings.Given

	mu      sync.Mutex
	client  *wire.Client
	address Address
}

// Client returns a live client of a node that has the given settings.
func (r *Remote) Client(ctx context.Context) (*wire.Client, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.client != nil && !r.client.Conn.IsClosed() {
		return r.client, nil
	}
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	client, address, err := Dial(r.Given.Home())
	started := false
	if err != nil {
		if started, err = r.start(ctx); err != nil {
			return nil, err
		}
		client, address, err = Dial(r.Given.Home())
	}
	if err != nil {
		return nil, err
	}
	if err := r.agree(ctx, client, address, started); err != nil {
		client.Conn.Close()
		return nil, err
	}
	r.client = client
	r.address = address
	return client, nil
}

// agree checks a node's version, and has it take this client's settings, unless it was started with them.
func (r *Remote) agree(ctx context.Context, client *wire.Client, address Address, started bool) error {
	if address.Version != Version {
		return fault.New(fault.Conflict, "the running node is version %s, and this program is %s", address.Version, Version).
			Next("run cdp-node stop; the next call starts the new version")
	}
	others := maps.Clone(r.Given)
	delete(others, "home")
	if started || len(others) == 0 {
		return nil
	}
	return client.Control(ctx, wire.ControlSettings, r.Given).Decode(new(struct{}))
}

// Address is that of the node that Client last reached.
func (r *Remote) Address() Address {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.address
}

// start makes sure that a node answers in the home, and reports whether it started it. Of clients that race, one does.
func (r *Remote) start(ctx context.Context) (bool, error) {
	home := r.Given.Home()
	if err := makeHome(home); err != nil {
		return false, err
	}
	lock := flock.New(filepath.Join(home, startFile))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return false, err
	}
	defer func() { _ = lock.Unlock() }()
	// A node that holds the home but does not answer is on its way up or down.
	patience, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for retry := time.Tick(lockRetry); inUse(home); <-retry {
		client, _, err := Dial(home)
		if err == nil {
			client.Conn.Close()
			return false, nil
		}
		if patience.Err() != nil {
			return false, err
		}
	}
	return true, r.spawn(ctx, home)
}

func (r *Remote) spawn(ctx context.Context, home string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	logPath := filepath.Join(home, LogFile)
	if info, err := os.Stat(logPath); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(logPath, logPath+".old")
	}
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	// On stdin, settings stay out of the process list; in the home, the node pins no one's working folder.
	homeValue, _ := json.Marshal(home)
	given, _ := json.Marshal(settings.Given{"home": homeValue}.Over(r.Given))
	cmd := exec.Command(program, "serve", BackgroundFlag) //nolint:noctx // The node outlives its first client.
	cmd.Dir = home
	cmd.Stdin = bytes.NewReader(given)
	cmd.Stderr = log
	cmd.SysProcAttr = detached()
	answer, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = answer.Close() })()
	said, err := io.ReadAll(answer)
	go func() { _ = cmd.Wait() }() // Reaps it, should it end before this process does.
	if failure := new(fault.Error); json.Unmarshal(said, failure) == nil {
		return failure
	}
	if err != nil || !inUse(home) {
		return fault.New(fault.NodeLost, "the node did not start").Next("see %s", logPath)
	}
	return nil
}
