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
	return fmt.Sprintf("%s-%.20s_%.8x", s.BuPrefix, strings.Trim(otherRuns.ReplaceAllString(strings.ToLower(laneName), "-"), "-"), sha256.Sum256([]byte(laneName)))
}

// Pool holds a node's daemons. Its zero value is ready.
type Pool struct {
	mu       sync.Mutex
	daemons  map[string]*Daemon // By lane.
	shortDir string             // For the sockets whose path in the home would be too long.
	watchers sync.WaitGroup
}

// For returns a lane's daemon, listening on a socket that is still its own.
func (p *Pool) For(s *settings.Settings, l *lane.Lane, chrome *browser.Browser) (*Daemon, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if d := p.daemons[l.Name]; d != nil && d.lane == l {
		return d, d.listen()
	} else if d != nil {
		p.remove(d)
	}
	name := Name(s, l.Name)
	dir, err := p.dirFor(s, name)
	if err != nil {
		return nil, err
	}
	d := newDaemon(name, dir, l, chrome)
	if p.daemons == nil {
		p.daemons = map[string]*Daemon{}
	}
	p.daemons[l.Name] = d
	p.watchers.Go(func() {
		select {
		case <-l.Done():
			p.mu.Lock()
			p.remove(d)
			p.mu.Unlock()
		case <-d.ctx.Done():
		}
		d.serving.Wait()
	})
	return d, d.listen()
}

func (p *Pool) dirFor(s *settings.Settings, name string) (dir string, err error) {
	if dir = s.InHome("harness", "run"); overTCP || len(endpoint(dir, name)) <= maxSocketPath {
		return dir, nil
	}
	if p.shortDir == "" {
		p.shortDir, err = os.MkdirTemp("/tmp", "cdp-") // The temporary folder of macOS is itself too long.
	}
	return p.shortDir, err
}

func (p *Pool) remove(d *Daemon) {
	if p.daemons[d.lane.Name] == d {
		delete(p.daemons, d.lane.Name)
		d.stop()
	}
}

// Close ends every daemon, and waits for them.
func (p *Pool) Close() {
	p.mu.Lock()
	for _, d := range p.daemons {
		p.remove(d)
	}
	if p.shortDir != "" {
		_ = os.RemoveAll(p.shortDir)
	}
	p.mu.Unlock()
	p.watchers.Wait()
}
