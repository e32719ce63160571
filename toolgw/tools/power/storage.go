package power

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page/storage"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/mask"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/internal/webstate"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	maxStateBytes = 64 << 20
	// undoTime bounds the taking back of a write that failed part of the way.
	undoTime = 15 * time.Second
)

func init() {
	tools.Register(toolgw.Tool{
		Name: "chrome_storage", Group: "storage", Timeout: captureTime, Traits: tools.ActsInTurn,
		Description: "List, set or clear the cookies and local storage of the current Chrome page, or of a url. Values are masked unless you give reveal. " +
			"save writes the sign-in state of the sites that your lane has visited to a file in Playwright's storageState format, " +
			"and load brings such a file into a lane.",
	}, manageStorage)
}

type storageArgs struct {
	Action       string            `json:"action" enum:"list|set|clear|save|load"`
	URL          string            `json:"url,omitempty" doc:"The site, in place of the current page's"`
	All          bool              `json:"all,omitempty" doc:"Every site, with the cookies that other lanes and the user share"`
	Only         string            `json:"only,omitempty" enum:"cookies|localStorage"`
	Name         string            `json:"name,omitempty" doc:"List or clear only this cookie or item"`
	Reveal       bool              `json:"reveal,omitempty" doc:"List the values too"`
	Cookies      []cookieArgs      `json:"cookies,omitempty" private:"always" doc:"To set"`
	LocalStorage map[string]string `json:"localStorage,omitempty" private:"always" doc:"To set: text by name"`

	Path string `json:"path,omitempty" file:"out" readBy:"load" doc:"The file to save or load; for save, default a new one in the node's home"`
	wire.Place
}

type cookieArgs struct {
	Name         string  `json:"name"`
	Value        string  `json:"value,omitempty"`
	Domain       string  `json:"domain,omitempty" doc:"A leading dot includes subdomains"`
	Path         string  `json:"path,omitempty"`
	Expires      float64 `json:"expires,omitempty" doc:"Seconds since 1970"`
	HTTPOnly     bool    `json:"httpOnly,omitempty"`
	Secure       bool    `json:"secure,omitempty"`
	SameSite     string  `json:"sameSite,omitempty" enum:"Strict|Lax|None"`
	PartitionKey string  `json:"partitionKey,omitempty"`
}

func (a *storageArgs) CheckArgs() error {
	for _, option := range []struct {
		name, actions string
		given         bool
	}{
		{"url", "list set clear save", a.URL != ""},
		{"all", "list clear save", a.All},
		{"only", "list clear save", a.Only != ""},
		{"name", "list clear", a.Name != ""},
		{"reveal", "list", a.Reveal},
		{"cookies", "set", a.Cookies != nil},
		{"localStorage", "set", a.LocalStorage != nil},
		{"path", "save load", a.Path != ""},
	} {
		if option.given && !strings.Contains(option.actions, a.Action) {
			return toolgw.Invalid(a.Action+" takes no "+option.name, "it goes with: "+option.actions)
		}
	}
	switch {
	case a.All && a.URL != "":
		return toolgw.Invalid("give either url or all", "leave one out")
	case a.URL != "" && target.Origin(a.URL) == "":
		problem := fmt.Sprintf("%.100q is not an http or https URL", mask.URL(a.URL))
		return toolgw.Invalid(problem, "give the whole URL, such as https://example.com/")
	case a.Action == "set" && len(a.Cookies)+len(a.LocalStorage) == 0:
		return toolgw.Invalid("set needs cookies or localStorage",
			`write it like {"cookies": [{"name": "a", "value": "1"}], "localStorage": {"theme": "dark"}}`)
	case a.Action == "load" && a.Path == "":
		return toolgw.Invalid("load needs a path", "give the file that save, or Playwright's storageState, wrote")
	}
	return nil
}

// meansPage reports whether the call is about the site that its tab is at.
func (a *storageArgs) meansPage() bool {
	if a.Action == "set" {
		lacksDomain := slices.ContainsFunc(a.Cookies, func(c cookieArgs) bool { return c.Domain == "" })
		return a.URL == "" && (len(a.LocalStorage) > 0 || lacksDomain)
	}
	return a.URL == "" && !a.All && (a.Action == "list" || a.Action == "clear")
}

