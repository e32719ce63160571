// Package testrig runs real nodes, real Chromium and loopback sites for tests.
// Nothing in it skips: a missing browser fails the test.
package testrig

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// Patience bounds each wait in a test. It is long, since it is only spent on a failure.
const Patience = 60 * time.Second

// Map is a JSON object.
type Map = map[string]any

// scratch holds the homes and other files of the package's tests.
var scratch string

// Main is the TestMain of a package that uses the rig. It fails the run if a goroutine outlives its node.
func Main(m *testing.M) { run(m, func() {}) }

// MainWithNode is Main for a package with examples, which find the shared node through CDP_NODE_HOME.
func MainWithNode(m *testing.M) {
	run(m, func() {
		n, err := shared(nil)
		if err == nil {
			err = os.Setenv("CDP_NODE_HOME", n.Home)
		}
		if err != nil {
			panic(err)
		}
	})
}

func run(m *testing.M, prepare func()) {
	var err error
	if scratch, err = os.MkdirTemp("", "cdp"); err != nil {
		panic(err)
	}
	prepare()
	code := m.Run()
	for _, n := range sharedNodes.bySettings {
		n.Close()
	}
	if sharedChrome.Chrome != nil {
		sharedChrome.Close()
	}
	_ = os.RemoveAll(scratch)
	if err := goleak.Find(ignoredGoroutines...); err != nil && code == 0 {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}

// These belong to the tests' own HTTP clients, or end on their own timers.
var ignoredGoroutines = []goleak.Option{
	goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
	goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"),
	goleak.IgnoreAnyFunction("github.com/nats-io/nats-server/v2/server.(*Server).Shutdown"),
}

// Dir makes a folder with a path short enough to hold a Unix socket.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(scratch, "")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls for what gives no signal, such as the end of another's process.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	giveUp := time.Now().Add(Patience)
	for tick := time.Tick(10 * time.Millisecond); !holds(); <-tick {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Given turns values into settings.
func Given(values Map) settings.Given {
	given := settings.Given{}
	for key, value := range values {
		given[key], _ = json.Marshal(value)
	}
	return given
}

// Node is a node in the test's own process.
type Node struct {
	*node.Node
	Home string
}

// Start runs a node with a headless Chrome of its own, unless values say otherwise.
func Start(t testing.TB, values Map) *Node {
	t.Helper()
	return StartWith(t, values, node.Options{})
}

// StartWith is Start with options.
func StartWith(t testing.TB, values Map, options node.Options) *Node {
	t.Helper()
	n, err := start(Dir(t), values, options)
	Check(t, err)
	t.Cleanup(n.Close)
	return n
}

func start(home string, values Map, options node.Options) (*Node, error) {
	options.Given = Given(values).Over(Given(Map{"home": home, "name": "test", "headless": true}))
	n, err := node.Start(context.Background(), options)
	return &Node{Node: n, Home: options.Given.Home()}, err
}

// sharedNodes holds, under the JSON of their settings, the nodes that last until the package's tests end.
var sharedNodes = struct {
	sync.Mutex
	bySettings map[string]*Node
}{bySettings: map[string]*Node{}}

func shared(values Map) (*Node, error) {
	key, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	sharedNodes.Lock()
	defer sharedNodes.Unlock()
	if n := sharedNodes.bySettings[string(key)]; n != nil {
		return n, nil
	}
	home := filepath.Join(scratch, fmt.Sprint("shared", len(sharedNodes.bySettings)))
	n, err := start(home, values, node.Options{})
	if err != nil {
		return nil, err
	}
	sharedNodes.bySettings[string(key)] = n
	return n, nil
}

// Shared is the package's one node with default settings, which spares each test the start of a Chrome.
func Shared(t testing.TB) *Node {
	t.Helper()
	return SharedWith(t, nil)
}

// SharedWith is the package's one node with these settings. Its tests must leave its settings and its Chrome as they are.
func SharedWith(t testing.TB, values Map) *Node {
	t.Helper()
	n, err := shared(values)
	Check(t, err)
	return n
}

// Lane calls the node in a lane.
func (n *Node) Lane(t testing.TB, name string) *Caller {
	return &Caller{T: t, Client: n.Client, Lane: name}
}

// NewLane is a lane named after the test, which closes with it.
func (n *Node) NewLane(t testing.TB) *Caller {
	c := n.Lane(t, t.Name())
	t.Cleanup(func() { c.Try("browser_lane", Map{"action": "close"}) })
	return c
}

// NewLane is the test's own lane of the shared node.
func NewLane(t testing.TB) *Caller {
	t.Helper()
	return Shared(t).NewLane(t)
}

// Open is NewLane, showing a page with this body.
func Open(t testing.TB, body string) *Caller {
	t.Helper()
	c := NewLane(t)
	c.Visit(Serve(t, Routes{"/": body}).URL)
	return c
}
