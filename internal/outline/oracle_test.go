package outline_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/cdp-node/cdp-node/internal/outline"
	"github.com/cdp-node/cdp-node/internal/outline/render"
)

const npmDir = "../testing/npm"

// manuals are pages from the Debian packages debian-faq and developers-reference.
var manuals = []string{
	"/usr/share/doc/debian/FAQ/index.en.html",
	"/usr/share/doc/debian/FAQ/pkg-basics.en.html",
	"/usr/share/developers-reference/index.html",
	"/usr/share/developers-reference/resources.html",
}

var widgetRoles = strings.Fields(`button link textbox searchbox combobox listbox option checkbox radio switch slider
	spinbutton menuitem menuitemcheckbox menuitemradio tab treeitem`)

// chromeRoles translates the roles that Chrome has beyond ARIA's.
var chromeRoles = map[string]string{
	"DisclosureTriangle": "button", "DisclosureTriangleGrouped": "button",
	"Date": "textbox", "DateTime": "textbox", "InputTime": "textbox", "ColorWell": "textbox",
	"doc-backlink": "link", "doc-biblioref": "link", "doc-glossref": "link", "doc-noteref": "link",
}

// widget is a role and a name, less spacing at its ends and icon glyphs.
func widget(role, name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Co, r) {
			return -1
		}
		return r
	}, name)
	return fmt.Sprintf("%s %q", role, strings.Join(strings.Fields(name), " "))
}

// chromeWidgets returns the widgets of Chrome's accessibility tree by backend
// id. It leaves out the insides of native controls, which an outline gives as
// their value and options.
func (p *tab) chromeWidgets() map[int]string {
	var tree struct {
		Nodes []struct {
			NodeID, ParentID string
			BackendDOMNodeID int
			Ignored          bool
			Role, Name       struct{ Value string }
			Properties       []struct{ Name string }
		}
	}
	call(p.t, p.session, "Accessibility.getFullAXTree", nil, &tree)
	type domNode struct {
		BackendNodeID         int
		LocalName             string
		Children, ShadowRoots []domNode
	}
	var dom struct{ Root domNode }
	call(p.t, p.session, "DOM.getDocument", map[string]any{"depth": -1, "pierce": true}, &dom)
	native := map[int]bool{}
	var mark func(n domNode, inside bool)
	mark = func(n domNode, inside bool) {
		native[n.BackendNodeID] = inside
		for _, c := range slices.Concat(n.Children, n.ShadowRoots) {
			mark(c, inside || n.LocalName == "input" || n.LocalName == "select" || n.LocalName == "textarea")
		}
	}
	mark(dom.Root, false)
	widgets := map[int]string{}
	for _, n := range tree.Nodes {
		role := cmp.Or(chromeRoles[n.Role.Value], n.Role.Value)
		has := func(name string) bool { return slices.Contains(n.Properties, struct{ Name string }{name}) }
		if role == "generic" && has("editable") && has("focusable") {
			role = "textbox"
		}
		if !n.Ignored && !native[n.BackendDOMNodeID] && slices.Contains(widgetRoles, role) {
			widgets[n.BackendDOMNodeID] = widget(role, n.Name.Value)
		}
	}
	return widgets
}

// score counts the elements that either side has as a widget, and those on which both agree.
type score struct{ agreed, total, clickable int }

func (s score) percent() float64 { return 100 * float64(s.agreed) / float64(max(s.total, 1)) }

func (s score) String() string {
	return fmt.Sprintf("%d of %d agree (%.1f%%); %d more have only a listener or cursor, so no role in Chrome's tree",
		s.agreed, s.total, s.percent(), s.clickable)
}

