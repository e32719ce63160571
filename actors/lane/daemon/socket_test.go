//go:build unix

package daemon_test

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var goodRequests = []string{
	`{"meta":"ping"}`, `{"meta":"session"}`, `{"meta":"drain_events"}`, `{"meta":"pending_dialog"}`, `{"meta":"connection_status"}`,
	`{"method":"Runtime.evaluate","params":{"expression":"1"},"session_id":null,"timeout":500}`,
	`{"method":"Target.getTargets","params":{},"timeout":1e300}`,
	`{"meta":"function","name":"js","args":{"expression":"1","targetId":null}}`,
	`{"meta":"function","name":"ax_list","args":{"limit":5}}`,
	`{"meta":"function","name":"page_brief","args":{"maxText":5}}`,
	`{"meta":"tool","name":"chrome_console","args":{"limit":1}}`,
}

var (
	jsonToken = regexp.MustCompile(`"[^"]*"|\w+|.`)
	oddValues = []string{`null`, `true`, `-1`, `0.5`, `1e999`, `9223372036854775807`, `""`, `"\ud83d"`, "\"\xff\"", `"\u0000"`, `[]`, `{}`, `"meta"`, `"turn"`, `"session_id"`, `"set_session"`,
		strings.Repeat("[", 20_000), strings.Repeat("[", 400) + strings.Repeat("]", 400)}
)

// damage replaces a token, drops a byte or cuts the request short.
func damage(random *rand.Rand, request string) string {
	switch at := random.IntN(len(request)); random.IntN(8) {
	case 0:
		return request[:at]
	case 1:
		return request[:at] + request[at+1:]
	}
	tokens := jsonToken.FindAllString(request, -1)
	at := random.IntN(len(tokens))
	for len(tokens[at]) == 1 && strings.Contains("{}:,", tokens[at]) {
		at = random.IntN(len(tokens))
	}
	tokens[at] = oddValues[random.IntN(len(oddValues))]
	return strings.Join(tokens, "")
}

// runningScript gives the socket of a lane in which a script runs until the test ends.
func runningScript(t testing.TB, c *rig.Caller) string {
	ctx, cancel := context.WithCancel(context.Background())
	path, ended := make(chan string, 1), make(chan struct{})
	request := c.Request("browser_run", rig.Map{"code": "os.write(1, SOCK.encode()); wait(600)", "timeoutMs": 600_000})
	request.Output = func(_ context.Context, _ string, text []byte) error { path <- string(text); return nil }
	go func() { c.Client.Call(ctx, request); close(ended) }()
	t.Cleanup(func() { cancel(); <-ended })
	select {
	case socket := <-path:
		return socket
	case <-ended:
		t.Fatal("the script did not run")
		return ""
	}
}

func exchange(t *testing.T, socket string, line []byte) rig.Reply {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "unix", socket)
	rig.Check(t, err)
	defer conn.Close()
	rig.Check(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
	_, writeErr := conn.Write(append(line, '\n'))
	reply, err := io.ReadAll(conn)
	rig.Check(t, cmp.Or(writeErr, err))
	if bytes.IndexByte(reply, '\n') != len(reply)-1 {
		t.Fatalf("the reply is not one line: %.300q", reply)
	}
	return rig.Parse(t, reply)
}

// FuzzSocket holds each reply to what a client relies on: it takes {} for success, and any key "error" for failure.
func FuzzSocket(f *testing.F) {
	c := rig.Open(f, "<button>Go</button>")
	socket, random := runningScript(f, c), rand.New(rand.NewPCG(1, 2))
	for _, request := range goodRequests {
		f.Add([]byte(request))
		for range 60 {
			f.Add([]byte(damage(random, request)))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		line, _, _ := bytes.Cut(data, []byte("\n"))
		reply := exchange(t, socket, slices.Clip(line))
		failed := reply.Get("error").Exists()
		if code := reply.Text("code"); !reply.IsObject() || len(reply.Map()) == 0 ||
			failed && (reply.Text("error") == "" || code == "" || code == "internal" || slices.Contains(goodRequests, string(line))) {
			t.Errorf("%.300q got %.300s", line, reply.Raw)
		}
		exchange(t, socket, []byte(`{"meta":"function","name":"ax_list","args":{"limit":1}}`)).Want("elements.0.name", "Go")
	})
}

func TestCommandsThatChromeCannotParseAreRefused(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, "")
	socket := runningScript(t, c)
	for value, cause := range map[string]string{"\"\xff\"": "UTF-8", "-1e999": "too large", strings.Repeat("[", 400) + strings.Repeat("]", 400): "nested"} {
		exchange(t, socket, []byte(`{"method":"Runtime.evaluate","params":{"expression":"1","odd":`+value+`}}`)).Failed("invalid_argument").Has("error", cause)
		exchange(t, socket, []byte(`{"meta":"tool","name":"chrome_cdp","args":{"method":"Runtime.evaluate","params":{"expression":"1","odd":`+value+`}}}`)).Failed("invalid_argument")
	}
}
