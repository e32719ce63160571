package panel_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func saved(t *testing.T, n *testrig.Node) testrig.Reply {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(n.Home, "config.json"))
	testrig.Check(t, err)
	return testrig.Parse(t, data)
}

func (p person) save(form string) {
	p.T.Helper()
	p.click(form + " [type=submit]")
	p.sees(form+" .saved", "Saved")
	p.waits(`!document.querySelector("` + form + ` [type=submit]").disabled`)
}

func TestTheNodesOwnChromeAndItsLanes(t *testing.T) {
	t.Parallel()
	n := testrig.Start(t, nil)
	agent, p := n.Lane(t, "agent"), openPanel(t, ticket(t, n.Address))
	pid := func() int64 { return agent.Control(wire.ControlStatus, nil).Get("nodes.0.browser.pid").Int() }
	p.sees("#tab", "Chrome is not connected", "Press Start Chrome")
	if pid() != 0 {
		t.Error("looking started a Chrome")
	}
	p.click("#launch")
	p.sees("#connection", "Connected", "Chrome/", "Since")
	p.sees("#tab", "No tab is open")

	site := testrig.Serve(t, testrig.Routes{"/a": "<title>Apples</title>", "/p": "<title>Pears</title>"})
	agent.Visit(site.URL + "/a")
	other := n.Lane(t, "other")
	pears := `[data-target="` + other.Visit(site.URL+"/p").Text("targetId") + `"]`
	p.sees(pears, "Pears", "other")
	p.click(pears)
	p.sees(".heading", "Pears", site.URL+"/p")
	running := later(other, "chrome_wait", Map{"text": "never", "timeoutMs": 50_000})
	p.sees("[data-lane=other]", "chrome_wait")
	waiting := later(other, "chrome_evaluate", Map{"expression": "1"})
	p.sees("[data-lane=other]", "1 waiting")
	p.click("[data-lane=other] button")
	p.click("#proceed")
	running().Failed("canceled")
	waiting().Failed("canceled")
	p.lacks("[data-lane=other]")
	p.lacks(pears)
	p.sees(".heading", "Apples")

	first := pid()
	p.click("#disconnect")
	p.sees("dialog", "closes the node’s Chrome")
	p.click("#cancel")
	agent.Sees("document.title", "Apples")
	p.click("#reconnect")
	p.click("#proceed")
	testrig.Eventually(t, "there is another Chrome", func() bool { now := pid(); return now != 0 && now != first })
	p.sees("#connection", "Connected", "Attempts")
	p.click("#disconnect")
	p.click("#proceed")
	p.sees("#tab", "Agents cannot use the browser until you press Start Chrome")
	agent.Fails("not_connected", "chrome_navigate", Map{"url": site.URL})
}