func (p *tab) compareWithChrome() (s score) {
	page := p.outline()
	theirs := p.chromeWidgets()
	var controls []*outline.Node
	page.Root.Walk(func(n *outline.Node) bool {
		if n.Interactive {
			controls = append(controls, n)
		}
		return true
	})
	for _, n := range controls {
		want, known := theirs[n.Key.Node]
		if !known && (n.Modal() != nil || n.State.Has(outline.Inert)) {
			continue // Neither offers it.
		}
		if !known && !slices.Contains(widgetRoles, n.Role) {
			s.clickable++
			continue
		}
		delete(theirs, n.Key.Node)
		if s.total++; widget(n.Role, n.Name) == want {
			s.agreed++
		} else {
			p.t.Logf("outline has <%s> %s; Chrome has %s", n.Tag, widget(n.Role, n.Name), cmp.Or(want, "nothing"))
		}
	}
	for _, want := range theirs {
		s.total++
		p.t.Logf("outline lacks %s", want)
	}
	if os.Getenv("OUTLINE_PRINT") != "" {
		p.t.Log("\n" + rendered(page.Root, render.Options{}))
	}
	return s
}

// serveApps bundles testdata/apps. Each sets window.stages, functions that
// resolve once they have brought the page to its next state.
func serveApps(t *testing.T) string {
	modules, err := filepath.Abs(filepath.Join(npmDir, "node_modules"))
	if err != nil {
		t.Fatal(err)
	}
	out := t.TempDir()
	entries, _ := filepath.Glob("testdata/apps/*.js*")
	bundle := exec.CommandContext(t.Context(), filepath.Join(modules, ".bin", "esbuild"), append(entries, "--bundle", "--jsx=automatic",
		"--outdir="+out, "--log-level=error", `--define:process.env.NODE_ENV="production"`)...)
	bundle.Env = append(os.Environ(), "NODE_PATH="+modules)
	if output, err := bundle.CombinedOutput(); err != nil {
		t.Fatalf("bundling (has npm ci run in %s?): %v\n%s", npmDir, err, output)
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(out)))
	mux.HandleFunc("/app/{name}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><html lang="en"><meta charset="utf-8"><link rel="stylesheet" href="/%s.css">
			<style>*, ::before, ::after { transition: none !important; animation-duration: 0s !important }</style>
			<div id="root"></div><script src="/%[1]s.js"></script>`, r.PathValue("name"))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/app/"
}

func TestAgreesWithAccessibilityTree(t *testing.T) {
	var sum score
	check := func(t *testing.T, scores ...score) {
		var page score
		for _, s := range scores {
			page = score{page.agreed + s.agreed, page.total + s.total, page.clickable + s.clickable}
		}
		sum = score{sum.agreed + page.agreed, sum.total + page.total, sum.clickable + page.clickable}
		if t.Log(page); page.total < 10 || page.percent() < 98 {
			t.Error("want 98% or more, of 10 elements or more")
		}
	}
	for _, path := range manuals {
		t.Run(filepath.Base(filepath.Dir(path))+"-"+filepath.Base(path), func(t *testing.T) {
			if _, err := os.Stat(path); err != nil {
				t.Fatalf("install the Debian packages debian-faq and developers-reference: %v", err)
			}
			check(t, sharedBrowser(t).open(t, "file://"+path).compareWithChrome())
		})
	}
	apps := serveApps(t)
	for _, app := range []string{"swagger-ui", "react-bootstrap", "react-aria", "element-plus", "shoelace", "quill"} {
		t.Run(app, func(t *testing.T) {
			page := sharedBrowser(t).open(t, apps+app)
			var stages int
			page.eval("stages.length", &stages)
			var scores []score
			for i := range stages {
				page.eval(fmt.Sprintf("stages[%d]().then(() => {})", i), nil)
				scores = append(scores, page.compareWithChrome())
			}
			check(t, scores...)
		})
	}
	t.Log("in all: ", sum)
}

func TestNamesAgreeWithChrome(t *testing.T) {
	html, err := os.ReadFile("testdata/names.html")
	if err != nil {
		t.Fatal(err)
	}
	if s := openHTML(t, string(html)).compareWithChrome(); s.agreed != s.total || s.total < 50 {
		t.Error(s)
	}
}
