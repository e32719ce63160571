package capture

import (
	"context"
	"errors"
	"io"

	cdppage "github.com/mafredri/cdp/protocol/page"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// PrintPDF prints the page into a writer.
func PrintPDF(ctx context.Context, tab *target.Tab, args *cdppage.PrintToPDFArgs, to io.Writer) error {
	if _, err := page.Main(ctx, tab); err != nil {
		return err
	}
	var reply struct{ Stream string }
	err := tab.Call(ctx, tab.Session(), 0, "Page.printToPDF", args.SetTransferMode("ReturnAsStream"), &reply)
	if refusal, refused := errors.AsType[*cdpconn.Error](err); refused {
		return fault.New(fault.InvalidArgument, "Chrome did not print the page: %s", refusal.Message).
			Next("check pages, paper and margin against the page")
	}
	if err != nil {
		return err
	}
	pdf := tab.Session().Stream(ctx, reply.Stream)
	defer pdf.Close()
	_, err = io.Copy(&boundedWriter{to: to}, pdf)
	return err
}
