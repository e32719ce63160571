package e2e

import (
	"os"
	"path/filepath"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// receiving has take(files), which reads files into got.
const receiving = `<script>got = null; take = async files =>
	got = await Promise.all([...files].map(async file => (file.webkitRelativePath || file.name) + "=" + await file.text()))</script>`

func laneWithFiles(t *testing.T, contents map[string]string) *rig.Caller {
	c := rig.NewLane(t)
	c.WorkDir = rig.Dir(t)
	for name, content := range contents {
		path := filepath.Join(c.WorkDir, name)
		rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		rig.Check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return c
}

func giving(names ...string) M { return fields(M{"selector": "#to", "files": names}) }

func TestFilesReachThePageInEachWay(t *testing.T) {
	t.Parallel()
	c := laneWithFiles(t, map[string]string{"报表 é.txt": "hello"})
	const (
		input    = `<input id="f" type="file" hidden onchange="take(files)">`
		detached = `Object.assign(document.createElement('input'), {type: 'file', onchange: e => take(e.target.files)}).click()`
		zone     = `style="height:99px" ondragover="return false" ondrop="take(event.dataTransfer.files); return false"`
		guarded  = `<script>ondragover = ondrop = () => false</script>`
	)
	for name, page := range map[string]string{
		"an input":                         `<input id="to" type="file" onchange="take(files)">`,
		"an input that is cleared at once": `<input id="to" type="file" onchange="take(files); value = ''">`,
		"a label":                          `<label id="to" for="f">Attach</label>` + input,
		"a box around an input":            `<div id="to">Attach` + input + `</div>`,
		"a button":                         `<button id="to" onclick="f.click()">Attach</button>` + input,
		"an input that is not in the page": `<button id="to" onclick="` + detached + `">Attach</button>`,
		"a chooser that opens late":        `<button id="to" onclick="setTimeout(() => f.showPicker(), 200)">Attach</button>` + input,
		"a drop zone":                      `<div id="to" ` + zone + `>Drop here</div>`,
		"a zone that appears on entering":  `<div id="to" ondragenter="over.hidden = false">Drop</div><div style="position:fixed;inset:0" hidden id="over"><div ` + zone + `></div></div>`,
		"an editor":                        `<textarea id="to" ondrop="take(event.dataTransfer.files); return false"></textarea>`,
		"a box on a page that bars drops":  `<div id="to" onclick="f.click()">Attach</div>` + input + guarded,
		"a button in a cross-site frame":   `<iframe src="CROSS/frame"></iframe><script>onmessage = e => got = e.data</script>`,
	} {
		c.Visit(rig.Serve(t, rig.Routes{
			"/":      receiving + page,
			"/frame": receiving + `<button id="to" onclick="f.click()">Attach</button><input id="f" type="file" hidden onchange="take(files).then(got => top.postMessage(got, '*'))">`,
		}).URL)
		reply := c.Try("chrome_fill", giving("报表 é.txt"))
		if reply.Get("error").Exists() {
			t.Errorf("%s: %s", name, reply.Raw)
			continue
		}
		reply.Want("fields.0.value", []M{{"name": "报表 é.txt", "size": 5}}).Want("effects.fileChooser", nil)
		c.Until("got")
		c.Sees("got", []string{"报表 é.txt=hello"})
	}
}

func TestFilesThatThePageDoesNotTake(t *testing.T) {
	t.Parallel()
	c := laneWithFiles(t, map[string]string{"a.txt": "a", "b.txt": "b"})
	c.Visit(dataURL(`<form onsubmit="sent = true; return false"><input type="file" name="photo"><button id="to">Upload</button></form>`))
	c.Fails("invalid_argument", "chrome_fill", giving("a.txt")).Has("hint", `input[name="photo"]`)
	c.Sees("window.sent ?? false", false)

	c.Visit(dataURL(`<button id="to" onclick="f.click()">Attach</button><input id="f" type="file" hidden>`))
	c.Fails("invalid_argument", "chrome_fill", giving("a.txt", "b.txt")).Has("error", "one file")
	c.Sees("f.files.length", 0)

	// Chrome would open a file whose drop nobody handles.
	page := dataURL(`<div id="to" ondragover="return false" onclick="clicks++">Here</div><script>clicks = 0</script>`)
	c.Visit(page)
	c.Fails("rejected", "chrome_fill", giving("a.txt")).Want("effects", nil)
	c.Sees("clicks", 1)
}

func TestUploadOfAFolder(t *testing.T) {
	t.Parallel()
	c := laneWithFiles(t, map[string]string{"album/one.txt": "1", "album/深/two.txt": "22"})
	c.Visit(rig.Serve(t, rig.Routes{"/": receiving + `<input id="to" type="file" webkitdirectory onchange="take(files)"><input id="plain" type="file" multiple>
		<div id="zone" ondragover="return false" ondrop="entry = event.dataTransfer.items[0].webkitGetAsEntry(); return false">Drop</div>`}).URL)
	c.Call("chrome_fill", giving("album")).Want("fields.0.value.#", 2)
	c.Until("got")
	c.Sees("got.sort()", []string{"album/one.txt=1", "album/深/two.txt=22"})
	c.Call("chrome_fill", giving("album")).Want("fields.0.value.#", 2)
	c.Call("chrome_fill", fields(M{"selector": "#zone", "files": []string{"album"}}))
	c.Sees("[entry.name, (await new Promise(done => entry.createReader().readEntries(done))).length]", []any{"album", 2})

	c.Fails("invalid_argument", "chrome_fill", giving("album/one.txt")).Has("error", "one folder")
	c.Fails("invalid_argument", "chrome_fill", fields(M{"selector": "#plain", "files": []string{"album"}})).Has("error", "not a folder")
	outside := filepath.Join(rig.Dir(t), "private.txt")
	rig.Check(t, os.WriteFile(outside, nil, 0o600))
	rig.Check(t, os.Symlink(outside, filepath.Join(c.WorkDir, "album", "link.txt")))
	c.Fails("blocked", "chrome_fill", giving("album")).Has("error", "link.txt")
}

func TestDownloadKeepsANameInAnyScript(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<a download="报表 é.txt" href="data:text/plain,hello">Save</a>`)
	path := c.Call("chrome_click", M{"name": "Save"}).Want("effects.downloads.0.name", "报表 é.txt").Text("effects.downloads.0.path")
	if content, err := os.ReadFile(path); err != nil || string(content) != "hello" || filepath.Base(path) != "报表 é.txt" {
		t.Errorf("%s holds %q (%v)", path, content, err)
	}
}
