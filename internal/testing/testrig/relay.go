package testrig

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Relay stands in front of a loopback port, and fails as a network does.
type Relay struct {
	Address string

	flow  sync.RWMutex // Held by a stall.
	mu    sync.Mutex
	links map[*link]bool
}

type link struct {
	front, back net.Conn
	silent      atomic.Bool
}

// StartRelay listens until the test ends.
func StartRelay(t testing.TB, listen string, port int) *Relay {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", listen)
	Check(t, err)
	r := &Relay{Address: listener.Addr().String(), links: map[*link]bool{}}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			back, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
			if err != nil {
				_ = front.Close()
				continue
			}
			l := &link{front: front, back: back}
			r.mu.Lock()
			r.links[l] = true
			r.mu.Unlock()
			go r.carry(l, front, back)
			go r.carry(l, back, front)
		}
	}()
	return r
}

func (r *Relay) carry(l *link, to, from net.Conn) {
	buffer := make([]byte, 1<<16)
	for {
		n, err := from.Read(buffer)
		r.flow.RLock()
		if !l.silent.Load() {
			_, _ = to.Write(buffer[:n])
		}
		r.flow.RUnlock()
		if err != nil {
			break
		}
	}
	_ = to.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.links, l)
}

func (r *Relay) each(do func(*link)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for l := range r.links {
		do(l)
	}
}

// Silence drops all that the present connections carry from now on, and leaves them open.
func (r *Relay) Silence() { r.each(func(l *link) { l.silent.Store(true) }) }

// Cut closes the present connections.
func (r *Relay) Cut() {
	r.each(func(l *link) {
		_ = l.front.Close()
		_ = l.back.Close()
	})
}

// Stall holds all traffic back until resume is called.
func (r *Relay) Stall() (resume func()) {
	r.flow.Lock()
	return r.flow.Unlock
}
