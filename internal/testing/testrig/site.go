package testrig

import (
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Routes maps a path to an http.HandlerFunc, or to text: a file of the path's
// type, or else the body of a page. In text, CROSS stands for Site.Cross.
type Routes = map[string]any

// Site is a web server on loopback.
type Site struct {
	URL string
	// Cross is the same server under another site's name, so that Chrome gives it another process.
	Cross string
}

// Serve runs a site until the test ends.
func Serve(t testing.TB, routes Routes) *Site {
	site := &Site{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch route := routes[r.URL.Path].(type) {
		case func(http.ResponseWriter, *http.Request):
			route(w, r)
		case string:
			kind := mime.TypeByExtension(path.Ext(r.URL.Path))
			if kind == "" {
				kind = "text/html; charset=utf-8"
				route = `<!doctype html><link rel="icon" href="data:,">` + route
			}
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, strings.ReplaceAll(route, "CROSS", site.Cross))
		default:
			http.NotFound(w, r)
		}
	}))
	site.URL = "http://" + server.Listener.Addr().String()
	site.Cross = strings.Replace(site.URL, "127.0.0.1", "localhost", 1)
	server.Start()
	t.Cleanup(func() {
		_ = server.Config.Close() // Close alone would wait for the handlers that hang on purpose.
		server.Close()
	})
	return site
}

// Hang is a route that never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Status is a route that answers with a status and a body.
func Status(code int, body string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

// Redirect is a route that sends the browser on.
func Redirect(to string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusFound) }
}

// Path is the path of a file in the repository.
func Path(name ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(here), "..", "..", ".."}, name...)...)
}

// NPM is the path of a file in the folder that holds the tests' npm packages.
func NPM(name ...string) string {
	return filepath.Join(append([]string{Path("internal", "testing", "npm")}, name...)...)
}
