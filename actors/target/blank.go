package target

import (
	"context"
	"time"
)

// rendererLimit is how long a busy machine may take to start a tab's process.
const rendererLimit = 15 * time.Second

// AwaitRenderer waits until a new, blank tab has answered. If it is navigated
// before then, its next renderer crashes about every second time.
func (t *Tab) AwaitRenderer(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, rendererLimit)
	defer cancel()
	if t.Ready(ctx) == nil {
		_ = t.call(ctx, t.main, 0, "Runtime.evaluate", probe(), nil)
	}
}
