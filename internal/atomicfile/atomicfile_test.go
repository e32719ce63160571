package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, strings.Repeat("n", 255)) // The longest name leaves no room for a suffix.
	holds := func(want string) {
		t.Helper()
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("the file holds %q (%v), want %q", got, err, want)
		}
	}
	if err := os.WriteFile(path, []byte("old"), 0o644); err != nil {
		t.Fatal(err)
	}
	broken := errors.New("broken off")
	err := Replace(path, func(file io.Writer) error {
		_, _ = io.WriteString(file, "half")
		holds("old")
		return broken
	})
	if !errors.Is(err, broken) {
		t.Errorf("a failed fill gave %v", err)
	}
	holds("old")

	if err := Write(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	holds("new")
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("the file has the mode %v", info.Mode())
	}
	if left, _ := os.ReadDir(folder); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}
