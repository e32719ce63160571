package farm_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestFarm(t *testing.T) {
	t.Parallel()
	useFarm(t, listenAddress(t), func() {})
}

func TestFarmOnAClusterThatLosesAServer(t *testing.T) {
	t.Parallel()
	var routes []*url.URL
	var leaves []string
	var servers []*server.Server
	for i := range 3 {
		options := &server.Options{ServerName: fmt.Sprint("nats", i), Host: "127.0.0.1", Port: -1, NoSigs: true, Routes: slices.Clone(routes),
			MaxPayload: 8 << 20,
			Cluster:    server.ClusterOpts{Name: "operator", Host: "127.0.0.1", Port: -1, PoolSize: -1},
			LeafNode:   server.LeafNodeOpts{Host: "127.0.0.1", Port: -1, Username: "farm", Password: "secret"}}
		s, err := server.NewServer(options)
		rig.Check(t, err)
		s.Start()
		t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
		if !s.ReadyForConnections(rig.Patience) {
			t.Fatal("a server did not start")
		}
		routes = append(routes, &url.URL{Scheme: "nats-route", Host: s.ClusterAddr().String()})
		leaves, servers = append(leaves, fmt.Sprint("nats-leaf://farm:secret@127.0.0.1:", options.LeafNode.Port)), append(servers, s)
	}
	rig.Eventually(t, "the cluster has formed", func() bool {
		return !slices.ContainsFunc(servers, func(s *server.Server) bool { return s.NumRoutes() != 2 })
	})
	useFarm(t, strings.Join(leaves, ","), func() {
		busiest := slices.MaxFunc(servers, func(a, b *server.Server) int { return a.NumLeafNodes() - b.NumLeafNodes() })
		t.Logf("killing a server that has %d of the links", busiest.NumLeafNodes())
		links := func() (count int) {
			for _, s := range servers {
				if s.Running() {
					count += s.NumLeafNodes()
				}
			}
			return count
		}
		before := links()
		busiest.Shutdown()
		rig.Eventually(t, "the links have moved", func() bool { return links() == before })
	})
}

