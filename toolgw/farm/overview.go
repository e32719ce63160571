package farm

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/cdp-node/cdp-node/toolgw"
)

// eachWorker runs ask for all the workers that are up, at once, and waits.
func (h *Hub) eachWorker(ask func(index int, p *peer), nodes []toolgw.NodeStatus) {
	var all sync.WaitGroup
	for i, node := range nodes {
		if node.Name != h.Name && (node.Health == Up || node.Health == Draining) {
			all.Go(func() { ask(i, h.table.peer(node.Name)) })
		}
	}
	all.Wait()
}

// watch tells every node that a panel is there, or has left, and joins their
// overviews. The node that has the panel's tab sends it the pictures.
func (h *Hub) watch(ctx context.Context, tenant, control string, data []byte) toolgw.Result {
	var whole toolgw.Overview
	if err := h.Local.Control(ctx, control, data).Decode(&whole); err != nil {
		return toolgw.Failure(err)
	}
	nodes := h.statusFor(tenant)
	views := make([]toolgw.Overview, len(nodes))
	h.eachWorker(func(i int, p *peer) { _ = p.control(ctx, control, data).Decode(&views[i]) }, nodes)
	if i := slices.IndexFunc(nodes, func(node toolgw.NodeStatus) bool { return node.Name == h.Name }); i >= 0 {
		views[i] = whole
	}
	whole.Lanes, whole.Targets = []toolgw.LaneView{}, []toolgw.TargetView{}
	for i, node := range nodes {
		view := views[i]
		whole.Nodes = append(whole.Nodes, toolgw.NodeView{Name: node.Name, Health: node.Health, Load: node.Load, MaxLanes: node.MaxLanes, Labels: node.Labels, Error: view.Browser.Error})
		if view.Name == "" { // It did not answer, and its lanes can still be closed.
			for _, l := range node.Lanes {
				view.Lanes = append(view.Lanes, toolgw.LaneView{Name: qualify(tenant, l.Name), Isolated: l.Isolated, Calls: l.Calls})
			}
		}
		for _, l := range view.Lanes {
			l.Node = node.Name
			whole.Lanes = append(whole.Lanes, l)
		}
		for _, t := range view.Targets {
			t.Node = node.Name
			whole.Targets = append(whole.Targets, t)
		}
		h.table.noteTabs(node.Name, view.Targets)
	}
	if prefix := qualify(tenant, ""); tenant != "" {
		whole.Settings = toolgw.SettingsView{Secrets: map[string][]string{}}
		whole.Lanes = slices.DeleteFunc(whole.Lanes, func(l toolgw.LaneView) bool { return !strings.HasPrefix(l.Name, prefix) })
		whole.Targets = slices.DeleteFunc(whole.Targets, func(t toolgw.TargetView) bool { return !strings.HasPrefix(t.Lane, prefix) })
		for i := range whole.Lanes {
			whole.Lanes[i].Name = whole.Lanes[i].Name[len(prefix):]
		}
		for i := range whole.Targets {
			t := &whole.Targets[i]
			if t.Lane = t.Lane[len(prefix):]; t.Help != nil {
				t.Help.Lane = strings.TrimPrefix(t.Help.Lane, prefix)
			}
		}
	}
	whole.Guest, whole.Routes = tenant != "", tenant != "" || h.Settings.Get().NoBrowser
	return answer(&whole, nil)
}

func (t *table) noteTabs(node string, targets []toolgw.TargetView) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, target := range targets {
		t.noteTab(target.ID, node)
	}
}
