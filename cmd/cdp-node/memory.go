package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// softMemoryLimit makes the collector free JetStream's caches, which a flood or a scan of a full store would otherwise pile up.
const softMemoryLimit = 144 << 20

// limitMemory keeps the soft limit above what is in use, so that a large job does not make the collector run without pause.
func limitMemory(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for ticks := time.Tick(time.Second); ctx.Err() == nil; <-ticks {
		metrics.Read(live)
		debug.SetMemoryLimit(max(softMemoryLimit, int64(live[0].Value.Uint64())*5/4))
	}
}
