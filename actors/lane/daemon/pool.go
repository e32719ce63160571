// Package daemon serves a lane on the socket of Browser Harness, so that the
// built-in harness, an installed one and an autopilot all drive the lane's tab.
// docs/python.md has the protocol.
//
// A daemon starts with its lane's first script and ends with the lane. It never
// reports a pid, since a client would end that process to restart it.
package daemon

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// maxSocketPath is what every system's socket address holds.
const maxSocketPath = 103

var (
	plainName = regexp.MustCompile(`^[a-z0-9-]{1,32}$`)
	otherRuns = regexp.MustCompile(`[^a-z0-9]+`)
)

// Name gives a lane's daemon a name that the harness accepts, and that no other
// lane's has, even on a disk that ignores letter case.
func Name(s *settings.Settings, laneName string) string {
	if laneName == lane.Default && s.BuName != "" {
		return s.BuName
	}
	if name := s.BuPrefix + "-" + laneName; plainName.MatchString(laneName) && !strings.EqualFold(name, s.BuName) {
		return name
	}
	readable := strings.Trim(otherRuns.ReplaceAllString(strings.ToLower(laneName), "-"), "-")
	return fmt.Sprintf("%s-%.20s_%.8x", s.BuPrefix, readable, sha256.Sum256([]byte(laneName)))
}

// Pool holds a node's daemons. Its zero value is ready.
type Pool struct {
	watchers sync.WaitGroup

	makeShortDir sync.Once
	shortDir     string // For the sockets whose path in the home would be too long.
	shortDirErr  error

	mu      sync.Mutex
	daemons map[string]*Daemon // By lane.
}

// For returns a lane's daemon, listening on a socket that is still its own.
func (p *Pool) For(s *settings.Settings, l *lane.Lane, chrome *browser.Browser) (*Daemon, error) {
	name := Name(s, l.Name)
	dir, err := p.dirFor(s, name)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	d := p.daemons[l.Name]
	if d == nil || d.lane != l {
		previous := d
		d = newDaemon(name, dir, l, chrome)
		if p.daemons == nil {
			p.daemons = map[string]*Daemon{}
		}
		p.daemons[l.Name] = d
		p.watchers.Go(func() { p.run(d, previous) })
	}
	p.mu.Unlock()
	return d, d.ensureListening()
}

// run owns a daemon's socket until its lane or the pool closes.
// previous is the daemon of an earlier lane of that name, which has the same path.
func (p *Pool) run(d, previous *Daemon) {
	if previous != nil {
		previous.cancel()
		<-previous.unbound
	}
	d.keepSocket()
	p.mu.Lock()
	if p.daemons[d.lane.Name] == d {
		delete(p.daemons, d.lane.Name)
	}
	p.mu.Unlock()
	d.events.close()
	d.serving.Wait()
}

func (p *Pool) dirFor(s *settings.Settings, name string) (string, error) {
	dir := s.InHome("harness", "run")
	if overTCP || len(endpoint(dir, name)) <= maxSocketPath {
		return dir, nil
	}
	// The temporary folder of macOS is itself too long.
	p.makeShortDir.Do(func() { p.shortDir, p.shortDirErr = os.MkdirTemp("/tmp", "cdp-") })
	return p.shortDir, p.shortDirErr
}

// Close ends every daemon, and waits for them. No call of For may be under way.
func (p *Pool) Close() {
	p.mu.Lock()
	for _, d := range p.daemons {
		d.cancel()
	}
	p.mu.Unlock()
	p.watchers.Wait()
	if p.shortDir != "" {
		_ = os.RemoveAll(p.shortDir)
	}
}