// useFarm spreads lanes over three workers, lets trouble happen, and then uses every tool group from a client.
func useFarm(t *testing.T, address string, trouble func()) {
	hub := serve(t, nil, "--hub", address, "--no-browser")
	workers := map[string]*process{}
	for name, label := range map[string]string{"w1": "eu", "w2": "eu", "w3": "gpu"} {
		workers[name] = serve(t, nil, "--join", hub.invite(name), "--label", label)
	}
	operator := hub.lane("operator")
	awaitHealth(operator, "up", "w1", "w2", "w3")
	client := rig.NewProgram(t, "CDP_NODE_JOIN="+hub.invite("ada", "--role", "client"), "CDP_NODE_CHROME_PATH=/no/chrome/here")
	c := client.Lane("work")

	big := make([]byte, 3<<20)
	_, _ = rand.Read(big)
	site := rig.Serve(t, rig.Routes{
		"/": `<title>Farm</title><input aria-label="Name"><input type="file" id="up"><button id="go">Go</button><a href="/file">Get</a>` +
			`<script src="/app.js"></script>`,
		"/app.js": "go.onclick = () => {\n  const n = 41;\n  console.log('clicked', n + 1);\n}",
		"/file": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Disposition", `attachment; filename="big.bin"`)
			_, _ = w.Write(big)
		},
	})

	// Two first calls race for each lane.
	var racers sync.WaitGroup
	var nodes [12][2]string
	for i := range 24 {
		racers.Go(func() {
			nodes[i/2][i%2] = c.Try("browser_lane", M{"action": "open", "lane": fmt.Sprint("lane ", i/2)}).Text("node")
		})
	}
	racers.Wait()
	load := map[string]int{}
	for i, pair := range nodes {
		if load[pair[0]]++; pair[0] != pair[1] {
			t.Errorf("lane %d is on %v", i, pair)
		}
		c.Call("chrome_evaluate", M{"lane": fmt.Sprint("lane ", i), "expression": fmt.Sprint("window.mine = ", i)}).Want("node", pair[0])
	}
	if !maps.Equal(load, map[string]int{"w1": 4, "w2": 4, "w3": 4}) {
		t.Errorf("the lanes lie %v", load)
	}

	trouble()
	for i := range nodes {
		// A call that meets a link as it moves is lost, and it is for the caller to ask again.
		rig.Eventually(t, "the lane answers", func() bool {
			return c.Try("chrome_evaluate", M{"lane": fmt.Sprint("lane ", i), "expression": "0"}).Text("code") != "node_lost"
		})
		c.Call("chrome_evaluate", M{"lane": fmt.Sprint("lane ", i), "expression": "mine"}).Want("value", i)
		c.Call("browser_lane", M{"action": "close", "lane": fmt.Sprint("lane ", i)}).Want("lane", fmt.Sprint("lane ", i))
	}

	c.Call("chrome_timeline", M{"lane": "lane 7"}).Want(`events.#(tool=="chrome_evaluate").outcome`, "ok")
	c.Fails("not_found", "browser_lane", M{"action": "open", "labels": []string{"mars"}})
	c.Call("browser_lane", M{"action": "open", "labels": []string{"gpu"}}).Want("node", "w3")
	tab := c.Visit(site.URL).Want("title", "Farm").Want("node", "w3").Text("targetId")
	c.Call("browser_lane", M{"action": "list"}).Want("lanes.#.{name,node}", []M{{"name": "work", "node": "w3"}})
	c.Call("chrome_list_targets", nil).Want(`targets.#(id=="`+tab+`").lane`, "work")
	c.Call("chrome_snapshot", nil).Has("snapshot", `button "Go"`)
	c.Call("chrome_breakpoint", M{"action": "set", "url": "app.js", "line": 3})
	c.Call("chrome_click", M{"name": "Go"}).Want("effects.paused.line", 3)
	c.Call("chrome_debug", M{"action": "status"}).Want("locals.n", 41)
	c.Call("chrome_debug", M{"action": "resume"})
	c.Call("chrome_console", M{"cursor": 0}).Want("entries.#.text", []string{"clicked 42"})
	c.Call("chrome_network", M{"url": "app.js"}).Want("requests.0.status", 200)
	c.Call("chrome_timeline", nil).Has(`events.#(tool=="chrome_navigate").followed`, site.URL)
	c.Call("chrome_cdp", M{"method": "Browser.getVersion"}).Has("result.product", "Chrome")
	c.Call("chrome_screenshot", nil).Has("data", "iVBOR")
	c.Call("browser_status", nil).Want("ok", true)
	operator.Call("chrome_evaluate", M{"targetId": tab, "expression": "document.title"}).Want("value", "Farm")

	// The bytes move: the client's files are not the worker's.
	rig.Check(t, os.WriteFile(filepath.Join(c.WorkDir, "photo.bin"), big, 0o600))
	c.Fails("blocked", "chrome_fill", M{"fields": []M{{"selector": "#up", "files": []string{filepath.Join(workers["w3"].Home, "node.json")}}}})
	c.Call("chrome_fill", M{"fields": []M{{"name": "Name", "value": "Ada"}, {"selector": "#up", "files": []string{"photo.bin"}}}}).
		Want("fields.1.value.0.name", "photo.bin")
	rig.Check(t, os.Remove(filepath.Join(c.WorkDir, "photo.bin")))
	c.Sees(`new Uint8Array(await crypto.subtle.digest("SHA-256", await up.files[0].arrayBuffer())).toHex()`, fmt.Sprintf("%x", sha256.Sum256(big)))
	for path, want := range map[string][]byte{
		c.Call("chrome_click", M{"name": "Get"}).Has("effects.downloads.0.path", "downloads", "big.bin").Text("effects.downloads.0.path"): big,
		c.Call("chrome_screenshot", M{"persist": true}).Text("path"):                                                                      []byte("\x89PNG"),
	} {
		if got, err := os.ReadFile(path); !strings.HasPrefix(path, client.Home) || !bytes.HasPrefix(got, want) {
			t.Errorf("%s has %d bytes (%v)", path, len(got), err)
		}
	}
	c.Eval(`document.body.innerHTML = ("<p>" + "word ".repeat(20)).repeat(20000); 0`)
	if whole := c.Call("chrome_snapshot", M{"maxChars": 0}).Text("snapshot"); len(whole) < 2_000_000 {
		t.Errorf("a large result came as %d bytes", len(whole))
	}

	script := client.Command("run", "--lane", "work")
	script.Stdin = strings.NewReader("print(js('document.title'))\ntool('chrome_evaluate', expression='console.log(`from python`)')\nraise SystemExit(3)")
	if output := rig.Finish(script); output.Stdout != "Farm\n" || output.Code != 3 {
		t.Errorf("the script gave %+v", output)
	}
	watchAndTakeOver(t, c, tab)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	c.Client.Call(ctx, c.Request("chrome_evaluate", M{"expression": "for (;;);", "timeoutMs": 500_000}))
	c.Sees("1 + 1", 2)

	c.Call("chrome_emulate", M{"timezone": "Asia/Tokyo"})
	c.Sees("new Date(0).getHours()", 9)
	moveFiles(t, c, client.Home, site.URL)
	driveWithPlaywright(t, c, client, site.URL)

	for lane, reader := range map[string]*rig.Program{"ada/work": hub.Program, "work": client} {
		rig.Eventually(t, "the worker's events can be read", func() bool {
			return slices.Equal(history(reader, "--lane", lane), []string{"clicked 42", "from python"})
		})
	}
}

