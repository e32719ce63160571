package target

import (
	"cmp"
	"context"
	"errors"
	"slices"

	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/webstate"
)

// inBrowser is the states that do not hold up a command that the page has no part in.
const inBrowser = whileDialog | whilePaused | whileCrashed

// cookie is a cookie as Chrome gives and takes it.
type cookie struct {
	webstate.Cookie
	Partition *partition `json:"partitionKey,omitempty"`
}

type partition struct {
	Site              string `json:"topLevelSite"`
	CrossSiteAncestor bool   `json:"hasCrossSiteAncestor"`
}

func forChrome(cookies ...webstate.Cookie) (converted []cookie) {
	for _, c := range cookies {
		if converted = append(converted, cookie{Cookie: c}); c.PartitionKey != "" {
			converted[len(converted)-1].Partition = &partition{c.PartitionKey, *cmp.Or(c.CrossSiteAncestor, new(true))}
		}
	}
	return converted
}

// Cookies lists all the cookies of the tab's browser context.
func (t *Tab) Cookies(ctx context.Context) (all []webstate.Cookie, err error) {
	var reply struct{ Cookies []cookie }
	// Even on a tab's session, the Storage domain means the profile's cookies.
	err = t.call(ctx, t.main, inBrowser, "Network.getAllCookies", nil, &reply)
	for _, c := range reply.Cookies {
		if c.SameSite = cmp.Or(c.SameSite, "Lax"); c.Partition != nil {
			c.PartitionKey, c.CrossSiteAncestor = c.Partition.Site, &c.Partition.CrossSiteAncestor
		}
		all = append(all, c.Cookie)
	}
	slices.SortFunc(all, func(a, b webstate.Cookie) int {
		return cmp.Or(cmp.Compare(a.Host(), b.Host()), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path))
	})
	return all, err
}

// SetCookies sets cookies in the tab's browser context. If one is malformed, it is named and none is set.
func (t *Tab) SetCookies(ctx context.Context, cookies []webstate.Cookie) error {
	if len(cookies) == 0 {
		return nil
	}
	err := t.call(ctx, t.main, inBrowser, "Network.setCookies", cdpconn.Args{"cookies": forChrome(cookies...)}, nil)
	if _, refused := errors.AsType[*cdpconn.Error](err); refused {
		return fault.New(fault.InvalidArgument, "Chrome refuses %s", t.refusedCookie(ctx, cookies)).
			Next("a name and value may have 4096 bytes, and no semicolon or control character; __Secure-, __Host- and partitioned cookies must be secure")
	}
	return err
}

// refusedCookie finds the cookie that Chrome does not name, by trying each in a context that is thrown away.
func (t *Tab) refusedCookie(ctx context.Context, cookies []webstate.Cookie) string {
	root := t.main.Sibling("")
	var scratch cdptarget.CreateBrowserContextReply
	if root.Call(ctx, "Target.createBrowserContext", cdpconn.Args{"disposeOnDetach": true}, &scratch) == nil {
		defer root.Send("Target.disposeBrowserContext", scratch)
		for _, c := range cookies {
			if root.Call(ctx, "Storage.setCookies", cdpconn.Args{"cookies": forChrome(c), "browserContextId": scratch.BrowserContextID}, nil) != nil {
				return c.Label()
			}
		}
	}
	return "one of the cookies"
}

// RemoveCookies removes exactly these cookies.
func (t *Tab) RemoveCookies(ctx context.Context, cookies []webstate.Cookie) error {
	for _, c := range forChrome(cookies...) {
		args := cdpconn.Args{"name": c.Name, "domain": c.Domain, "path": c.Path}
		if c.Partition != nil {
			args["partitionKey"] = c.Partition
		}
		if err := t.call(ctx, t.main, inBrowser, "Network.deleteCookies", args, nil); err != nil {
			return err
		}
	}
	return nil
}
