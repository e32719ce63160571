package form

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"

	"github.com/cdp-node/cdp-node/actors/target"
	"github.com/cdp-node/cdp-node/actors/target/page"
	"github.com/cdp-node/cdp-node/internal/cdpconn"
	"github.com/cdp-node/cdp-node/internal/fault"
)

// Upload is a checked local file.
type Upload struct {
	Path string
	Size int64
}

// giveFiles sets a file input, and returns what it then holds.
func giveFiles(ctx context.Context, a *target.Action, to page.Locator, files []Upload) (value any, err error) {
	paths := []string{}
	wanted := []any{}
	for _, file := range files {
		paths = append(paths, file.Path)
		wanted = append(wanted, map[string]any{"name": filepath.Base(file.Path), "size": float64(file.Size)})
	}
	err = page.WithElement(ctx, a.Tab, to, takesInput, func(el *page.Element) error {
		if err := el.Call(ctx, nil, "beginUpload", len(files)); err != nil {
			return err
		}
		control, err := el.Related(ctx, "control")
		if err != nil {
			return err
		}
		defer control.Release()
		args := cdpconn.Args{"files": paths, "objectId": control.ObjectID}
		if err := a.Tab.Call(ctx, el.Document.Session.Session, 0, "DOM.setFileInputFiles", args, nil); err != nil {
			return err
		}
		var after fieldState
		if el.Call(ctx, &after, "readBack", true) != nil {
			return ctx.Err() // The page took the files, and reacted by moving on or stopping.
		}
		value = after.Value
		// A Chrome on another machine takes the path and finds an empty file. A page that uploads at once often clears the input.
		if !reflect.DeepEqual(value, wanted) && !reflect.DeepEqual(value, []any{}) {
			return fault.New(fault.Rejected, "%s holds %q after the input", to, fmt.Sprint(value)).
				Next("the page limits or rewrites it; check its rules for this field")
		}
		return nil
	})
	return value, err
}