func TestAChromeAtAnAddress(t *testing.T) {
	t.Parallel()
	n := testrig.Start(t, nil)
	agent, p := n.Lane(t, "agent"), openPanel(t, ticket(t, n.Address))
	port := testrig.FreePort(t)
	p.click("#open-settings")
	p.click("[value=attached]")
	for _, tt := range []struct{ name, bad, good string }{{"host", " ", " 127.0.0.1 "}, {"port", "65536", strconv.Itoa(port)},
		{"reconnectDelaySeconds", "1.5", "1"}} {
		input := "[name=" + tt.name + "]"
		p.fill(input, tt.bad)
		p.waits(`document.querySelector("` + input + `").ariaInvalid == "true" && document.querySelector("#link [type=submit]").disabled`)
		p.fill(input, tt.good)
	}
	p.click("[name=autoReconnect]")
	p.save("#link")
	saved(t, n).Want("port", port).Want("reconnect-delay-seconds", 1).Want("auto-reconnect", false)
	p.Call("chrome_navigate", Map{"action": "reload"})
	p.click("#open-settings")
	p.waits(`document.forms.link`)
	p.Sees(`[...new FormData(document.forms.link).values()]`, []string{"attached", "127.0.0.1", strconv.Itoa(port), "1"})

	p.click("#connect")
	p.sees("#connection", "Connection failed")
	p.sees("#connection .problem", strconv.Itoa(port))
	p.click("[name=autoReconnect]")
	p.save("#link")
	p.click("#connect")
	theirs := testrig.StartChrome(t, port)
	p.sees("#connection", "Connected")

	tab := theirs.OpenTab(testrig.Serve(t, testrig.Routes{"/": red + "<title>Mine</title>"}).URL)
	p.click("#open-tabs")
	p.click(`[data-target="` + tab + `"]`)
	p.sees("#view", "This tab is not recorded")
	p.click("#record")
	p.pictureIs(0)
	p.click("#disconnect")
	p.sees("#connection", "Not connected")
	theirs.Pages().Want("#.title", []string{"Mine"})

	p.click("#launch")
	p.sees("#connection", "Connected")
	agent.Control(wire.ControlStatus, nil).Want("nodes.0.browser.launched", true)
	saved(t, n).Want("port", port)
	theirs.Pages().Want("#.title", []string{"Mine"})

	p.click("#open-settings")
	p.click("[value=system]")
	p.save("#link")
	testrig.Eventually(t, "the mode is saved", func() bool { return saved(t, n).Text("mode") == "system" })
	saved(t, n).Want("port", nil)
}

func TestDisconnectCallsOffAnAttempt(t *testing.T) {
	t.Parallel()
	dropped := make(chan struct{}, 8)
	silent := testrig.Serve(t, testrig.Routes{"/json/version": func(w http.ResponseWriter, r *http.Request) {
		testrig.Hang(w, r)
		dropped <- struct{}{}
	}})
	n := testrig.Start(t, Map{"cdp-url": silent.URL})
	p := openPanel(t, ticket(t, n.Address))
	p.click("#connect")
	p.sees("#connection", "Connecting…")
	p.click("#disconnect")
	p.sees("#connection", "Not connected")
	testrig.Eventually(t, "the attempt has ended", func() bool { return len(dropped) > 0 })
	p.waits(`!document.querySelector("#connect").disabled`)
	p.Sees(`document.querySelector(".problem")?.innerText ?? ""`, "")
}

func TestKeysAndSecretsAreNeverReadBack(t *testing.T) {
	t.Parallel()
	n, agent, p := scene(t, testrig.Routes{"/": `<input id=pin type=password>`})
	p.click("#open-settings")
	p.fill("[name=typesafe-key]", "key-one-1111")
	p.fill("[name=text-model-key]", "key-two-2222")
	p.save("#keys")
	p.fill("[name=secret]", "shop")
	p.fill("[name=value]", "secret-3333")
	p.fill("[name=hosts]", "127.0.0.1, shop.example")
	p.save("#secrets")
	p.sees("#secrets li", "shop", "127.0.0.1, shop.example")
	p.Sees(`[...document.querySelectorAll("[type=password]")].map(input => input.value).join("")`, "")
	saved(t, n).Want("typesafe-key", "key-one-1111").Want("text-model-key", "key-two-2222")
	agent.Control(wire.ControlWatch, nil).Want("settings.typesafeKey", true).Lacks("key-one", "key-two", "secret-3333")
	agent.Call("chrome_fill", Map{"fields": []Map{{"selector": "#pin", "secret": "shop"}}})
	agent.Sees(`pin.value == ["secret", 3333].join("-")`, true)

	p.click("[data-remove=typesafe-key]")
	p.lacks("[data-remove=typesafe-key]")
	p.click("#secrets li button")
	p.click("#proceed")
	p.lacks("#secrets li")
	saved(t, n).Lacks("key-one", "secret-3333").Want("text-model-key", "key-two-2222")
	testrig.NotStored(t, n.Home, "key-one", "key-two", "secret-3333")
}
