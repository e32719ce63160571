package browser

// Tracked counts the entries in a tunnel's tables.
func (t *Tunnel) Tracked() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.sessions) + len(t.targets) + len(t.downloads)
}
