package files

import (
	"strings"

	"golang.org/x/sys/windows"
)

// followLinks asks Windows where a path leads, since filepath.EvalSymlinks does not follow junctions.
func followLinks(path string) (string, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return "", err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	// No access is asked for. Without backup semantics a folder does not open.
	handle, err := windows.CreateFile(name, 0, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	buffer := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(handle, &buffer[0], uint32(len(buffer)), 0); err != nil {
		return "", err
	}
	final := windows.UTF16ToString(buffer)
	if onServer, ok := strings.CutPrefix(final, `\\?\UNC\`); ok {
		return `\\` + onServer, nil
	}
	return strings.TrimPrefix(final, `\\?\`), nil
}
