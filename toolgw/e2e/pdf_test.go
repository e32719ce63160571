package e2e

import (
	"bytes"
	"compress/zlib"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

// readPDF gives the size of the first page in points, and whether anything is filled in pure red.
func readPDF(t *testing.T, path string) (width, height float64, red bool) {
	t.Helper()
	data, err := os.ReadFile(path)
	rig.Check(t, err)
	box := regexp.MustCompile(`/MediaBox \[0 0 (\S+) (\S+)\]`).FindSubmatch(data)
	if box == nil || !bytes.HasSuffix(bytes.TrimSpace(data), []byte("%%EOF")) {
		t.Fatalf("%s is not a whole PDF", path)
	}
	width, _ = strconv.ParseFloat(string(box[1]), 64)
	height, _ = strconv.ParseFloat(string(box[2]), 64)
	for _, part := range bytes.Split(data, []byte(" stream\n")) {
		if content, err := zlib.NewReader(bytes.NewReader(part)); err == nil {
			drawing, _ := io.ReadAll(content)
			red = red || bytes.Contains(drawing, []byte("1 0 0 rg"))
		}
	}
	return width, height, red
}

func TestPDF(t *testing.T) {
	t.Parallel()
	c := rig.Open(t, `<body style="margin:0"><div style="height:20in;background:red">Invoice</div>`)
	c.WorkDir = rig.Dir(t)
	check := func(args M, width, height float64, pages int, red bool) {
		t.Helper()
		w, h, r := readPDF(t, c.Call("chrome_pdf", args).Want("pages", pages).Text("path"))
		if math.Abs(w-width) > 1 || math.Abs(h-height) > 1 || r != red {
			t.Errorf("%v gave %v by %v points, red %v", args, w, h, r)
		}
	}
	check(nil, 612, 792, 2, true)
	check(M{"paper": "a4", "landscape": true, "background": false, "path": "out/a.pdf"}, 842, 595, 3, false)
	check(M{"paper": "4in x 15.24cm", "margin": "1in 0 144pt"}, 288, 432, 7, true)
	check(M{"paper": "4inx6in", "margin": "0", "scale": 0.5}, 288, 432, 2, true)
	c.Eval(`document.head.innerHTML = "<style>@page { size: 3in 5in }</style>"`)
	check(M{"pages": "2-3"}, 216, 360, 2, true)

	for named, args := range map[string]M{"B7": {"paper": "B7"}, "margin": {"margin": "10"}, "scale": {"scale": 0}, "range": {"pages": "90"},
		"content": {"margin": "9in", "paper": "A5"}} {
		args["path"] = "out/a.pdf"
		c.Fails("invalid_argument", "chrome_pdf", args).Has("error", named)
	}
	c.Fails("invalid_argument", "chrome_pdf", M{"path": "out"})
	c.Fails("blocked", "chrome_pdf", M{"path": "../a.pdf"})
	if width, _, _ := readPDF(t, filepath.Join(c.WorkDir, "out", "a.pdf")); width < 800 {
		t.Error("a call that failed replaced the file")
	}
}
