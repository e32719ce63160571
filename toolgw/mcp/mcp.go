// Package mcp offers the catalog over the Model Context Protocol. It holds no
// list of its own: each request goes to the node.
package mcp

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"

	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
	"github.com/cdp-node/cdp-node/internal/presence"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

const (
	// closeLimit bounds the closing of a connection's lane.
	closeLimit = 5 * time.Second
	// sessionless is the first revision of MCP without sessions, which lanes rest on.
	sessionless = "2026-07-28"
)

// Config describes a server.
type Config struct {
	Version      string
	Instructions string
	// WorkDir is the default file root of the connection's calls.
	WorkDir string
	// Marks is the folder in which a connection's lane is marked as present, so that the node can close it if this process is killed.
	Marks string
	// Client gives a live client, starting a node if need be.
	Client func(context.Context) (*wire.Client, error)
	// Running gives a client of the node that runs now, and starts none.
	Running func() (*wire.Client, error)
}

// Server is an MCP server. Each connection has a lane of its own, which closes with it.
type Server struct {
	config  Config
	sdk     *sdk.Server
	closing sync.WaitGroup
	serving context.Context // Calls end with it. The SDK would wait for them.

	mu      sync.Mutex
	lanes   map[*sdk.ServerSession]string
	watched *wire.Client
}

// New makes a server.
func New(config Config) *Server {
	s := &Server{config: config, serving: context.Background(), lanes: map[*sdk.ServerSession]string{}}
	versions := slices.DeleteFunc(sdk.SupportedProtocolVersions(), func(version string) bool { return version >= sessionless })
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: "cdp-node", Version: config.Version}, &sdk.ServerOptions{
		Instructions:              config.Instructions,
		Capabilities:              &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}},
		SupportedProtocolVersions: versions,
	})
	s.sdk.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			switch request := request.(type) {
			case *sdk.ListToolsRequest:
				return s.listTools(ctx)
			case *sdk.CallToolRequest:
				return Content(s.call(ctx, request)), nil
			}
			return next(ctx, method, request)
		}
	})
	return s
}

// ServeStdio serves one connection, until it or ctx ends.
func (s *Server) ServeStdio(ctx context.Context) error {
	defer s.closing.Wait()
	s.serving = ctx
	return s.sdk.Run(ctx, &sdk.StdioTransport{})
}

// Close ends the sessions, and waits until their lanes are closed.
func (s *Server) Close() {
	for session := range s.sdk.Sessions() {
		_ = session.Close()
	}
	s.closing.Wait()
}

func (s *Server) listTools(ctx context.Context) (*sdk.ListToolsResult, error) {
	client, err := s.config.Client(ctx)
	if err != nil {
		return nil, err
	}
	s.watch(client)
	var catalog wire.Catalog
	if err := client.Control(ctx, wire.ControlCatalog, nil).Decode(&catalog); err != nil {
		return nil, err
	}
	result := &sdk.ListToolsResult{Tools: []*sdk.Tool{}}
	for _, tool := range catalog.Tools {
		listed := &sdk.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}
		if tool.ReadOnly {
			listed.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
		}
		result.Tools = append(result.Tools, listed)
	}
	return result, nil
}

// watch passes on a node's catalog changes. The SDK notifies only when its own
// list changes, so that list holds one stand-in, which no client ever sees.
func (s *Server) watch(client *wire.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watched == client {
		return
	}
	changed := func(*nats.Msg) {
		s.sdk.AddTool(&sdk.Tool{Name: "catalog", InputSchema: jsonx.Raw(`{"type":"object"}`)}, nil)
	}
	_, _ = client.Conn.Subscribe(wire.CatalogChanged, changed) // If the node has gone, the next one is watched.
	if s.watched != nil {
		changed(nil) // A new node may have other settings.
	}
	s.watched = client
}

func (s *Server) call(ctx context.Context, request *sdk.CallToolRequest) wire.Reply {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.serving, cancel)()
	client, err := s.config.Client(ctx)
	if err != nil {
		return wire.Failure(err).Reply()
	}
	s.watch(client)
	caller := "mcp"
	if hello := request.Session.InitializeParams(); hello != nil && hello.ClientInfo != nil {
		caller += ":" + hello.ClientInfo.Name
	}
	return client.Call(ctx, wire.Request{
		Tool: request.Params.Name, Args: request.Params.Arguments, Caller: caller,
		Lane: s.laneOf(request.Session), WorkDir: s.config.WorkDir, ForModel: true,
	})
}

func (s *Server) laneOf(session *sdk.ServerSession) string {
	s.mu.Lock()
	name, known := s.lanes[session]
	if !known {
		name = "mcp-" + uuid.NewString()[:8]
		s.lanes[session] = name
	}
	s.mu.Unlock()
	if known {
		return name
	}
	mark, err := presence.Announce(s.config.Marks, name)
	if err != nil {
		slog.Warn("the lane would outlast a kill of this process", "lane", name, "error", err)
	}
	s.closing.Go(func() {
		_ = session.Wait()
		s.mu.Lock()
		delete(s.lanes, session)
		s.mu.Unlock()
		s.closeLane(name, mark)
	})
	return name
}

// closeLane closes a connection's lane. If no node can do that now, the lane's mark stays for the next one. mark may be nil.
func (s *Server) closeLane(name string, mark *presence.Mark) {
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	client, err := s.config.Running()
	closed := err == nil && release(ctx, client, name)
	switch {
	case mark == nil:
	case closed:
		_ = mark.Withdraw() // One that stays only makes the node close the lane again.
	default:
		_ = mark.Abandon() // The end of this process does the same.
	}
}

// release closes a lane, and reports whether it is gone.
func release(ctx context.Context, client *wire.Client, name string) bool {
	code := client.Control(ctx, wire.ControlRelease, wire.Place{Lane: name}).Code
	return code == "" || code == fault.NotFound
}

// CloseAbandoned closes the lanes of the servers that were killed, by their marks in a folder. A node calls it from time to time.
func CloseAbandoned(ctx context.Context, client *wire.Client, marks string) error {
	return presence.Sweep(marks, func(name string) bool { return release(ctx, client, name) })
}

// Content is a result as a model gets it: the JSON, then any lines or image.
func Content(result wire.Reply) *sdk.CallToolResult {
	content := []sdk.Content{&sdk.TextContent{Text: string(result.JSON)}}
	if result.Text != "" {
		content = append(content, &sdk.TextContent{Text: result.Text})
	}
	if result.Image != nil {
		content = append(content, &sdk.ImageContent{Data: result.Image, MIMEType: result.ImageType})
	}
	return &sdk.CallToolResult{Content: content, IsError: result.Code != ""}
}
