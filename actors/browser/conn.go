package browser

import (
	"context"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
)

// Conn returns the present connection, connecting first if there is none.
func (b *Browser) Conn(ctx context.Context) (*cdpconn.Conn, error) {
	l, err := b.connected(ctx)
	if err != nil {
		return nil, err
	}
	return l.conn, nil
}