func TestClientsKeepApartAndAFullFarmSaysBusy(t *testing.T) {
	t.Parallel()
	hub := serve(t, nil, "--hub", listenAddress(t), "--no-browser")
	serve(t, nil, "--join", hub.invite("w"), "--max-lanes", "3")
	operator := hub.lane("shop")
	awaitHealth(operator, "up", "w")
	join := func(name string) *rig.Caller {
		return rig.NewProgram(t, "CDP_NODE_JOIN="+hub.invite(name, "--role", "client")).Lane("shop")
	}
	ada, bob := join("ada"), join("bob")
	site := rig.Serve(t, rig.Routes{"/": ""})
	if ada.Visit(site.URL).Text("targetId") == bob.Visit(site.URL).Text("targetId") {
		t.Error("two clients share a lane")
	}
	ada.Eval(`document.cookie = "who=ada"`)
	bob.Sees("document.cookie", "")
	ada.Call("browser_lane", M{"action": "close"})
	ada.Call("chrome_navigate", M{"lane": "second", "url": site.URL})
	ada.Call("chrome_evaluate", M{"lane": "second", "expression": "document.cookie"}).Want("value", "who=ada")
	operator.Visit(site.URL)
	operator.Sees("document.cookie", "")
	bob.Control(wire.ControlStatus, nil).Want("nodes.1.load", 3).Want("nodes.1.lanes.#.name", []string{"shop"})
	rig.Parse(t, bob.Client.Control(t.Context(), wire.ControlInvite, M{"name": "eve"}).JSON).Failed("blocked")

	// The calls of a lane that waits for room keep their order.
	queued := make(chan rig.Reply, 5)
	for i := range cap(queued) {
		request := ada.Request("chrome_evaluate", M{"expression": fmt.Sprintf("(window.order ??= []).push(%d)", i)})
		inbox := ada.Client.Conn.NewInbox()
		subscription, err := ada.Client.Conn.SubscribeSync(inbox)
		rig.Check(t, err)
		rig.Check(t, ada.Client.Conn.PublishRequest("cdp.tools.chrome_evaluate", inbox, request.Args))
		go func() { reply, _ := subscription.NextMsg(rig.Patience); queued <- rig.Parse(t, reply.Data) }()
	}
	operator.Call("browser_lane", M{"action": "close"})
	for range cap(queued) {
		(<-queued).Want("error", nil)
	}
	ada.Call("chrome_evaluate", M{"lane": "default", "expression": "order"}).Want("value", []int{0, 1, 2, 3, 4})

	bob.Call("browser_lane", M{"action": "close"})
	hub.Run("drain", "w")
	awaitHealth(operator, "draining", "w")
	bob.Fails("busy", "chrome_evaluate", M{"expression": "1"})
	ada.Call("chrome_evaluate", M{"lane": "second", "expression": "1"})
	hub.Run("drain", "w", "--undo")
	bob.Sees("1", 1)
}

