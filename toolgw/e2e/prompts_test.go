package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

const askPasskey = `navigator.credentials.get({publicKey: {challenge: new Uint8Array(16)}})`

// promptSite has a button for each of Chrome's prompts. It is on localhost, since a passkey needs a name.
func promptSite(t *testing.T) string {
	return rig.Serve(t, rig.Routes{
		"/": counting + goButton + `<a href="madeupapp:join">App</a> <a href="/redirect">Redirect</a> <a href="/private">Private</a>
			<button onclick="document.body.appendChild(document.createElement('iframe')).src = 'madeupapp:framed'">Framed</button>
			<button onclick="` + askPasskey + `.catch(e => refusal = e.name)">Passkey</button><button onclick="fetch('/private')">Fetch</button>
			<input id="note"><input id="tick" type="checkbox">
			<button onclick="f.click()">Attach</button><input id="f" type="file" multiple hidden oncancel="cancelled = true">`,
		"/redirect": rig.Redirect("madeupapp:redirected"),
		"/private": func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "open-sesame" {
				w.Header().Set("WWW-Authenticate", `Basic realm="private"`)
				w.WriteHeader(http.StatusUnauthorized)
			}
			_, _ = io.WriteString(w, "private")
		},
	}).Cross
}

// swallowed clicks until a prompt has come up, and checks that each click succeeds exactly if the page saw it.
func swallowed(t *testing.T, c *rig.Caller) (reply rig.Reply) {
	t.Helper()
	rig.Eventually(t, "a prompt takes the input", func() bool {
		c.Eval("hits = []")
		reply = c.Try("chrome_click", M{"selector": "#go"})
		failed := reply.Get("error").Exists()
		c.Sees("hits.length == 0", failed)
		return failed
	})
	return reply.Failed("rejected")
}

func clicksAgain(c *rig.Caller) {
	c.T.Helper()
	c.Eval("hits = []")
	c.Call("chrome_click", M{"selector": "#go"})
	c.Sees("hits", []string{"go"})
}

func TestAHeadlessChromeKeepsItsPromptsOutOfTheWay(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	site := promptSite(t)
	c.Visit(site)
	if runtime.GOOS == "linux" {
		for name, url := range map[string]string{"App": "madeupapp:join", "Redirect": "madeupapp:redirected", "Framed": "madeupapp:framed"} {
			c.Call("chrome_click", M{"name": name}).Want("effects.prompt.type", "app").Want("effects.prompt.url", url).Want("effects.prompt.dismissed", true)
		}
	}
	c.Call("chrome_click", M{"name": "Passkey"})
	c.Call("chrome_click", M{"name": "Attach"}).Want("effects.fileChooser.multiple", true).Has("effects.fileChooser.hint", "chrome_fill")
	c.Until("window.cancelled")
	c.Eval(`await new Promise(done => setTimeout(done, 500))`) // Nothing tells of a prompt that does not come.
	clicksAgain(c)

	c.Call("chrome_click", M{"name": "Fetch"})
	swallowed(t, c).Has("error", "password", "/private")
	rig.Eventually(t, "the prompt has closed", func() bool { return !c.Try("chrome_click", M{"selector": "#go"}).Get("error").Exists() })

	c.Call("chrome_navigate", M{"url": site + "/private"}).Want("effects.prompt.type", "signIn").Has("effects.prompt.hint", "chrome_route")
	c.Call("chrome_route", M{"action": "add", "url": site + "/*", "username": "ada", "password": "open-sesame"})
	c.Visit(site+"/private").Want("status", 200).Want("effects", nil)
}

func TestAPasskeyOfTheCallersOwnWorks(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	c.Visit(promptSite(t))
	options := M{"protocol": "ctap2", "transport": "internal", "hasResidentKey": true, "hasUserVerification": true, "isUserVerified": true}
	c.Call("chrome_cdp", M{"method": "WebAuthn.enable"})
	c.Call("chrome_cdp", M{"method": "WebAuthn.addVirtualAuthenticator", "params": M{"options": options}})
	c.Call("chrome_click", M{"selector": "#go"})
	c.Sees(`(await navigator.credentials.create({publicKey: {challenge: new Uint8Array(16), rp: {name: "site"},
		user: {id: new Uint8Array(4), name: "ada", displayName: "Ada"}, pubKeyCredParams: [{type: "public-key", alg: -7}]}})).type`, "public-key")
}

