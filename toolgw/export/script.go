package export

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

//go:embed findtab.py
var findTabSource string

// maxTabURLs bounds the addresses by which a tab is found again.
const maxTabURLs = 5

// script is a replay in the making. All text from the journal reaches it through literal.
type script struct {
	lines    []*line
	inputs   []input
	tabs     map[string]*tab
	named    int // Tabs that have a variable.
	findsTab bool
	opened   bool // The lane's beginning is included.
	calls    int
}

// line is a statement or a comment. A later one may need the id of the tab that it used.
type line struct{ text, assigns string }

// input is a variable to fill in.
type input struct{ name, about string }

type tab struct {
	variable string
	first    *line // The call that gave its id.
	urls     []string
}

func (e Export) script(ctx context.Context, out *bufio.Writer) error {
	s := &script{tabs: map[string]*tab{}}
	if err := e.each(ctx, []events.Kind{events.KindCall, events.KindPage, events.KindTarget, events.KindLane}, s.take); err != nil {
		return err
	}
	if s.calls == 0 {
		return fault.New(fault.NotFound, "no action is recorded for %.200q", cmp.Or(e.TargetID, e.Lane)).Next("give the lane that acted; chrome_timeline shows what a lane did")
	}
	// Python reads an encoding from a comment in the first two lines, so those are fixed.
	fmt.Fprintf(out, "# Recorded by cdp-node. Replay it with: cdp-node run FILE\n#\n# The actions of %s.\n", literal(cmp.Or(e.Lane, e.TargetID)))
	if !s.opened {
		fmt.Fprint(out, "# The lane's earlier actions, if it had any, are not included.\n")
	}
	if len(s.inputs) > 0 {
		fmt.Fprint(out, "\n# These were not recorded. Replace each None.\n")
		for _, in := range s.inputs {
			fmt.Fprintf(out, "%s = None  # %s\n", in.name, in.about)
		}
		fmt.Fprint(out, `
missing = [name for name, value in list(globals().items()) if name.startswith("INPUT_") and value is None]
if missing:
    raise SystemExit("fill in " + ", ".join(missing) + " at the top of this script")
`)
	}
	if s.findsTab {
		_, source, _ := strings.Cut(findTabSource, "# The script's part begins here.\n")
		fmt.Fprint(out, "\n"+source+"\n")
	}
	fmt.Fprint(out, "\n")
	for _, l := range s.lines {
		if l.assigns != "" {
			l.text = l.assigns + " = " + l.text + `["targetId"]`
		}
		fmt.Fprint(out, l.text+"\n")
	}
	return nil
}

func (s *script) tab(id string) *tab {
	if s.tabs[id] == nil {
		s.tabs[id] = &tab{}
	}
	return s.tabs[id]
}

func (s *script) add(format string, args ...any) *line {
	s.lines = append(s.lines, &line{text: fmt.Sprintf(format, args...)})
	return s.lines[len(s.lines)-1]
}

func (s *script) take(entry *events.Entry) bool {
	switch data := entry.Data.(type) {
	case *events.Lane:
		if entry.Type == events.TypeOpened && s.calls > 0 {
			s.add("# The lane was closed here, and opened anew.")
		}
		s.opened = s.opened || entry.Type == events.TypeOpened && s.calls == 0
	case *events.Page:
		s.tab(entry.TargetID).visited(data.URL)
	case *events.Target:
		s.tab(entry.TargetID).visited(data.URL)
	case *events.Call:
		// A script is replayed whole, since much of what it does is raw CDP, which the journal does not hold.
		if entry.Type == events.TypeFinished && data.Within == "" && data.Acting() {
			s.call(entry.TargetID, data)
		}
	}
	return true
}

func (t *tab) visited(url string) {
	if url = url[:strings.IndexAny(url+"?", "?#")]; url != "" && !slices.Contains(t.urls, url) {
		t.urls = append(t.urls[max(0, len(t.urls)-maxTabURLs+1):], url)
	}
}

func (s *script) call(targetID string, call *events.Call) {
	if call.Outcome != "ok" {
		s.add("# Left out, since it failed (%s): %s %s", literal(call.Outcome), call.Tool, literal(events.Cut(string(call.Args), 200)))
		return
	}
	s.calls++
	var args map[string]any
	_ = jsonx.Unmarshal(call.Args, &args)
	delete(args, "lane")
	if _, lost := lengthOf(args); lost {
		s.add("tool(%s, **%s)", literal(call.Tool), s.input("arguments", "a dict: the arguments of "+call.Tool+" were too long to keep"))
		return
	}
	if call.Tool == "browser_run" {
		s.add("exec(%s, dict(globals()))", s.value(call, "code", args["code"]))
		return
	}
	s.rename(call, args)
	text := literal(call.Tool)
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if args[name] == nil {
			continue
		}
		if value := s.member(call, args, name); needsQuotes(name) {
			text += fmt.Sprintf(", **{%s: %s}", literal(name), value)
		} else {
			text += fmt.Sprintf(", %s=%s", name, value)
		}
	}
	statement := s.add("tool(%s)", text)
	if t := s.tab(targetID); t.first == nil && t.variable == "" {
		t.first = statement
	}
}

