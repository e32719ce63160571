package toolgw

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/settings"
)

// savable are the settings that the panel may change. None of them names a program or a file.
var savable = []string{"mode", "cdp-url", "host", "port", "auto-reconnect", "reconnect-delay-seconds", "typesafe-key", "text-model-key"}

func (g *Gateway) save(_ context.Context, patch *settings.Given) (any, error) {
	for name := range *patch {
		if !slices.Contains(savable, name) {
			return nil, invalid("the panel cannot set "+strconv.Quote(events.Cut(name, 100)), "it sets "+strings.Join(savable, ", ")+"; edit config.json for the rest")
		}
	}
	return nil, g.Settings.Save(*patch)
}

// SecretArgs sets a named secret, or removes it. Its hosts cannot change without its value.
type SecretArgs struct {
	Name string `json:"name"`
	settings.Secret
	Remove bool `json:"remove,omitempty"`
}

func (g *Gateway) saveSecret(_ context.Context, args *SecretArgs) (any, error) {
	name := strings.TrimSpace(args.Name)
	if name == "" || !args.Remove && (args.Value == "" || len(args.Hosts) == 0) {
		return nil, invalid("a secret needs a name, a value and a host", "give the hosts on which it may be typed, such as example.com")
	}
	g.people.saving.Lock()
	defer g.people.saving.Unlock()
	secrets := map[string]settings.Secret{}
	maps.Copy(secrets, g.Settings.Get().Secrets)
	if secrets[name] = args.Secret; args.Remove {
		delete(secrets, name)
	}
	data, _ := json.Marshal(secrets)
	return nil, g.Settings.Save(settings.Given{"secrets": data})
}

// launch starts the node's own Chrome in place of the one that the settings name. The file stays as it is.
func (g *Gateway) launch(ctx context.Context, _ *struct{}) (any, error) {
	if !g.Settings.Get().Launches() {
		g.Lanes.Browser.Disconnect()
		own := settings.Given{"mode": []byte(`"dedicated"`), "cdp-url": []byte(`""`), "host": []byte(`""`), "port": []byte(`0`)}
		if err := g.Settings.Apply(own, false); err != nil {
			return nil, err
		}
	}
	return nil, g.Lanes.Browser.Connect(ctx)
}
