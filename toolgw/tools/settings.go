package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/actors/browser"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// This file has the controls that change settings.

func init() {
	Register(control(wire.ControlSettings, toolgw.OnCaller), applySettings)
	Register(control(wire.ControlSave, toolgw.OnHubForOperator), saveSettings)
	Register(control(wire.ControlSecret, toolgw.OnHubForOperator), saveSecret)
	Register(control(wire.ControlLaunch, toolgw.OnHubForOperator), launch)
}

func applySettings(_ context.Context, c *Call, given *settings.Given) (*none, error) {
	phase := c.Browser().Status().Phase
	return nil, c.Gateway.Settings.Apply(*given, phase == browser.Connected || phase == browser.Connecting)
}

// savable are the settings that the panel may change. None of them names a program or a file.
var savable = []string{"mode", "cdp-url", "host", "port", "auto-reconnect", "reconnect-delay-seconds", "typesafe-key", "text-model-key"}

func saveSettings(_ context.Context, c *Call, patch *settings.Given) (*none, error) {
	for name := range *patch {
		if !slices.Contains(savable, name) {
			hint := "it sets " + strings.Join(savable, ", ") + "; edit config.json for the rest"
			return nil, toolgw.Invalid(fmt.Sprintf("the panel cannot set %.100q", name), hint)
		}
	}
	return nil, c.Gateway.Settings.Save(*patch)
}

// secretArgs sets a named secret, or removes it. Its hosts cannot change without its value.
type secretArgs struct {
	Name string `json:"name"`
	settings.Secret
	Remove bool `json:"remove,omitempty"`
}

func saveSecret(_ context.Context, c *Call, args *secretArgs) (*none, error) {
	name := strings.TrimSpace(args.Name)
	isWhole := args.Value != "" && len(args.Hosts) > 0
	if name == "" || !args.Remove && !isWhole {
		return nil, toolgw.Invalid("a secret needs a name, a value and a host", "give the hosts on which it may be typed, such as example.com")
	}
	c.set.saving.Lock()
	defer c.set.saving.Unlock()
	secrets := map[string]settings.Secret{}
	maps.Copy(secrets, c.Gateway.Settings.Get().Secrets)
	if args.Remove {
		delete(secrets, name)
	} else {
		secrets[name] = args.Secret
	}
	data, err := json.Marshal(secrets)
	if err != nil {
		return nil, err
	}
	return nil, c.Gateway.Settings.Save(settings.Given{"secrets": data})
}

// launch starts the node's own Chrome in place of the one that the settings name. The file stays as it is.
func launch(ctx context.Context, c *Call, _ *none) (*none, error) {
	if !c.Settings.Launches() {
		if err := c.Browser().Disconnect(ctx); err != nil {
			return nil, err
		}
		own := settings.Given{"mode": []byte(`"dedicated"`), "cdp-url": []byte(`""`), "host": []byte(`""`), "port": []byte(`0`)}
		if err := c.Gateway.Settings.Apply(own, false); err != nil {
			return nil, err
		}
	}
	return nil, c.Browser().Connect(ctx)
}
