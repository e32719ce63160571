package form

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/actors/target/page/pointer"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/internal/input"
	"github.com/cdp-node/cdp-node/internal/outline"
)

const (
	// chooserLimit is how long after a click a page gets to open its file chooser.
	chooserLimit = 2 * time.Second
	// maxFilesShown bounds the files that a result lists.
	maxFilesShown = 20
	// copyOperation is what a drag of files allows, as the protocol numbers it.
	copyOperation = 1
)

// givenFile is a file as the page has it.
type givenFile struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// errNotThisWay means that an element takes no files in the way that was tried, and has been given none.
var errNotThisWay = errors.New("the element takes no files in this way")

// delivery is the giving of some files to one element.
type delivery struct {
	action  *target.Action
	uploads []files.Upload

	taken []givenFile // Nil if the page reacted by moving on or stopping.
	note  string
}

// giveFiles sets the file input that an element stands for. Failing that it answers the chooser that a click on the
// element opens, or drops the files on it. It returns what the page took, and a note if that is not known for sure.
func giveFiles(ctx context.Context, a *target.Action, to page.Locator, uploads []files.Upload) (value any, note string, err error) {
	d := &delivery{action: a, uploads: uploads}
	err = page.WithElement(ctx, a.Tab, to, mayTakeFiles, func(el *page.Element) error { return d.deliver(ctx, el) })
	if d.taken != nil {
		value = d.taken[:min(len(d.taken), maxFilesShown)]
	}
	return value, d.note, err
}

func mayTakeFiles(n *outline.Node) bool { return n.InputType() == "file" || n.Role == "button" }

func (d *delivery) deliver(ctx context.Context, el *page.Element) error {
	field, err := el.Related(ctx, "fileInputOf")
	if err != nil {
		return err
	}
	if field != nil {
		defer field.Release()
		if err := el.Call(ctx, nil, "checkUsable"); err != nil {
			return err
		}
		return d.setInput(ctx, field)
	}
	var plan struct{ Ways []string }
	if err := el.Call(ctx, &plan, "waysToGiveFiles"); err != nil {
		return err
	}
	clicked := false
	for _, way := range plan.Ways {
		if way == "chooser" {
			err = d.answerChooser(ctx, el)
		} else {
			err = d.drop(ctx, el, way == "dropOnPage")
		}
		// A click may have hidden the element, and must not be repeated for that.
		if _, isProblem := errors.AsType[*page.Problem](err); isProblem && clicked {
			break
		}
		if !errors.Is(err, errNotThisWay) {
			return err
		}
		clicked = clicked || way == "chooser"
	}
	return d.refusal(ctx, el, clicked)
}

func (d *delivery) refusal(ctx context.Context, el *page.Element, clicked bool) error {
	hint := "name the file input, the button that opens its chooser, or a drop zone"
	var inputs string
	if el.Document.Call(ctx, &inputs, "fileInputsHint") == nil && inputs != "" {
		hint = "give the files to one of the page's file inputs, by selector: " + inputs
	}
	if clicked {
		return fault.New(fault.Rejected, "the element was clicked, but opened no file chooser that can be answered, and takes no drop").
			Next("%s", hint)
	}
	return fault.New(fault.InvalidArgument, "the element takes no files").Next("%s", hint)
}

func (d *delivery) paths() []string {
	paths := []string{}
	for _, upload := range d.uploads {
		paths = append(paths, upload.Path)
	}
	return paths
}

func (d *delivery) folders() (count int) {
	for _, upload := range d.uploads {
		if upload.IsFolder {
			count++
		}
	}
	return count
}

func (d *delivery) setInput(ctx context.Context, field *page.Element) error {
	folders := d.folders()
	if err := field.Call(ctx, nil, "watchFileInput", len(d.uploads)-folders, folders); err != nil {
		return err
	}
	args := cdpconn.Args{"files": d.paths(), "objectId": field.ObjectID}
	err := d.action.Tab.Call(ctx, field.Document.Session.Session, 0, "DOM.setFileInputFiles", args, nil)
	if target.Interrupted(err) { // The page has reacted to them.
		return nil
	}
	if err != nil {
		return err
	}
	if field.Document.Call(ctx, &d.taken, "takenFiles", folders > 0) != nil {
		return ctx.Err()
	}
	var count int
	var size int64
	for _, upload := range d.uploads {
		count += upload.Files
		size += upload.Size
	}
	return d.compare(count, size)
}

