package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

var (
	awkwardPages = flag.Int("awkward-pages", 48, "how many pages TestACallSucceedsExactlyWhenThePageSawIt builds")
	awkwardSeed  = flag.Uint64("awkward-seed", 1, "the seed of its first page")
)

// What a part does to a person's chance of using the element.
const (
	harmless     = iota
	interrupting // The press arrives, and then the page takes the element from under the pointer.
	barring      // Nothing arrives.
)

// An awkwardPart is markup in which % stands for what it surrounds. Anything but the element logs "stray" when it is clicked.
type awkwardPart struct {
	name, html string
	effect     int
}

const stray = ` onclick="console.log('stray'); event.stopPropagation()" `

// awkwardElements log "hit" when they have been used.
var awkwardElements = []struct {
	awkwardPart
	tool string
	args M
}{
	{awkwardPart{name: "button", html: `<button id="go" onclick="console.log('hit')">Go</button>`}, "chrome_click", M{"selector": "#go"}},
	{awkwardPart{name: "row", html: `<div id="go" role="link" style="display:flex;width:160px" onclick="console.log('hit')">
		Row<button style="flex:1"` + stray + `>Delete</button>Mon</div>`}, "chrome_click", M{"selector": "#go"}},
	{awkwardPart{name: "wrapped link", html: `<p style="width:9em;margin:0">aaaaaaaa aaaa
		<a id="go" href="#" onclick="console.log('hit'); return false">Go on</a> aaaaaaaaaaaaa</p>`}, "chrome_click", M{"selector": "#go"}},
	{awkwardPart{name: "double", html: `<button id="go" ondblclick="console.log('hit')">Go</button>`}, "chrome_click", M{"selector": "#go", "count": 2}},
	{awkwardPart{name: "checkbox", html: `<input id="go" type="checkbox" onchange="console.log('hit')">`}, "chrome_fill", fields(M{"selector": "#go", "value": true})},
}

func sheetOver(attributes, style string) string {
	return `<div style="position:relative;display:inline-block">%<div class="sheet" ` + attributes + stray + `style="position:absolute;` + style + `"></div></div>`
}

func changing(script string) string {
	return `<div id="box">%</div><script>{ const sheet = box.querySelector(".sheet"); ` + script + ` }</script>`
}

// awkwardChanges lie right around the element. A page has one.
var awkwardChanges = []awkwardPart{
	{name: "still", html: "%"},
	{name: "comes late", html: changing(`box.hidden = true; setTimeout(() => box.hidden = false, 150)`)},
	{name: "inert at first", html: changing(`box.inert = true; setTimeout(() => box.inert = false, 150)`)},
	{name: "slides in", html: changing(`box.animate({translate: ["200px", "0"]}, 300)`)},
	{name: "pulses", html: changing(`go.animate({opacity: [1, .5], scale: [1, 1.05]}, {duration: 200, iterations: Infinity})`)},
	{name: "jumps on arrival", html: changing(`go.addEventListener("pointerover", () => box.style.paddingTop = "50px", {once: true})`)},
	{name: "jumps on the press", html: changing(`go.addEventListener("mousedown", () => box.style.paddingTop = "50px", {once: true})`)},
	{name: "uncovered late", html: strings.Replace(changing(`setTimeout(() => sheet.remove(), 150)`), "%", sheetOver("", "inset:-2px"), 1)},
	{name: "covered on the press", effect: interrupting,
		html: strings.Replace(changing(`go.onmousedown = () => sheet.hidden = false`), "%", sheetOver("hidden", "inset:-2px"), 1)},
	{name: "covered on arrival", effect: barring,
		html: strings.Replace(changing(`go.onpointerover = () => sheet.hidden = false`), "%", sheetOver("hidden", "inset:-2px"), 1)},
}

