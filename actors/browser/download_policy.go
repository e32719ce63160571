package browser

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// Chrome's download behaviours.
const (
	behaviorDefault      = "default"
	behaviorDeny         = "deny"
	behaviorAllow        = "allow"        // Files get the names that pages give.
	behaviorAllowAndName = "allowAndName" // Files are named by their ids.
)

// downloadPolicy is the parameters of setDownloadBehavior.
type downloadPolicy struct {
	Behavior  string `json:"behavior"`
	Folder    string `json:"downloadPath,omitempty"`
	ContextID string `json:"browserContextId,omitempty"`
	Events    bool   `json:"eventsEnabled"`
}

func setsDownloadBehavior(method string) bool {
	return method == "Browser.setDownloadBehavior" || method == "Page.setDownloadBehavior"
}

func parseDownloadPolicy(params jsonx.Raw) (downloadPolicy, error) {
	var p downloadPolicy
	readable := jsonx.Unmarshal(params, &p) == nil
	if readable && (p.Behavior == behaviorDefault || p.Behavior == behaviorDeny || p.allows() && p.Folder != "") {
		return p, nil
	}
	return p, fault.New(fault.InvalidArgument, "setDownloadBehavior needs a behavior, and for one that allows downloads a downloadPath").
		Next("give behavior deny, default, allow or allowAndName")
}

func (p downloadPolicy) allows() bool {
	return p.Behavior == behaviorAllow || p.Behavior == behaviorAllowAndName
}

// pathOf is where the client expects a download.
func (p downloadPolicy) pathOf(d *download) string {
	if p.Behavior == behaviorAllowAndName {
		return filepath.Join(p.Folder, d.began.GUID)
	}
	return filepath.Join(p.Folder, d.fileName())
}

// deliver puts a finished download in the client's folder too, if the client named one.
func (p downloadPolicy) deliver(d *download, last downloadEvent) error {
	if !p.allows() || filepath.Dir(last.Path) == filepath.Clean(p.Folder) {
		return nil
	}
	if !isWhole(last) {
		return errors.New("the file is not on this machine")
	}
	if err := os.MkdirAll(p.Folder, 0o700); err != nil {
		return err
	}
	return linkOrCopy(last.Path, p.pathOf(d))
}

// linkOrCopy makes a file appear whole under a second name, and replaces one that is there.
func linkOrCopy(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return atomicfile.Replace(to, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}

// clients is what the node's own DevTools clients have set up on one connection. Its zero value is ready.
type clients struct {
	mu       sync.Mutex
	policies []lanePolicy // One for each lane that has set one, the latest last.
	tunnels  []*Tunnel
}

type lanePolicy struct {
	lane string
	downloadPolicy
}

// setLaneDownloads takes the setDownloadBehavior of a raw command or a script.
func (l *link) setLaneDownloads(ctx context.Context, lane string, params jsonx.Raw) error {
	policy, err := parseDownloadPolicy(params)
	if err != nil {
		return err
	}
	if policy.ContextID == l.instance {
		policy.ContextID = ""
	}
	policy.Events = true
	if l.passesOn(policy) {
		err = l.root.Call(ctx, "Browser.setDownloadBehavior", policy, nil)
	} else if policy.ContextID != "" {
		err = l.directDownloads(ctx, policy.ContextID) // The client may have made this context itself.
	}
	if err != nil {
		return err
	}
	l.clients.forgetLane(lane)
	l.clients.mu.Lock()
	defer l.clients.mu.Unlock()
	l.clients.policies = append(l.clients.policies, lanePolicy{lane, policy})
	return nil
}

// passesOn reports whether Chrome is to get a client's folder, through the node's own session.
// An attached Chrome does, since its files may be out of the node's reach.
func (l *link) passesOn(policy downloadPolicy) bool {
	return !l.launches && policy.Behavior != behaviorDeny
}

// ForgetLane ends what a lane has set for downloads. It does not wait.
func (b *Browser) ForgetLane(lane string) {
	b.actor.Tell(func(s *state) {
		if s.link == nil {
			return
		}
		if policy, had := s.link.clients.forgetLane(lane); had && s.link.passesOn(policy) {
			s.link.setDownloadBehavior(policy.ContextID)
		}
	})
}

// forgetLane removes a lane's policy, and returns it.
func (c *clients) forgetLane(lane string) (downloadPolicy, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.policies, func(p lanePolicy) bool { return p.lane == lane })
	if i < 0 {
		return downloadPolicy{}, false
	}
	policy := c.policies[i].downloadPolicy
	c.policies = slices.Delete(c.policies, i, i+1)
	return policy, true
}

// interestedIn gives the policies that hold for a tab's downloads, and the tunnels that see the tab.
// A tab of no lane follows the latest policy of any.
func (c *clients) interestedIn(tab target.Info, owner string) ([]downloadPolicy, []*Tunnel) {
	var policies []downloadPolicy
	c.mu.Lock()
	for _, p := range slices.Backward(c.policies) {
		if (owner == "" || owner == p.lane) && (p.ContextID == "" || p.ContextID == tab.ContextID) {
			policies = append(policies, p.downloadPolicy)
			break
		}
	}
	c.mu.Unlock()
	tunnels := c.tunnelsInto(tab.ContextID)
	for _, tunnel := range tunnels {
		policies = append(policies, tunnel.downloadPolicy())
	}
	return policies, tunnels
}

func (c *clients) tunnelsInto(contextID string) []*Tunnel {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.tunnels), func(t *Tunnel) bool { return t.contextID != contextID })
}

func (c *clients) addTunnel(t *Tunnel) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tunnels = append(c.tunnels, t)
}

func (c *clients) removeTunnel(t *Tunnel) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tunnels = slices.DeleteFunc(c.tunnels, func(other *Tunnel) bool { return other == t })
}