// storageCall is a call of chrome_storage with its tab.
type storageCall struct {
	*tools.Call
	args   *storageArgs
	origin string // The one site that is meant, if any.
	local  *storage.Local
	// tabOrigins are those of the tab's page and frames.
	tabOrigins []string
}

// storageResult counts what was set, cleared, saved or loaded.
type storageResult struct {
	*savedFile
	Cookies      int      `json:"cookies"`
	LocalStorage int      `json:"localStorage"`
	Sites        []string `json:"sites,omitempty"`
	Skipped      []string `json:"skipped,omitempty"`
}

func countState(state *webstate.State) *storageResult {
	result := &storageResult{Cookies: len(state.Cookies)}
	sites := map[string]bool{}
	for _, c := range state.Cookies {
		sites[c.Host()] = true
	}
	for _, o := range state.Origins {
		result.LocalStorage += len(o.LocalStorage)
		sites[webstate.HostOf(o.Origin)] = true
	}
	result.Sites = abridge(slices.Sorted(maps.Keys(sites)))
	return result
}

func abridge(list []string) []string {
	const most = 20
	if len(list) > most {
		return append(list[:most], fmt.Sprintf("and %d more", len(list)-most))
	}
	return list
}

func manageStorage(ctx context.Context, c *tools.Call, args *storageArgs) (_ any, err error) {
	var loaded *webstate.State
	var skipped []string
	if args.Action == "load" {
		if loaded, skipped, err = readState(c, args.Path); err != nil {
			return nil, err
		}
	}
	intent := lane.Visit // Any tab will do, since it is only the way to the lane's cookies.
	if args.meansPage() || args.Action == "save" && c.Lane.Record().Current == "" {
		intent = lane.Use
	}
	tab, err := c.Page(ctx, intent)
	if err != nil {
		return nil, err
	}
	tabOrigins, err := storage.Origins(ctx, tab)
	if err != nil {
		return nil, err
	}
	s := &storageCall{Call: c, args: args, origin: target.Origin(args.URL), local: storage.NewLocal(tab), tabOrigins: tabOrigins}
	defer s.local.Close()
	if args.meansPage() {
		s.origin = target.Origin(tab.Status().URL)
		if s.origin == "" {
			return nil, toolgw.Invalid("the tab is not at an http or https page", "navigate first, or give a url")
		}
	}
	if err := tab.Barred(); err != nil {
		return nil, err
	}
	if s.origin != "" {
		if err := c.CheckURL(s.origin); err != nil {
			return nil, err
		}
	}
	switch args.Action {
	case "load":
		return s.write(ctx, loaded, skipped)
	case "set":
		return s.set(ctx)
	}
	state, err := s.read(ctx)
	switch {
	case err != nil:
		return nil, err
	case args.Action == "list":
		return s.list(state), nil
	case args.Action == "clear":
		return s.clear(ctx, state)
	}
	return s.saveState(state)
}

func readState(c *tools.Call, path string) (*webstate.State, []string, error) {
	file, err := readFile(c, path, maxStateBytes)
	if err != nil {
		return nil, nil, err
	}
	state, skipped, err := webstate.Parse(file)
	if err != nil {
		return nil, nil, toolgw.Invalid(fmt.Sprintf("%s is not a sign-in state: %v", path, err),
			`nothing was changed; the file must be like {"cookies": […], "origins": […]}, as Playwright's storageState`)
	}
	return state, skipped, nil
}

func (s *storageCall) allowsHost(host string) bool {
	return len(s.Settings.AllowHost) == 0 || settings.MatchHost(s.Settings.AllowHost, host)
}

func (s *storageCall) allows(c webstate.Cookie) bool {
	sentToAllowed := func(pattern string) bool { return c.SentTo(strings.ToLower(pattern)) }
	return s.allowsHost(c.Host()) || slices.ContainsFunc(s.Settings.AllowHost, sentToAllowed)
}

