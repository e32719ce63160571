package e2e

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"net/http"
	"strings"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// patchOf returns the box around all pixels of a colour, and how many they are.
// The race detector would make looking at millions of pixels take seconds.
//
//go:norace
func patchOf(picture image.Image, of color.RGBA) (box image.Rectangle, count int) {
	pixels := image.NewRGBA(picture.Bounds())
	draw.Draw(pixels, pixels.Rect, picture, image.Point{}, draw.Src)
	for y := range pixels.Rect.Dy() {
		for x := range pixels.Rect.Dx() {
			if [4]byte(pixels.Pix[y*pixels.Stride+4*x:]) == [4]byte{of.R, of.G, of.B, of.A} {
				box = box.Union(image.Rect(x, y, x+1, y+1))
				count++
			}
		}
	}
	return box, count
}

func wantPatch(t *testing.T, picture image.Image, of color.RGBA, want image.Rectangle) {
	t.Helper()
	if box, count := patchOf(picture, of); box != want || count != want.Dx()*want.Dy() {
		t.Errorf("%v covers %d pixels in %v, want all of %v", of, count, box, want)
	}
}

// subjectHTML is green above and blue below.
func subjectHTML(width, height int) string {
	return fmt.Sprintf(`<div id=t style="width:%dpx;flex:none"><div style="height:%dpx;background:#0f0"></div><div style="height:20px;background:#00f"></div></div>`,
		width, height-20)
}

const (
	scrollState = `[scrollX, scrollY, document.documentElement.clientWidth, ...[...document.querySelectorAll("*")].map(e => e.scrollTop)].join()`
	redBar      = `<div style="position:%s;top:0;height:40px;width:100%%;background:red"></div>`
)

func TestPictureOfAnElementIsThatElement(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	const scroller = `<div style="height:300px;width:400px;overflow:auto;border:3px solid red;background:red">`
	for name, tt := range map[string]struct {
		around        string
		width, height int
	}{
		"in a scroller":        {scroller + fmt.Sprintf(redBar, "sticky") + `@</div><p style="height:900px;background:red">`, 300, 700},
		"wide, from right":     {`<div dir=rtl>` + scroller + `@`, 700, 100},
		"in a frame":           {`<iframe style="height:300px;width:400px" src="/inner"></iframe>`, 300, 500},
		"in a far frame":       {`<p style="height:900px"></p><iframe style="height:900px;width:400px" src="CROSS/inner"></iframe>`, 300, 500},
		"under a fixed bar":    {fmt.Sprintf(redBar, "fixed") + `<p style="height:99px"></p>@<p style="height:3000px"></p><script>scrollTo(0, 900)</script>`, 300, 100},
		"tall and centred":     {fmt.Sprintf(redBar, "fixed") + `<p style="height:99px"></p><div style="display:flex;justify-content:center">@`, 300, 1200},
		"in a page from right": {`<script>document.dir = "rtl"</script><div style="width:3000px;display:flex;justify-content:end">@`, 200, 100},
	} {
		t.Run(name, func(t *testing.T) {
			subject := subjectHTML(tt.width, tt.height)
			c.Visit(rig.Serve(t, rig.Routes{"/": strings.Replace(tt.around, "@", subject, 1), "/inner": subject}).URL)
			picture := decodeImage(t, c.Call("chrome_screenshot", M{"selector": "#t"}).Want("width", tt.width).Want("height", tt.height))
			wantPatch(t, picture, green, image.Rect(0, 0, tt.width, tt.height-20))
			wantPatch(t, picture, blue, image.Rect(0, tt.height-20, tt.width, tt.height))
		})
	}
}

func TestPictureSaysWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<div id=list style="height:99px;overflow:auto"><p style="height:500px">Rows</div>
		<div style="height:50px;overflow:clip">`+subjectHTML(100, 200)+`</div><iframe srcdoc="<p style='height:900px'>"></iframe>
		<p id=plain>Plain</p><p id=under style="position:fixed;bottom:0">Under</p><div id=banner style="position:fixed;inset:90% 0 0"></div>`)
	c.Call("chrome_screenshot", M{"selector": "#list"}).Has("note", "scrolled out of view", "#list")
	c.Call("chrome_screenshot", M{"selector": "#t"}).Want("height", 50).Has("note", "100 by 50 of the 100 by 200")
	c.Call("chrome_screenshot", M{"selector": "iframe"}).Has("note", "in the frame")
	c.Call("chrome_screenshot", M{"selector": "#under"}).Has("note", "#banner", "lies over")
	c.Call("chrome_screenshot", M{"fullPage": true}).Has("note", "#list", "in the frame")
	c.Call("chrome_screenshot", M{"selector": "#plain"}).Want("note", nil)
}

func TestFullPageHasAllOfThePage(t *testing.T) {
	t.Parallel()
	c := rig.NewLane(t)
	const gap, patch = `<div style="height:3000px"></div>`, `<div style="height:100px;width:100px;background:#0f0"></div>`
	const slot = `<div id=s style="height:100px"></div>`
	for name, html := range map[string]string{
		"an app's frame": `<body style="overflow:hidden;display:flex;flex-direction:column;height:100vh"><div style="height:50px"></div>
			<main style="flex:1;overflow:auto"><div style="height:2950px"></div>` + patch + `</main><div style="height:30px"></div>`,
		"a chat from below": `<main style="height:100vh;overflow:auto;display:flex;flex-direction:column-reverse"><div>` + gap + patch + `</div></main>`,
		"a lazy image":      gap + `<img loading=lazy width=100 height=100 style="display:block" src=/green.svg>`,
		"deferred content":  gap + `<section style="content-visibility:auto;contain-intrinsic-size:50px">` + patch + `</section>`,
		"fetched when seen": gap + slot + `<script>new IntersectionObserver(async ([e]) => {
			if (e.isIntersecting) s.innerHTML = await (await fetch("/patch")).text() }).observe(s)</script>`,
		"drawn only in view": gap + slot + `<script>new IntersectionObserver(([e]) => {
			s.innerHTML = e.isIntersecting ? '` + patch + `<i></i><i></i>' : "" }).observe(s)</script>`,
		"from the right": `<script>document.dir = "rtl"</script><div style="width:1900px;direction:ltr">` + gap + patch + `</div>`,
	} {
		t.Run(name, func(t *testing.T) {
			c.Visit(rig.Serve(t, rig.Routes{
				"/":          `<style>body { margin: 0 }</style>` + html + `<script>scrollTo(0, 70)</script>`,
				"/green.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100"><path d="M0 0h100v100H0" fill="#0f0"/></svg>`,
				"/patch":     rig.Status(http.StatusOK, patch),
			}).URL)
			before := c.Eval(scrollState).String()
			picture := decodeImage(t, c.Call("chrome_screenshot", M{"fullPage": true, "persist": true}))
			wantPatch(t, picture, green, image.Rect(0, 3000, 100, 3100))
			if after := c.Eval(scrollState).String(); !strings.HasPrefix(after, before) {
				t.Errorf("the page lay at %s, and is left at %s", before, after)
			}
		})
	}
}
