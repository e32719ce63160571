package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/chrome"
)

// driveRaw is the floor: the fewest commands for each step, with no check and no process in between.
func driveRaw(b *browser) *driver {
	loaded := make(chan struct{}, 1)
	conn := cdpconn.New(must(must(chrome.ParseEndpoint(b.url)).Dial(context.Background())), func(event cdpconn.Event) {
		if event.Method == "Page.loadEventFired" && len(loaded) == 0 {
			loaded <- struct{}{}
		}
	})
	tab := b.attach(conn)
	await(tab.Send("Page.enable", nil), tab.Send("Runtime.enable", nil), tab.Send("Network.enable", nil))
	with := func(name, body string) string {
		return fmt.Sprintf("(el => { %s })(document.querySelector(%q))", body, selector(name))
	}
	return &driver{
		evaluate: func(expression string) string { return tab.evaluate(expression).String() },
		navigate: func(url string) {
			select {
			case <-loaded: // Of a click.
			default:
			}
			tab.call("Page.navigate", object{"url": url})
			select {
			case <-loaded:
			case <-time.After(callLimit):
				ensure(false, "%s did not load", url)
			}
		},
		click: func(name string) {
			const centre = "const box = el.getBoundingClientRect(); return [box.x + box.width / 2, box.y + box.height / 2]"
			at := tab.evaluate(with(name, centre)).Array()
			send := func(kind string) *cdpconn.Pending {
				event := object{"type": kind, "x": at[0].Num, "y": at[1].Num, "button": "left", "clickCount": 1}
				return tab.Send("Input.dispatchMouseEvent", event)
			}
			await(send("mousePressed"), send("mouseReleased"))
		},
		typeKeys: func(name, text string) {
			tab.evaluate(with(name, "el.focus()"))
			var sent []*cdpconn.Pending
			for _, key := range text {
				sent = append(sent, tab.Send("Input.dispatchKeyEvent", object{"type": "keyDown", "key": string(key), "text": string(key)}),
					tab.Send("Input.dispatchKeyEvent", object{"type": "keyUp", "key": string(key)}))
			}
			await(sent...)
		},
		fill: func(name, text string) {
			tab.evaluate(with(name, "el.focus(); el.select()"))
			tab.call("Input.insertText", object{"text": text})
		},
		pick: func(name, text string) {
			tab.evaluate(with(name, fmt.Sprintf(`el.value = %q; el.dispatchEvent(new Event("change", { bubbles: true }))`, text)))
		},
		outline: func() string { return tab.call("Accessibility.getFullAXTree", nil).Get("nodes.#.name.value").Raw },
		screenshot: func() []byte {
			shot := tab.call("Page.captureScreenshot", object{"optimizeForSpeed": true})
			return must(base64.StdEncoding.DecodeString(shot.Get("data").Str))
		},
		stop: atEnd(conn.Close),
	}
}
