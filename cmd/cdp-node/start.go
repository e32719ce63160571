package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/settings"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// dshProfile is where dsh-browser-harness keeps its Chrome's logins, in the user's home folder.
const dshProfile = ".dsh-browser-profile"

type startCommand struct {
	// DSH is for the plugin, which writes its config to stdin.
	DSH bool `hidden:""`
}

func (c *startCommand) Run(in *invocation) error {
	if c.DSH {
		if err := takePluginConfig(in.remote, os.Stdin); err != nil {
			return printResult(wire.Failure(err).Reply())
		}
	}
	if _, err := in.remote.Client(in.ctx); err != nil {
		return printResult(wire.Failure(err).Reply())
	}
	address, err := json.Marshal(in.remote.Address())
	printJSON(address)
	return err
}

func takePluginConfig(remote *node.Remote, config io.Reader) error {
	given, err := settings.FromPlugin(config)
	if err != nil {
		return err
	}
	remote.Given = given.Over(remote.Given)
	return adoptProfile(remote.Given)
}

// adoptProfile keeps the logins of the plugin that this one replaces. The choice is
// saved, so that they are there whichever client starts the node.
func adoptProfile(given settings.Given) error {
	store, err := settings.Open(given)
	if err != nil {
		return err
	}
	user, _ := os.UserHomeDir()
	profile := filepath.Join(user, dshProfile)
	if info, _ := os.Stat(profile); info == nil || !info.IsDir() || store.Get().AdoptedProfile != "" {
		return nil
	}
	if err := os.MkdirAll(given.Home(), 0o700); err != nil {
		return err
	}
	path, _ := json.Marshal(profile)
	return store.Save(settings.Given{"adopted-profile": path})
}
