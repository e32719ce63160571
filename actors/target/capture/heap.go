package capture

import (
	"context"
	"io"
	"os"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/perf"
)

// maxHeapChunks is more than a snapshot within the size limit comes in.
const maxHeapChunks = 1 << 14

// SnapshotHeap writes a snapshot of the target's JavaScript heap into an empty file.
func SnapshotHeap(ctx context.Context, tab *target.Tab, file *os.File) (*perf.Heap, error) {
	own, detach, err := tab.Session().Attach(ctx, tab.ID)
	if err != nil {
		return nil, err
	}
	defer detach()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	chunks := make(chan jsonx.Raw, maxHeapChunks)
	own.Handle(func(event cdpconn.Event) {
		if event.Method != "HeapProfiler.addHeapSnapshotChunk" {
			return
		}
		select {
		case chunks <- event.Params:
		default:
			cancel(errTooLarge)
		}
	})
	reply := make(chan error, 1)
	go func() { reply <- tab.Call(ctx, own, target.WhilePaused, "HeapProfiler.takeHeapSnapshot", nil, nil) }()
	masked := tab.Env.Log.Secrets.JSONWriter(&boundedWriter{to: file})
	if err := writeChunks(masked, chunks, reply); err != nil {
		return nil, err
	}
	if err := masked.Close(); err != nil {
		return nil, err
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return perf.ReadHeap(io.NewSectionReader(file, 0, files.MaxBytes))
}

// writeChunks ends with the command's reply, since every chunk comes before that.
func writeChunks(to io.Writer, chunks chan jsonx.Raw, reply <-chan error) error {
	for replied := false; !replied || len(chunks) > 0; {
		var err error
		select {
		case chunk := <-chunks:
			_, err = io.WriteString(to, gjson.GetBytes(chunk, "chunk").Str)
		case err = <-reply:
			replied = true
		}
		if err != nil {
			return err
		}
	}
	return nil
}
