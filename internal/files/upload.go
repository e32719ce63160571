package files

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cdp-node/cdp-node/internal/fault"
)

// maxFolderFiles bounds a folder that is given to a page.
const maxFolderFiles = 10_000

// Upload is a file or a folder that a page may be given.
type Upload struct {
	Path     string
	IsFolder bool
	Files    int   // 1, or how many the folder holds at any depth.
	Size     int64 // Of them all.
}

// Uploadable is Readable that also takes a folder. Chrome reads all of it, so all of it must be allowed.
func (p Policy) Uploadable(path string) (Upload, error) {
	root, err := p.Resolve(path)
	if err != nil {
		return Upload{}, err
	}
	info, err := os.Stat(root)
	upload := Upload{Path: root, IsFolder: err == nil && info.IsDir()}
	if !upload.IsFolder {
		upload.Files = 1
		_, upload.Size, err = p.Readable(path)
		return upload, err
	}
	err = filepath.WalkDir(root, func(inner string, entry fs.DirEntry, walkErr error) error {
		if walkErr == nil && entry.IsDir() {
			return nil
		}
		_, size, err := p.Readable(inner) // It names the cause of walkErr too, and refuses a link to a folder.
		if err != nil {
			return err
		}
		upload.Files++
		upload.Size += size
		if upload.Files > maxFolderFiles || upload.Size > MaxBytes {
			return fault.New(fault.TooLarge, "the folder %s is over the limit of %d files or 256 MiB", path, maxFolderFiles).Next("give a part of it")
		}
		return nil
	})
	if err == nil && upload.Files == 0 {
		err = fault.New(fault.InvalidArgument, "the folder %s has no file", path).Next("give one that has")
	}
	return upload, err
}
