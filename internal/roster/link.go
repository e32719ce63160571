package roster

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cdp-node/cdp-node/internal/fault"
)

const (
	reconnectEvery = time.Second
	// A link that misses three pings is dropped and dialled again.
	pingEvery  = 3 * time.Second
	probeLimit = 5 * time.Second
)

// localSubjects never cross a link: each node has its own.
var localSubjects = []string{
	"cdp.tools.>", "cdp.control.>", "cdp.cancel.>", "cdp.catalog.>", "cdp.in.>", "cdp.state.>", "$SRV.>", "$O.>", "_INBOX.>",
}

// permissions are what a member may send over its link, and be sent.
func permissions(name, role string) *server.Permissions {
	allow := func(subjects string) *server.SubjectPermission {
		return &server.SubjectPermission{Allow: strings.Fields(strings.ReplaceAll(subjects, "NAME", name))}
	}
	switch role {
	case Worker:
		return &server.Permissions{
			Publish:   allow("cdp.hello.NAME cdp.events.NAME.> cdp.tenant.*.cdp.events.NAME.> cdp.live.NAME.> _INBOX_hub.NAME.>"),
			Subscribe: allow("cdp.hub cdp.node.NAME.> $JS.NAME.API.>"),
		}
	case Client:
		return &server.Permissions{Publish: allow("cdp.client.NAME.>"), Subscribe: allow("cdp.hub _INBOX_NAME.> cdp.tenant.NAME.> cdp.live.*.NAME.>")}
	}
	return &server.Permissions{Publish: allow("cdp.client.NAME.>"), Subscribe: allow("cdp.hub _INBOX_NAME.> cdp.events.>")}
}

// Check implements server.Authentication for leaf links.
func (r *Roster) Check(c server.ClientAuthentication) bool {
	login := parseLogin(c.GetOpts().Username, c.GetOpts().Password)
	member, admitted := r.admit(login, c.GetID())
	if !admitted {
		return false
	}
	allowed := permissions(login.name, member.Role)
	if login.isProbe() {
		nothing := &server.SubjectPermission{Deny: []string{">"}}
		allowed = &server.Permissions{Publish: nothing, Subscribe: nothing}
	}
	c.RegisterUser(&server.User{Username: login.name, Permissions: allowed})
	return true
}

func leafOptions() server.LeafNodeOpts {
	return server.LeafNodeOpts{
		ReconnectInterval: reconnectEvery, PingInterval: pingEvery, MaxPingsOut: 3, NoAdvertise: true,
		Compression: server.CompressionOpts{Mode: server.CompressionOff},
	}
}

// Listen is the hub's end of the links.
func (r *Roster) Listen(address string) (server.LeafNodeOpts, error) {
	if IsCluster(address) {
		return Code{Address: address, Role: Worker}.Link("", "")
	}
	options := leafOptions()
	host, port, err := net.SplitHostPort(address)
	options.Port, _ = strconv.Atoi(port)
	if err != nil || options.Port <= 0 {
		return options, fault.New(fault.InvalidArgument, "hub is not an address with a fixed port").
			Next("write it like :7422, or give the leaf URLs of a NATS cluster")
	}
	options.Host = host
	options.TLSHandshakeFirst = true
	options.TLSTimeout = probeLimit.Seconds()
	options.AuthTimeout = probeLimit.Seconds()
	certificate := tls.Certificate{Certificate: [][]byte{r.Certificate}, PrivateKey: r.Key}
	options.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate}}
	return options, nil
}

var errOtherHub = errors.New("another certificate")

// tlsConfig trusts the one certificate that the code pins, and no authority.
func (c Code) tlsConfig() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		if !bytes.Equal(hash(state.PeerCertificates[0].Raw), c.Pin) {
			return errOtherHub
		}
		return nil
	}}
}

// Link is a member's end of its link. home marks its home, and is the same at every start.
func (c Code) Link(version, home string) (server.LeafNodeOpts, error) {
	local := localSubjects
	if c.Role == Client { // Its node publishes the events that are its own, which come under cdp.tenant.
		local = append(slices.Clip(local), "cdp.events.>")
	}
	remote := &server.RemoteLeafOpts{
		DenyImports: local,
		DenyExports: local,
		Compression: server.CompressionOpts{Mode: server.CompressionOff},
	}
	if IsCluster(c.Address) {
		for address := range strings.SplitSeq(c.Address, ",") {
			parsed, err := url.Parse(strings.TrimSpace(address))
			if err != nil || parsed.Port() == "" {
				return server.LeafNodeOpts{}, fault.New(fault.InvalidArgument, "a cluster's address is not a URL with a port").
					Next("write each like tls://user:password@host:7422")
			}
			remote.URLs = append(remote.URLs, parsed)
			remote.TLS = remote.TLS || parsed.Scheme == "tls"
		}
	} else {
		remote.URLs = []*url.URL{{Scheme: "tls", Host: c.Address, User: url.UserPassword(c.Name+"/"+version+"/"+home, c.Secret)}}
		remote.TLSConfig = c.tlsConfig()
		remote.TLSHandshakeFirst = true
		remote.TLSTimeout = probeLimit.Seconds()
	}
	options := leafOptions()
	options.Remotes = []*server.RemoteLeafOpts{remote}
	return options, nil
}

// Probe says why the hub would not let a member in, which the NATS server only
// logs. The code is not_connected where trying again may help.
func (c Code) Probe(ctx context.Context, version, home string) error {
	if IsCluster(c.Address) {
		return nil
	}
	user := c.Name
	for _, step := range []struct {
		part    string
		refusal *fault.Error
	}{
		{"", fault.New(fault.Unauthorized, "the hub does not know this join code: it is wrong, or was revoked").
			Next("get a new one with cdp-node invite on the hub")},
		{"/" + version, fault.New(fault.Conflict, "the hub runs another version than this node's, %s", version).
			Next("install the same version on both")},
		{"/" + home, fault.New(fault.Conflict, "another machine or home has joined as %q already", c.Name).
			Next("invite each under a name of its own; to replace one, revoke it and invite it again")},
	} {
		user += step.part
		switch admitted, err := c.login(ctx, user); {
		case errors.Is(err, errOtherHub):
			return fault.New(fault.Unauthorized, "%s is not the hub that made this join code: its certificate differs", c.Address).
				Next("get a new code from the hub that runs there now")
		case err != nil:
			return fault.New(fault.NotConnected, "cannot reach the hub at %s: %v", c.Address, err).
				Next("check that it runs and that its port is open; invite --address sets where members dial")
		case !admitted:
			return step.refusal
		}
	}
	return nil
}

func (c Code) login(ctx context.Context, user string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	conn, err := (&tls.Dialer{Config: c.tlsConfig()}).DialContext(ctx, "tcp", c.Address)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	hello, _ := json.Marshal(map[string]string{"user": user, "pass": c.Secret})
	if _, err := fmt.Fprintf(conn, "CONNECT %s\r\nPING\r\n", hello); err != nil {
		return false, err
	}
	for lines := bufio.NewReader(conn); ; {
		line, err := lines.ReadString('\n')
		if admitted := strings.HasPrefix(line, "PONG"); admitted || err != nil || strings.Contains(line, "Authorization Violation") {
			return admitted, err
		}
	}
}
