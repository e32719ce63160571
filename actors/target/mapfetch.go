package target

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/sourcemap"
)

const (
	maxMapBytes  = 32 << 20
	maxRedirects = 5
	// fetchLimit bounds the listing of a session's scripts, and the loading of one map.
	fetchLimit = 5 * time.Second
)

var errMapTooLarge = errors.New("it is over the limit of 32 MiB")

// mapFetcher loads what a script refers to. It runs off the tab's loop.
type mapFetcher struct {
	tab       *Tab
	session   *session
	script    *url.URL
	fileRoots []string
}

func (s *state) fetcherFor(from *session, script *mappedScript) mapFetcher {
	address, _ := url.Parse(script.URL)
	// Chrome may refuse to load through a dedicated worker that has only just started, so its page does.
	for from.kind == "worker" && s.sessions[from.parent] != nil {
		from = s.sessions[from.parent]
	}
	return mapFetcher{s.tab, from, cmp.Or(address, &url.URL{}), s.setup.FileRoots}
}

func (f mapFetcher) sourceMap(ctx context.Context, reference string) (*sourcemap.Map, error) {
	base := f.script
	var data []byte
	var err error
	if inline, ok := strings.CutPrefix(reference, "data:"); ok {
		data, err = decodeDataURL(inline)
	} else if base, err = f.script.Parse(reference); err == nil {
		data, err = f.fetch(ctx, base)
	}
	if err != nil {
		return nil, err
	}
	return sourcemap.Parse(data, base)
}

func decodeDataURL(rest string) ([]byte, error) {
	kind, content, _ := strings.Cut(rest, ",")
	if strings.HasSuffix(kind, ";base64") {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(content, "="))
	}
	text, err := url.PathUnescape(content)
	return []byte(text), err
}

// fetch reads a URL that the tab itself would be allowed to load.
func (f mapFetcher) fetch(ctx context.Context, address *url.URL) ([]byte, error) {
	current := f.tab.env.Settings.Get()
	policy := files.Within(current, f.fileRoots)
	if err := CheckURL(current, policy, address.String()); err != nil {
		return nil, err
	}
	switch {
	case address.Scheme == "file" && f.script.Scheme == "file": // Chrome loads only HTTP for a debugger.
		path, size, err := policy.Readable(files.PathOf(address))
		if err != nil || size > maxMapBytes {
			return nil, cmp.Or(err, errMapTooLarge)
		}
		return os.ReadFile(path)
	case address.Scheme != "http" && address.Scheme != "https":
		return nil, fmt.Errorf("a script from %s may not refer to a %s URL", f.script.Scheme, address.Scheme)
	case len(current.AllowHost) > 0:
		return loadConfined(ctx, address, func(next string) error { return CheckURL(current, policy, next) })
	}
	return f.load(ctx, address)
}

// loadConfined asks from the node, without cookies: Chrome would follow a redirect to any host, past the tab's guard.
func loadConfined(ctx context.Context, address *url.URL, allowed func(url string) error) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return allowed(next.URL.String())
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxMapBytes+1))
	if len(data) > maxMapBytes {
		return nil, errMapTooLarge
	}
	return data, err
}

func (f mapFetcher) sameOrigin(address *url.URL) bool {
	return address.Scheme == f.script.Scheme && address.Host == f.script.Host
}

// load uses the page's own network, with its proxy and certificates, and its cookies for the script's own origin.
func (f mapFetcher) load(ctx context.Context, address *url.URL) ([]byte, error) {
	args := cdpconn.Args{"url": address.String(), "options": cdpconn.Args{
		"disableCache": true, "includeCredentials": f.sameOrigin(address),
	}}
	if f.session.hasDocuments() {
		args["frameId"] = f.session.targetID
	}
	var reply struct {
		Resource struct {
			Stream   string            `json:"stream"`
			NetError string            `json:"netErrorName"`
			Status   int               `json:"httpStatusCode"`
			Headers  map[string]string `json:"headers"`
		} `json:"resource"`
	}
	if err := f.session.Call(ctx, "Network.loadNetworkResource", args, &reply); err != nil {
		return nil, err
	}
	if got := reply.Resource; got.Stream == "" {
		return nil, fmt.Errorf("%s, status %d", got.NetError, got.Status)
	}
	body := &stream{ctx: ctx, from: f.session.Session, handle: reply.Resource.Stream}
	defer body.Close()
	for name, value := range reply.Resource.Headers {
		if size, _ := strconv.Atoi(value); size > maxMapBytes && strings.EqualFold(name, "Content-Length") {
			return nil, errMapTooLarge
		}
	}
	data, err := io.ReadAll(io.LimitReader(body, maxMapBytes+1))
	if len(data) > maxMapBytes {
		return nil, errMapTooLarge
	}
	return data, err
}

// listScripts asks which scripts a session has, which only a debugger is told.
// It is one for a moment, on a session of its own that never stops the page.
func listScripts(ctx context.Context, of *session) ([]*parsedScript, error) {
	side, detach, err := aside(ctx, of.Session, of.targetID)
	if err != nil {
		return nil, err
	}
	defer detach()
	var mu sync.Mutex
	var announced []jsonx.Raw
	room := mapBudget
	side.Handle(func(event cdpconn.Event) {
		mu.Lock()
		defer mu.Unlock()
		if event.Method == "Debugger.scriptParsed" && len(event.Params) <= room {
			announced, room = append(announced, event.Params), room-len(event.Params)
		}
	})
	side.Send("Debugger.setSkipAllPauses", cdpconn.Args{"skip": true})
	if err := side.Call(ctx, "Debugger.enable", cdpconn.Args{"maxScriptsCacheSize": 0}, nil); err != nil {
		return nil, err
	}
	mu.Lock()
	all := announced
	mu.Unlock()
	scripts := make([]*parsedScript, len(all))
	for i, params := range all {
		scripts[i] = &parsedScript{}
		_ = jsonx.Unmarshal(params, scripts[i])
	}
	return scripts, nil
}
