package debug

import (
	"context"
	"net/url"
	"strings"

	"github.com/mafredri/cdp/protocol/debugger"
	"github.com/mafredri/cdp/protocol/runtime"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsvalue"
)

const (
	maxLocals  = 50
	maxExcerpt = 200
)

// Caller sends a command to the session of a stop, and decodes its result into reply.
type Caller func(ctx context.Context, method string, params, reply any) error

// SourceLine gives the line at which the page stopped, or "" if it cannot be had.
func (p *Pause) SourceLine(ctx context.Context, call Caller) string {
	if p.source != nil {
		return p.originalLine(ctx)
	}
	top := p.CallFrames[0]
	var source debugger.GetScriptSourceReply
	if call(ctx, "Debugger.getScriptSource", debugger.NewGetScriptSourceArgs(runtime.ScriptID(top.ScriptID)), &source) != nil {
		return ""
	}
	return excerpt(source.ScriptSource, p.scriptLine, top.Column)
}

// originalLine reads the source file in the map. If the map leaves it out, it is fetched from the script's origin.
func (p *Pause) originalLine(ctx context.Context) string {
	top := p.CallFrames[0]
	if p.source.Content != nil {
		return excerpt(*p.source.Content, top.Line-1, top.Column)
	}
	address, err := url.Parse(p.source.URL)
	if err != nil || !p.fetcher.sameOrigin(address) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, FetchLimit)
	defer cancel()
	content, err := p.fetcher.fetch(ctx, address)
	if err != nil {
		return ""
	}
	return excerpt(string(content), top.Line-1, top.Column)
}

// excerpt gives a line of source, or of a minified one the part around a column.
func excerpt(source string, line, column int) string {
	lines := strings.SplitN(source, "\n", max(line, 0)+2)
	if line < 0 || line >= len(lines) {
		return ""
	}
	text := lines[line]
	if len(text) > maxExcerpt {
		start := min(max(0, column-60), len(text)-maxExcerpt)
		text = strings.ToValidUTF8(text[start:start+maxExcerpt], "")
	}
	return strings.TrimSpace(text)
}

// Locals gives the variables in reach at the stop: the value of each that is simple, and a preview of the others.
func (p *Pause) Locals(ctx context.Context, call Caller) map[string]any {
	locals := map[string]any{}
	for _, scope := range p.scopes {
		var properties struct {
			Result []struct {
				Name  string          `json:"name"`
				Value *jsvalue.Object `json:"value"`
			} `json:"result"`
		}
		args := runtime.NewGetPropertiesArgs(runtime.RemoteObjectID(scope)).SetOwnProperties(true).SetGeneratePreview(true)
		if len(locals) == maxLocals || call(ctx, "Runtime.getProperties", args, &properties) != nil {
			break
		}
		for _, property := range properties.Result {
			_, shadowed := locals[property.Name]
			if !shadowed && property.Value != nil && len(locals) < maxLocals {
				locals[property.Name] = briefValue(property.Value)
			}
		}
	}
	return locals
}

func briefValue(o *jsvalue.Object) any {
	switch {
	case o.Type == "function":
		return "[function]"
	case o.Type != "string" && o.Value != nil:
		return o.Value
	}
	return events.Cut(o.Text(), 200)
}
