// Package storage reads and writes the cookies and the local storage of a tab's browser context.
package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	cdptarget "github.com/mafredri/cdp/protocol/target"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/webstate"
)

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
		one := cookie{Cookie: c}
		if c.PartitionKey != "" {
			one.Partition = &partition{Site: c.PartitionKey, CrossSiteAncestor: c.CrossSiteAncestor == nil || *c.CrossSiteAncestor}
		}
		converted = append(converted, one)
	}
	return converted
}

func fromChrome(c cookie) webstate.Cookie {
	c.SameSite = cmp.Or(c.SameSite, "Lax")
	if c.Partition != nil {
		c.PartitionKey = c.Partition.Site
		c.CrossSiteAncestor = &c.Partition.CrossSiteAncestor
	}
	return c.Cookie
}

// Cookies lists all the cookies of the tab's browser context.
func Cookies(ctx context.Context, tab *target.Tab) ([]webstate.Cookie, error) {
	var reply struct{ Cookies []cookie }
	// Not Storage.getCookies: even on a tab's session, that means the profile's cookies.
	if err := tab.Call(ctx, tab.Session(), target.WhileStuck, "Network.getAllCookies", nil, &reply); err != nil {
		return nil, err
	}
	var all []webstate.Cookie
	for _, c := range reply.Cookies {
		all = append(all, fromChrome(c))
	}
	slices.SortFunc(all, func(a, b webstate.Cookie) int {
		return cmp.Or(cmp.Compare(a.Host(), b.Host()), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path))
	})
	return all, nil
}

// SetCookies sets cookies in the tab's browser context. If one is malformed, it is named and none is set.
func SetCookies(ctx context.Context, tab *target.Tab, cookies []webstate.Cookie) error {
	if len(cookies) == 0 {
		return nil
	}
	err := tab.Call(ctx, tab.Session(), target.WhileStuck, "Network.setCookies", cdpconn.Args{"cookies": forChrome(cookies...)}, nil)
	if _, refused := errors.AsType[*cdpconn.Error](err); refused {
		return fault.New(fault.InvalidArgument, "Chrome refuses %s", refusedCookie(ctx, tab, cookies)).
			Next("a name and value may have 4096 bytes, and no semicolon or control character; " +
				"__Secure-, __Host- and partitioned cookies must be secure")
	}
	return err
}

// refusedCookie finds the cookie that Chrome does not name, by trying each in a context that is thrown away.
func refusedCookie(ctx context.Context, tab *target.Tab, cookies []webstate.Cookie) string {
	const unknown = "one of the cookies"
	root := tab.Session().Sibling("")
	var scratch cdptarget.CreateBrowserContextReply
	if root.Call(ctx, "Target.createBrowserContext", cdpconn.Args{"disposeOnDetach": true}, &scratch) != nil {
		return unknown
	}
	defer root.Send("Target.disposeBrowserContext", scratch)
	for _, c := range cookies {
		args := cdpconn.Args{"cookies": forChrome(c), "browserContextId": scratch.BrowserContextID}
		if root.Call(ctx, "Storage.setCookies", args, nil) != nil {
			return c.Label()
		}
	}
	return unknown
}

// RemoveCookies removes exactly these cookies.
func RemoveCookies(ctx context.Context, tab *target.Tab, cookies []webstate.Cookie) error {
	for _, c := range forChrome(cookies...) {
		args := cdpconn.Args{"name": c.Name, "domain": c.Domain, "path": c.Path}
		if c.Partition != nil {
			args["partitionKey"] = c.Partition
		}
		if err := tab.Call(ctx, tab.Session(), target.WhileStuck, "Network.deleteCookies", args, nil); err != nil {
			return err
		}
	}
	return nil
}
