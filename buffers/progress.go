package buffers

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// progress keeps a file that says how far the store has come, and whether events are waiting for it. The file is never synced,
// so it is true only until the machine goes down. With it, a start can tell a kill that lost nothing from one that did.
type progress struct {
	boot string

	mu      sync.Mutex
	file    *os.File // Nil if it cannot be written.
	waiting int
	lastSeq uint64
}

// lastProgress is what the run before this one left.
type lastProgress struct {
	lastSeq uint64
	// idle is set if it is certain that no event came after lastSeq.
	idle bool
}

// bootID names the machine's present run. It is empty where the system does not say.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

func openProgress(dir string) (*progress, lastProgress) {
	p := &progress{boot: bootID()}
	path := filepath.Join(dir, ledgerFolder, "progress")
	var last lastProgress
	var waiting int
	var boot string
	text, _ := os.ReadFile(path)
	if _, err := fmt.Sscanf(string(text), "%d %d %s", &last.lastSeq, &waiting, &boot); err == nil {
		last.idle = waiting == 0 && boot == p.boot
	}
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		p.file, err = os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	}
	if err != nil {
		slog.Warn("after a kill, readers will be told that events may be lost", "error", err)
	}
	return p, last
}

// begin counts an event that waits for the store.
func (p *progress) begin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting++
	if p.waiting == 1 {
		p.write()
	}
}

// end counts an event that waits no more.
func (p *progress) end(lastSeq uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting--
	p.lastSeq = lastSeq
	if p.waiting == 0 {
		p.write()
	}
}

// write overwrites the file in place, which works on a full disk too.
func (p *progress) write() {
	if p.file != nil {
		_, _ = p.file.WriteAt(fmt.Appendf(nil, "%020d %d %s\n", p.lastSeq, p.waiting, p.boot), 0)
	}
}

func (p *progress) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.file != nil {
		_ = p.file.Close()
		p.file = nil
	}
}
