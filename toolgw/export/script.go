package export

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cdp-node/cdp-node/events"
	"github.com/cdp-node/cdp-node/internal/jsonx"
)

//go:embed findtab.py
var findTabSource string

// maxTabURLs bounds the addresses by which a tab is found again.
const maxTabURLs = 5

// refPattern tells a ref from a selector, where an argument takes either.
var refPattern = regexp.MustCompile(`^[\[@]*e\d+\]*$`)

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

func (j *job) script(ctx context.Context) error {
	s := &script{tabs: map[string]*tab{}}
	if err := j.each(ctx, []events.Kind{events.KindCall, events.KindPage, events.KindTarget, events.KindLane}, s.take); err != nil {
		return err
	}
	if s.calls == 0 {
		return j.notFound("no action is recorded").Next("give the lane that acted; chrome_timeline shows what a lane did")
	}
	// Python reads an encoding from a comment in the first two lines, so those are fixed.
	fmt.Fprintf(j.out, "# Recorded by cdp-node. Replay it with: cdp-node run FILE\n#\n# The actions of %s.\n", literal(cmp.Or(j.Lane, j.TargetID)))
	if missing := j.missing.String(); missing != "" {
		fmt.Fprintf(j.out, "# This script may be incomplete: %s.\n", strings.Trim(literal(missing), `"`))
	}
	s.write(j.out)
	return nil
}

func (s *script) write(out io.Writer) {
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
}

func (s *script) tab(id string) *tab {
	if s.tabs[id] == nil {
		s.tabs[id] = &tab{}
	}
	return s.tabs[id]
}

func (s *script) add(format string, args ...any) *line {
	added := &line{text: fmt.Sprintf(format, args...)}
	s.lines = append(s.lines, added)
	return added
}

func (s *script) take(entry *events.Entry) bool {
	switch data := entry.Data.(type) {
	case *events.Lane:
		if entry.Type == events.TypeOpened && s.calls > 0 {
			s.add("# The lane was closed here, and opened anew.")
		}
		if entry.Type == events.TypeOpened && s.calls == 0 {
			s.opened = true
		}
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
	url = url[:strings.IndexAny(url+"?", "?#")]
	if url != "" && !slices.Contains(t.urls, url) {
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
		value := s.member(call, args, name)
		if needsQuotes(name) {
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

// rename replaces the refs and tab ids in arguments, which mean nothing in another run.
func (s *script) rename(call *events.Call, args map[string]any) {
	if id, ok := args["targetId"].(string); ok && id != "" {
		args["targetId"] = s.tabVariable(id)
	}
	if _, ok := args["sessionId"].(string); ok {
		args["sessionId"] = s.input("session", "the CDP session for "+call.Tool)
	}
	if to, ok := args["to"].(string); ok && refPattern.MatchString(to) {
		args["to"] = map[string]any{"ref": to}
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
	t.variable = fmt.Sprint("tab_", s.named)
	if t.first != nil {
		t.first.assigns = t.variable
	} else {
		s.findsTab = true
		s.add("%s = find_tab(%s)", t.variable, literals(t.urls))
	}
	return expression(t.variable)
}

func literals(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = literal(text)
	}
	return strings.Join(quoted, ", ")
}
