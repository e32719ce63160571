package panel_test

import (
	"fmt"
	"testing"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func TestAFarmFromItsHubAndFromAClient(t *testing.T) {
	t.Parallel()
	hub := testrig.Start(t, Map{"hub": fmt.Sprint("127.0.0.1:", testrig.FreePort(t)), "no-browser": true})
	operator, p := hub.Lane(t, "shop"), openPanel(t, ticket(t, hub.Address))
	join := func(name, role string, values Map) *testrig.Node {
		values["name"], values["join"] = name, operator.Control(wire.ControlInvite, Map{"name": name, "role": role}).Text("code")
		return testrig.Start(t, values)
	}
	p.sees("#tab", "No worker is up")
	worker := join("w1", "worker", Map{"max-lanes": 4, "label": []string{"eu"}})
	client := join("ada", "client", Map{})
	p.sees("[data-node=w1]", "Up", "0 of 4 lanes · eu")
	p.click("#open-settings")
	p.sees("#settings", "hub’s alone")
	p.lacks("#connection, #link")
	p.click("#open-tabs")

	site := testrig.Serve(t, testrig.Routes{"/": red + `<input id=text ` + field + ` oninput="document.documentElement.style.background = '#0f0'">`})
	use := func(agent *testrig.Caller, p person) {
		agent.Visit(site.URL)
		asked := later(agent, "chrome_wait", Map{"human": "Type, please.", "timeoutMs": 50_000})
		p.sees(".request", "lane “shop”")
		p.sees("[data-node=w1] [data-lane=shop]", "chrome_wait")
		p.sees(".item", "w1")
		p.pictureIs(0)
		p.takeOver()
		p.clickAt(100, 50)
		p.types("z")
		p.pictureIs(1)
		p.handBack()
		asked().Want("met", true)
		p.click("#view-console")
		agent.Eval(`console.error("typed " + text.value)`)
		p.rows("typed z")
		p.click("#view-timeline")
		p.sees(".rows", "chrome_navigate", "Handed back", "typed z")
	}
	use(operator, p)
	guest := openPanel(t, ticket(t, client.Address))
	guest.sees("#tab", "No tab is open")
	guest.lacks("#connection, #open-settings, [data-lane]")
	use(client.Lane(t, "shop"), guest)
	p.sees("[data-node=w1]", "2 of 4 lanes", "ada/shop")
	guest.click("[data-lane=shop] button")
	guest.click("#proceed")
	p.sees("[data-node=w1]", "1 of 4 lanes")

	worker.Close()
	p.sees("[data-node=w1]", "Lost", "shop")
	p.sees(".heading", "Its node is lost")
	hub.Close()
	guest.sees(".empty .problem", "hub")
}
