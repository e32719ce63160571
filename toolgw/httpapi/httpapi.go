// Package httpapi is the node's HTTP front. Each request becomes a request on NATS.
package httpapi

import (
	"cmp"
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/mcp"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// API is a set of routes behind the node's checks.
type API struct {
	client *wire.Client
	token  string
	// Private routes need the token. Public ones need only the Host and Origin checks.
	Private, Public *http.ServeMux
}

// New serves the tools, the catalog, the status and the health check.
func New(client *wire.Client, token string) *API {
	a := &API{client: client, token: token, Private: http.NewServeMux(), Public: http.NewServeMux()}
	a.Public.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		Write(w, http.StatusOK, []byte(`{"ok":true}`))
	})
	a.Public.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if !a.HasToken(r) {
			refuseStranger(w)
			return
		}
		a.Private.ServeHTTP(w, r)
	})
	a.Public.HandleFunc("GET /v1/lanes/{lane}/cdp", a.tunnel)
	a.Private.HandleFunc("POST /v1/tools/{name}", a.callTool)
	a.Private.HandleFunc("GET /metrics", a.metrics)
	a.Private.HandleFunc("GET /v1/tools", func(w http.ResponseWriter, r *http.Request) {
		Write(w, http.StatusOK, client.Control(r.Context(), wire.ControlCatalog, wire.CatalogArgs{All: r.URL.Query().Has("all")}).JSON)
	})
	a.Private.HandleFunc("GET /v1/catalog", a.followCatalog)
	a.Private.HandleFunc("GET /v1/status", func(w http.ResponseWriter, r *http.Request) {
		Write(w, http.StatusOK, client.Control(r.Context(), wire.ControlStatus, nil).JSON)
	})
	a.Private.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		Refuse(w, http.StatusNotFound, fault.New(fault.NotFound, "there is no route %s %.200q", r.Method, r.URL.Path).
			Next("GET /v1/tools lists the tools, and POST /v1/tools/NAME calls one"))
	})
	return a
}

// ServeHTTP refuses what a web page could send: a foreign Host is DNS rebinding, and a foreign Origin another site.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, _, err := net.SplitHostPort(r.Host)
	if err != nil {
		host = r.Host
	}
	origin := r.Header.Get("Origin")
	isLocalHost := strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
	isOwnOrigin := origin == "" || origin == "http://"+r.Host
	if !isLocalHost || !isOwnOrigin {
		Refuse(w, http.StatusForbidden, fault.New(fault.Blocked, "the request has a foreign Host or Origin").
			Next("call the loopback address in node.json, and not from a web page"))
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	a.Public.ServeHTTP(w, r)
}

// HasToken reports whether a request carries the node's token.
func (a *API) HasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(a.token)) == 1
}

func (a *API) callTool(w http.ResponseWriter, r *http.Request) {
	request := wire.Request{Tool: r.PathValue("name")}
	request.ReadHeaders(r.Header.Get)
	request.Caller = cmp.Or(request.Caller, "http")
	var err error
	if request.Args, err = io.ReadAll(io.LimitReader(r.Body, wire.MaxArguments+1)); err != nil {
		return // The caller has gone.
	}
	// Closing with a body unread would reset the connection under the refusal.
	_, _ = io.CopyN(io.Discard, r.Body, 16*wire.MaxArguments)
	result := a.client.Call(r.Context(), request)
	if request.ForModel {
		result.JSON, _ = jsonx.Marshal(mcp.Content(result))
	}
	Write(w, http.StatusOK, result.JSON)
}

// Write answers with JSON.
func Write(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// Refuse answers with a failure.
func Refuse(w http.ResponseWriter, status int, err error) {
	Write(w, status, wire.Failure(err).Reply().JSON)
}

func refuseStranger(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	Refuse(w, http.StatusUnauthorized, fault.New(fault.Unauthorized, "the token is missing or wrong").
		Next("send Authorization: Bearer with the token from node.json in the node's home"))
}
