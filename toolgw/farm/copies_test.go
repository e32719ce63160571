package farm_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func TestTheHubKeepsAndServesWhatAWorkerLostWithItsStore(t *testing.T) {
	t.Parallel()
	hub := serve(t, nil, "--hub", listenAddress(t), "--no-browser")
	worker := serve(t, nil, "--join", hub.invite("w"))
	c := hub.lane("a")
	awaitHealth(c, "up", "w")
	say := func(text string) (tab string) {
		tab = c.Visit(fmt.Sprintf("data:text/html,<script>console.log(%q)</script>", text)).Text("targetId")
		rig.Eventually(t, "the hub has "+text, func() bool { return slices.Contains(history(hub.Program), text) })
		return tab
	}
	oldTab := say("kept")

	worker.Kill()
	hub.Kill()
	hub.start()
	unheard := hub.Run("export", "har", "--lane", "a")
	for _, text := range []string{unheard.Stdout, unheard.Stderr, hub.Run("doctor").Stdout, hub.Run("tail", "--no-follow").Stderr} {
		if !strings.Contains(text, "has not heard from the worker w") {
			t.Errorf("with the worker away it says %q", text)
		}
	}

	rig.Check(t, os.RemoveAll(filepath.Join(worker.Home, "store")))
	worker.start()
	c = hub.lane("a")
	awaitHealth(c, "up", "w")
	say("new")
	if got := history(hub.Program); !slices.Equal(got, []string{"kept", "new"}) {
		t.Errorf("the hub has %q", got)
	}
	script := hub.Run("export", "script", "--lane", "a")
	if strings.Count(script.Stdout, "chrome_navigate") < 2 || strings.Contains(script.Stderr, "heard") {
		t.Errorf("the lane's script is %+v", script)
	}
	c.Call("chrome_console", M{"targetId": oldTab}).Want("entries.#.text", []string{"kept"})
	c.Call("chrome_timeline", nil).Has("events.#.args", "kept", "new")
	var paged []string
	for cursor, more := uint64(0), true; more; {
		page := c.Call("chrome_timeline", M{"cursor": cursor, "limit": 1})
		paged = append(paged, page.Get(`events.#(tool=="chrome_navigate").args.url`).Str)
		cursor, more = page.Get("nextCursor").Uint(), page.Get("more").Bool()
	}
	if all := strings.Join(paged, " "); strings.Count(all, "kept") != 1 || strings.Count(all, "new") != 1 {
		t.Errorf("page by page the timeline has %q", paged)
	}
}
