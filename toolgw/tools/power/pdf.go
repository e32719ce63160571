package power

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mafredri/cdp/protocol/page"

	"github.com/cdp-node/cdp-node/actors/lane"
	"github.com/cdp-node/cdp-node/actors/target/capture"
	"github.com/cdp-node/cdp-node/toolgw"
	"github.com/cdp-node/cdp-node/toolgw/tools"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

func init() {
	tools.Register(toolgw.Tool{
		Name: "chrome_pdf", Group: "pdf", Timeout: captureTime, Traits: tools.ActsInTurn,
		Description: "Print the page of a Chrome tab to a PDF file, with its print styles.",
	}, printPDF)
}

type pdfArgs struct {
	Path       string   `json:"path,omitempty" file:"out" doc:"The file to write; default a new one in the node's home"`
	Paper      string   `json:"paper,omitempty" doc:"A3, A4, A5, Letter, Legal, Tabloid, or a size like 100mm x 150mm. Default the page's own, or Letter"`
	Landscape  bool     `json:"landscape,omitempty"`
	Margin     string   `json:"margin,omitempty" doc:"One to four lengths as in CSS, such as 20mm 1in; default 1cm"`
	Background *bool    `json:"background,omitempty" doc:"Print background colours and images; default true"`
	Scale      *float64 `json:"scale,omitempty" doc:"From 0.1 to 2"`
	Pages      string   `json:"pages,omitempty" doc:"Such as 1-3,5"`
	wire.Place

	print *page.PrintToPDFArgs
}

// maxPaperInches is the longest side that a PDF page may have.
const maxPaperInches = 200

var (
	papers = map[string]string{"a3": "297mm x 420mm", "a4": "210mm x 297mm", "a5": "148mm x 210mm",
		"letter": "8.5in x 11in", "legal": "8.5in x 14in", "tabloid": "11in x 17in"}
	perInch    = map[string]float64{"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72, "px": 96}
	lengthForm = regexp.MustCompile(`^(\d*\.?\d+)(in|cm|mm|pt|px)$`)
	sizeForm   = regexp.MustCompile(`^(\S+?(?:in|cm|mm|pt|px)) *[x× ] *(\S+)$`)
)

// inches reads lengths with their units. It gives nil if one is not a length.
func inches(lengths ...string) (all []float64) {
	for _, length := range lengths {
		if length == "0" {
			length = "0in"
		}
		parts := lengthForm.FindStringSubmatch(length)
		if parts == nil {
			return nil
		}
		number, _ := strconv.ParseFloat(parts[1], 64)
		all = append(all, number/perInch[parts[2]])
	}
	return all
}

// paperSize gives the paper's width and height in inches.
func (a *pdfArgs) paperSize() (width, height float64, err error) {
	paper := strings.ToLower(strings.TrimSpace(cmp.Or(a.Paper, "letter")))
	var size []float64
	if sides := sizeForm.FindStringSubmatch(cmp.Or(papers[paper], paper)); sides != nil {
		size = inches(sides[1:]...)
	}
	if size == nil || slices.Min(size) == 0 || slices.Max(size) > maxPaperInches {
		const hint = "give A3, A4, A5, Letter, Legal, Tabloid, or a size of up to 200in such as 100mm x 150mm"
		return 0, 0, toolgw.Invalid(fmt.Sprintf("paper %.100q is not a known size", a.Paper), hint)
	}
	return size[0], size[1], nil
}

// margins gives the top, right, bottom and left ones in inches.
func (a *pdfArgs) margins() ([]float64, error) {
	margins := inches(strings.Fields(strings.ToLower(cmp.Or(a.Margin, "1cm")))...)
	if len(margins) == 0 || len(margins) > 4 {
		const hint = "write it like 20mm or 1in 2cm; the units are mm, cm, in, pt and px"
		return nil, toolgw.Invalid(fmt.Sprintf("margin %.100q is not one to four lengths", a.Margin), hint)
	}
	for len(margins) < 4 { // A side that is left out is like the one across.
		margins = append(margins, margins[max(0, len(margins)-2)])
	}
	return margins, nil
}

func (a *pdfArgs) CheckArgs() error {
	width, height, err := a.paperSize()
	if err != nil {
		return err
	}
	margins, err := a.margins()
	if err != nil {
		return err
	}
	scale := *cmp.Or(a.Scale, new(1.0))
	if scale < 0.1 || scale > 2 {
		return toolgw.Invalid("scale must be from 0.1 to 2", "1 is the page's own size")
	}
	a.print = &page.PrintToPDFArgs{
		PaperWidth:        &width,
		PaperHeight:       &height,
		PreferCSSPageSize: new(a.Paper == "" && !a.Landscape),
		Landscape:         &a.Landscape,
		MarginTop:         &margins[0],
		MarginRight:       &margins[1],
		MarginBottom:      &margins[2],
		MarginLeft:        &margins[3],
		PrintBackground:   cmp.Or(a.Background, new(true)),
		Scale:             &scale,
		PageRanges:        &a.Pages,
	}
	return nil
}

type pdfResult struct {
	*savedFile
	Pages int `json:"pages,omitempty"`
}

// pageCounter counts the pages of a PDF as Chrome writes it.
type pageCounter struct {
	pages int
	tail  []byte
}

func (p *pageCounter) Write(data []byte) (int, error) {
	const mark = "<</Type /Page\n"
	text := append(p.tail, data...)
	p.pages += bytes.Count(text, []byte(mark))
	p.tail = text[max(0, len(text)-len(mark)+1):]
	return len(data), nil
}

func printPDF(ctx context.Context, c *tools.Call, args *pdfArgs) (*pdfResult, error) {
	tab, err := c.Page(ctx, lane.Use)
	if err != nil {
		return nil, err
	}
	var counter pageCounter
	saved, err := save(c, args.Path, "page-*.pdf", func(file *os.File) error {
		return capture.PrintPDF(ctx, tab, args.print, io.MultiWriter(file, &counter))
	})
	if err != nil {
		return nil, err
	}
	return &pdfResult{saved, counter.pages}, nil
}
