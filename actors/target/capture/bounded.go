package capture

import (
	"io"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
)

var errTooLarge = fault.New(fault.TooLarge, "the file would be over the limit of 256 MiB").Next("capture less at a time")

// boundedWriter refuses to write more than a tool may move.
type boundedWriter struct {
	to      io.Writer
	written int
}

func (b *boundedWriter) Write(data []byte) (int, error) {
	b.written += len(data)
	if b.written > files.MaxBytes {
		return 0, errTooLarge
	}
	return b.to.Write(data)
}