// scope gives the origins and the cookies that the call means, given the lane's sites.
func (s *storageCall) scope(laneSites []string) (origins []string, covers func(webstate.Cookie) bool) {
	if s.origin != "" {
		return []string{s.origin}, func(c webstate.Cookie) bool { return c.SentTo(webstate.HostOf(s.origin)) }
	}
	known := append(laneSites, target.Origin(s.Tab.Status().URL))
	sites := map[string]bool{}
	for _, site := range known {
		sites[webstate.SiteOf(webstate.HostOf(site))] = true
	}
	// The profile holds logins that are none of this lane's business.
	everything := s.args.All || s.Lane.Record().Isolated && s.Tab.ContextID == s.Lane.Record().ContextID
	origins = slices.DeleteFunc(append(known, s.tabOrigins...), func(site string) bool {
		host := webstate.HostOf(site)
		return host == site || !s.allowsHost(host) || !everything && !sites[webstate.SiteOf(host)]
	})
	return slices.Compact(slices.Sorted(slices.Values(origins))), func(c webstate.Cookie) bool {
		partitioned := c.PartitionKey != "" && sites[webstate.HostOf(c.PartitionKey)]
		return s.allows(c) && (everything || sites[webstate.SiteOf(c.Host())] || partitioned)
	}
}

func (s *storageCall) read(ctx context.Context) (*webstate.State, error) {
	state := &webstate.State{Cookies: []webstate.Cookie{}, Origins: []webstate.Origin{}}
	laneSites, err := s.Lane.Sites(ctx)
	if err != nil {
		return nil, err
	}
	origins, covers := s.scope(laneSites)
	other := func(name string) bool { return s.args.Name != "" && name != s.args.Name }
	if s.args.Only != "localStorage" {
		all, err := storage.Cookies(ctx, s.Tab)
		if err != nil {
			return nil, err
		}
		meant := slices.DeleteFunc(all, func(c webstate.Cookie) bool { return !covers(c) || other(c.Name) })
		state.Cookies = append(state.Cookies, meant...)
	}
	if s.args.Only == "cookies" {
		return state, nil
	}
	for _, origin := range origins {
		area, err := s.local.Open(ctx, origin)
		if fault.Is(err, fault.Rejected) {
			continue
		}
		if err != nil {
			return nil, err
		}
		items := slices.DeleteFunc(area.Items, func(item webstate.Item) bool { return other(item.Name) })
		if len(items) > 0 {
			state.Origins = append(state.Origins, webstate.Origin{Origin: origin, LocalStorage: items})
		}
	}
	return state, nil
}

type cookieListing struct {
	webstate.Cookie
	Length int `json:"length"`
}

type itemListing struct {
	Origin string `json:"origin"`
	webstate.Item
	Length int `json:"length"`
}

func (s *storageCall) list(state *webstate.State) jsonx.Raw {
	cookies, items := []cookieListing{}, []itemListing{}
	for _, c := range state.Cookies {
		listing := cookieListing{c, utf8.RuneCountInString(c.Value)}
		if !s.args.Reveal {
			listing.Value = mask.Masked
		}
		cookies = append(cookies, listing)
	}
	for _, o := range state.Origins {
		for _, item := range o.LocalStorage {
			listing := itemListing{o.Origin, item, utf8.RuneCountInString(gjson.ParseBytes(item.Value).Str)}
			if !s.args.Reveal {
				listing.Value, _ = jsonx.Marshal(mask.Masked)
			}
			items = append(items, listing)
		}
	}
	listing, _ := jsonx.Marshal(map[string]any{"cookies": cookies, "localStorage": items})
	if s.Request.ForModel {
		return s.Trim(listing)
	}
	return listing
}

func (s *storageCall) clear(ctx context.Context, state *webstate.State) (*storageResult, error) {
	for _, o := range state.Origins {
		for i := range o.LocalStorage {
			o.LocalStorage[i].Value = nil
		}
		area, err := s.local.Open(ctx, o.Origin)
		if err != nil {
			return nil, err
		}
		if err := area.Write(ctx, o.LocalStorage); err != nil {
			return nil, err
		}
	}
	if err := storage.RemoveCookies(ctx, s.Tab, state.Cookies); err != nil {
		return nil, err
	}
	return countState(state), nil
}

func (s *storageCall) saveState(state *webstate.State) (*storageResult, error) {
	saved, err := save(s.Call, s.args.Path, "state-*.json", func(file *os.File) error {
		encoder := json.NewEncoder(file)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(state)
	})
	if err != nil {
		return nil, err
	}
	result := countState(state)
	result.savedFile = saved
	return result, nil
}

