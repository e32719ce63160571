package chrome

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestUsualPlacesOnEachSystem(t *testing.T) {
	env := func(name string) string {
		return map[string]string{"HOME": "/h", "LocalAppData": "/local", "ProgramFiles(x86)": "/x86"}[name]
	}
	for system, want := range map[string]install{
		"linux":   {"microsoft-edge", "/h/.config/microsoft-edge"},
		"darwin":  {"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/h/Library/Application Support/Google/Chrome"},
		"windows": {"/x86/Microsoft/Edge/Application/msedge.exe", "/local/Microsoft/Edge/User Data"},
	} {
		if all := installs(system, env); !slices.Contains(all, install{filepath.FromSlash(want.program), filepath.FromSlash(want.profile)}) {
			t.Errorf("%s lacks %v in %v", system, want, all)
		}
	}
}
