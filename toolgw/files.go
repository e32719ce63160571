package toolgw

import (
	"crypto/rand"
	"path/filepath"
	"strings"

	"github.com/cdp-node/cdp-node/internal/files"
	"github.com/cdp-node/cdp-node/toolgw/wire"
)

// notOnWindows replaces the characters that a file's name cannot have there.
var notOnWindows = strings.NewReplacer(`\`, "_", ":", "_", "*", "_", "?", "_", `"`, "_", "<", "_", ">", "_", "|", "_")

// Files says which files the caller may name.
func (c *Call) Files() files.Policy { return files.For(c.Settings, c.Request.WorkDir) }

// Deliver gives the path by which the caller will know a file in folder, files.Output or files.Downloads.
// A result must name a file by that path: if the call came over a farm, the file is brought to it.
func (c *Call) Deliver(folder, path string) string {
	return c.deliver(wire.File{Source: path, Folder: folder})
}

// DeliverAsked is Deliver for the one file that the call's arguments may have given a path for.
func (c *Call) DeliverAsked(path string) string {
	return c.deliver(wire.File{Source: path, Folder: files.Output, Asked: true})
}

func (c *Call) deliver(file wire.File) string {
	delivery := c.Request.Relay.Delivery
	if delivery.Home == "" {
		return file.Source
	}
	file.Unique = strings.ToLower(rand.Text()[:12])
	file.Name = filepath.Base(file.Source)
	if delivery.Separator == `\` {
		file.Name = notOnWindows.Replace(file.Name)
	}
	c.files = append(c.files, file)
	return delivery.PathOf(file)
}
