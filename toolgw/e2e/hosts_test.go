package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// No guard in the page and no interception sees these connections.
func TestAllowHostHoldsBelowThePage(t *testing.T) {
	t.Parallel()
	listen := func(connections *atomic.Int32) int {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.Listener = hangingUp{server.Listener, connections}
		server.Start()
		t.Cleanup(server.Close)
		return server.Listener.Addr().(*net.TCPAddr).Port
	}
	var allowed, other atomic.Int32
	c := rig.SharedWith(t, M{"allow-host": []string{"127.0.0.1"}}).NewLane(t)
	c.Visit(rig.Serve(t, rig.Routes{"/": "Page"}).URL)
	c.Eval(fmt.Sprintf(`const urls = ["turn:127.0.0.1:%d?transport=tcp", "turn:localhost:%d?transport=tcp"]
		const peer = new RTCPeerConnection({iceServers: [{urls, username: "a", credential: "b"}]})
		peer.createDataChannel("")
		await peer.setLocalDescription()
		while (peer.iceGatheringState != "complete") await new Promise(done => setTimeout(done, 10))`, listen(&allowed), listen(&other)))
	if allowed.Load() == 0 || other.Load() != 0 {
		t.Errorf("WebRTC made %d connections to the allowed host, and %d to the other", allowed.Load(), other.Load())
	}
}

// hangingUp counts the connections to a listener, and closes each.
type hangingUp struct {
	net.Listener
	count *atomic.Int32
}

func (l hangingUp) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.count.Add(1)
		_ = conn.Close()
	}
	return conn, err
}
