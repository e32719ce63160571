// Command dist builds a release: for each platform an archive of the static binary and a DSH
// plugin tarball with that binary inside, and their checksums. It runs in the repository's root.
//
//	go run ./deploy/dist [-out FOLDER] [OS/ARCH ...]
package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	allPlatforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	npmNames     = map[string]string{"linux": "linux", "darwin": "darwin", "windows": "win32", "amd64": "x64", "arm64": "arm64"}
)

func main() {
	log.SetFlags(0)
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	platforms := flag.Args()
	if len(platforms) == 0 {
		platforms = allPlatforms
	}
	if err := release(*out, platforms); err != nil {
		log.Fatal("dist: ", err)
	}
}

func release(out string, platforms []string) error {
	for _, platform := range platforms {
		if !slices.Contains(allPlatforms, platform) {
			return fmt.Errorf("there is no platform %q; the platforms are %s", platform, strings.Join(allPlatforms, ", "))
		}
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		archives, err := build(target{goos, goarch})
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		for _, name := range slices.Sorted(maps.Keys(archives)) {
			if err := os.WriteFile(filepath.Join(out, name), archives[name], 0o644); err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archives[name]), name)
			fmt.Println(filepath.Join(out, name))
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

// build returns a platform's two archives, by name.
func build(t target) (map[string][]byte, error) {
	plugin, err := readFiles("deploy/dsh", "*.*")
	if err != nil {
		return nil, err
	}
	var manifest map[string]any
	if err := json.Unmarshal(plugin["package.json"], &manifest); err != nil {
		return nil, err
	}
	version := fmt.Sprint(manifest["version"])
	binary, err := t.compile(version)
	if err != nil {
		return nil, err
	}
	common, err := readFiles(".", "LICENSE", "README.md", "CHANGELOG.md", "docs/*.md")
	if err != nil {
		return nil, err
	}
	if common["THIRD_PARTY_LICENSES"], err = t.licenses(); err != nil {
		return nil, err
	}

	// Under bin, the file stays executable through any packer, and `dsh plugin exec` finds it.
	manifest["bin"] = map[string]string{"cdp-node": "bin/" + t.program()}
	manifest["os"] = []string{npmNames[t.os]}
	manifest["cpu"] = []string{npmNames[t.arch]}
	if plugin["package.json"], err = json.MarshalIndent(manifest, "", "  "); err != nil {
		return nil, err
	}
	plugin["bin/"+t.program()] = binary
	maps.Copy(plugin, common)
	tarball, err := tarGzip("package", plugin)
	if err != nil {
		return nil, err
	}

	common[t.program()] = binary
	name := fmt.Sprintf("cdp-node-%s-%s-%s", version, t.os, t.arch)
	pack, ending := tarGzip, ".tar.gz"
	if t.os == "windows" {
		pack, ending = zipped, ".zip"
	}
	archive, err := pack(name, common)
	return map[string][]byte{name + ending: archive, "dsh-" + name + ".tgz": tarball}, err
}

type target struct{ os, arch string }

func (t target) program() string {
	if t.os == "windows" {
		return "cdp-node.exe"
	}
	return "cdp-node"
}

func (t target) runGo(args ...string) ([]byte, error) {
	cmd := exec.CommandContext(context.Background(), "go", args...)
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch)
	return cmd.Output()
}

func (t target) compile(version string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "cdp-node-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, t.program())
	flags := "-ldflags=-s -w -X github.com/cdp-node/cdp-node/internal/app/node.Version=" + version
	if _, err := t.runGo("build", "-trimpath", flags, "-o", path, "./cmd/cdp-node"); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// licenses joins the licenses and notices of the modules in the binary, which ask to go with it.
func (t target) licenses() ([]byte, error) {
	list, err := t.runGo("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "./cmd/cdp-node")
	if err != nil {
		return nil, err
	}
	var text []byte
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(list)))) {
		module, folder, _ := strings.Cut(strings.TrimSpace(line), " ")
		found, err := readFiles(folder, "LICEN[CS]E*", "COPYING*", "NOTICE*")
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(found)) {
			text = fmt.Appendf(text, "==== %s, %s ====\n\n%s\n", module, name, found[name])
		}
	}
	return text, nil
}

// readFiles reads what the patterns match in a folder.
func readFiles(folder string, patterns ...string) (files, error) {
	root := os.DirFS(folder)
	found := files{}
	for _, pattern := range patterns {
		names, err := fs.Glob(root, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if found[name], err = fs.ReadFile(root, name); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}