// watchAndTakeOver does what the panel does.
func watchAndTakeOver(t *testing.T, c *rig.Caller, tab string) {
	c.Eval(`document.body.innerHTML = "<input id=i>"; i.focus()`)
	pictures, err := c.Client.Conn.SubscribeSync(wire.LiveSubject("*", "*", "view"))
	rig.Check(t, err)
	watch := wire.WatchArgs{Panel: "p", View: "view", Live: tab}
	c.Control(wire.ControlWatch, watch).Want("nodes.#.name", []string{"w1", "w2", "w3"}).Want("targets.#.lane", []string{"work"}).
		Want("lanes.#.node", []string{"w3"})
	_, err = pictures.NextMsg(rig.Patience)
	rig.Check(t, err)
	c.Control(wire.ControlTake, wire.TabArgs{Panel: "p", TargetID: tab})
	c.Control(wire.ControlInput, M{"panel": "p", "targetId": tab, "gestures": []M{{"type": "text", "text": "by hand"}}})
	c.Control(wire.ControlHandBack, wire.TabArgs{Panel: "p", TargetID: tab})
	c.Control(wire.ControlUnwatch, watch)
	c.Sees("i.value.length", len("by hand"))
}

func driveWithPlaywright(t *testing.T, c *rig.Caller, gateway *rig.Program, site string) {
	drive := func(lane, token string) rig.Output {
		url := strings.Replace(gateway.Address().HTTP, "http", "ws", 1) + "/v1/lanes/" + lane + "/cdp?token=" + token
		return rig.Finish(exec.CommandContext(t.Context(), "node", rig.NPM("playwright-lane.mjs"), url, site))
	}
	c.Eval(`document.cookie = "of=work"`)
	c.Call("browser_lane", M{"action": "open", "lane": "pw", "isolated": true, "labels": []string{"gpu"}})
	for says, output := range map[string]rig.Output{"401": drive("pw", "wrong"), "no isolated lane": drive("work", gateway.Address().Token)} {
		if !strings.Contains(output.Stderr, says) {
			t.Errorf("want %q, got %+v", says, output)
		}
	}
	output := drive("pw", gateway.Address().Token)
	if output.Code != 0 {
		t.Fatalf("Playwright gave %+v", output)
	}
	rig.Parse(t, []byte(output.Stdout)).Want("before", []string{"about:blank"}).Want("cookies", []string{"of=playwright"}).Want("logged", "clicked 42").
		Want("targets", []string{site + "/", site + "/?second"}).Want("large", 9_000_000)
	c.Call("chrome_evaluate", M{"lane": "pw", "expression": "[document.cookie, document.querySelector('input').value]"}).
		Want("value", []string{"of=playwright", "Grace"})
	c.Call("chrome_list_targets", M{"lane": "pw"}).Want(`targets.#(lane=="pw")#|#`, 2)
	c.Sees("document.cookie", "of=work")
}
