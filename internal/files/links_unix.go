//go:build unix

package files

import "path/filepath"

func followLinks(path string) (string, error) { return filepath.EvalSymlinks(path) }
