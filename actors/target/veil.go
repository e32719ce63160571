package target

import (
	"net/url"
	"strings"
	"time"

	"github.com/cdp-node/cdp-node/events"
)

const (
	// veilLinger is how long after a person's last key a page may still be
	// reporting it. An agent's next action lifts the veil sooner.
	veilLinger = 3 * time.Second
	withheld   = "[not recorded: a person held the tab]"
)

func (s *state) veiled() bool {
	return s.tab.Veiled()
}

// Veiled reports whether what the page says now may tell of what a person typed. It does not block.
func (t *Tab) Veiled() bool {
	status := t.Status()
	return status.Hold != nil || !status.veiledUntil.IsZero() && time.Now().Before(status.veiledUntil)
}

func (s *state) liftVeil() {
	if !s.tab.Status().veiledUntil.IsZero() {
		s.updateStatus(func(status *Status) { status.veiledUntil = time.Time{} })
	}
}

// veil returns an event's data without the text that the page chose, while a
// person holds the tab. No list of secrets could do that: a page may report
// each key by itself, in any encoding.
func (s *state) veil(data any) any {
	veiled := s.veiled()
	if r, ok := data.(*events.Request); ok {
		// A request keeps its veil to its end.
		if s.veiledRequests[r.RequestID] || veiled {
			data = veilRequest(*r)
			s.veiledRequests[r.RequestID] = true
		}
		if !r.Pending {
			delete(s.veiledRequests, r.RequestID)
		}
		return data
	}
	if !veiled {
		return data
	}
	switch data := data.(type) {
	case *events.Console:
		return &events.Console{Level: data.Level, Source: data.Source, Text: withheld}
	case *events.WebSocket:
		return &events.WebSocket{RequestID: data.RequestID, Size: data.Size, Binary: data.Binary}
	case *events.Target:
		target := *data
		target.URL = veilURL(data.URL)
		return &target
	case *events.Page:
		return veilPage(*data)
	}
	return data
}

func veilRequest(r events.Request) *events.Request {
	r.URL, r.StatusText, r.RequestHeaders, r.ResponseHeaders = veilURL(r.URL), "", nil, nil
	r.HasPostData = false // So that it is not fetched either.
	hops := r.Redirects
	r.Redirects = nil
	for _, hop := range hops {
		hop.URL = veilURL(hop.URL)
		r.Redirects = append(r.Redirects, hop)
	}
	return &r
}

func veilPage(p events.Page) *events.Page {
	p.URL = veilURL(p.URL)
	if p.Dialog != nil {
		p.Dialog = &events.Dialog{Type: p.Dialog.Type, Accepted: p.Dialog.Accepted}
	}
	if p.Pause != nil {
		p.Pause = &events.Pause{Reason: p.Pause.Reason}
	}
	if p.Download != nil {
		download := *p.Download
		download.URL = veilURL(download.URL)
		p.Download = &download
	}
	return &p
}

// veilURL keeps only the site.
func veilURL(address string) string {
	scheme, rest, found := strings.Cut(address, ":")
	if !found || address == "about:blank" {
		return address
	}
	if rest, found = strings.CutPrefix(rest, "//"); found {
		if site, err := url.Parse("//" + rest[:strings.IndexAny(rest+"/", "/?#")]); err == nil {
			return scheme + "://" + site.Host + "/" + events.Masked
		}
	}
	return scheme + ":" + events.Masked
}
