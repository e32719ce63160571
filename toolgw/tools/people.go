package tools

import (
	"context"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	// lease is how long holds and live views outlast their panel.
	lease    = 4 * wire.WatchEvery
	maxCasts = 32
)

// people keeps what panels have on lease. Its zero value is ready.
type people struct {
	mu    sync.Mutex
	holds map[*target.Hold]*time.Timer
	casts map[string]*cast
}

type cast struct {
	tab   *target.Tab
	stop  func()
	lapse *time.Timer
}

// renew extends the leases of a panel's holds, and of its live view.
func (p *people) renew(panel, view string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for hold, lapse := range p.holds {
		if hold.Owner() == panel {
			lapse.Reset(lease)
		}
	}
	if running := p.casts[view]; running != nil {
		running.lapse.Reset(lease)
	}
}

// show makes a view show a tab. It may fail, as on a crashed tab; the next watch tries again.
func (p *people) show(ctx context.Context, view string, tab *target.Tab, send func(*target.Picture)) {
	p.mu.Lock()
	running := p.casts[view]
	isFull := len(p.casts) >= maxCasts
	p.mu.Unlock()
	if running == nil && isFull || running != nil && running.tab == tab {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, wire.WatchEvery)
	defer cancel()
	if stop, err := tab.Cast(ctx, send); err == nil {
		p.setCast(view, &cast{tab, stop, time.AfterFunc(lease, func() { p.setCast(view, nil) })})
	}
}

// setCast ends a view's cast, and puts next, if any, in its place.
func (p *people) setCast(view string, next *cast) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.casts[view]; old != nil {
		old.lapse.Stop()
		old.stop()
		delete(p.casts, view)
	}
	if p.casts == nil {
		p.casts = map[string]*cast{}
	}
	if next != nil {
		p.casts[view] = next
	}
}

// keep starts or renews a hold's lease.
func (p *people) keep(hold *target.Hold) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.holds == nil {
		p.holds = map[*target.Hold]*time.Timer{}
	}
	if p.holds[hold] == nil {
		p.holds[hold] = time.AfterFunc(lease, func() {
			ctx, cancel := context.WithTimeout(context.Background(), inputLimit)
			defer cancel()
			p.endHold(ctx, hold, false)
		})
	}
	p.holds[hold].Reset(lease)
}

func (p *people) endHold(ctx context.Context, hold *target.Hold, handedBack bool) {
	p.mu.Lock()
	if lapse := p.holds[hold]; lapse != nil {
		lapse.Stop()
		delete(p.holds, hold)
	}
	p.mu.Unlock()
	hold.End(ctx, handedBack)
}