// awkwardSurroundings nest in any order.
var awkwardSurroundings = []awkwardPart{
	{name: "far down", html: `<div style="padding:1200px 0">%</div>`},
	{name: "far right", html: `<div style="padding:0 1800px;width:max-content">%</div>`},
	{name: "scroller", html: `<div style="height:120px;width:260px;overflow:auto"><div style="padding:300px;width:max-content">%</div></div>`},
	{name: "smooth scroller", html: `<div style="height:120px;overflow:auto;scroll-behavior:smooth"><div style="padding:400px 0">%</div></div>`},
	{name: "right to left", html: `<div dir="rtl" style="overflow:auto">%</div>`},
	{name: "shrunk", html: `<div style="transform:scale(.7)">%</div>`},
	{name: "zoomed", html: `<div style="zoom:1.3">%</div>`},
	{name: "upside down", html: `<div style="rotate:180deg;display:inline-block">%</div>`},
	{name: "skewed", html: `<div style="transform:skewX(1deg);margin:0 40px">%</div>`},
	{name: "slotted", html: `<div><template shadowrootmode="open"><p style="padding:9px"><slot></slot></p></template>%</div>`},
	{name: "under glass", html: sheetOver("", "inset:0;pointer-events:none")},
	{name: "frame"},
	{name: "cross-site frame"},
	{name: "covered", html: `<div style="isolation:isolate">` + sheetOver("", "inset:-400px;z-index:9") + `</div>`, effect: barring},
}

// awkwardPage builds the page of a seed, and says the worst that its parts do.
func awkwardPage(seed uint64, element awkwardPart, site *rig.Site, routes rig.Routes) (names []string, worst int) {
	random := rand.New(rand.NewPCG(seed, 0))
	parts := []awkwardPart{awkwardChanges[random.IntN(len(awkwardChanges))]}
	for _, i := range random.Perm(len(awkwardSurroundings))[:1+random.IntN(3)] {
		parts = append(parts, awkwardSurroundings[i])
	}
	html := element.html
	for depth, part := range parts {
		if part.html == "" {
			path := fmt.Sprintf("/%d/%d", seed, depth)
			routes[path] = html
			origin := map[string]string{"frame": "", "cross-site frame": site.Cross}[part.name]
			html = `<iframe src="` + origin + path + `" style="width:340px;height:220px;border:5px solid;padding:3px"></iframe>`
		} else {
			html = strings.Replace(part.html, "%", html, 1)
		}
		names = append(names, part.name)
		worst = max(worst, part.effect)
	}
	if random.IntN(3) == 0 {
		html += `<div style="position:fixed;inset:0 0 auto;height:40px;z-index:99"` + stray + `></div>`
		names = append(names, "top bar")
	}
	routes[fmt.Sprint("/", seed)] = `<div style="height:50px"></div>` + html
	return names, worst
}

func TestACallSucceedsExactlyWhenThePageSawIt(t *testing.T) {
	t.Parallel()
	routes := rig.Routes{}
	site := rig.Serve(t, routes)
	const lanes = 4
	checks := make([][]func(*testing.T, *rig.Caller), lanes)
	for i := range *awkwardPages {
		seed := *awkwardSeed + uint64(i)
		element := awkwardElements[seed%uint64(len(awkwardElements))]
		names, worst := awkwardPage(seed, element.awkwardPart, site, routes)
		checks[i%lanes] = append(checks[i%lanes], func(t *testing.T, c *rig.Caller) {
			c.Visit(fmt.Sprint(site.URL, "/", seed))
			cursor := c.Call("chrome_console", nil).Get("nextCursor").Int()
			reply := c.Try(element.tool, element.args)
			var saw []string
			for _, text := range c.Call("chrome_console", M{"cursor": cursor}).Get("entries.#.text").Array() {
				saw = append(saw, text.String())
			}
			succeeded := !reply.Get("error").Exists() && !strings.Contains(reply.Raw, `"verified":false`)
			switch {
			case succeeded && !slices.Equal(saw, []string{"hit"}):
			case !succeeded && slices.Contains(saw, "hit"):
			case slices.Contains(saw, "stray"):
			case worst == harmless && !succeeded:
			case worst == barring && !reply.Get("error").Exists():
			default:
				return
			}
			t.Errorf("-awkward-seed %d, a %s: %s: the page saw %q, and the call gave %s", seed, element.name, strings.Join(names, ", "), saw, reply.Raw)
		})
	}
	for lane, list := range checks {
		t.Run(fmt.Sprint(lane), func(t *testing.T) {
			t.Parallel()
			c := rig.NewLane(t)
			for _, check := range list {
				check(t, c)
			}
		})
	}
}
