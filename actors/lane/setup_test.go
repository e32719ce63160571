package lane_test

import (
	"os"
	"path/filepath"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// pageOnDisk writes a page into a new folder, and gives both.
func pageOnDisk(t *testing.T, name string) (folder, url string) {
	folder = rig.Dir(t)
	rig.Check(t, os.WriteFile(filepath.Join(folder, name), []byte("<title>On disk</title>"), 0o600))
	return folder, "file://" + filepath.Join(folder, name)
}

func TestOpeningAFileInAnotherLanesTabLeavesItsSetup(t *testing.T) {
	t.Parallel()
	const timeZone = "Intl.DateTimeFormat().resolvedOptions().timeZone"
	site := rig.Serve(t, rig.Routes{"/": "Page"}).URL
	owner, visitor := rig.NewLane(t), rig.Shared(t).Lane(t, "visitor with a file")
	t.Cleanup(func() { visitor.Call("browser_lane", rig.Map{"action": "close"}) })
	tab := owner.Visit(site).Text("targetId")
	owner.Call("chrome_emulate", rig.Map{"timezone": "Asia/Tokyo"})
	owner.Call("chrome_route", rig.Map{"action": "add", "url": "/mocked", "body": "the owner's"})
	visitor.Call("chrome_emulate", rig.Map{"timezone": "America/Lima"})

	var file string
	visitor.WorkDir, file = pageOnDisk(t, "page.html")
	visitor.Call("chrome_navigate", rig.Map{"url": file, "targetId": tab}).Want("title", "On disk")
	owner.Sees(timeZone, "Asia/Tokyo")

	// The tab stays confined when its owner changes something else.
	owner.Call("chrome_emulate", rig.Map{"locale": "de"})
	_, outside := pageOnDisk(t, "outside.html")
	owner.Try("chrome_evaluate", rig.Map{"expression": "location.href = '" + outside + "'"})
	rig.Eventually(t, "the file outside the roots is refused", func() bool {
		return owner.Call("chrome_network", nil).Get(`requests.#(url=="` + outside + `").errorText`).Exists()
	})

	owner.Visit(site)
	owner.Sees(`await (await fetch("/mocked")).text()`, "the owner's")
}