func (s *storageCall) set(ctx context.Context) (*storageResult, error) {
	state := &webstate.State{}
	for _, c := range s.args.Cookies {
		cookie := webstate.Cookie{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Expires: c.Expires,
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: c.SameSite, PartitionKey: c.PartitionKey}
		if err := cookie.Complete(s.origin); err != nil {
			return nil, toolgw.Invalid(err.Error(), "nothing was changed; correct it")
		}
		state.Cookies = append(state.Cookies, cookie)
	}
	items := webstate.Origin{Origin: s.origin}
	for _, name := range slices.Sorted(maps.Keys(s.args.LocalStorage)) {
		value, _ := jsonx.Marshal(s.args.LocalStorage[name])
		items.LocalStorage = append(items.LocalStorage, webstate.Item{Name: name, Value: value})
	}
	state.Origins = []webstate.Origin{items}
	result, err := s.write(ctx, state, nil)
	if err == nil && len(result.Skipped) > 0 {
		return result, fault.New(fault.Rejected, "not all was set: %s", result.Skipped[0]).
			Next("skipped lists what was not; the rest was set")
	}
	return result, err
}

// write adds a state to what is there, and counts what Chrome then has of it.
func (s *storageCall) write(ctx context.Context, state *webstate.State, skipped []string) (*storageResult, error) {
	var refused []string
	state.Cookies, refused = s.settableCookies(state.Cookies)
	skipped = append(skipped, refused...)
	state.Origins, refused = s.settableOrigins(state.Origins)
	skipped = append(skipped, refused...)
	if err := s.writeWhole(ctx, state); err != nil {
		return nil, err
	}
	present, err := storage.Cookies(ctx, s.Tab)
	if err != nil {
		return nil, err
	}
	dropped := webstate.Missing(state.Cookies, present)
	for _, c := range dropped {
		skipped = append(skipped, c.Label()+": Chrome did not keep it")
	}
	state.Cookies = webstate.Missing(state.Cookies, dropped)
	var sites []string
	for _, c := range state.Cookies {
		sites = append(sites, webstate.SiteOf(c.Host()))
	}
	for _, o := range state.Origins {
		sites = append(sites, o.Origin)
	}
	s.Lane.NoteSites(sites...)
	result := countState(state)
	result.Skipped = abridge(skipped)
	return result, nil
}

const hostNotAllowed = ": its host is not in allow-host"

// settableCookies keeps those that may be set, and says why each of the others may not.
func (s *storageCall) settableCookies(all []webstate.Cookie) (kept []webstate.Cookie, refused []string) {
	for _, c := range all {
		switch {
		case !s.allows(c):
			refused = append(refused, c.Label()+hostNotAllowed)
		case c.Expires != webstate.Session && c.Expires < float64(time.Now().Unix()): // Setting it would remove a live one.
			refused = append(refused, c.Label()+": it has expired")
		case c.SameSite == "None" && !c.Secure:
			refused = append(refused, c.Label()+": sameSite None needs secure")
		default:
			kept = append(kept, c)
		}
	}
	return kept, refused
}

// settableOrigins is settableCookies for local storage.
func (s *storageCall) settableOrigins(all []webstate.Origin) (kept []webstate.Origin, refused []string) {
	for _, o := range all {
		switch {
		case len(o.LocalStorage) == 0:
		case !s.allowsHost(webstate.HostOf(o.Origin)):
			refused = append(refused, "local storage of "+o.Origin+hostNotAllowed)
		default:
			kept = append(kept, o)
		}
	}
	return kept, refused
}

// writeWhole takes back what it has written if Chrome refuses the rest.
func (s *storageCall) writeWhole(ctx context.Context, state *webstate.State) (err error) {
	var undo []webstate.Origin
	defer func() {
		if err == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTime)
		defer cancel()
		for _, o := range slices.Backward(undo) {
			if area, err := s.local.Open(ctx, o.Origin); err == nil {
				_ = area.Write(ctx, o.LocalStorage) // The first failure is the one to report.
			}
		}
	}()
	for _, o := range state.Origins {
		area, err := s.local.Open(ctx, o.Origin)
		if err != nil {
			return err
		}
		undo = append(undo, webstate.Origin{Origin: o.Origin, LocalStorage: area.Undo(o.LocalStorage)})
		if err := area.Write(ctx, o.LocalStorage); err != nil {
			return err
		}
	}
	return storage.SetCookies(ctx, s.Tab, state.Cookies)
}
