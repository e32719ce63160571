package testrig

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// Caller calls tools through NATS.
type Caller struct {
	T       testing.TB
	Client  *wire.Client
	Lane    string
	WorkDir string
}

// Request is the request that Try would send.
func (c *Caller) Request(tool string, args Map) wire.Request {
	data, _ := json.Marshal(args)
	return wire.Request{Tool: tool, Args: data, Lane: c.Lane, WorkDir: c.WorkDir, Caller: "test"}
}

// Send sends a request as it is.
func (c *Caller) Send(request wire.Request) wire.Reply {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	return c.Client.Call(ctx, request)
}

// Try calls a tool, which may fail.
func (c *Caller) Try(tool string, args Map) Reply {
	c.T.Helper()
	return Parse(c.T, c.Send(c.Request(tool, args)).JSON)
}

// Call calls a tool, and ends the test if it fails.
func (c *Caller) Call(tool string, args Map) Reply {
	c.T.Helper()
	reply := c.Try(tool, args)
	if reply.Get("error").Exists() {
		c.T.Fatalf("%s %.300v failed: %.2000s", tool, args, reply.Raw)
	}
	return reply
}

// Fails calls a tool that must fail with this code, a message and a hint.
func (c *Caller) Fails(code, tool string, args Map) Reply {
	c.T.Helper()
	return c.Try(tool, args).Failed(code)
}

// Visit navigates, and ends the test unless the page loads.
func (c *Caller) Visit(url string) Reply {
	c.T.Helper()
	return c.Call("chrome_navigate", Map{"url": url}).Want("loaded", true)
}

// Eval gives the value of an expression in the page.
func (c *Caller) Eval(expression string) Reply {
	c.T.Helper()
	return Reply{c.Call("chrome_evaluate", Map{"expression": expression}).Get("value"), c.T}
}

// Sees checks what the page gives for an expression.
func (c *Caller) Sees(expression string, want any) {
	c.T.Helper()
	if diff := difference(c.Eval(expression).Result, want); diff != "" {
		c.T.Errorf("%s (-want +got):\n%s", expression, diff)
	}
}

// Until waits, in the page, for an expression to be true.
func (c *Caller) Until(expression string) {
	c.T.Helper()
	c.Eval("while (!(" + expression + ")) await new Promise(r => setTimeout(r, 5))")
}

// Control makes a control request, and ends the test if it fails.
func (c *Caller) Control(name string, args any) Reply {
	c.T.Helper()
	result := c.Client.Control(c.T.Context(), name, args)
	if result.Code != "" {
		c.T.Fatalf("control %s failed: %s", name, result.JSON)
	}
	return Parse(c.T, result.JSON)
}