// expression is Python that the export itself wrote.
type expression string

// rename replaces the refs and tab ids in arguments, which mean nothing in another run.
func (s *script) rename(call *events.Call, args map[string]any) {
	if id, ok := args["targetId"].(string); ok && id != "" {
		args["targetId"] = s.tabVariable(id)
	}
	if _, ok := args["sessionId"].(string); ok {
		args["sessionId"] = s.input("session", "the CDP session for "+call.Tool)
	}
	if to, ok := args["to"].(string); ok {
		if _, isRef := page.RefNumber(to); isRef {
			args["to"] = map[string]any{"ref": to}
		}
	}
	holders := []any{args, args["to"]}
	if fields, ok := args["fields"].([]any); ok {
		holders = append(holders, fields...)
	}
	for _, holder := range holders {
		members, _ := holder.(map[string]any)
		ref, _ := members["ref"].(string)
		if ref == "" {
			continue
		}
		delete(members, "ref")
		switch element := call.Elements[ref]; {
		case element.Name != "":
			members["name"] = element.Name
		case element.Selector != "":
			members["selector"] = element.Selector
		default:
			members["selector"] = s.input("selector", "a CSS selector for "+literal(cmp.Or(element.Label, ref))+" in "+call.Tool)
		}
	}
	if to, ok := args["to"].(map[string]any); ok && to["selector"] != nil {
		args["to"] = to["selector"]
	}
}

func (s *script) tabVariable(id string) expression {
	t := s.tab(id)
	if t.variable != "" {
		return expression(t.variable)
	}
	if t.first == nil && len(t.urls) == 0 {
		t.variable = string(s.input("tab", "the id of a tab that this lane did not open"))
		return expression(t.variable)
	}
	s.named++
	if t.variable = fmt.Sprint("tab_", s.named); t.first != nil {
		t.first.assigns = t.variable
	} else {
		s.findsTab = true
		s.add("%s = find_tab(%s)", t.variable, s.list(nil, "", anyOf(t.urls)))
	}
	return expression(t.variable)
}

func anyOf(texts []string) (items []any) {
	for _, text := range texts {
		items = append(items, expression(literal(text)))
	}
	return items
}

// member is value for a member of an object, whose element gives an input its name.
func (s *script) member(call *events.Call, members map[string]any, name string) string {
	about := name
	if name == "value" || name == "text" {
		about = labelOf(call, members, name)
	}
	return s.value(call, about, members[name])
}

func labelOf(call *events.Call, members map[string]any, otherwise string) string {
	name, _ := members["name"].(string)
	selector, _ := members["selector"].(string)
	for _, element := range call.Elements {
		if element.Selector == selector && element.Name == name && element.Label != "" {
			return element.Label
		}
	}
	return cmp.Or(name, selector, otherwise)
}

// value writes a JSON value as Python. What the journal left out, masked or cut becomes an input.
func (s *script) value(call *events.Call, about string, value any) string {
	switch v := value.(type) {
	case expression:
		return string(v)
	case string:
		if strings.Contains(v, events.Masked) || strings.Contains(v, "…[truncated ") {
			return string(s.input(about, fmt.Sprintf("%s in %s, recorded as %s", literal(about), call.Tool, literal(events.Cut(v, 500)))))
		}
		return literal(v)
	case bool:
		return map[bool]string{true: "True", false: "False"}[v]
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []any:
		return "[" + s.list(call, about, v) + "]"
	case map[string]any:
		if length, lost := lengthOf(v); lost {
			return string(s.input(about, fmt.Sprintf("%s in %s, of length %.0f", literal(about), call.Tool, length)))
		}
		var members []string
		for _, name := range slices.Sorted(maps.Keys(v)) {
			members = append(members, literal(name)+": "+s.member(call, v, name))
		}
		return "{" + strings.Join(members, ", ") + "}"
	}
	return "None"
}

func (s *script) list(call *events.Call, about string, items []any) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = s.value(call, about, item)
	}
	return strings.Join(texts, ", ")
}

// lengthOf recognises what the journal keeps in place of a private value.
func lengthOf(members map[string]any) (float64, bool) {
	length, ok := members["length"].(float64)
	return length, ok && len(members) == 1
}

// input declares a variable, named after the ASCII letters and digits of what it is for.
func (s *script) input(what, about string) expression {
	words := strings.FieldsFunc(strings.ToUpper(what), func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
	name := fmt.Sprintf("%.40s", strings.Join(append([]string{fmt.Sprint("INPUT_", len(s.inputs)+1)}, words...), "_"))
	s.inputs = append(s.inputs, input{name, about})
	return expression(name)
}

// literal is a Python string on one line. Go's escapes are all Python's too, and mean the same in valid UTF-8.
func literal(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD")) }

// needsQuotes reports whether a name cannot be written as a Python keyword argument.
func needsQuotes(name string) bool {
	return name == "" || strings.ContainsFunc(name, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }) ||
		slices.Contains([]string{"and", "as", "async", "await", "break", "class", "continue", "def", "else", "except", "for", "from", "global", "if", "import", "in", "is", "not", "or", "pass", "return", "with"}, name)
}
