package chrome

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// mouseFlag gives a headless Chrome a mouse. Without it (hover: hover) is false, and many sites hide what a hover reveals.
const mouseFlag = "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"

// localeEnvironment gives Chrome on Linux a UTF-8 locale. Without one it cannot read or write a file whose name is
// not ASCII, and a container or a service often has none, or names one that is not installed. The language stays the user's.
func localeEnvironment() []string {
	if runtime.GOOS != "linux" {
		return nil
	}
	environment := []string{"LC_ALL=C.UTF-8"}
	language, _, _ := strings.Cut(cmp.Or(os.Getenv("LANGUAGE"), os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), ".")
	if language != "" && language != "C" && language != "POSIX" {
		environment = append(environment, "LANGUAGE="+language)
	}
	return environment
}

// ignoresAppLinks reports whether the browser is made to do nothing for a link such as zoommtg: or mailto:.
func (o LaunchOptions) ignoresAppLinks() bool { return o.Headless && runtime.GOOS == "linux" }

// appLinkEnvironment keeps a headless Chrome from asking whether to open an app. Nobody could answer, the prompt
// would take all of the tab's input, and no flag or command prevents or closes it. Chrome does not ask when
// xdg-settings says that Chrome itself handles the scheme, so it gets an xdg-settings that always says so.
func (o LaunchOptions) appLinkEnvironment() ([]string, error) {
	if !o.ignoresAppLinks() {
		return nil, nil
	}
	folder := filepath.Join(o.Profile, "cdp-node-bin")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(folder, "xdg-settings"), []byte("#!/bin/sh\necho yes\n"), 0o700); err != nil {
		return nil, err
	}
	return []string{"PATH=" + folder + string(os.PathListSeparator) + os.Getenv("PATH")}, nil
}
