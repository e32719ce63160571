package buffers

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/internal/streams"
)

const (
	// noisyShare is the part of retain-bytes past which a subject gives way before the oldest events of others do.
	noisyShare = 64
	// maxHeadroom bounds the room that trimming keeps free, so that the server's own limit is not reached.
	maxHeadroom = 16 << 20
	// maxTrimBytes bounds one step, so that subjects which share blocks give way in turn, and few blocks are loaded at once.
	maxTrimBytes = 1 << 20
	// recordOverhead is about what the server stores beside a subject and its data.
	recordOverhead = 80
	maxTracked     = 4096
)

// usage estimates which subjects take the most room in a store.
type usage struct {
	subjects  map[string]*subjectSize
	unchecked int64 // Bytes written since the store's size was looked at.
	checked   bool
	seeded    bool // It knows the subjects of earlier runs too.
}

type subjectSize struct {
	bytes           int64
	written, events int64 // What its average size is taken from.
}

func newUsage() usage { return usage{subjects: map[string]*subjectSize{}} }

func (z *subjectSize) average() int64 { return z.written / z.events }

func (r Retention) headroom() int64 { return min(r.Bytes/8, maxHeadroom) }

func (r Retention) noisy() int64 { return r.Bytes / noisyShare }

// willWrite counts an event. If it reports true, the writer must wait for its writes under way and call makeRoom first.
func (s *store) willWrite(subject string, data []byte) bool {
	bytes := int64(len(subject)+len(data)) + recordOverhead
	size := s.usage.of(subject)
	size.bytes += bytes
	size.written += bytes
	size.events++
	s.usage.unchecked += bytes
	return !s.usage.checked || s.usage.unchecked > s.retention.headroom()/2
}

func (u *usage) of(subject string) *subjectSize {
	if u.subjects[subject] == nil {
		u.subjects[subject] = &subjectSize{}
	}
	return u.subjects[subject]
}

// makeRoom takes the oldest events of the noisiest subjects from a store that is nearly full.
// If none is noisy it takes nothing, and the server's limit takes the oldest events of all.
func (s *store) makeRoom(ctx context.Context) error {
	u := &s.usage
	u.unchecked, u.checked = 0, true
	if len(u.subjects) > maxTracked {
		maps.DeleteFunc(u.subjects, func(_ string, size *subjectSize) bool { return size.bytes < s.retention.noisy()/16 })
	}
	for {
		info, err := s.stream.Info(ctx)
		if err != nil {
			return err
		}
		excess := int64(info.State.Bytes) + s.retention.headroom() - s.retention.Bytes
		if excess <= 0 {
			return nil
		}
		if !s.ledger().Evicted {
			if err := s.change(ctx, func(f *ledgerFile) { f.Evicted = true }); err != nil {
				return err
			}
		}
		if err := s.seedUsage(ctx); err != nil {
			return err
		}
		subject, size := u.noisiest()
		if size.bytes <= s.retention.noisy() {
			return nil
		}
		if err := s.trim(ctx, subject, size, excess); err != nil {
			return err
		}
	}
}

func (u *usage) noisiest() (string, *subjectSize) {
	name, largest := "", &subjectSize{}
	for subject, size := range u.subjects {
		if size.bytes > largest.bytes {
			name, largest = subject, size
		}
	}
	return name, largest
}

// trim frees up to about excess bytes of a subject, and always lowers its estimate.
// The newest event stays, so that its ordinal shows how many went.
func (s *store) trim(ctx context.Context, subject string, size *subjectSize, excess int64) error {
	info, err := s.stream.Info(ctx, jetstream.WithSubjectFilter(subject))
	if err != nil {
		return err
	}
	before := info.State
	count := int64(before.Subjects[subject])
	if count <= 1 {
		size.bytes = 0
		return nil
	}
	// The other limits may have taken some already.
	if held := count * size.average(); held < size.bytes*3/4 {
		size.bytes = held
		return nil
	}
	drop := min(excess, maxTrimBytes, size.bytes-s.retention.noisy())/size.average() + 1
	keep := max(count-drop, 1)
	if err := s.allowThinning(ctx, before.LastSeq); err != nil {
		return err
	}
	if err := s.stream.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeKeep(uint64(keep))); err != nil {
		return err
	}
	after, err := s.stream.Info(ctx)
	if err != nil {
		return err
	}
	size.bytes -= max(int64(before.Bytes)-int64(after.State.Bytes), 1)
	return nil
}

// seedUsage estimates, once, the subjects with the most events from the size of their newest.
func (s *store) seedUsage(ctx context.Context) error {
	if s.usage.seeded {
		return nil
	}
	info, err := s.stream.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return err
	}
	counts := info.State.Subjects
	busiest := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	for _, subject := range busiest[:min(len(busiest), noisyShare)] {
		size := s.usage.of(subject)
		if size.events == 0 {
			newest, err := streams.Of(s.js).Last(ctx, s.name, subject)
			if err != nil {
				return err
			}
			size.written, size.events = int64(len(subject)+len(newest.Data))+recordOverhead, 1
		}
		size.bytes = int64(counts[subject]) * size.average()
	}
	s.usage.seeded = true
	return nil
}
