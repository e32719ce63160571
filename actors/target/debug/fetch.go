package debug

import (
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
	// FetchLimit bounds the listing of a session's scripts, and the loading of one map.
	FetchLimit = 5 * time.Second
)

var errMapTooLarge = errors.New("it is over the limit of 32 MiB")

// Policy is what a tab may load.
type Policy struct {
	Check    func(url string) error
	Files    files.Policy
	Confined bool // Only some hosts are allowed.
}

// fetcher loads what a script refers to. Its methods run off the tab's loop.
type fetcher struct {
	session *Session
	script  *url.URL
	policy  Policy
}

func (d *State) fetcherFor(from *Session, script *mappedScript) fetcher {
	address, err := url.Parse(script.URL)
	if err != nil {
		address = &url.URL{}
	}
	// Chrome may refuse to load through a dedicated worker that has only just started, so its page does.
	for from.Kind == "worker" && d.sessions[from.ParentID] != nil {
		from = d.sessions[from.ParentID]
	}
	return fetcher{session: from, script: address, policy: d.config.Policy()}
}

func (f fetcher) sourceMap(ctx context.Context, reference string) (*sourcemap.Map, error) {
	if inline, ok := strings.CutPrefix(reference, "data:"); ok {
		data, err := decodeDataURL(inline)
		if err != nil {
			return nil, err
		}
		return sourcemap.Parse(data, f.script)
	}
	address, err := f.script.Parse(reference)
	if err != nil {
		return nil, err
	}
	data, err := f.fetch(ctx, address)
	if err != nil {
		return nil, err
	}
	return sourcemap.Parse(data, address)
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
func (f fetcher) fetch(ctx context.Context, address *url.URL) ([]byte, error) {
	if err := f.policy.Check(address.String()); err != nil {
		return nil, err
	}
	switch {
	case address.Scheme == "file" && f.script.Scheme == "file": // Chrome loads only HTTP for a debugger.
		path, size, err := f.policy.Files.Readable(files.PathOf(address))
		if err != nil {
			return nil, err
		}
		if size > maxMapBytes {
			return nil, errMapTooLarge
		}
		return os.ReadFile(path)
	case address.Scheme != "http" && address.Scheme != "https":
		return nil, fmt.Errorf("a script from %s may not refer to a %s URL", f.script.Scheme, address.Scheme)
	case f.policy.Confined:
		return loadConfined(ctx, address, f.policy.Check)
	}
	return f.load(ctx, address)
}

// loadConfined asks from the node, without cookies: Chrome would follow a redirect to any host, past the tab's guard.
func loadConfined(ctx context.Context, address *url.URL, allowed func(url string) error) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return http.ErrUseLastResponse
		}
		return allowed(next.URL.String())
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	return readBounded(response.Body)
}

func readBounded(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxMapBytes+1))
	if len(data) > maxMapBytes {
		return nil, errMapTooLarge
	}
	return data, err
}

func (f fetcher) sameOrigin(address *url.URL) bool {
	return address.Scheme == f.script.Scheme && address.Host == f.script.Host
}

// load uses the page's own network, with its proxy and certificates, and its cookies for the script's own origin.
func (f fetcher) load(ctx context.Context, address *url.URL) ([]byte, error) {
	args := cdpconn.Args{"url": address.String(), "options": cdpconn.Args{
		"disableCache": true, "includeCredentials": f.sameOrigin(address),
	}}
	if f.session.HasDocuments() {
		args["frameId"] = f.session.TargetID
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
	body := f.session.Stream(ctx, reply.Resource.Stream)
	defer body.Close()
	for name, value := range reply.Resource.Headers {
		if size, _ := strconv.Atoi(value); size > maxMapBytes && strings.EqualFold(name, "Content-Length") {
			return nil, errMapTooLarge
		}
	}
	return readBounded(body)
}

// listScripts asks which scripts a session has. Chrome tells only a debugger,
// so it attaches one for a moment, on a session of its own that never stops the page.
func listScripts(ctx context.Context, of *Session) ([]*ParsedScript, error) {
	own, detach, err := of.Attach(ctx, of.TargetID)
	if err != nil {
		return nil, err
	}
	defer detach()
	var mu sync.Mutex
	var announced []jsonx.Raw
	room := mapBudget
	own.Handle(func(event cdpconn.Event) {
		mu.Lock()
		defer mu.Unlock()
		if event.Method == "Debugger.scriptParsed" && len(event.Params) <= room {
			announced = append(announced, event.Params)
			room -= len(event.Params)
		}
	})
	own.Send("Debugger.setSkipAllPauses", cdpconn.Args{"skip": true})
	if err := own.Call(ctx, "Debugger.enable", cdpconn.Args{"maxScriptsCacheSize": 0}, nil); err != nil {
		return nil, err
	}
	mu.Lock()
	all := announced
	mu.Unlock()
	var scripts []*ParsedScript
	for _, params := range all {
		if script := new(ParsedScript); jsonx.Unmarshal(params, script) == nil {
			scripts = append(scripts, script)
		}
	}
	return scripts, nil
}
