package chrome

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/hostfilter"
)

const (
	// ownerFile, in the profile, holds the pid of the browser that a node started, and is locked while that node lives.
	ownerFile = "cdp-node.pid"
	logFile   = "cdp-node-chrome.log"
	// ExitGrace is how long a closing browser gets to save its cookies.
	ExitGrace = 5 * time.Second
	// probeEvery paces the checks on what gives no signal: a file, another's child.
	probeEvery = 20 * time.Millisecond
)

// LaunchOptions describe a browser to start.
type LaunchOptions struct {
	Path     string // Empty finds one.
	Profile  string
	Headless bool
	Port     int  // Also listen on this loopback port, if not zero.
	WebMCP   bool // Let pages offer tools, which Chrome does not by default.
	Args     []string
	// AllowHost, if not empty, is all the hosts that the browser may connect to.
	AllowHost []string
}

// Process is a browser that the node started.
type Process struct {
	Transport cdpconn.Transport
	// Hosts enforces AllowHost. A browser context's proxy must be given through its Proxy.
	Hosts *hostfilter.Filter
	// Headless and IgnoresAppLinks say how it treats its own prompts.
	Headless, IgnoresAppLinks bool

	profile string
	process *os.Process
	exited  chan struct{}
}

// Launch starts a browser that does not outlive this process, however that ends. On Unix it is driven
// over a pipe and exits when that closes; one that is too busy to notice is killed after ExitGrace.
func Launch(ctx context.Context, options LaunchOptions) (*Process, error) {
	path, err := Find(options.Path)
	if err != nil {
		return nil, err
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Profile, 0o700); err != nil {
		return nil, fault.New(fault.NotConnected, "cannot create the profile: %v", err).
			Next("set user-data-dir to a folder that you can write")
	}
	if err := claimProfile(ctx, options.Profile); err != nil {
		return nil, err
	}
	// A file, not a pipe: Chrome's helpers would hold a pipe open after it exits.
	log, err := os.OpenFile(filepath.Join(options.Profile, logFile), os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &Process{Hosts: hostfilter.New(options.AllowHost), profile: options.Profile, exited: make(chan struct{})}
	p.Headless = options.Headless
	p.IgnoresAppLinks = options.ignoresAppLinks()
	cmd, err := options.command(path, p.Hosts)
	if err == nil {
		cmd.Stderr = log
		err = p.start(ctx, cmd, options.Port)
	}
	if err != nil {
		p.Hosts.Close()
		return nil, err
	}
	return p, nil
}

func (o LaunchOptions) command(path string, hosts *hostfilter.Filter) (*exec.Cmd, error) {
	flags, err := hosts.Flags(o.flags())
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, flags...) //nolint:noctx // The browser outlives the call that needed it.
	appLinks, err := o.appLinkEnvironment()
	if err != nil {
		return nil, err
	}
	cmd.Env, err = hosts.Environment(slices.Concat(os.Environ(), localeEnvironment(), appLinks))
	return cmd, err
}

func (o LaunchOptions) check() error {
	if slices.Contains(defaultProfiles(), filepath.Clean(o.Profile)) {
		return fault.New(fault.NotConnected, "Chrome allows no debugging of its default profile, %s", o.Profile).
			Next("leave user-data-dir unset for a dedicated profile; or " + useSystemChrome)
	}
	if !o.Headless && !HasDisplay() {
		return fault.New(fault.NotConnected, "there is no display to show Chrome on").Next("set DISPLAY, or leave headless unset")
	}
	return nil
}

func (o LaunchOptions) flags() []string {
	flags := []string{
		"--user-data-dir=" + o.Profile, "--no-startup-window", "--window-size=1280,800",
		"--no-first-run", "--no-default-browser-check", "--hide-crash-restore-bubble", "--disable-search-engine-choice-screen",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-breakpad", "--disable-domain-reliability", "--metrics-recording-only", "--no-pings",
		"--disable-features=" + strings.Join(o.disabledFeatures(), ","),
		// Lanes work in windows that nobody looks at.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
	}
	if o.WebMCP {
		flags = append(flags, "--enable-features=WebMCP")
	}
	if o.Headless {
		flags = append(flags, "--headless", mouseFlag)
	}
	if !HasDisplay() {
		flags = append(flags, "--disable-gpu") // Emulating one is slower than drawing without.
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chrome refuses to start as root with one.
	}
	return append(flags, o.Args...)
}

