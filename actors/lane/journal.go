package lane

import (
	"context"
	"crypto/cipher"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// The tables of the STATE stream that rebuild lanes.
const (
	snapshotTable = "lane"
	// A snapshot's rules have a table of their own, since they are large and seldom change.
	routeTable = "routes"
	// checkpointTable has one record: a sequence of the log, up to which the snapshots include every lane event.
	checkpointTable = "checkpoint"
	checkpointKey   = "lanes"
)

// maxUnsaved is how many changes a lane may have before it writes a snapshot. Registry.Tidy writes one sooner.
const maxUnsaved = 32

// eventWriter is the part of buffers.Log that a running lane uses.
type eventWriter interface {
	Append(events.Event) events.Event
	SyncLanes(context.Context) error
}

// stateWriter is the part of buffers.State that a running lane uses.
type stateWriter interface {
	Put(table, key string, record any, lifetime time.Duration)
	Delete(table, key string)
	Flush(context.Context) error
}

// journal writes the lanes' events and snapshots. Only await and flush wait.
type journal struct {
	log           eventWriter
	state         stateWriter
	key           cipher.AEAD // Nil if there is a keyErr.
	keyErr        error
	snapshotEvery int
	lastNumber    atomic.Uint64
}

// stamp completes a change to a lane with what every change has.
func (j *journal) stamp(c *change, of *Record) {
	c.LaneName = of.Name
	c.Isolated = of.Isolated
	c.Number = j.lastNumber.Add(1)
	c.Time = time.Now().UTC()
}

// append logs a change, and reports whether the event holds all of it.
func (j *journal) append(c change) (whole bool) {
	event := c.event(j.key)
	sent := event.Data.(*events.Lane)
	stored := j.log.Append(event).Data.(*events.Lane)
	// The log stores a copy if it has masked something.
	return !sent.Omitted && stored == sent
}

// save writes a lane's snapshot, with its rules if those have changed.
func (j *journal) save(record *Record, withRules bool) {
	if withRules && j.key != nil {
		plain, _ := jsonx.Marshal(record.Routes) // A rule is plain data.
		j.state.Put(routeTable, record.Name, j.key.Seal(nil, nil, plain, []byte(record.Name)), 0)
	}
	j.state.Put(snapshotTable, record.Name, record, 0)
}

// forget deletes a lane's snapshot.
func (j *journal) forget(record *Record) {
	j.state.Delete(snapshotTable, record.Name)
	if record.RoutesMade > 0 {
		j.state.Delete(routeTable, record.Name)
	}
}

// await returns once the changes so far are stored, or cannot be. A store that fails does not fail
// the call: the log reports its own outage, and the snapshots are written when the outage ends.
func (j *journal) await(ctx context.Context) {
	if err := j.log.SyncLanes(ctx); err != nil {
		slog.Debug("a lane's change is not stored yet", "error", err)
	}
	j.flush(ctx)
}

// flush is await for the STATE stream alone. It costs nothing unless a write is under way.
func (j *journal) flush(ctx context.Context) (stored bool) {
	err := j.state.Flush(ctx)
	if err != nil {
		slog.Debug("a lane's snapshot is not stored yet", "error", err)
	}
	return err == nil
}