func TestPromptsInSomeoneElsesChromeAreNamedAndLeftToThem(t *testing.T) {
	t.Parallel()
	chrome := rig.StartChrome(t, 0)
	rig.Check(t, os.RemoveAll(filepath.Join(chrome.Profile, "cdp-node-bin"))) // It is to ask about apps, as any other Chrome does.
	c := rig.Start(t, M{"cdp-url": chrome.URL}).NewLane(t)
	site := promptSite(t)
	c.Visit(site)

	c.Call("chrome_click", M{"name": "Attach"}).Want("effects.fileChooser.multiple", true)
	c.Sees("window.cancelled ?? false", false)
	// Outside a call, a chooser is Chrome's again. This one has no screen, and cancels it.
	c.Call("chrome_cdp", M{"method": "Runtime.evaluate", "params": M{"expression": "f.click()", "userGesture": true}})
	c.Until("window.cancelled")

	c.Call("chrome_click", M{"name": "Passkey"})
	swallowed(t, c).Has("error", "passkey").Has("hint", "reload")
	for _, input := range []M{
		{"action": "press", "key": "Escape"},
		{"action": "hover", "selector": "#go"},
		{"action": "scroll", "dy": 50},
		{"action": "drag", "selector": "#go", "dx": 50},
	} {
		c.Fails("rejected", "chrome_input", input).Has("error", "passkey")
	}
	c.Fails("rejected", "chrome_click", M{"x": 300, "y": 300}).Has("error", "passkey")
	c.Fails("rejected", "chrome_type", M{"selector": "#note", "text": "a"}).Has("error", "passkey")
	c.Fails("rejected", "chrome_fill", fields(M{"selector": "#tick", "value": true})).Has("error", "passkey")
	filled := c.Try("chrome_fill", fields(M{"selector": "#note", "value": "b"}))
	c.Sees("note.value == 'b'", !filled.Get("error").Exists())
	c.Sees("window.refusal ?? 'still asking'", "still asking")
	c.Call("chrome_navigate", M{"action": "reload"})
	clicksAgain(c)

	if runtime.GOOS == "linux" { // Elsewhere Chrome asks only about an app that is installed.
		c.Call("chrome_click", M{"name": "App"}).Want("effects.prompt.type", "app").Want("effects.prompt.dismissed", nil)
		swallowed(t, c).Has("error", "madeupapp:join").Has("hint", "about:blank")
		c.Visit("about:blank")
		c.Call("chrome_navigate", M{"action": "back"})
		clicksAgain(c)
	}
}

func TestReloadSendsAFormAgainOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	var orders atomic.Int32
	order := func(then http.HandlerFunc) func(http.ResponseWriter, *http.Request) {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				orders.Add(1)
			}
			w.Header().Set("Cache-Control", "no-store")
			then(w, r)
		}
	}
	site := rig.Serve(t, rig.Routes{
		"/":      `<form method="post" action="/order"><button>Order</button><button formaction="/safe">Safely</button></form>`,
		"/order": order(rig.Status(200, "Thanks")),
		"/safe":  order(rig.Redirect("/")),
	})
	c := rig.NewLane(t)
	want := func(n int32, when string) {
		t.Helper()
		if got := orders.Swap(0); got != n {
			t.Errorf("%s, the server took %d orders, not %d", when, got, n)
		}
	}
	reload := M{"action": "reload"}
	c.Visit(site.URL)
	c.Call("chrome_click", M{"name": "Safely"})
	c.Call("chrome_navigate", reload)
	want(1, "after a form that redirects")

	c.Call("chrome_click", M{"name": "Order"})
	c.Fails("conflict", "chrome_navigate", reload).Has("hint", "resend")
	c.Visit(site.URL)
	c.Call("chrome_navigate", M{"action": "back"})
	c.Fails("conflict", "chrome_navigate", reload)
	want(1, "after a reload, and one after going back")
	c.Call("chrome_navigate", M{"action": "reload", "resend": true}).Want("loaded", true)
	want(1, "with resend")
	c.Visit(site.URL + "/order")
	c.Call("chrome_navigate", reload)
	want(0, "after opening its URL")

	// Of a page that was there before it, the node has seen no request.
	chrome := rig.StartChrome(t, 0)
	tab := chrome.OpenTab(site.URL)
	session := chrome.Attach(tab)
	chrome.Eval(session, "document.forms[0].submit()")
	rig.Eventually(t, "the form is answered", func() bool { return chrome.Pages().Text("0.url") == site.URL+"/order" })
	late := rig.Start(t, M{"cdp-url": chrome.URL}).NewLane(t)
	late.Fails("conflict", "chrome_navigate", M{"action": "reload", "targetId": tab})
	want(1, "in a tab that was attached late")
}

func TestACrashDuringANavigationIsACrash(t *testing.T) {
	// Not in parallel: the page may share its process with other tests' pages.
	c := rig.NewLane(t)
	site := rig.Serve(t, rig.Routes{"/": "Calm", "/deep": `<body><script>let e = document.body;
		for (let i = 0; i < 50000; i++) e = e.appendChild(document.createElement("div")); e.textContent = "x"</script>`})
	c.Fails("crashed", "chrome_navigate", M{"url": site.URL + "/deep"})
	c.Visit(site.URL)
}
