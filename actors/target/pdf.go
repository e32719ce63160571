package target

import (
	"context"
	"errors"
	"io"

	"github.com/mafredri/cdp/protocol/page"

	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// PrintPDF prints the page into a writer.
func (t *Tab) PrintPDF(ctx context.Context, args *page.PrintToPDFArgs, to io.Writer) error {
	if _, err := t.mainDocument(ctx); err != nil {
		return err
	}
	var reply struct{ Stream string }
	err := t.call(ctx, t.main, 0, "Page.printToPDF", args.SetTransferMode("ReturnAsStream"), &reply)
	if refusal, refused := errors.AsType[*cdpconn.Error](err); refused {
		return fault.New(fault.InvalidArgument, "Chrome did not print the page: %s", refusal.Message).Next("check pages, paper and margin against the page")
	} else if err != nil {
		return err
	}
	pdf := &stream{ctx: ctx, from: t.main, handle: reply.Stream}
	defer pdf.Close()
	_, err = io.Copy(&bounded{to: to}, pdf)
	return err
}
