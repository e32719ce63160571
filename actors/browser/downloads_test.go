package browser_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cdp-node/cdp-node/events"
	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

func downloadSite(t *testing.T) string {
	return rig.Serve(t, rig.Routes{
		"/":      `<a id=link href=/file>Export</a> <a id=popup href=/file target=_blank>Open</a> <iframe src=/frame></iframe>`,
		"/frame": `<a href=/file>In a frame</a>`,
		"/file": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Disposition", "attachment; filename=a.csv")
			_, _ = io.WriteString(w, "a,b")
		},
	}).URL
}

func wantFile(t *testing.T, path string) {
	t.Helper()
	if content, err := os.ReadFile(path); string(content) != "a,b" || filepath.Base(path) != "a.csv" {
		t.Errorf("%q holds %q: %v", path, content, err)
	}
}

// download clicks the site's link, checks the file, and gives its path.
func download(t *testing.T, c *rig.Caller) string {
	t.Helper()
	path := c.Call("chrome_click", rig.Map{"selector": "#link"}).Want("effects.downloads.0.state", "completed").Text("effects.downloads.0.path")
	wantFile(t, path)
	return path
}

func setBehavior(c *rig.Caller, domain, behavior, folder string) rig.Reply {
	return c.Try("chrome_cdp", rig.Map{"method": domain + ".setDownloadBehavior", "params": rig.Map{"behavior": behavior, "downloadPath": folder}})
}

func TestALanesDownloadBehaviorIsItsOwn(t *testing.T) {
	t.Parallel()
	site := downloadSite(t)
	n := rig.SharedWith(t, rig.Map{"groups": "raw=true"})
	setter, bystander := n.NewLane(t), n.Lane(t, "bystander")
	setter.Visit(site)
	bystander.Visit(site)
	for _, domain := range []string{"Browser", "Page"} {
		folder := filepath.Join(rig.Dir(t), "new")
		setBehavior(setter, domain, "allow", folder).Want("error", nil)
		download(t, bystander)
		if _, err := os.Stat(folder); err == nil {
			t.Error("another lane's download went to the lane's folder")
		}
		kept := download(t, setter)
		wantFile(t, filepath.Join(folder, "a.csv"))
		rig.Check(t, os.RemoveAll(folder))
		wantFile(t, kept)

		setBehavior(setter, domain, "deny", "").Want("error", nil)
		download(t, bystander)
		setter.Call("chrome_click", rig.Map{"selector": "#link"}).Want("effects.downloads.0.state", "canceled").Want("effects.downloads.0.path", nil)
	}
	setBehavior(setter, "Browser", "allow", "").Failed("invalid_argument")
	setter.Call("browser_lane", rig.Map{"action": "close"})
	setter.Visit(site)
	download(t, setter)
}

func devToolsSocket(n *rig.Node, c *rig.Caller) string {
	return strings.Replace(n.Address.HTTP, "http", "ws", 1) + "/v1/lanes/" + url.PathEscape(c.Lane) + "/cdp?token=" + n.Address.Token
}

func downloadWithPlaywright(t *testing.T, endpoint, site string) {
	output := rig.Finish(exec.CommandContext(t.Context(), "node", rig.NPM("playwright-download.mjs"), endpoint, site))
	if output.Code != 0 {
		t.Fatalf("Playwright gave %+v", output)
	}
	rig.Parse(t, []byte(output.Stdout)).Want("@this", []string{"a.csv a,b", "a.csv a,b", "a.csv a,b"})
}

// reportedPaths lists the files that a node's events say were downloaded.
func reportedPaths(t *testing.T, n *rig.Node) []string {
	feed, err := events.Follow(t.Context(), n.Client.Conn, events.Options{Filter: events.Filter{Kinds: []events.Kind{events.KindPage}}, NoFollow: true})
	rig.Check(t, err)
	var paths []string
	for event, err := range feed.All(t.Context()) {
		rig.Check(t, err)
		if page, ok := event.Data.(*events.Page); ok && page.Download != nil && page.Download.State == "completed" {
			paths = append(paths, page.Download.Path)
		}
	}
	return paths
}

func TestDownloadsOutlastPlaywright(t *testing.T) {
	t.Parallel()
	site := downloadSite(t)
	port := rig.FreePort(t)
	n := rig.Start(t, rig.Map{"cdp-port": port})
	isolated, shared := isolatedLane(t, n), n.Lane(t, "shared")
	isolated.Visit(site)
	shared.Visit(site)

	downloadWithPlaywright(t, devToolsSocket(n, isolated), site)
	download(t, isolated)

	// On Chrome's own port the node hears of a client only that it has left.
	downloadWithPlaywright(t, fmt.Sprint("http://127.0.0.1:", port), site)
	download(t, shared)

	// Playwright has deleted its own folders.
	rig.Eventually(t, "every download is in the log", func() bool { return len(reportedPaths(t, n)) == 8 })
	for _, path := range reportedPaths(t, n) {
		wantFile(t, path)
	}

	// A tunnel hears of its own lane's downloads, and of no other's.
	client := openTunnel(t, n, isolated)
	client.call("", "Browser.setDownloadBehavior", rig.Map{"behavior": "default", "eventsEnabled": true})
	download(t, shared)
	download(t, isolated)
	client.await("method", "Browser.downloadWillBegin").Want("params.frameId", n.Lanes.Find(isolated.Lane).Record().Current)
}

func TestAnAttachedChromeIsGivenAClientsFolder(t *testing.T) {
	t.Parallel()
	site := downloadSite(t)
	n := rig.Start(t, rig.Map{"cdp-url": rig.StartChrome(t, 0).URL})
	setter, bystander := n.Lane(t, "setter"), n.Lane(t, "bystander")
	setter.Visit(site)
	bystander.Visit(site)
	folder := rig.Dir(t)
	setBehavior(setter, "Browser", "allow", folder).Want("error", nil)
	setBehavior(n.Lane(t, "denier"), "Browser", "deny", "").Want("error", nil)
	if path := download(t, bystander); filepath.Dir(path) != folder {
		t.Errorf("the download is at %s", path)
	}

	isolated := isolatedLane(t, n)
	downloadWithPlaywright(t, devToolsSocket(n, isolated), site)
	rig.Eventually(t, "every download is in the log", func() bool { return len(reportedPaths(t, n)) == 4 })
	for _, path := range reportedPaths(t, n) {
		wantFile(t, path)
	}
}
