package bus

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	retryEvery = time.Second
	// roomBytes must be free before a failed store is opened again, so that it does not fail at once.
	roomBytes = 8 << 20
)

// WatchStore tells changed when the store has failed, and with nil when it works again.
// After one failed write, as on a full disk, JetStream still reads a stream but
// leaves every write unanswered, until it is started anew.
func (b *Bus) WatchStore(changed func(failure error)) {
	b.watching.Go(func() {
		for {
			select {
			case <-b.log.trouble:
			case <-b.closing:
				return
			}
			health := b.server.Healthz(&server.HealthzOptions{})
			if health.Error == "" && b.server.JetStreamEnabled() {
				continue
			}
			changed(errors.New("the store cannot be written, and opens again once its disk has room: " + health.Error))
			if b.reopenStore() {
				changed(nil)
			}
		}
	})
}

// reopenStore tries until it has, or the bus closes.
func (b *Bus) reopenStore() bool {
	for retry := time.Tick(retryEvery); ; {
		select {
		case <-retry:
		case <-b.closing:
			return false
		}
		if !b.hasRoom() {
			continue
		}
		_ = b.server.ShutdownJetStream()
		err := b.server.EnableJetStream(&server.JetStreamConfig{
			StoreDir:     b.config.StoreDir,
			Domain:       b.config.Domain,
			MaxStore:     unbounded,
			MaxMemory:    unbounded,
			SyncInterval: syncEvery,
		})
		if err == nil {
			return true
		}
		slog.Error("the store did not open", "error", err)
	}
}

func (b *Bus) hasRoom() bool {
	probe := filepath.Join(b.config.StoreDir, "room")
	defer func() { _ = os.Remove(probe) }()
	return os.WriteFile(probe, make([]byte, roomBytes), 0o600) == nil
}
