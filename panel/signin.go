package panel

import (
	"crypto/rand"
	"crypto/subtle"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/toolgw/httpapi"
)

const (
	// TicketPath takes a POST with the node's token, and gives a Ticket.
	TicketPath      = "/v1/panel"
	ticketParameter = "ticket"
	ticketLife      = 2 * time.Minute
	// sessionIdle is how long a session lasts unused.
	sessionIdle = 24 * time.Hour
	keyHeader   = "Cdp-Panel-Key"
)

// Ticket is a URL that signs one browser in, once.
type Ticket struct {
	URL string `json:"url"`
}

// signIns holds the tickets and sessions, in memory only.
//
// A browser sends a cookie to every port of a host, so any local server may
// learn it. A session therefore has a second half, a key that the page keeps in
// its origin's storage, which does tell ports apart. Neither works alone.
type signIns struct {
	mu       sync.Mutex
	tickets  map[string]time.Time // When each ends.
	sessions map[string]session   // By cookie.
}

type session struct {
	key  string
	used time.Time
}

func (d *signIns) issue() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tickets == nil {
		d.tickets = map[string]time.Time{}
		d.sessions = map[string]session{}
	}
	maps.DeleteFunc(d.tickets, func(_ string, end time.Time) bool { return time.Now().After(end) })
	maps.DeleteFunc(d.sessions, func(_ string, s session) bool { return time.Since(s.used) > sessionIdle })
	ticket := rand.Text()
	d.tickets[ticket] = time.Now().Add(ticketLife)
	return ticket
}

func (d *signIns) redeem(ticket string) (cookie, key string, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Now().After(d.tickets[ticket]) {
		return "", "", false
	}
	delete(d.tickets, ticket)
	cookie, key = rand.Text(), rand.Text()
	d.sessions[cookie] = session{key, time.Now()}
	return cookie, key, true
}

// session reports whether a request has a session's cookie, and whether it has its key too.
func (d *signIns) session(r *http.Request) (keyed, known bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, cookie := range r.CookiesNamed(cookieName(r)) {
		s := d.sessions[cookie.Value]
		if time.Since(s.used) > sessionIdle {
			continue
		}
		known = true
		if subtle.ConstantTimeCompare([]byte(s.key), []byte(r.Header.Get(keyHeader))) == 1 {
			d.sessions[cookie.Value] = session{s.key, time.Now()}
			return true, true
		}
	}
	return false, known
}

// cookieName keeps the panels of two nodes on one host from signing each other out.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return "cdp-node-panel-" + port
}

func (p *panel) issueTicket(w http.ResponseWriter, r *http.Request) {
	body, _ := jsonx.Marshal(Ticket{"http://" + r.Host + "/panel/?" + ticketParameter + "=" + p.signIns.issue()})
	httpapi.Write(w, http.StatusOK, body)
}

// signIn swaps a ticket for a session. The key goes in the fragment, which the page takes and clears.
func (p *panel) signIn(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	cookie, key, ok := p.signIns.redeem(query.Get(ticketParameter))
	query.Del(ticketParameter)
	next := "./"
	if len(query) > 0 {
		next += "?" + query.Encode()
	}
	if ok {
		next += "#key=" + key
		http.SetCookie(w, &http.Cookie{Name: cookieName(r), Value: cookie, Path: "/panel/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	}
	w.Header().Set("Location", next)
	w.WriteHeader(http.StatusSeeOther)
}

func (p *panel) signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if keyed, _ := p.signIns.session(r); keyed || p.api.HasToken(r) {
			next(w, r)
			return
		}
		httpapi.Refuse(w, http.StatusUnauthorized, fault.New(fault.Unauthorized, "this browser is not signed in").
			Next("run cdp-node panel, and open the link that it prints"))
	}
}
