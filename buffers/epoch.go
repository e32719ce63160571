package buffers

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cdp-node/cdp-node/events"
)

// identify gives the stream's metadata. A store keeps its epoch for life, and a new one gets another.
func identify(ctx context.Context, js jetstream.JetStream, node string) map[string]string {
	epoch := strings.ToLower(rand.Text()[:8])
	if stream, err := js.Stream(ctx, events.Stream); err == nil && stream.CachedInfo().Config.Metadata[events.MetaEpoch] != "" {
		epoch = stream.CachedInfo().Config.Metadata[events.MetaEpoch]
	}
	return map[string]string{events.MetaNode: node, events.MetaEpoch: epoch}
}
