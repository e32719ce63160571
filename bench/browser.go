package main

import (
	"context"
	"fmt"
	"net"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/chrome"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// browser is a headless Chrome with one tab. Its witness sees that tab over a connection of its own.
type browser struct {
	port    int
	url     string
	tab     string
	witness session
	stop    func()
}

func freePort() int {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func startBrowser() *browser {
	b := &browser{port: freePort()}
	b.url = fmt.Sprint("http://127.0.0.1:", b.port)
	process := must(chrome.Launch(context.Background(), chrome.LaunchOptions{Profile: scratch(), Headless: true, Port: b.port}))
	conn := cdpconn.New(process.Transport, func(cdpconn.Event) {})
	b.stop = atEnd(func() {
		process.Stop(0)
		conn.Close()
	})
	created := session{conn.Session("")}.call("Target.createTarget", object{"url": "about:blank"})
	b.tab = created.Get("targetId").Str
	b.witness = b.attach(conn)
	eventually("Chrome listens", func() bool {
		probe, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: b.port})
		return err == nil && probe.Close() == nil
	})
	return b
}

func (b *browser) attach(conn *cdpconn.Conn) session {
	attached := session{conn.Session("")}.call("Target.attachToTarget", object{"targetId": b.tab, "flatten": true})
	return session{conn.Session(attached.Get("sessionId").Str)}
}

type session struct{ cdpconn.Session }

func await(sent ...*cdpconn.Pending) gjson.Result {
	ctx, cancel := context.WithTimeout(context.Background(), callLimit)
	defer cancel()
	var result jsonx.Raw
	for _, pending := range sent {
		check(pending.Wait(ctx, &result))
	}
	return gjson.ParseBytes(result)
}

func (s session) call(method string, params object) gjson.Result {
	return await(s.Send(method, params))
}

func (s session) evaluate(expression string) gjson.Result {
	reply := s.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true, "awaitPromise": true})
	ensure(!reply.Get("exceptionDetails").Exists(), "%s: %s", expression, reply.Raw)
	return reply.Get("result.value")
}

func (s session) sees(expression, want string) {
	got := s.evaluate(expression).String()
	ensure(got == want, "%s is %.100q, not %.100q", expression, got, want)
}
