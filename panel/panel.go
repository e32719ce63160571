// Package panel is the node's web page: its connection, lanes and tabs, a live
// picture that a person can take over, and what was recorded.
//
// All that it needs is under /panel/, by relative URLs, so a proxy may put it
// at any prefix. It reaches the node through NATS, like every front.
package panel

import (
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/httpapi"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

//go:embed web/*.html web/*.css web/*.js
var web embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'self'; require-trusted-types-for 'script'"

// allowed are the control requests that the page may make. No tool is among them.
var allowed = []string{
	wire.ControlConnect, wire.ControlDisconnect, wire.ControlLaunch, wire.ControlRelease, wire.ControlSave, wire.ControlSecret,
	wire.ControlRecord, wire.ControlTake, wire.ControlInput, wire.ControlHandBack, wire.ControlBody,
}

type panel struct {
	api     *httpapi.API
	client  *wire.Client
	feeds   *nats.Conn
	signIns signIns
}

// Serve adds the panel's routes to api, which must serve events. feeds should carry no calls, which pictures would delay.
func Serve(api *httpapi.API, client *wire.Client, feeds *nats.Conn) {
	p := &panel{api: api, client: client, feeds: feeds}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /panel/{$}", p.page)
	routes.HandleFunc("GET /panel/{file}", serveFile)
	routes.HandleFunc("GET /panel/api/stream", p.signedIn(p.stream))
	routes.HandleFunc("GET /panel/api/har", p.signedIn(p.har))
	routes.HandleFunc("POST /panel/api/{name}", p.signedIn(p.control))
	api.Private.HandleFunc("POST "+TicketPath, p.issueTicket)
	api.Public.HandleFunc("/panel/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		routes.ServeHTTP(w, r)
	})
}

// page gives a stranger the same page, which then says how to sign in.
func (p *panel) page(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has(ticketParameter) {
		p.signIn(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if _, known := p.signIns.session(r); !known && !p.api.HasToken(r) {
		w.WriteHeader(http.StatusUnauthorized)
	}
	page, _ := web.ReadFile("web/index.html")
	_, _ = w.Write(page)
}

// serveFile needs no sign-in: the files are the same in every copy of the program.
func serveFile(w http.ResponseWriter, r *http.Request) {
	files, _ := fs.Sub(web, "web")
	http.ServeFileFS(w, r, files, r.PathValue("file"))
}

func (p *panel) control(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	args, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxArguments))
	switch {
	case !slices.Contains(allowed, name):
		httpapi.Refuse(w, http.StatusNotFound, fault.New(fault.NotFound, "the panel has no request %.100q", name).
			Next("tools are at /v1/tools, and need the node's token"))
	case err != nil:
		httpapi.Refuse(w, http.StatusRequestEntityTooLarge, fault.New(fault.TooLarge, "that is over the limit of 4 MiB").
			Next("send less at a time"))
	case !json.Valid(args):
		httpapi.Refuse(w, http.StatusBadRequest, fault.New(fault.InvalidArgument, "the body is not JSON").
			Next("send {} where there are no arguments"))
	default:
		httpapi.Write(w, http.StatusOK, p.client.Control(r.Context(), name, jsonx.Raw(args)).JSON)
	}
}

func (p *panel) har(w http.ResponseWriter, r *http.Request) {
	p.borrow(w, r, "/v1/export/har", url.Values{"target": {r.URL.Query().Get("target")}})
}

// borrow answers with one of the node's own routes.
func (p *panel) borrow(w http.ResponseWriter, r *http.Request, path string, query url.Values) {
	inner := r.Clone(r.Context())
	inner.URL = &url.URL{Path: path, RawQuery: query.Encode()}
	p.api.Private.ServeHTTP(w, inner)
}
