package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/pkg/browser"

	"github.com/cdp-node/cdp-node/internal/app/node"
	"github.com/cdp-node/cdp-node/internal/chrome"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/panel"
)

// openLimit is how long an opener gets to fail. Some stay for as long as the browser does.
const openLimit = 3 * time.Second

type panelCommand struct {
	NoOpen bool `help:"Only print the link."`
}

func (c *panelCommand) Run(in *invocation) error {
	if _, err := in.remote.Client(in.ctx); err != nil {
		return err
	}
	link, err := signedInURL(in.ctx, in.remote.Address())
	if err != nil {
		return err
	}
	fmt.Fprintln(stdout, link)
	if c.NoOpen || !chrome.HasDisplay() {
		return nil
	}
	// A link works once, and the printed one is the user's to open.
	if link, err = signedInURL(in.ctx, in.remote.Address()); err != nil {
		return err
	}
	opened := make(chan error, 1)
	browser.Stdout, browser.Stderr = nil, nil
	go func() { opened <- browser.OpenURL(link) }()
	select {
	case err := <-opened:
		if err != nil {
			fmt.Fprintln(os.Stderr, "cdp-node: no browser could be opened; open the link yourself")
		}
	case <-time.After(openLimit):
	}
	return nil
}

func signedInURL(ctx context.Context, address node.Address) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.HTTP+panel.TicketPath, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+address.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var ticket panel.Ticket
	if json.NewDecoder(response.Body).Decode(&ticket) != nil || ticket.URL == "" {
		return "", fault.New(fault.Conflict, "the node gave no link: %s", response.Status).Next("run cdp-node stop, and try again")
	}
	return ticket.URL, nil
}
