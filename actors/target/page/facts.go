package page

import (
	"context"
	"slices"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/debug"
	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/live"
)

// factsReading asks documents for what their snapshots lack, while Chrome is still sending those.
type factsReading struct {
	answers map[*target.Document]chan *live.Facts
	// stop gives up on the answers that have not come.
	stop context.CancelFunc
}

func readFacts(ctx context.Context, documents []*target.Document) factsReading {
	ctx, cancel := context.WithCancel(ctx)
	r := factsReading{answers: map[*target.Document]chan *live.Facts{}, stop: cancel}
	for _, d := range documents {
		send := func(method string, args any) func(any) error {
			pending := d.Session.Send(method, args)
			return func(reply any) error { return d.Tab.Await(ctx, pending, target.WhilePaused, reply) }
		}
		answer := make(chan *live.Facts, 1)
		r.answers[d] = answer
		go func() {
			facts, _ := d.Facts.Read(send, d.FrameID, debug.HelperURL) // A document that is gone or busy is outlined without them.
			answer <- facts
		}()
	}
	return r
}

// finish waits for the facts of the documents whose snapshots have come, and gives them by frame id.
func (r factsReading) finish(captures []outline.Capture) map[string]*live.Facts {
	defer time.AfterFunc(longestFrameLimit, r.stop).Stop()
	byFrame := map[string]*live.Facts{}
	for d, answer := range r.answers {
		if slices.ContainsFunc(captures, func(c outline.Capture) bool { return c.Session == d.Session.ID }) {
			byFrame[d.FrameID] = <-answer
		}
	}
	return byFrame
}
