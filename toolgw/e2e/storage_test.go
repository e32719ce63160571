package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// loginSite signs a user in with a cookie that scripts cannot read and a token in local storage.
func loginSite(t *testing.T) (site *rig.Site, served *atomic.Int32) {
	served = new(atomic.Int32)
	return rig.Serve(t, rig.Routes{
		"/": func(w http.ResponseWriter, _ *http.Request) {
			served.Add(1)
			_, _ = io.WriteString(w, `<html><script>var whoami = async () => [await (await fetch("/header?Cookie")).text(), `+
				`localStorage.token ?? "", document.cookie, localStorage.packed == "\ud800é"]</script>`)
		},
		"/header":     echoHeader,
		"/service.js": `onfetch = e => e.respondWith(fetch(e.request))`,
		"/login": func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "planted-" + r.URL.RawQuery, HttpOnly: true, MaxAge: 3600})
			_, _ = io.WriteString(w, `<html><script>localStorage.token = "planted-" + location.search.slice(1); localStorage.packed = "\ud800\u00e9"</script>`)
		},
	}), served
}

func signedIn(user string) []any { return []any{"sid=planted-" + user, "planted-" + user, "", true} }

func isolatedLane(t *testing.T, n *rig.Node, name, workDir string) *rig.Caller {
	c := n.Lane(t, t.Name()+name)
	c.WorkDir = workDir
	c.Call("browser_lane", M{"action": "open", "isolated": true})
	t.Cleanup(func() { c.Try("browser_lane", M{"action": "close"}) })
	return c
}

func readJSON(t *testing.T, path string) rig.Reply {
	t.Helper()
	data, err := os.ReadFile(path)
	rig.Check(t, err)
	return rig.Parse(t, data)
}

func TestStateMovesToAndFromPlaywright(t *testing.T) {
	t.Parallel()
	site, served := loginSite(t)
	chrome, dir := rig.StartChrome(t, 0), rig.Dir(t)
	n := rig.Start(t, M{"cdp-url": chrome.URL, "record-inputs": true})
	c := n.Lane(t, "first")
	c.WorkDir = dir
	chrome.Call("", "Storage.setCookies", M{"cookies": []M{{"name": "persons", "value": "own", "domain": "bank.test"}}})
	c.Visit(site.URL + "/login?ada")
	c.Eval(`await navigator.serviceWorker.register("/service.js"); await navigator.serviceWorker.ready; 0`)
	c.Visit(site.Cross + "/login?eve")
	c.Call("chrome_storage", M{"action": "set", "cookies": []M{{"name": "x", "value": "planted-x"}}, "localStorage": M{"y": "planted-y"}})
	c.Call("chrome_storage", M{"action": "list", "reveal": true}).Want("cookies.#.value", []string{"planted-eve", "planted-x"})

	saved := c.Call("chrome_storage", M{"action": "save", "path": "auth/ours.json"}).Want("cookies", 3).Want("localStorage", 5).Lacks("planted").Text("path")
	readJSON(t, saved).Lacks("bank.test").Want("origins.#.origin", []string{site.URL, site.Cross})
	if info, _ := os.Stat(saved); served.Load() != 0 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("saving made %d requests, and a file of mode %v", served.Load(), info.Mode())
	}
	c.Call("chrome_storage", M{"action": "save", "path": "all.json", "all": true, "only": "cookies"}).
		Want("sites", []string{"127.0.0.1", "bank.test", "localhost"})

	theirs := filepath.Join(dir, "theirs.json")
	output := rig.Finish(exec.CommandContext(t.Context(), "node", rig.NPM("playwright-state.mjs"), chrome.URL, site.URL, saved, theirs))
	if output.Code != 0 {
		t.Fatalf("Playwright gave %+v", output)
	}
	rig.Parse(t, []byte(output.Stdout)).Want("@this", signedIn("ada"))

	second := isolatedLane(t, n, "second", dir)
	second.Call("chrome_storage", M{"action": "load", "path": theirs}).Want("cookies", 3).Want("skipped", nil)
	again := second.Call("chrome_storage", M{"action": "save", "path": "again.json"}).Text("path")
	readJSON(t, again).Want("cookies.#.value", []string{"planted-grace", "planted-eve", "planted-x"}).
		Want("origins.1", readJSON(t, saved).Get("origins.1").Value())
	second.Visit(site.URL)
	second.Sees("whoami()", signedIn("grace"))
	c.Visit(site.URL)
	c.Sees("whoami()", signedIn("ada"))
	chrome.Call("", "Target.getTargets", nil).Want(`targetInfos.#(type=="other")#`, []any{})
	n.Close()
	rig.NotStored(t, n.Home, "planted")
}