// disabledFeatures go in one flag, since Chrome reads only the last --disable-features.
func (o LaunchOptions) disabledFeatures() []string {
	features := []string{
		"Translate", "OptimizationHints", "MediaRouter", "AutofillServerCommunication", "NetworkTimeServiceQuerying",
		// This would hold a page's timers after each input until the next frame, and an action waits for those.
		"DeferRendererTasksAfterInput",
	}
	if o.Headless {
		// Each window would load two pages for an address bar that nobody sees, at several times the cost of its tab.
		features = append(features, "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup")
	}
	return features
}

// run starts cmd and reaps it, and whatever it leaves behind, when it exits.
func (p *Process) run(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return fault.New(fault.NotConnected, "cannot start Chrome: %v", err).Next("check chrome-path")
	}
	p.process = cmd.Process
	unguard, err := killWithParent(p.process)
	if err != nil {
		slog.Warn("a Chrome that hangs may outlive this node", "error", err)
		unguard = func() {}
	}
	// Without the file, the next node only fails to recognise a browser that this one left.
	owner := filepath.Join(p.profile, ownerFile)
	_ = os.WriteFile(owner, []byte(strconv.Itoa(p.Pid())), 0o600)
	lock := flock.New(owner)
	_, _ = lock.TryLock()
	go func() {
		defer close(p.exited)
		_ = cmd.Wait()
		killTree(p.process)
		unguard()
		p.Hosts.Close()
		_ = lock.Unlock()
		_ = os.Remove(owner)
	}()
	return nil
}

// Pid is the browser's main process.
func (p *Process) Pid() int { return p.process.Pid }

// Stop waits for a browser that was asked to close, and kills it after grace.
func (p *Process) Stop(grace time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(grace):
		killTree(p.process)
		<-p.exited
	}
	if p.Transport != nil {
		_ = p.Transport.Close()
	}
}

// StartFailure explains a browser that exited before it answered.
func (p *Process) StartFailure() error {
	content, _ := os.ReadFile(filepath.Join(p.profile, logFile))
	last := strings.TrimSpace(strings.ToValidUTF8(string(content[max(0, len(content)-600):]), ""))
	failure := fault.New(fault.NotConnected, "Chrome ended as it started: %s", last)
	if strings.Contains(last, "$DISPLAY") {
		return failure.Next("no display answered; set DISPLAY, or set headless")
	}
	return failure.Next("check chrome-path and chrome-arg, and that no other Chrome uses %s", p.profile)
}

// claimProfile makes sure that no browser holds the profile. The browser of a
// node that was killed is already closing, and gets time to finish.
func claimProfile(ctx context.Context, profile string) error {
	holder := lockHolder(profile)
	if holder == 0 {
		return nil
	}
	if !orphaned(profile, holder) {
		return fault.New(fault.NotConnected, "the profile %s is in use by another Chrome (pid %d)", profile, holder).
			Next("close that Chrome, or set another user-data-dir, or attach to it with cdp-url")
	}
	grace, cancel := context.WithTimeout(ctx, ExitGrace)
	defer cancel()
	free := func() bool { return lockHolder(profile) == 0 }
	if probe(grace, free) == nil {
		return nil
	}
	if process, err := os.FindProcess(holder); err == nil {
		killTree(process)
	}
	return probe(ctx, free)
}

// orphaned reports whether a node that has ended started this browser. That
// node's pid could not tell: it lives on until someone reaps the process.
func orphaned(profile string, browser int) bool {
	lock := flock.New(filepath.Join(profile, ownerFile), flock.SetFlag(os.O_RDONLY))
	free, _ := lock.TryRLock()
	_ = lock.Unlock()
	content, _ := os.ReadFile(lock.Path())
	return free && string(content) == strconv.Itoa(browser)
}

func probe(ctx context.Context, done func() bool) error {
	ticker := time.NewTicker(probeEvery)
	defer ticker.Stop()
	for !done() {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
