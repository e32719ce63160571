package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"os"
	"sync"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

var red, green, blue = color.RGBA{255, 0, 0, 255}, color.RGBA{0, 255, 0, 255}, color.RGBA{0, 0, 255, 255}

// decodeImage reads a result's data, or else its file.
func decodeImage(t *testing.T, reply rig.Reply) image.Image {
	t.Helper()
	data, err := base64.StdEncoding.DecodeString(reply.Text("data"))
	if !reply.Get("data").Exists() {
		data, err = os.ReadFile(reply.Text("path"))
	}
	rig.Check(t, err)
	picture, _, err := image.Decode(bytes.NewReader(data))
	rig.Check(t, err)
	reply.Want("width", picture.Bounds().Dx()).Want("height", picture.Bounds().Dy())
	return picture
}

func wantPixel(t *testing.T, picture image.Image, x, y int, want color.RGBA) {
	t.Helper()
	if got := color.RGBAModel.Convert(picture.At(x, y)); got != want {
		t.Errorf("pixel %d,%d of %v is %v, want %v", x, y, picture.Bounds(), got, want)
	}
}

const spotPage = `<body style="margin:0;height:3000px"><script>hits = []</script>
<div id="near" onclick="hits.push(id)" style="position:absolute;left:300px;top:200px;width:40px;height:20px;background:#f00"></div>
<div id="far" onclick="hits.push(id)" style="position:absolute;left:100px;top:2500px;width:60px;height:30px;background:#00f"></div>`

func TestImagePixelsAreClickPixels(t *testing.T) {
	t.Parallel()
	for name, setUp := range map[string]func(*testing.T) *rig.Caller{
		"ratio 1": func(t *testing.T) *rig.Caller { return rig.NewLane(t) },
		"emulated ratio 2": func(t *testing.T) *rig.Caller {
			c := rig.NewLane(t)
			c.Call("chrome_cdp", M{"method": "Emulation.setDeviceMetricsOverride",
				"params": M{"width": 800, "height": 600, "deviceScaleFactor": 2, "mobile": false}})
			return c
		},
		"screen ratio 1.5": func(t *testing.T) *rig.Caller {
			return rig.Start(t, M{"chrome-arg": []string{"--force-device-scale-factor=1.5"}}).Lane(t, "a")
		},
		"zoom 80%": func(t *testing.T) *rig.Caller {
			profile := rig.Dir(t)
			rig.Check(t, os.Mkdir(profile+"/Default", 0o700))
			rig.Check(t, os.WriteFile(profile+"/Default/Preferences", []byte(`{"partition":{"default_zoom_level":{"x":-1.2239010857415449}}}`), 0o600))
			c := rig.Start(t, M{"user-data-dir": profile}).Lane(t, "a")
			c.Sees("Math.round(devicePixelRatio * 100)", 80)
			return c
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := setUp(t)
			c.Visit(rig.Serve(t, rig.Routes{"/": spotPage}).URL)
			c.Eval("scrollTo(0, 50)")
			viewport := decodeImage(t, c.Call("chrome_screenshot", nil).Want("scale", nil).Want("area", nil))
			c.Sees(fmt.Sprintf("Math.abs(innerWidth - %d) + Math.abs(innerHeight - %d) <= 2", viewport.Bounds().Dx(), viewport.Bounds().Dy()), true)
			wantPixel(t, viewport, 303, 153, red)
			wantPixel(t, viewport, 336, 166, red)
			c.Call("chrome_click", M{"x": 303, "y": 153})

			whole := decodeImage(t, c.Call("chrome_screenshot", M{"fullPage": true, "persist": true}).Want("scale", nil).Want("area.y", -50).Want("data", nil))
			wantPixel(t, whole, 104, 2504, blue)
			c.Call("chrome_click", M{"x": 104, "y": 2504 - 50})
			c.Sees("hits", []string{"near", "far"})

			reply := c.Call("chrome_screenshot", M{"selector": "#near"}).Want("area.width", 40).Want("area.height", 20)
			wantPixel(t, decodeImage(t, reply), 3, 3, red)
			wantPixel(t, decodeImage(t, reply), 36, 16, red)
		})
	}
}

func TestVeryTallPage(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<body style="margin:0"><div style="height:10000px;background:#f00"></div><div style="height:9900px;background:#0f0"></div>`+
		`<div style="height:100px;background:#00f"></div>`)
	reply := c.Call("chrome_screenshot", M{"fullPage": true}).Want("height", 2000).Want("scale", 0.1).Want("area.height", 20000).Has("hint", "shrunk")
	small := decodeImage(t, reply)
	wantPixel(t, small, 10, 990, red)
	wantPixel(t, small, 10, 1010, green)
	wantPixel(t, small, 10, 1996, blue)
	file, err := os.Open(reply.Text("path"))
	rig.Check(t, err)
	defer file.Close()
	large, _, err := image.Decode(file)
	rig.Check(t, err)
	wantPixel(t, large, 10, 16380, blue)

	c.Eval(`document.body.style.height = "90000px"`)
	c.Call("chrome_screenshot", M{"fullPage": true, "persist": true, "format": "jpeg"}).Has("hint", "32768", "90000")
}

func TestLargeImageArrivesWhole(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<body style="margin:0"><canvas id="c" width="1200" height="700"></canvas><script>
		const g = c.getContext("2d"), noise = g.createImageData(1200, 700);
		noise.data.forEach((_, i) => noise.data[i] = i % 4 == 3 ? 255 : Math.random() * 256); g.putImageData(noise, 0, 0)</script>`)
	reply := c.Call("chrome_screenshot", nil)
	if decodeImage(t, reply); len(reply.Text("data")) < 2<<20 || reply.Get("base64Bytes").Int() != int64(len(reply.Text("data"))) {
		t.Errorf("data has %d bytes, and base64Bytes is %s", len(reply.Text("data")), reply.Text("base64Bytes"))
	}
	c.Call("chrome_screenshot", M{"format": "jpeg", "quality": 500}).Want("format", "jpeg").Has("data", "/9j/")
}

func TestParallelLanesCaptureTheirOwnTabs(t *testing.T) {
	t.Parallel()
	var lanes sync.WaitGroup
	for name, want := range map[string]color.RGBA{"#f00": red, "#0f0": green, "#00f": blue} {
		lanes.Go(func() {
			t.Run(name, func(t *testing.T) {
				c := rig.Open(t, "")
				for range 3 {
					c.Eval(`document.body.style.background = "#fff"`)
					c.Eval(`document.body.style.background = "` + name + `"`)
					wantPixel(t, decodeImage(t, c.Call("chrome_screenshot", nil)), 50, 50, want)
				}
			})
		})
	}
	lanes.Wait()
}
