// Package hostfilter keeps a Chrome that the node launches to the allowed hosts, below anything that a page can change.
//
// Chrome finds the address of every connection of its own, even to an IP address, through its resolver, which is told
// to find only the allowed hosts. WebRTC's UDP goes around the resolver, and is switched off. A proxy finds hosts by
// itself, so Chrome reaches it only through a relay that checks each request; see [Filter.Proxy].
package hostfilter

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/settings"
)

const (
	rulesFlag = "--host-resolver-rules="
	proxyFlag = "--proxy-server="
)

var (
	// proxyVariables are those that Chrome reads on Linux, in either letter case.
	proxyVariables = []string{"all_proxy", "http_proxy", "https_proxy"}
	// proxyEntry is one proxy in a list such as "http=a:80;https=b:443,direct://", with the label before it.
	proxyEntry = regexp.MustCompile(`(?:(\w+)=)?([^\s,;=]+)`)
)

// Filter is for one Chrome. With no hosts it changes nothing.
type Filter struct {
	hosts []string
	// relayHost is Chrome's name for the relays. It leads to any loopback port, so no page may be able to guess it.
	relayHost string
	ctx       context.Context
	stop      context.CancelFunc
	relays    sync.WaitGroup
}

// New makes a filter for the patterns of allow-host. The caller must Close it.
func New(hosts []string) *Filter {
	ctx, stop := context.WithCancel(context.Background())
	return &Filter{hosts: hosts, relayHost: strings.ToLower(rand.Text()) + ".invalid", ctx: ctx, stop: stop}
}

// Close ends the relays and their connections, and waits for them.
func (f *Filter) Close() {
	f.stop()
	f.relays.Wait()
}

// Flags adds the filter to Chrome's flags, and puts a relay before each proxy that they name.
func (f *Filter) Flags(given []string) ([]string, error) {
	if len(f.hosts) == 0 {
		return given, nil
	}
	var flags []string
	var ownRules string
	for _, flag := range given {
		if rules, found := strings.CutPrefix(flag, rulesFlag); found {
			ownRules = rules
			continue
		}
		if proxies, found := strings.CutPrefix(flag, proxyFlag); found {
			relayed, err := f.Proxy(f.ctx, proxies)
			if err != nil {
				return nil, err
			}
			flag = proxyFlag + relayed
		}
		flags = append(flags, flag)
	}
	rules, err := f.resolverRules(ownRules)
	return append(flags, rulesFlag+rules, "--webrtc-ip-handling-policy=disable_non_proxied_udp"), err
}

// Environment puts a relay before each proxy that Chrome's environment names.
func (f *Filter) Environment(given []string) ([]string, error) {
	variables := slices.Clone(given)
	for i, variable := range variables {
		name, proxy, _ := strings.Cut(variable, "=")
		if len(f.hosts) == 0 || proxy == "" || !slices.Contains(proxyVariables, strings.ToLower(name)) {
			continue
		}
		relayed, err := f.relay(f.ctx, proxy)
		if err != nil {
			return nil, err
		}
		variables[i] = name + "=" + relayed
	}
	return variables, nil
}

// Proxy gives what to tell Chrome in place of proxies, which are written as for --proxy-server or a browser context.
// It holds until ctx ends. A proxy that Chrome is told of in any other way cannot be reached, unless its own host is allowed.
func (f *Filter) Proxy(ctx context.Context, proxies string) (string, error) {
	if len(f.hosts) == 0 {
		return proxies, nil
	}
	var failure error
	relayed := proxyEntry.ReplaceAllStringFunc(proxies, func(entry string) string {
		parts := proxyEntry.FindStringSubmatch(entry)
		label, proxy := parts[1], parts[2]
		if proxy == "direct://" || failure != nil {
			return entry
		}
		if label == "socks" && !strings.Contains(proxy, "://") {
			proxy = "socks4://" + proxy
		}
		var address string
		address, failure = f.relay(ctx, proxy)
		return strings.TrimSuffix(entry, parts[2]) + address
	})
	return relayed, failure
}

// resolverRules finds the allowed hosts and no other. The user's own rules keep their effect on those.
func (f *Filter) resolverRules(own string) (string, error) {
	rules := []string{"MAP " + f.relayHost + " 127.0.0.1"}
	for _, host := range f.hosts {
		host = strings.ToLower(host)
		mapped, err := mapping(own, host)
		if err != nil {
			return "", err
		}
		for _, spelling := range []string{host, host + "."} {
			if mapped == "" {
				rules = append(rules, "EXCLUDE "+spelling)
			} else {
				rules = append(rules, fmt.Sprintf("MAP %s %s", spelling, mapped))
			}
		}
	}
	return strings.Join(append(rules, "MAP * ^NOTFOUND"), ","), nil
}

// mapping gives where the user's rules send an allowed host, or nothing if they leave it alone.
func mapping(rules, host string) (to string, err error) {
	for rule := range strings.SplitSeq(rules, ",") {
		words := strings.Fields(rule)
		if len(words) < 2 {
			continue
		}
		pattern := strings.ToLower(words[1])
		covers, _ := path.Match(pattern, host)
		patternHost, _, _ := strings.Cut(pattern, ":")
		switch {
		case covers && strings.EqualFold(words[0], "EXCLUDE"):
			return "", nil
		case covers && to == "" && len(words) == 3:
			to = words[2]
		case !covers && settings.MatchHost([]string{host}, patternHost): // Chrome lets no rule make an exception from an EXCLUDE.
			err = fault.New(fault.InvalidArgument, "the resolver rule %q covers only a part of the allowed host %s", rule, host).
				Next("write the same pattern, with no port, in chrome-arg and in allow-host")
		}
	}
	return to, err
}
