package browser

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mafredri/cdp/protocol/runtime"
	cdptarget "github.com/mafredri/cdp/protocol/target"
)

// scoreLimit is how long a tab gets to say whether it is in front. A sleeping one is not.
const scoreLimit = 300 * time.Millisecond

// Front finds the page that a person is looking at, among those that skip lets through. It may find none.
func (b *Browser) Front(ctx context.Context, skip func(id string) bool) (string, error) {
	l, err := b.connected(ctx)
	if err != nil {
		return "", err
	}
	pages := slices.DeleteFunc(b.Known(), func(t Listed) bool { return !t.IsPage() || strings.HasPrefix(t.URL, "devtools:") || skip(t.ID) })
	switch len(pages) {
	case 0:
		return "", nil
	case 1:
		return pages[0].ID, nil
	}
	// Each page knows whether it shows and has the focus; among equals, the most recently used wins.
	recent := l.endpoint.RecentTargets(ctx)
	slices.SortStableFunc(pages, func(a, b Listed) int { return slices.Index(recent, a.ID) - slices.Index(recent, b.ID) })
	scores := make([]int, len(pages))
	var asking sync.WaitGroup
	for i, page := range pages {
		asking.Go(func() { scores[i] = l.frontScore(ctx, page.ID) })
	}
	asking.Wait()
	return pages[slices.Index(scores, slices.Max(scores))].ID, nil
}

// frontScore says how much a page is in front, through a session that records nothing.
func (l *link) frontScore(ctx context.Context, id string) int {
	var attached cdptarget.AttachToTargetReply
	attach := cdptarget.NewAttachToTargetArgs(cdptarget.ID(id)).SetFlatten(true)
	if l.root.Call(ctx, "Target.attachToTarget", attach, &attached) != nil {
		return 0
	}
	defer l.root.Send("Target.detachFromTarget", cdptarget.NewDetachFromTargetArgs().SetSessionID(attached.SessionID))
	ctx, cancel := context.WithTimeout(ctx, scoreLimit)
	defer cancel()
	var reply struct{ Result struct{ Value int } }
	args := runtime.NewEvaluateArgs(`4 * !document.hidden + 2 * document.hasFocus() + (location.href != "about:blank")`)
	if l.conn.Session(string(attached.SessionID)).Call(ctx, "Runtime.evaluate", args, &reply) != nil {
		return 0
	}
	return reply.Result.Value
}