func TestListSetAndClearStorage(t *testing.T) {
	t.Parallel()
	site, _ := loginSite(t)
	c := isolatedLane(t, rig.Shared(t), "", rig.Dir(t))
	c.Fails("invalid_argument", "chrome_storage", M{"action": "clear"}).Has("hint", "url")
	c.Call("chrome_storage", M{"action": "set", "url": site.Cross, "localStorage": M{"token": "far"},
		"cookies": []M{{"name": "far", "value": "1"}, {"name": "chip", "value": "2", "secure": true, "sameSite": "None", "partitionKey": "http://localhost"}}})
	c.Visit(site.URL)
	c.Call("chrome_storage", M{"action": "set", "localStorage": M{"token": "planted", "empty": ""},
		"cookies": []M{{"name": "a", "value": "planted", "httpOnly": true, "sameSite": "Strict", "expires": 4e9}, {"name": "b", "value": "2"},
			{"name": "deep", "path": "/deep"}}})
	c.Sees("whoami()", []any{"a=planted; b=2", "planted", "b=2", false})
	c.Call("chrome_storage", M{"action": "list"}).Lacks("planted").Want("cookies.#.length", []int{7, 1, 0}).Want("cookies.0.sameSite", "Strict").
		Want("localStorage.#.name", []string{"empty", "token"})
	c.Call("chrome_storage", M{"action": "list", "name": "token", "reveal": true, "all": true}).Want("localStorage.#.value", []string{"planted", "far"})
	c.Fails("rejected", "chrome_storage", M{"action": "set", "cookies": []M{{"name": "b", "sameSite": "None"}}}).Has("error", "secure")
	c.Fails("invalid_argument", "chrome_storage", M{"action": "clear", "cookies": []M{{"name": "b"}}})

	c.Call("chrome_storage", M{"action": "clear", "name": "b"}).Want("cookies", 1).Want("localStorage", 0)
	c.Call("chrome_storage", M{"action": "clear", "only": "localStorage"}).Want("localStorage", 2)
	c.Sees("whoami()", []any{"a=planted", "", "", false})
	c.Call("chrome_storage", M{"action": "clear"}).Want("cookies", 2)
	c.Sees("whoami()", []any{"", "", "", false})
	c.Visit(site.Cross)
	c.Sees("(await whoami()).slice(0, 2)", []any{"far=1", "far"})
	c.Call("chrome_storage", M{"action": "list"}).Want("cookies.0.partitionKey", "http://localhost")
	c.Call("chrome_storage", M{"action": "clear", "all": true})
	c.Call("chrome_storage", M{"action": "list", "all": true}).Want("cookies", []any{}).Want("localStorage", []any{})
}

func TestBadStateChangesNothing(t *testing.T) {
	t.Parallel()
	site, _ := loginSite(t)
	c := isolatedLane(t, rig.Shared(t), "", rig.Dir(t))
	c.Visit(site.URL + "/login?ada")
	c.Visit(site.URL)
	load := func(cookie, item, more string) rig.Reply {
		state := fmt.Sprintf(`{"cookies": [{"name": "sid", "value": "new", "domain": "127.0.0.1"}, %s],
			"origins": [{"origin": %q, "localStorage": [{"name": "token", "value": "new"}, %s]%s}]}`, cookie, site.URL, item, more)
		rig.Check(t, os.WriteFile(filepath.Join(c.WorkDir, "state.json"), []byte(state), 0o600))
		return c.Try("chrome_storage", M{"action": "load", "path": "state.json"}).Lacks("planted")
	}
	const cookie, item = `{"name": "old", "value": "1", "domain": "127.0.0.1", "expires": 1}`, `{"name": "b", "value": "1"}`
	load(cookie, `planted`, "").Failed("invalid_argument").Has("error", "line 2")
	load(`{"name": "semi", "value": "planted;", "domain": "127.0.0.1"}`, item, "").Failed("invalid_argument").Has("error", `"semi"`)
	load(cookie, `{"name": "huge", "value": "`+strings.Repeat("x", 6<<20)+`"}`, "").Failed("too_large").Has("error", "huge")
	c.Fails("blocked", "chrome_storage", M{"action": "save", "path": filepath.Join(rig.Dir(t), "outside.json")})
	c.Sees("[...await whoami(), localStorage.length]", append(signedIn("ada"), 2))

	load(cookie, item, `, "indexedDB": [{"name": "db"}]`).Want("cookies", 1).Has("skipped", "indexedDB", "expired")
	c.Sees("whoami()", []any{"sid=new", "new", "sid=new", true})
}