// compare checks what the page took. A Chrome that cannot read a path takes it all the same, and finds an empty file.
func (d *delivery) compare(count int, size int64) error {
	var took int64
	for _, file := range d.taken {
		took += file.Size
	}
	if len(d.taken) == count && took == size {
		return nil
	}
	return fault.New(fault.Rejected, "the page got %d files of %d bytes, not %d of %d", len(d.taken), took, count, size).
		Next("Chrome could not read them: it may be on another machine or in a sandbox, or lack a UTF-8 locale for their names")
}

// answerChooser clicks an element, and sets the input whose chooser that opens. The input need not be in the page.
func (d *delivery) answerChooser(ctx context.Context, el *page.Element) error {
	prompts := d.action.Tab.Prompts()
	if err := prompts.ExpectChooser(ctx); err != nil {
		return err
	}
	if err := pointer.ClickElement(ctx, el); err != nil {
		return err
	}
	node, err := prompts.AwaitChooser(ctx, chooserLimit)
	if err != nil {
		return err
	}
	if node.Document == nil {
		return errNotThisWay
	}
	field, err := page.Document{Document: node.Document}.Resolve(ctx, node.BackendID)
	if err != nil {
		return fault.New(fault.Rejected, "the page opened a file chooser, and then went away or dropped its input").
			Next("look at the page with chrome_snapshot, and try again")
	}
	defer field.Release()
	return d.setInput(ctx, field)
}

// drop drags the files onto an element, if it welcomes them. With anywhere, a welcome by the page as a whole will do.
func (d *delivery) drop(ctx context.Context, el *page.Element, anywhere bool) error {
	tab := d.action.Tab
	at, err := pointer.PointOn(ctx, el)
	if err != nil {
		return err
	}
	if err := el.Call(ctx, nil, "watchDrop"); err != nil {
		return err
	}
	data := cdpconn.Args{"items": []any{}, "files": d.paths(), "dragOperationsMask": copyOperation}
	send := func(kinds ...string) error {
		for _, kind := range kinds {
			args := cdpconn.Args{"type": kind, "x": at.X, "y": at.Y, "data": data}
			if err := page.Dispatch(ctx, tab, 0, []input.Command{{Method: "Input.dispatchDragEvent", Params: args}}); err != nil {
				return err
			}
		}
		return nil
	}
	// A page often answers the first of these by laying a zone over the element, so there is a second.
	var offer string
	for range 2 {
		if err := send("dragEnter", "dragOver"); err != nil {
			return err
		}
		if err := el.Call(ctx, &offer, "dropOffer"); err != nil {
			return err
		}
	}
	if offer == "nobody" || offer == "page" && !anywhere {
		if err := send("dragCancel"); err != nil {
			return err
		}
		return cmp.Or(el.Document.Call(ctx, nil, "endDropWatch"), errNotThisWay)
	}
	if err := send("drop"); err != nil {
		return err
	}
	if el.Document.Call(ctx, &d.taken, "droppedFiles") != nil {
		return ctx.Err() // The page took them, and reacted by moving on or stopping.
	}
	if d.taken == nil {
		return errNotThisWay
	}
	if offer == "page" {
		d.note = "the page takes drops anywhere, perhaps only to ignore them; check that the files arrived"
	}
	return d.compareDropped()
}

// compareDropped is compare for a drop, in which a folder is one entry, of no meaningful size.
func (d *delivery) compareDropped() error {
	var size int64
	for i, upload := range d.uploads {
		if upload.IsFolder && i < len(d.taken) {
			d.taken[i].Size = upload.Size
		}
		size += upload.Size
	}
	return d.compare(len(d.uploads), size)
}
