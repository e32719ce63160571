package events

import (
	"net/url"
	"strings"
)

// Each function here copies the fields that are safe to record, so a field that is added later stays hidden.

const (
	// WithheldText stands for text that was not recorded during a hold.
	WithheldText = "[not recorded: a person held the tab]"
	withheldPath = "***"
)

func withholdConsole(c Console) Console {
	return Console{Level: c.Level, Source: c.Source, Text: WithheldText}
}

// withholdRequest leaves out HasPostData too, so that the body is not fetched.
func withholdRequest(r Request) Request {
	kept := Request{
		RequestID: r.RequestID, URL: siteOnly(r.URL), Method: r.Method, ResourceType: r.ResourceType, Source: r.Source,
		StartedAt: r.StartedAt, Pending: r.Pending, Status: r.Status, MimeType: r.MimeType, Protocol: r.Protocol,
		Size: r.Size, DurationMs: r.DurationMs, FromCache: r.FromCache, ErrorText: r.ErrorText,
		Mocked: r.Mocked, Rules: r.Rules, Timing: r.Timing, InFlight: r.InFlight,
	}
	for _, hop := range r.Redirects {
		kept.Redirects = append(kept.Redirects, Hop{Method: hop.Method, URL: siteOnly(hop.URL), Status: hop.Status})
	}
	return kept
}

func withholdFrame(w WebSocket) WebSocket {
	return WebSocket{RequestID: w.RequestID, Size: w.Size, Binary: w.Binary}
}

func withholdPage(p Page) Page {
	kept := Page{URL: siteOnly(p.URL), LoaderID: p.LoaderID, StartedAt: p.StartedAt}
	if p.Dialog != nil {
		kept.Dialog = &Dialog{Type: p.Dialog.Type, Accepted: p.Dialog.Accepted}
	}
	if p.Pause != nil {
		kept.Pause = &Pause{Reason: p.Pause.Reason}
	}
	if d := p.Download; d != nil {
		kept.Download = &Download{URL: siteOnly(d.URL), Name: d.Name, State: d.State, Path: d.Path, Size: d.Size}
	}
	return kept
}

func withholdTarget(t Target) Target {
	return Target{Type: t.Type, URL: siteOnly(t.URL), OpenerID: t.OpenerID, Dropped: t.Dropped}
}

// siteOnly keeps an address's scheme and host.
func siteOnly(address string) string {
	if address == "" || address == "about:blank" {
		return address
	}
	scheme, rest, found := strings.Cut(address, ":")
	if !found {
		return withheldPath
	}
	if rest, hasHost := strings.CutPrefix(rest, "//"); hasHost {
		authority := rest[:strings.IndexAny(rest+"/", "/?#")]
		if site, err := url.Parse("//" + authority); err == nil {
			return scheme + "://" + site.Host + "/" + withheldPath
		}
	}
	return scheme + ":" + withheldPath
}
