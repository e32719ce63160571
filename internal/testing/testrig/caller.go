package testrig

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/toolgw"
)

// Caller calls tools through NATS.
type Caller struct {
	T       testing.TB
	Client  *toolgw.Client
	Lane    string
	WorkDir string
}

// Reply is JSON to make assertions about. Paths are those of tidwall/gjson.
type Reply struct {
	gjson.Result
	t testing.TB
}

// Parse makes a Reply of any JSON.
func Parse(t testing.TB, data []byte) Reply {
	t.Helper()
	if !json.Valid(data) {
		t.Fatalf("not JSON: %.500s", data)
	}
	return Reply{gjson.ParseBytes(data), t}
}

// Request is the request that Try would send.
func (c *Caller) Request(tool string, args Map) toolgw.Request {
	data, _ := json.Marshal(args)
	return toolgw.Request{Tool: tool, Args: data, Lane: c.Lane, WorkDir: c.WorkDir, Caller: "test"}
}

// Send sends a request as it is.
func (c *Caller) Send(request toolgw.Request) toolgw.Result {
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

func difference(got gjson.Result, want any) string {
	data, _ := json.Marshal(want)
	return cmp.Diff(gjson.ParseBytes(data).Value(), got.Value())
}

// Want checks the value at a path. nil wants it absent.
func (r Reply) Want(path string, want any) Reply {
	r.t.Helper()
	if diff := difference(r.Get(path), want); diff != "" {
		r.t.Errorf("%s (-want +got):\n%.2000sin %.2000s", path, diff, r.Raw)
	}
	return r
}

// Has checks that the text at a path contains each part.
func (r Reply) Has(path string, parts ...string) Reply {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Text(path), part) {
			r.t.Errorf("%s lacks %q in %.3000s", path, part, r.Raw)
		}
	}
	return r
}

// Lacks checks that no part is anywhere in the reply.
func (r Reply) Lacks(parts ...string) Reply {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.Raw, part) {
			r.t.Errorf("%q shows in %.3000s", part, r.Raw)
		}
	}
	return r
}

// Text is the value at a path, as text.
func (r Reply) Text(path string) string { return r.Get(path).String() }

// Failed ends the test unless the reply is a failure with this code, a message and a hint.
func (r Reply) Failed(code string) Reply {
	r.t.Helper()
	if r.Text("code") != code || r.Text("error") == "" || r.Text("hint") == "" {
		r.t.Fatalf("got %.2000s\nwant a failure with code %s, a message and a hint", r.Raw, code)
	}
	return r
}
