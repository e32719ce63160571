package buffers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/atomicfile"
	"github.com/cdp-node/cdp-node/internal/streams"
)

const (
	ledgerFolder = "ledgers"
	maxHoles     = 256
)

// ledgerFile is what is kept of a store beside its stream. It is synced at each change.
type ledgerFile struct {
	streams.Ledger
	Node  string `json:"node"`
	Epoch string `json:"epoch"`
	// Origin is, for a copy, the epoch of the worker's store.
	Origin string `json:"origin,omitempty"`
	// Reserved is, for the node's own store, a sequence that no event has passed.
	Reserved uint64 `json:"reserved,omitempty"`
	// Closed says that the node stopped in order, and that Reserved is its last sequence.
	Closed bool `json:"closed,omitempty"`
}

// store is one event stream and its ledger: the node's own, or a hub's copy of a worker's. It has one writer.
type store struct {
	js        jetstream.JetStream
	name      string
	path      string
	retention Retention

	stream jetstream.Stream // The writer's own.
	usage  usage            // The writer's own.

	changing sync.Mutex // Held while the ledger is changed, saved and shown.
	mu       sync.Mutex
	file     ledgerFile
}

func newEpoch() string { return strings.ToLower(rand.Text()[:8]) }

func ledgerPath(dir, stream string) string { return filepath.Join(dir, ledgerFolder, stream+".json") }

// readLedger gives a zero file if there is none that can be read.
func readLedger(path string) ledgerFile {
	var file ledgerFile
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		if !errors.Is(err, os.ErrNotExist) {
			slog.Error("a ledger cannot be read, and is begun anew", "path", path, "error", err)
		}
		return ledgerFile{}
	}
	return file
}

// openStore creates a stream, or applies the retention to the one that is there. fresh is the ledger for a new one.
// Nobody is shown the ledger yet.
func openStore(ctx context.Context, js jetstream.JetStream, config Config, name string, fresh ledgerFile) (*store, error) {
	s := &store{js: js, name: name, path: ledgerPath(config.Dir, name), retention: config.Retention, usage: newUsage()}
	s.file = readLedger(s.path)
	var err error
	s.stream, err = js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = s.create(ctx, fresh)
	} else if err == nil {
		err = s.reopen(ctx, fresh)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the stream %s: %w", name, err)
	}
	s.file.Run = newEpoch()
	return s, nil
}

// create makes the stream. If only its description was damaged, the server finds its events again, and the epoch is kept.
func (s *store) create(ctx context.Context, fresh ledgerFile) (err error) {
	hadLedger := s.file.Epoch != ""
	if !hadLedger {
		s.file = fresh
	}
	s.file.Node = fresh.Node
	if s.stream, err = s.js.CreateStream(ctx, s.config()); err != nil {
		return err
	}
	state := s.stream.CachedInfo().State
	if state.LastSeq > 0 {
		s.file.Evicted = s.file.Evicted || state.FirstSeq > 1
		return nil
	}
	s.file = fresh
	if hadLedger {
		s.stream, err = s.js.UpdateStream(ctx, s.config())
	}
	return err
}

// reopen changes the stream only if it must, since a kill during that would lose its description.
func (s *store) reopen(ctx context.Context, fresh ledgerFile) (err error) {
	info := s.stream.CachedInfo()
	old, state := info.Config, info.State
	if epoch := old.Metadata[streams.MetaEpoch]; epoch == "" || epoch != s.file.Epoch {
		// With no ledger, all that is missing is put down to retention.
		s.file = fresh
		if epoch != "" {
			s.file.Epoch = epoch
		}
		s.file.Evicted = state.FirstSeq > 1
		if state.NumDeleted > 0 {
			s.file.Thinned = state.LastSeq
		}
	}
	s.file.Node = fresh.Node
	config := s.config()
	sameLimits := config.MaxBytes == old.MaxBytes && config.MaxAge == old.MaxAge && config.MaxMsgsPerSubject == old.MaxMsgsPerSubject
	if sameLimits && slices.Equal(config.Subjects, old.Subjects) {
		return nil
	}
	if streams.Describe(info, nil).Aging || int64(state.Bytes) > config.MaxBytes {
		s.file.Evicted = true
	}
	if config.MaxMsgsPerSubject < old.MaxMsgsPerSubject {
		s.file.Thinned = max(s.file.Thinned, state.LastSeq)
	}
	if err := s.save(s.file); err != nil {
		slog.Error("a ledger was not saved", "error", err)
	}
	s.stream, err = s.js.UpdateStream(ctx, config)
	return err
}

