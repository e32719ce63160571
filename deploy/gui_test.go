package deploy_test

import (
	"fmt"
	"strings"

	"github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// checkGUI uses DSH's own page as a person does, in a Chrome that is not the plugin's.
func (w *web) checkGUI() {
	person := testrig.NewLane(w.t)
	sees := func(texts ...string) {
		w.t.Helper()
		for _, text := range texts {
			person.Call("chrome_wait", Map{"text": text, "timeoutMs": 50_000})
		}
	}
	click := func(name string) {
		w.t.Helper()
		person.Call("chrome_click", Map{"name": name})
	}
	person.Call("chrome_emulate", Map{"width": 1400, "height": 900, "locale": "en-US"})
	person.Visit(w.address)
	sees("Continue")
	click("Continue")

	const button = `[aria-label="Browser: connected"]`
	person.Call("chrome_wait", Map{"selector": button})
	person.Sees(fmt.Sprintf("getComputedStyle(document.querySelector(%q)).fill", button+" circle"), "rgb(34, 197, 94)")
	click("Browser: connected")
	sees("Apples", "Pears", "errand")
	person.Sees(`document.querySelector("dialog iframe").contentDocument.querySelectorAll("[data-target]").length`,
		w.Lane("errand").Call("chrome_list_targets", nil).Get("targets.#").Int())
	click("Close")

	click("Settings")
	sees("Agent presets")
	click("Browser")
	sees("TypeSafe key")
	person.Call("chrome_type", Map{"name": "TypeSafe key", "text": "not-a-real-key"})
	person.Call("chrome_input", Map{"action": "press", "key": "Enter"})
	testrig.Eventually(w.t, "the key is saved", func() bool { return strings.Contains(w.Run("tools").Stdout, "browser_autopilot") })
	person.Call("chrome_network", Map{"url": "/cdp-node/", "limit": 1000}).Has("requests.#.url", "/panel/api/save").Lacks(w.Address().Token)

	// A page of another origin gets its request sent, and refused.
	person.Visit(testrig.Serve(w.t, testrig.Routes{"/": ""}).URL)
	person.Eval(fmt.Sprintf(`void await fetch("%s/cdp-node/panel/api/disconnect", {method: "POST", body: "{}", mode: "no-cors"})`, w.address))
	person.Call("chrome_network", Map{"url": "/api/disconnect"}).Want("requests.#.status", []int{403})
	w.checkPhase("connected")
}
