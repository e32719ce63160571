package main

import (
	"os/exec"
	"strings"

	"github.com/cdp-node/cdp-node/internal/jsonx"
)

// mcpClient is the least that speaks MCP over stdio, so that the times are the server's.
type mcpClient struct {
	*talker
	lastID int
}

func startMCP(cmd *exec.Cmd) *mcpClient {
	m := &mcpClient{talker: startTalker(cmd)}
	client := object{"name": "bench", "version": "1"}
	request[object](m, "initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": client})
	m.say(object{"jsonrpc": "2.0", "method": "notifications/initialized"})
	return m
}

func request[Result any](m *mcpClient, method string, params object) Result {
	m.lastID++
	m.say(object{"jsonrpc": "2.0", "id": m.lastID, "method": method, "params": params})
	for {
		var message struct {
			ID, Error any
			Method    string
			Result    Result
		}
		check(jsonx.Unmarshal(m.hear(), &message))
		ensure(message.Error == nil, "%s: %v", method, message.Error)
		if message.Method == "" {
			return message.Result
		}
		if message.ID != nil {
			m.say(object{"jsonrpc": "2.0", "id": message.ID, "error": object{"code": -32601, "message": "not offered"}})
		}
	}
}

// answer is what a model gets from a tool.
type answer struct {
	text  string
	image []byte
}

func (m *mcpClient) call(tool string, args object) (got answer) {
	result := request[struct {
		IsError bool
		Content []struct {
			Text string
			Data []byte
		}
	}](m, "tools/call", object{"name": tool, "arguments": args})
	var texts []string
	for _, block := range result.Content {
		texts = append(texts, block.Text)
		if block.Data != nil {
			got.image = block.Data
		}
	}
	got.text = strings.Join(texts, "\n")
	ensure(!result.IsError, "%s: %.300s", tool, got.text)
	return got
}

// listBytes is the size of the list of tools.
func (m *mcpClient) listBytes() (size int) {
	for params := (object{}); ; {
		page := request[struct {
			Tools      jsonx.Raw
			NextCursor string
		}](m, "tools/list", params)
		size += len(page.Tools)
		if page.NextCursor == "" {
			return size
		}
		params = object{"cursor": page.NextCursor}
	}
}