// config describes the stream. Events go in by a private subject: on the public one, a subscriber
// that replied would spoil the acks, and one that stalled would slow the node.
func (s *store) config() jetstream.StreamConfig {
	private, public := s.privatePrefix()+">", s.publicPrefix()+">"
	config := jetstream.StreamConfig{
		Name:              s.name,
		Subjects:          []string{private, s.fillerSubject()},
		SubjectTransform:  &jetstream.SubjectTransformConfig{Source: private, Destination: public},
		AllowDirect:       true,
		MaxBytes:          s.retention.Bytes,
		MaxAge:            s.retention.Age,
		MaxMsgsPerSubject: int64(s.retention.PerSubject),
		Duplicates:        time.Second,
		Metadata:          map[string]string{streams.MetaNode: s.file.Node, streams.MetaEpoch: s.file.Epoch},
	}
	if s.name == events.Stream {
		config.RePublish = &jetstream.RePublish{Source: public, Destination: public}
	}
	return config
}

func (s *store) publicPrefix() string { return "cdp.events." + s.ledger().Node + "." }

func (s *store) privatePrefix() string {
	if s.name == events.Stream {
		return "cdp.in." + s.ledger().Node + "."
	}
	return "cdp.in." + s.name + "."
}

// private gives the subject by which the events of a public one go in.
func (s *store) private(public string) string {
	return s.privatePrefix() + strings.TrimPrefix(public, s.publicPrefix())
}

func (s *store) fillerSubject() string { return "cdp.in.filler_" + s.name }

func (s *store) ledger() ledgerFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.file
}

// change saves a change of the ledger, and shows it to readers. It holds in memory even if that fails.
func (s *store) change(ctx context.Context, apply func(*ledgerFile)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	file := s.apply(apply)
	return errors.Join(s.save(file), s.publish(ctx, file))
}

// show is change for what need not outlast the process.
func (s *store) show(ctx context.Context, apply func(*ledgerFile)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	return s.publish(ctx, s.apply(apply))
}

// keep is change for what readers do not see.
func (s *store) keep(apply func(*ledgerFile)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	return s.save(s.apply(apply))
}

func (s *store) apply(apply func(*ledgerFile)) ledgerFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.file.Holes = slices.Clone(s.file.Holes)
	apply(&s.file)
	return s.file
}

func (s *store) save(file ledgerFile) error {
	file.Run, file.Unheard = "", nil
	data, err := json.Marshal(file)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(s.path, data)
}

func (s *store) publish(ctx context.Context, file ledgerFile) error {
	data, err := json.Marshal(file.Ledger)
	if err != nil {
		return err
	}
	_, err = s.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name:     streams.LedgerPrefix + s.name,
		Subjects: []string{"cdp.in.ledger_" + s.name},
		Storage:  jetstream.MemoryStorage,
		MaxBytes: 1, // It holds no messages.
		Metadata: map[string]string{streams.MetaLedger: string(data)},
	})
	return err
}

// addHole appends the part of a hole that the ledger lacks.
func (f *ledgerFile) addHole(hole streams.Hole) {
	if count := len(f.Holes); count > 0 {
		last := &f.Holes[count-1]
		if last.After == hole.After && last.UpTo == hole.UpTo && last.Cause == hole.Cause {
			last.Missed = max(last.Missed, hole.Missed)
			return
		}
		if hole.UpTo <= last.UpTo && hole.After < last.UpTo {
			return
		}
		hole.After = max(hole.After, last.UpTo)
	}
	f.Holes = append(f.Holes, hole)
	if len(f.Holes) > maxHoles {
		f.Thinned = max(f.Thinned, f.Holes[0].UpTo) // So that its sequences are not taken for damage.
		f.Holes = f.Holes[1:]
	}
}

// newest gives the stream's last event that can be loaded, and then its state.
// The order matters: the server notices a damaged last block only as it loads it.
func (s *store) newest(ctx context.Context) (message streams.Message, state jetstream.StreamState, err error) {
	for range 2 {
		message, err = streams.Of(s.js).Last(ctx, s.name, "cdp.events.>")
		if err != nil {
			return message, state, err
		}
		info, err := s.stream.Info(ctx)
		if err != nil {
			return message, state, err
		}
		state = info.State
		if message.Seq > 0 || state.Msgs == 0 {
			break
		}
	}
	return message, state, nil
}
