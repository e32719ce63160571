package soak_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	rig "github.com/cdp-node/cdp-node/internal/testing/testrig"
)

const diskSize = "4G"

// disk is the file system of a node's home.
type disk interface {
	// fill leaves next to no room, and reports whether it could.
	fill() bool
	free()
	// prepareCut is called a moment before a power cut. cut is called with the node frozen, and restore once it has gone.
	prepareCut() (cut, restore func())
}

// blocks lists the files that hold a home's events, oldest first.
func blocks(home string) []string {
	paths, _ := filepath.Glob(filepath.Join(home, "store/jetstream/*/streams/EVENTS/msgs/*.blk"))
	number := func(path string) int {
		n, _ := strconv.Atoi(strings.TrimSuffix(filepath.Base(path), ".blk"))
		return n
	}
	slices.SortFunc(paths, func(a, b string) int { return number(a) - number(b) })
	return paths
}

// memory is a tmpfs, which any user may mount. It has no cache to lose, so a power cut takes the newest events back by hand.
type memory struct {
	t    *testing.T
	home string
}

func mountMemory(t *testing.T, home string) disk {
	rig.Check(t, syscall.Mount("tmpfs", home, "tmpfs", 0, "size="+diskSize))
	return memory{t, home}
}

func (m memory) fill() bool {
	var usage syscall.Statfs_t
	rig.Check(m.t, syscall.Statfs(m.home, &usage))
	return syscall.Mount("", m.home, "", syscall.MS_REMOUNT, fmt.Sprint("nr_blocks=", usage.Blocks-usage.Bfree+8)) == nil
}

func (m memory) free() {
	rig.Check(m.t, syscall.Mount("", m.home, "", syscall.MS_REMOUNT, "size="+diskSize))
}

func (m memory) prepareCut() (cut, restore func()) {
	before := blocks(m.home)
	newest := before[len(before)-1]
	synced, err := os.Stat(newest)
	rig.Check(m.t, err)
	return func() {}, func() {
		for _, path := range blocks(m.home) {
			if !slices.Contains(before, path) {
				rig.Check(m.t, os.Remove(path))
			}
		}
		if now, err := os.Stat(newest); err == nil && now.Size() > synced.Size() {
			rig.Check(m.t, os.Truncate(newest, synced.Size()))
		}
	}
}

// device is ext4 in a file of the test's. A power cut loses all that was not synced.
type device struct {
	t           *testing.T
	home, image string
}

func mountDevice(t *testing.T, home string) disk {
	d := device{t: t, home: home, image: filepath.Join(rig.Dir(t), "disk")}
	rig.Shell(t, fmt.Sprintf("mkfs.ext4 -q -m 0 %q %s", d.image, diskSize))
	d.mount()
	return d
}

func (d device) mount() { rig.Shell(d.t, fmt.Sprintf("mount -o loop %q %q", d.image, d.home)) }

func (d device) ballast() string { return filepath.Join(d.home, "ballast") }

// fill relies on ext4 keeping what it could allocate of a request that is too large.
func (d device) fill() bool {
	file, err := os.Create(d.ballast())
	rig.Check(d.t, err)
	defer file.Close()
	return errors.Is(unix.Fallocate(int(file.Fd()), 0, 0, 1<<36), unix.ENOSPC)
}

func (d device) free() { rig.Check(d.t, os.Remove(d.ballast())) }

func (d device) prepareCut() (cut, restore func()) {
	const shutDown, withoutFlushing = 0x8004587d, 2 // EXT4_IOC_SHUTDOWN, EXT4_GOING_FLAGS_NOLOGFLUSH.
	cut = func() {
		root, err := os.Open(d.home)
		rig.Check(d.t, err)
		defer root.Close()
		var own, parent unix.Stat_t
		if unix.Fstat(int(root.Fd()), &own) != nil || unix.Stat(filepath.Dir(d.home), &parent) != nil || own.Dev == parent.Dev {
			d.t.Fatal("the home is not a file system of its own, so it must not be shut down")
		}
		rig.Check(d.t, unix.IoctlSetPointerInt(int(root.Fd()), shutDown, withoutFlushing))
	}
	restore = func() {
		rig.Eventually(d.t, "the disk is let go", func() bool { return syscall.Unmount(d.home, 0) == nil })
		d.mount()
	}
	return cut, restore
}
